"""Weka's ARFF files."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, BinaryIO

import arff

from r2hybrid.data.columns import label_of
from r2hybrid.data.reading.cells import Batch, Record, Source, batches_of
from r2hybrid.data.reading.options import Options
from r2hybrid.errors import DataError

_ATTRIBUTE = re.compile(r"""\s*@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(.*?)\s*""", re.IGNORECASE)
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s,%]+|%.*""")
_WEIGHT = re.compile(r"[,\s]\s*\{\s*([\d.eE+-]+)\s*\}$")
_JAVA_FIELDS = {"yy": "%y", "MMM": "%b", "MMMM": "%B", "EEEE": "%A"}
"""The fields of a Java date pattern whose meaning depends on their length."""
_JAVA_LETTERS = dict(zip("yMdDHhmsSaEZXz", "YmdjHIMSfpazzZ", strict=True))


def arff_source(open_text: Callable[[], BinaryIO], options: Options) -> Source:
    with _decoded(open_text, options) as (content, header):
        names = [name for name, _ in content["attributes"]]
    kinds = [kind for _, kind in content["attributes"]]
    numbers = {position for position, kind in enumerate(kinds) if kind == "NUMERIC"}
    declared = frozenset(range(len(names))).difference(numbers, header.date_formats)

    def records() -> Iterator[Record]:
        with _decoded(open_text, options) as (content, lines):
            for values in content["data"]:
                cells = ["" if value is None else label_of(value) for value in values]
                for position, form in lines.date_formats.items():
                    cells[position] = cells[position] and datetime.strptime(cells[position], form).isoformat()
                yield Record(lines.number, cells)

    def batches() -> Iterator[Batch]:
        return (batch.with_numbers(numbers) for batch in batches_of(records(), len(names)))

    return Source(names, batches, categorical=declared)


class _Lines:
    """Counts lines, and restates the types that liac-arff refuses (dates) or truncates (integers)."""

    def __init__(self, text: io.TextIOWrapper, options: Options) -> None:
        self._text, self._skipped, self._n_attributes = text, options.skip_lines, 0
        self.number = 0
        self.date_formats: dict[int, str] = {}

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = next(self._text)
        self.number += 1
        if self.number in self._skipped:
            return ""
        line = _without_comment(line).strip()
        if not line.startswith("@"):
            return _with_commas(line)
        if not (attribute := _ATTRIBUTE.fullmatch(line)):
            return line.replace("\t", " ", 1)
        name, kind = attribute.groups()
        if kind.lower().startswith("relational"):
            raise ValueError(f"the attribute {name} is relational, so the file is no flat table")
        if kind.lower().startswith("date"):
            java = re.sub(r"""^(["'])(.*)\1$""", r"\2", kind[4:].strip()).replace("\\'", "'")
            java = java or "yyyy-MM-dd'T'HH:mm:ss"
            self.date_formats[self._n_attributes] = re.sub(r"'([^']*)'|([A-Za-z])\2*", _strptime_field, java)
            kind = "STRING"
        elif kind.lower().startswith(("integer", "real", "numeric")):
            kind = "NUMERIC"
        self._n_attributes += 1
        return f"@attribute {name} {kind}"


def _without_comment(line: str) -> str:
    return _TOKEN.sub(lambda token: "" if token[0].startswith("%") else token[0], line) if "%" in line else line


def _with_commas(row: str) -> str:
    """A row as liac-arff needs it. Weka also parts values by blanks, and allows a weight after them."""
    if weight := _WEIGHT.search(row):
        if float(weight[1]) != 1:
            raise ValueError("the row has a weight in braces. Put the weights in a column, and name it with --weights")
        row = row[: weight.start()]
    has_blanks_between = not row.startswith("{") and re.search(r"[^\s,]\s+[^\s,]", row)
    return ",".join(_TOKEN.findall(row)) if has_blanks_between else row


def _strptime_field(field: re.Match[str]) -> str:
    """For a quoted literal, or a run of one letter, in a Java date pattern."""
    if field[2] is None:
        return field[1]
    if field[2] not in _JAVA_LETTERS:
        raise ValueError(f"the date pattern has the field {field[0]}")
    return _JAVA_FIELDS.get(field[0], f"%{_JAVA_LETTERS[field[2]]}")


@contextmanager
def _decoded(open_text: Callable[[], BinaryIO], options: Options) -> Iterator[tuple[dict[str, Any], _Lines]]:
    with io.TextIOWrapper(open_text(), "utf-8") as text:
        lines = _Lines(text, options)
        try:
            yield arff.load(lines, return_type=arff.DENSE_GEN), lines
        except UnicodeError:
            raise
        except (arff.ArffException, ValueError) as error:
            cause = str(error) if isinstance(error, ValueError) else type(error).__doc__ or ""
            cause = " ".join(cause.removeprefix("Error raised when").split()).rstrip(".")
            raise DataError(f"Line {lines.number} cannot be read as ARFF: {cause}.") from None
