"""Settle what a column's cells mean, or name the cell that leaves it open."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from r2hybrid.data.encoding import FEW_LEVELS
from r2hybrid.data.reading import missing
from r2hybrid.data.reading.cells import Batch, Source, distinct, is_text, matching
from r2hybrid.data.reading.dates import parse_dates
from r2hybrid.data.reading.levels import read_levels
from r2hybrid.data.reading.numbers import GLANCE, NEARLY_A_NUMBER, decimal_marks_shown, parse_numbers, plain_numbers
from r2hybrid.data.reading.options import DATE_ORDERS, DECIMAL_MARKS, Options
from r2hybrid.data.schema import Level
from r2hybrid.errors import DataError

Kind = Literal["number", "date", "level"]

_PARSERS: dict[Kind, Callable[[pa.Array, str], NDArray[Any]]] = {"number": parse_numbers, "date": parse_dates}
_READABLE = (pa.types.is_string, pa.types.is_floating, pa.types.is_integer, pa.types.is_timestamp)


class Conventions:
    """What the opening rows say about how the table writes its numbers."""

    def __init__(self, source: Source, opening: Batch, options: Options) -> None:
        self.source, self.opening, self.options = source, opening, options
        chunks = [chunk for column in opening.columns if is_text(column) for chunk in column.chunks]
        self._texts = pc.utf8_trim_whitespace(pa.chunked_array(chunks, pa.string()).combine_chunks())

    @cached_property
    def trusts_points(self) -> bool:
        """Whether 1.234 is a little over one, without a look at the rest of its column."""
        if self.source.separator is None:
            return True
        with_commas = self._texts.filter(pc.match_substring(self._texts, ","))
        return self.source.separator != ";" and "," not in decimal_marks_shown(with_commas)

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark, if other columns agree on it. Between commas, "1,2" is as likely to be a list."""
        shown = decimal_marks_shown(self._texts)
        return shown.pop() if len(shown) == 1 and self.source.separator not in shown else None


class ColumnReader:
    """Reads one column, batch by batch, in one notation throughout. Without a `kind`, the cells decide it."""

    def __init__(
        self, position: int, conventions: Conventions, kind: Kind | None = None, levels: Sequence[Level] = ()
    ) -> None:
        options, self._source = conventions.options, conventions.source
        self._position, self._conventions, self._kind, self._levels = position, conventions, kind, levels
        self._extra_marks = frozenset(options.missing)
        self._notations: dict[Kind, Sequence[str]] = {
            "number": [options.decimal] if options.decimal else DECIMAL_MARKS,
            "date": [options.date_order] if options.date_order else DATE_ORDERS,
        }

    def read(self, batch: Batch) -> NDArray[Any] | pd.Categorical:
        cells, is_declared = batch.columns[self._position], self._position in self._source.categorical
        if not any(check(cells.type) for check in _READABLE):
            raise DataError(f"Column {self._name!r} holds values of type {cells.type}. Leave it out with --ignore.")
        if self._kind == "level" or (is_declared and not self._kind):
            marks = {""} if is_declared else missing.AMONG_LEVELS
            return read_levels(cells, self._extra_marks | marks, self._levels)
        if pa.types.is_timestamp(cells.type):
            return cells.to_numpy()
        values = self._values(batch) if is_text(cells) else self._stored_numbers(cells)
        return read_levels(cells, self._extra_marks | missing.AMONG_LEVELS) if values is None else values

    def expects_bare_numbers(self) -> bool:
        """Whether the opening rows suggest that the whole column reads as programs write numbers."""
        if self._kind == "level" or self._extra_marks or self._notations["number"] == [","]:
            return False
        cells = self._conventions.opening.columns[self._position]
        return self._conventions.trusts_points and plain_numbers(cells, ".") is not None

    @property
    def _name(self) -> str:
        return self._source.names[self._position]

    def _stored_numbers(self, cells: pa.ChunkedArray) -> NDArray[Any]:
        values = cells.cast(pa.float64(), safe=False).to_numpy()
        if self._extra_marks:
            return np.where(np.isin(values, parse_numbers(pa.array(self._extra_marks), ".")), np.nan, values)
        return values

    def _known_cells(self, batch: Batch) -> pa.ChunkedArray:
        return missing.without_marks(batch.columns[self._position], self._extra_marks | missing.AMONG_VALUES)

    def _values(self, batch: Batch) -> NDArray[Any] | None:
        """Numbers or dates, or None if the column holds levels."""
        if not self._extra_marks and (values := self._plain(batch.columns[self._position])) is not None:
            return values
        cells = self._known_cells(batch)
        if not self._kind and not _mostly_digits(cells):
            return None
        if (values := self._plain(cells)) is not None:
            return values
        codes, texts = distinct(cells)
        counts = np.bincount(codes + 1)[1:]
        for kind in [self._kind] if self._kind else _PARSERS:
            readings = {notation: _PARSERS[kind](texts, notation) for notation in self._notations[kind]}
            fitting = {notation: values for notation, values in readings.items() if not pd.isna(values).any()}
            if fitting:
                values = self._settled(kind, fitting, lambda i: self._cell(batch, codes, texts, i))
                return np.append(values, np.array([None], values.dtype))[codes]
            is_stray = min(map(pd.isna, readings.values()), key=lambda unread: counts[unread].sum())
            fits_none = np.all([pd.isna(values) for values in readings.values()], axis=0)
            if self._kind or 2 * counts[fits_none].sum() < counts.sum():
                stray = int((fits_none if fits_none.any() else is_stray).argmax())
                raise self._stray_error(kind, self._cell(batch, codes, texts, stray), fits_none.any())
        is_close = matching(texts, NEARLY_A_NUMBER)
        if is_close.sum() > FEW_LEVELS and 2 * counts[is_close].sum() > counts.sum():
            cell = self._cell(batch, codes, texts, int(is_close.argmax()))
            raise DataError(f"{cell} has other signs around its number. Remove them, or pass --nominal or --ignore.")
        return None

    def _plain(self, cells: pa.ChunkedArray) -> NDArray[Any] | None:
        """The short way for bare numbers whose decimal mark is beyond doubt."""
        if self._kind == "date":
            return None
        marks = self._notations["number"]
        if len(marks) > 1:
            marks = (
                ["."] if self._conventions.trusts_points else [*decimal_marks_shown(cells[:GLANCE].combine_chunks())]
            )
        values = plain_numbers(cells, marks[0]) if len(marks) == 1 else None
        if values is not None and (np.modf(values[:GLANCE])[0] > 0).any():
            self._notations["number"] = marks
        return values

    def _settled(self, kind: Kind, readings: dict[str, NDArray[Any]], cell: Callable[[int], str]) -> NDArray[Any]:
        """The one reading that is right, of several that fit every cell of this batch."""
        first, *others = readings.values()
        differs = np.any([values != first for values in others], axis=0)
        self._notations[kind] = list(readings)
        if not differs.any():
            return first
        if kind == "number" and (mark := self._conventions.decimal):
            self._notations[kind] = [mark]
            return readings[mark]
        for texts in self._all_texts():
            still = [name for name in self._notations[kind] if not pd.isna(_PARSERS[kind](texts, name)).any()]
            self._notations[kind] = still or self._notations[kind]
            if len(still) == 1:
                return readings[still[0]]
        at = int(differs.argmax())
        option, notations = "--decimal" if kind == "number" else "--date-order", self._notations[kind]
        choices = (f"{_value_text(readings[name][at])} ({option} {name})" for name in notations)
        raise DataError(f"{cell(at)} may be {' or '.join(choices)}. Say which.")

    def _all_texts(self) -> Iterator[pa.Array]:
        return (self._known_cells(batch).drop_null().unique() for batch in self._source.batches())

    def _cell(self, batch: Batch, codes: NDArray[np.int32], texts: pa.Array, index: int) -> str:
        line, text = batch.lines[(codes == index).argmax()], texts[index].as_py()
        return f"Column {self._name!r}, {self._source.unit} {line}: {text[:60]!r}"

    def _stray_error(self, kind: Kind, cell: str, fits_none: bool) -> DataError:
        if not fits_none:
            return DataError(f"{cell} is written in another way than the column's other {kind}s. Correct it.")
        skip = f"leave its {self._source.unit} out with --skip-line"
        mends = f"or {skip}" if self._kind else f"{skip}, or give the column to --nominal or --ignore"
        return DataError(f"{cell} is not a {kind}. Correct it, name it with --missing, {mends}.")


def _mostly_digits(cells: pa.ChunkedArray) -> bool:
    """Whether most cells hold a digit, as every number and date does."""
    return bool((pc.mean(pc.match_substring_regex(cells, r"\d")).as_py() or 0) > 0.5)


def _value_text(value: Any) -> str:
    return str(value.astype("M8[D]")) if isinstance(value, np.datetime64) else f"{value:.15g}"
