"""Parquet files, whose columns have types of their own."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from r2hybrid.data.reading.cells import Batch, Source
from r2hybrid.data.reading.options import Options

_BATCH_BYTES = 8 * 2**20
_MIN_BATCH_ROWS = 16


def parquet_source(path: Path, options: Options) -> Source:
    fields = [field for field in pyarrow.parquet.read_schema(path) if not field.name.startswith("__index_level_")]
    names = [field.name for field in fields]

    def batches() -> Iterator[Batch]:
        row = 1
        with pyarrow.parquet.ParquetFile(path, buffer_size=2**16, pre_buffer=False) as file:
            for stored in file.iter_batches(_batch_rows(file), columns=names):
                rows = np.arange(row, row + len(stored))
                keep = ~np.isin(rows, options.skip_lines)
                yield Batch(
                    rows[keep],
                    [pa.chunked_array([_simplified(cells)]) for cells in stored.filter(pa.array(keep)).columns],
                )
                row += len(stored)

    kinds = [field.type for field in fields]
    declared = (i for i, kind in enumerate(kinds) if pa.types.is_dictionary(kind) or pa.types.is_boolean(kind))
    return Source(names, batches, unit="row", categorical=frozenset(declared))


def _batch_rows(file: pyarrow.parquet.ParquetFile) -> int:
    """Judged by the first rows, since the sizes that the file states hide how repeated texts grow when read."""
    first = next(file.iter_batches(_MIN_BATCH_ROWS), None)
    return max(_MIN_BATCH_ROWS, _BATCH_BYTES * len(first) // (first.nbytes + 1) if first else 0)


def _simplified(cells: pa.Array) -> pa.Array:
    """Numbers, timestamps in UTC, or text. Whatever is none of these stays, to be refused if it is needed."""
    kind = cells.type
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return cells.cast(pa.timestamp("us"), safe=False)
    if pa.types.is_duration(kind):
        return pa.array(cells.to_numpy(zero_copy_only=False) / np.timedelta64(1, "D"))
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        return cells
    try:
        return cells.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return cells
