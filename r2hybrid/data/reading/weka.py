"""Weka's ARFF files."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, BinaryIO

import arff

from r2hybrid.data.reading.cells import Batch, Record, Source, batches_of, cell_text
from r2hybrid.data.reading.options import Options
from r2hybrid.errors import DataError

_ATTRIBUTE = re.compile(r"""\s*@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(.*?)\s*""", re.IGNORECASE)
_JAVA_FIELDS = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMM": "%b",
    "MM": "%m",
    "dd": "%d",
    "HH": "%H",
    "mm": "%M",
    "ss": "%S",
    "'": "",
}


def arff_source(open_text: Callable[[], BinaryIO], options: Options) -> Source:
    with _decoded(open_text, options) as (content, header):
        names = [name for name, _ in content["attributes"]]
    kinds = [kind for _, kind in content["attributes"]]
    declared = frozenset(i for i, kind in enumerate(kinds) if kind != "NUMERIC" and i not in header.date_formats)

    def records() -> Iterator[Record]:
        with _decoded(open_text, options) as (content, lines):
            for values in content["data"]:
                cells = [cell_text(value, options.decimal) for value in values]
                for position, form in lines.date_formats.items():
                    cells[position] = cells[position] and datetime.strptime(cells[position], form).isoformat()
                yield Record(lines.number, cells)

    def batches() -> Iterator[Batch]:
        return batches_of(records(), len(names))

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
        if not (attribute := _ATTRIBUTE.fullmatch(line)):
            return line.strip().replace("\t", " ", 1) if line.lstrip().startswith("@") else line
        name, kind = attribute.groups()
        if kind.lower().startswith("date"):
            java = kind[4:].strip().strip("\"'") or "yyyy-MM-dd'T'HH:mm:ss"
            self.date_formats[self._n_attributes] = re.sub("|".join(_JAVA_FIELDS), lambda m: _JAVA_FIELDS[m[0]], java)
            kind = "STRING"
        elif kind.lower().startswith(("integer", "real", "numeric")):
            kind = "NUMERIC"
        self._n_attributes += 1
        return f"@attribute {name} {kind}"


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
            raise DataError(f"Line {lines.number} is not valid ARFF: {cause}.") from None
