"""What every format delivers: batches of cells that have no meaning yet."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

_CELLS_A_BATCH = 200_000


class Record(NamedTuple):
    line: int
    cells: list[str]


class Batch(NamedTuple):
    lines: NDArray[np.int64]
    columns: list[pa.ChunkedArray]
    """Text, with null for an empty cell, unless the format has types of its own."""

    def part(self, start: int, rows: int) -> "Batch":
        return Batch(self.lines[start : start + rows], [column.slice(start, rows) for column in self.columns])

    def with_numbers(self, positions: Collection[int]) -> "Batch":
        columns = [cells.cast(pa.float64()) if at in positions else cells for at, cells in enumerate(self.columns)]
        return Batch(self.lines, columns)


class Source(NamedTuple):
    names: list[str]
    batches: Callable[[], Iterator[Batch]]
    """Each call starts again from the first row."""
    unit: str = "line"
    """What the numbers in `Batch.lines` count."""
    separator: str | None = None
    categorical: frozenset[int] = frozenset()
    """The positions of the columns that the file itself declares to hold levels."""
    ordered: frozenset[int] = frozenset()
    """Of those, the ones whose levels have an order."""
    is_typed: bool = False
    """Whether the format could have stored numbers where it stores text."""
    batches_with_numbers: Callable[[Collection[int]], Iterator[Batch]] | None = None
    """Faster than `batches`, as it may give floats in place of text for the columns at these positions."""


def batches_of(records: Iterable[Record], width: int) -> Iterator[Batch]:
    """Turn records of `width` cells into columns."""
    remaining = iter(records)
    while some := list(islice(remaining, 1 + _CELLS_A_BATCH // width)):
        lines, rows = zip(*some, strict=True)
        columns = ([cell or None for cell in column] for column in zip(*rows, strict=True))
        yield Batch(np.array(lines), [pa.chunked_array([column], pa.string()) for column in columns])


def joined(batches: Sequence[Batch]) -> Batch:
    columns = zip(*(batch.columns for batch in batches), strict=True)
    return Batch(
        np.concatenate([batch.lines for batch in batches]),
        [pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type) for parts in columns],
    )


def is_text(cells: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(cells.type))
