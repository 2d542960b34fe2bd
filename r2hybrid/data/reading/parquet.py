"""Parquet files, whose columns have types of their own."""

import base64
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from r2hybrid.data.columns import periods_as_written
from r2hybrid.data.reading.cells import Batch, Source
from r2hybrid.data.reading.options import Options

_BATCH_BYTES = 8 * 2**20
_MIN_BATCH_ROWS = 16


def parquet_source(path: Path, options: Options) -> Source:
    def opened() -> pyarrow.parquet.ParquetFile:
        # Spark's INT96 times would be read as nanoseconds, which wrap around outside the years 1677 to 2262.
        return pyarrow.parquet.ParquetFile(path, buffer_size=2**16, pre_buffer=False, coerce_int96_timestamp_unit="us")

    with opened() as file:
        fields = [field for field in _schema_as_written(file) if not field.name.startswith("__index_level_")]
    names = [field.name for field in fields]

    def batches() -> Iterator[Batch]:
        row = 1
        with opened() as file:
            for stored in file.iter_batches(_batch_rows(file), columns=names):
                rows = np.arange(row, row + len(stored))
                keep = ~np.isin(rows, options.skip_lines)
                columns = map(_simplified, stored.filter(pa.array(keep)).columns, fields)
                yield Batch(rows[keep], [pa.chunked_array([cells]) for cells in columns])
                row += len(stored)

    kinds = dict(enumerate(field.type for field in fields))
    declared = frozenset(i for i, kind in kinds.items() if pa.types.is_dictionary(kind) or pa.types.is_boolean(kind))
    ordered = frozenset(i for i in declared if getattr(kinds[i], "ordered", False))
    return Source(names, batches, unit="row", categorical=declared, ordered=ordered, is_typed=True)


def _schema_as_written(file: pyarrow.parquet.ParquetFile) -> pa.Schema:
    """Arrow stores its own schema in the file, but on reading forgets which numbers were categories."""
    stored = (file.metadata.metadata or {}).get(b"ARROW:schema")
    schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(stored))) if stored else None
    return schema if schema and schema.names == file.schema_arrow.names else file.schema_arrow


def _batch_rows(file: pyarrow.parquet.ParquetFile) -> int:
    """Judged by the first rows, since the sizes that the file states hide how repeated texts grow when read."""
    first = next(file.iter_batches(_MIN_BATCH_ROWS), None)
    return max(_MIN_BATCH_ROWS, _BATCH_BYTES * len(first) // (first.nbytes + 1) if first else 0)


def _simplified(cells: pa.Array, field: pa.Field) -> pa.Array:
    """Numbers, times in UTC, durations or text. Whatever is none of these stays, to be refused if it is needed."""
    kind = cells.type
    if frequency := _period_frequency(field):
        ordinals = getattr(cells, "storage", cells).fill_null(pd.NaT.value).to_numpy()
        written = periods_as_written(pd.Series(pd.PeriodIndex.from_ordinals(ordinals, freq=frequency)))
        return pa.array(written, pa.string() if written.dtype == object else pa.float64(), from_pandas=True)
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return cells.cast(pa.timestamp("us"), safe=False)
    if pa.types.is_decimal(kind):
        return cells.cast(pa.string()).cast(pa.float64())  # the direct cast can miss the nearest float
    if any(check(kind) for check in (pa.types.is_integer, pa.types.is_floating, pa.types.is_duration)):
        return cells
    try:
        return cells if pa.types.is_dictionary(kind) and kind.ordered else cells.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return cells


def _period_frequency(field: pa.Field) -> str | None:
    """Until pandas has registered its type for periods, Arrow leaves that in the field's metadata."""
    metadata = field.metadata or {}
    if metadata.get(b"ARROW:extension:name") == b"pandas.period":
        return str(json.loads(metadata[b"ARROW:extension:metadata"])["freq"])
    return getattr(field.type, "freq", None)
