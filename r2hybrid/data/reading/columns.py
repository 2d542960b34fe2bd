"""One column of a file: a stored type holds, and text is parsed."""

from collections.abc import Iterator
from typing import Any, Literal

import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from r2hybrid.data.levels import are_codes
from r2hybrid.data.parsing import missing
from r2hybrid.data.parsing.column import ColumnParser, Conventions
from r2hybrid.data.parsing.faults import Advice, CellError
from r2hybrid.data.reading.cells import Batch, Source, is_text
from r2hybrid.data.reading.levels import in_stored_order, read_levels
from r2hybrid.data.schema import Attribute, Nominal, Numeric

Role = Literal["amount", "levels"]
"""What the user says that a column holds."""

ADVICE = Advice(
    stray="Correct it, name it with --missing, or leave it out with --skip-line.",
    or_levels=" Or give the column to --nominal or --ignore.",
    unreadable="Rewrite the column, or pass --nominal or --ignore.",
    ambiguous="Say which.",
    decimal=" (--decimal {})",
    date_order=" (--date-order {})",
)
_NUMBERS = (pa.types.is_floating, pa.types.is_integer)
_TIMES = (pa.types.is_timestamp, pa.types.is_duration)
_READABLE = (pa.types.is_string, pa.types.is_dictionary, *_NUMBERS, *_TIMES)


class ColumnReader:
    """Reads a column batch by batch: as a model knows it, in the role that it is given, or as its cells suggest."""

    def __init__(self, source: Source, position: int, conventions: Conventions, role: Attribute | Role | None) -> None:
        self._source, self._position, self._role = source, position, role
        self._marks = frozenset(conventions.missing_marks)
        self._is_declared = position in source.categorical
        self._holds_levels = isinstance(role, Nominal) or role == "levels" or (self._is_declared and not role)
        known = role if isinstance(role, Numeric) else None
        self.parser = ColumnParser(source.names[position], conventions, known, role == "amount", self._all_cells)

    def read(self, batch: Batch) -> NDArray[Any] | pd.Categorical:
        cells = batch.columns[self._position]
        if not any(check(cells.type) for check in _READABLE):
            fault = f"Column {self._source.names[self._position]!r} holds values of type {cells.type}."
            raise CellError(fault, "Leave it out with --ignore.")
        values = None if self._holds_levels else self._values(cells, batch)
        if values is not None:
            return values
        marks = self._marks | ({""} if self._is_declared else missing.AMONG_LEVELS)
        if isinstance(self._role, Nominal):
            return read_levels(cells, marks, self._role.levels)
        levels = read_levels(cells, marks)
        return in_stored_order(levels, cells) if self._position in self._source.ordered else levels

    def expects_bare_numbers(self, opening: Batch) -> bool:
        return not self._holds_levels and self.parser.expects_bare_numbers(opening.columns[self._position])

    def _values(self, cells: pa.ChunkedArray, batch: Batch) -> NDArray[Any] | None:
        if any(check(cells.type) for check in _TIMES):
            return self.parser.without_marked(cells.to_numpy())
        if any(check(cells.type) for check in _NUMBERS):
            return self.parser.without_marked(cells.cast(pa.float64(), safe=False).to_numpy())
        if self._source.is_typed and is_text(cells) and not self._role and are_codes(cells.drop_null().unique()):
            return None
        return self.parser.parse(cells.cast(pa.string()), lambda row: f"{self._source.unit} {batch.lines[row]}")

    def _all_cells(self) -> Iterator[pa.ChunkedArray]:
        return (batch.columns[self._position].cast(pa.string()) for batch in self._source.batches())
