"""Settle what a column of text means, or name the cell that leaves it open."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from r2hybrid.data.parsing import missing
from r2hybrid.data.parsing.dates import DATE_ORDERS, NEARLY_A_DATE, date_readings
from r2hybrid.data.parsing.durations import TIME_OF_DAY, parse_durations
from r2hybrid.data.parsing.faults import Advice, AmbiguityError, CellError
from r2hybrid.data.parsing.numbers import (
    DECIMAL_MARKS,
    GLANCE,
    NEARLY_A_NUMBER,
    decimal_marks_shown,
    parse_numbers,
    plain_numbers,
)
from r2hybrid.data.parsing.texts import distinct, matching, spread_over_rows
from r2hybrid.data.parsing.units import common_unit, without_unit
from r2hybrid.data.schema import FEW_LEVELS, Numeric, Spelling, TimeKind

Kind = Literal["number", "date", "duration"]
RowName = Callable[[int], str]
Readings = dict[str, NDArray[Any]]
"""The values of a column's distinct cells, in each notation."""

_NEAR_MISSES = {
    NEARLY_A_DATE: "is a date or time in an unknown spelling",
    NEARLY_A_NUMBER: "has other signs around its number",
}
_LISTED_STRAYS = 5
_SAMPLE_ROWS = 500
_DAYS_A_YEAR = 365.2425


@dataclass
class Conventions:
    """What the user, and the table's opening rows, say about how it writes its values."""

    opening: Callable[[], Iterable[pa.Array]]
    """Gives the texts of the first rows."""
    advice: Advice
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    missing_marks: tuple[str, ...] = ()

    @cached_property
    def trusts_points(self) -> bool:
        """Whether 1.234 is a little over one, without a look at the rest of its column."""
        with_commas = self._texts.filter(pc.match_substring(self._texts, ","))
        return self.separator != ";" and "," not in decimal_marks_shown(with_commas)

    @cached_property
    def shown_decimal(self) -> str | None:
        """The decimal mark, if other columns agree on it. Between commas, "1,2" is as likely to be a list."""
        shown = decimal_marks_shown(self._texts)
        return shown.pop() if len(shown) == 1 and self.separator not in shown else None

    @cached_property
    def _texts(self) -> pa.Array:
        return pc.utf8_trim_whitespace(pa.chunked_array(list(self.opening()), pa.string()).combine_chunks())


class _Cells(NamedTuple):
    """A batch of a column as its distinct texts."""

    name: str
    codes: NDArray[np.int32]
    texts: pa.Array
    row_name: RowName

    def share(self, chosen: NDArray[np.bool_]) -> float:
        """Of the rows that hold something, how many hold one of the chosen texts."""
        return float(chosen[self.codes[self.codes >= 0]].mean())

    def quoted(self, index: int) -> str:
        row = self.row_name(int((self.codes == index).argmax()))
        return f"Column {self.name!r}, {row}: {self.texts[index].as_py()[:60]!r}"


class ColumnParser:
    """Reads one column, batch by batch, in one notation throughout.

    A column that a model `knows` is read as in training. Otherwise the cells decide, and unless the column
    `is_amount`, as a target is, they may be dates or levels. `all_cells` gives the whole column again.
    """

    def __init__(
        self,
        name: str,
        conventions: Conventions,
        known: Numeric | None = None,
        is_amount: bool = False,
        all_cells: Callable[[], Iterable[pa.ChunkedArray]] = tuple,
    ) -> None:
        self._name, self._conventions, self._known, self._all_cells = name, conventions, known, all_cells
        self._may_be_levels = not known and not is_amount
        self._kinds = _possible_kinds(known, is_amount)
        self._marks = (*conventions.missing_marks, *(known.missing_marks if known else ()))
        self._notations: dict[Kind, Sequence[str]] = {
            "number": [conventions.decimal] if conventions.decimal else DECIMAL_MARKS,
            "date": [conventions.date_order] if conventions.date_order else DATE_ORDERS,
            "duration": [""],
        }
        self._unit = known.unit if known else ""
        self._notation = ""
        self._time_kind: TimeKind | None = None

    @property
    def spelling(self) -> Spelling:
        """How the cells that were read so far are written."""
        return Spelling(self._time_kind, self._unit, self._notation, self._marks)

    def parse(self, cells: pa.ChunkedArray, row_name: RowName) -> NDArray[Any] | None:
        """Floats, datetimes or timedeltas; or None if the column holds levels."""
        values = None if self._marks else self._plain(cells)
        if values is None:
            cells = self._without_marks(cells)
            if self._may_be_levels and not _mostly_digits(cells):
                return None
            values = self._plain(cells)
        if values is None:
            values = self._spelt_out(_Cells(self._name, *distinct(cells), row_name))
        return None if values is None else self.without_marked(values)

    def without_marked(self, values: NDArray[Any]) -> NDArray[Any]:
        return missing.without_values(values, self._marks, self._notation)

    def expects_bare_numbers(self, opening: pa.ChunkedArray) -> bool:
        """Whether the first cells suggest that the whole column reads as programs write numbers."""
        return not self._marks and self._trusts_points() and plain_numbers(opening, ".") is not None

    def _without_marks(self, cells: pa.ChunkedArray) -> pa.ChunkedArray:
        return missing.without_marks(cells, missing.AMONG_VALUES.union(self._marks))

    def _trusts_points(self) -> bool:
        had_commas = self._known and self._known.notation == ","
        return "." in self._notations["number"] and not had_commas and self._conventions.trusts_points

    def _plain(self, cells: pa.ChunkedArray) -> NDArray[Any] | None:
        """The short way for bare numbers whose decimal mark is beyond doubt."""
        if "number" not in self._kinds:
            return None
        marks = self._notations["number"]
        if len(marks) > 1:
            marks = ["."] if self._trusts_points() else [*decimal_marks_shown(cells[:GLANCE].combine_chunks())]
        values = plain_numbers(cells, marks[0]) if len(marks) == 1 else None
        if values is not None and (np.modf(values[:GLANCE])[0] > 0).any():
            self._notations["number"] = marks
            self._notation = "" if self._trusts_points() else marks[0]
        return values

    def _spelt_out(self, cells: _Cells) -> NDArray[Any] | None:
        if not self._known:
            self._unit = common_unit(cells.texts)
        misses: dict[Kind, list[NDArray[np.bool_]]] = {}
        for kind in self._likely_kinds(cells):
            readings = self._readings(kind, cells.texts)
            if fitting := _complete(readings):
                values = self._settled(kind, fitting, cells)
                self._note(kind, cells.texts)
                return spread_over_rows(values, cells.codes)
            misses[kind] = [pd.isna(values) for values in readings.values()]
        self._refuse_strays(cells, misses)
        return None

    def _likely_kinds(self, cells: _Cells) -> Sequence[Kind]:
        """Where a column has many distinct texts, a sample of its rows rules out the kinds that none of them has."""
        if len(cells.texts) <= _SAMPLE_ROWS or not self._may_be_levels:
            return self._kinds
        sample = cells.texts.take(np.random.default_rng(0).choice(cells.codes[cells.codes >= 0], _SAMPLE_ROWS))
        return [kind for kind in self._kinds if pd.notna(list(self._readings(kind, sample).values())).any()]

    def _readings(self, kind: Kind, texts: pa.Array) -> Readings:
        notations = self._notations[kind]
        if kind == "duration":
            return {"": parse_durations(texts)}
        if kind == "number":
            numbers = without_unit(texts, self._unit, bool(self._known)) if self._unit else texts
            return {mark: parse_numbers(numbers, mark) for mark in notations}
        if self._known:
            return date_readings(texts, notations, 1970 + int((self._known.low + self._known.high) / 2 / _DAYS_A_YEAR))
        return date_readings(pc.if_else(matching(texts, r"\d+"), None, texts), notations)  # 2024 alone is a number

    def _note(self, kind: Kind, texts: pa.Array) -> None:
        first, *others = self._notations[kind]
        self._notation = "" if others else first
        if kind != "number":
            self._unit = ""
        if kind == "duration":
            self._time_kind = "time_of_day" if matching(texts, TIME_OF_DAY).all() else "duration"

    def _settled(self, kind: Kind, readings: Readings, cells: _Cells) -> NDArray[Any]:
        """The one reading that is right, of several that fit every cell of this batch."""
        first, *others = readings.values()
        differs = np.any([values != first for values in others], axis=0)
        self._notations[kind] = list(readings)
        if not differs.any():
            return first
        if kind == "number" and self._trusts_points() and not matching(cells.texts, ".*,.*").any():
            notation: str | None = "."
        else:
            notation = self._notation_of_column(kind) or self._notation_of_others(kind)
        if notation:
            self._notations[kind] = [notation]
            return readings[notation]
        at = int(differs.argmax())
        advice = self._conventions.advice
        option = advice.decimal if kind == "number" else advice.date_order
        choices = (_value_text(readings[name][at]) + option.format(name) for name in self._notations[kind])
        raise AmbiguityError(f"{cells.quoted(at)} may be {' or '.join(choices)}.", advice.ambiguous)

    def _notation_of_column(self, kind: Kind) -> str | None:
        """The only one that fits the column's other batches too."""
        for cells in self._all_cells():
            texts = self._without_marks(cells).drop_null().unique()
            still = list(_complete(self._readings(kind, texts)))
            self._notations[kind] = still or self._notations[kind]
            if len(still) == 1:
                return still[0]
        return None

    def _notation_of_others(self, kind: Kind) -> str | None:
        """That of training and of the other columns, unless they disagree."""
        hints = {self._known and self._known.notation, self._conventions.shown_decimal if kind == "number" else None}
        fitting = [notation for notation in self._notations[kind] if notation in hints]
        return fitting[0] if len(fitting) == 1 else None

    def _refuse_strays(self, cells: _Cells, misses: dict[Kind, list[NDArray[np.bool_]]]) -> None:
        """No reading fits every cell. Only a column that is far from any of them holds levels."""
        advice = self._conventions.advice
        strays = {kind: np.logical_and.reduce(unread) for kind, unread in misses.items()}
        kind = min(strays, key=lambda kind: cells.share(strays[kind]), default=None)
        if kind is None or (self._may_be_levels and cells.share(strays[kind]) >= 0.5):
            for pattern, fault in _NEAR_MISSES.items():
                is_close = matching(cells.texts, pattern)
                if is_close.sum() > FEW_LEVELS and cells.share(is_close) > 0.5:
                    raise CellError(f"{cells.quoted(int(is_close.argmax()))} {fault}.", advice.unreadable)
            return
        if not strays[kind].any():
            odd = cells.quoted(int(min(misses[kind], key=cells.share).argmax()))
            raise CellError(f"{odd} is written in another way than the column's other {kind}s.", "Correct it.")
        first, *others = np.flatnonzero(strays[kind])[:_LISTED_STRAYS].tolist()
        expected = f"number of {self._unit}" if self._unit and kind == "number" else kind
        more = "".join(f", nor is {cells.texts[index].as_py()[:60]!r}" for index in others)
        mend = advice.stray + advice.or_levels if self._may_be_levels else advice.stray
        raise CellError(f"{cells.quoted(first)} is not a {expected}{more}.", mend)


def _possible_kinds(known: Numeric | None, is_amount: bool) -> tuple[Kind, ...]:
    if known is None:
        return ("number", "duration") if is_amount else ("number", "date", "duration")
    if known.is_date:
        return ("date",)
    return ("duration", "number") if known.time_kind else ("number",)


def _complete(readings: Readings) -> Readings:
    return {notation: values for notation, values in readings.items() if not pd.isna(values).any()}


def _mostly_digits(cells: pa.ChunkedArray) -> bool:
    """Whether most cells hold a digit, as every number and date does."""
    return bool((pc.mean(pc.match_substring_regex(cells, r"\d")).as_py() or 0) > 0.5)


def _value_text(value: Any) -> str:
    return str(value.astype("M8[D]")) if isinstance(value, np.datetime64) else f"{value:.15g}"
