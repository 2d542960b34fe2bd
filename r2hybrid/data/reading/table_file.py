"""From a file to pandas frames: whole, for learning, or batch by batch in a model's own column types."""

import logging
import os
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from typing import Any

import pandas as pd
import pyarrow as pa

from r2hybrid.data.columns import label_of
from r2hybrid.data.notes import note_spellings
from r2hybrid.data.parsing.column import Conventions
from r2hybrid.data.parsing.faults import each_column
from r2hybrid.data.reading.cells import Batch, Source, is_text, joined
from r2hybrid.data.reading.columns import ADVICE, ColumnReader, Role
from r2hybrid.data.reading.formats import open_source
from r2hybrid.data.reading.levels import tidy
from r2hybrid.data.reading.options import Notify, Options
from r2hybrid.data.schema import Attribute
from r2hybrid.errors import DataError, suggestion

_BATCH_ROWS = 50_000
_OPENING_CELLS = 20_000
_MAX_THREADS = 4
_LISTED_NAMES = 12


class TableFile:
    """An open table. Its frames are indexed by where each row stands in the file."""

    def __init__(self, source: Source, options: Options) -> None:
        self._unnamed = {position for position, name in enumerate(source.names) if not name}
        self.names = [name or f"x{position}" for position, name in enumerate(source.names)]
        self._source, self._options = source._replace(names=self.names), options
        self._counts = Counter(self.names)
        self._positions = {name: position for position, name in enumerate(self.names)}
        self._by_folded: dict[str, set[str]] = {}
        for name in self.names:
            self._by_folded.setdefault(_folded(name), set()).add(name)

    def has(self, name: str) -> bool:
        return name in self._positions or len(self._by_folded.get(_folded(name), ())) == 1

    def find(self, name: str, taken: Collection[str] = ()) -> str:
        """The file's own spelling of a name. Its letter case may differ, unless that spelling is `taken`."""
        if name in self._positions:
            return name
        if self.has(name) and (spelling := min(self._by_folded[_folded(name)])) not in taken:
            return spelling
        listed = ", ".join(map(repr, self.names[:_LISTED_NAMES])) + ", ..." * (len(self.names) > _LISTED_NAMES)
        hint = suggestion(name, [other for other in self.names if other not in taken]) or f" It has {listed}."
        raise DataError(f"The table has no column {name!r}.{hint}")

    def read(
        self, ignore: Sequence[str] = (), nominal: Sequence[str] = (), numeric: Sequence[str] = ()
    ) -> pd.DataFrame:
        """Every column that is not ignored. Its cells decide its type, unless it is named here."""
        roles: dict[str, Role] = {self.find(name): "levels" for name in nominal}
        roles |= {self.find(name): "amount" for name in numeric}
        ignored = set(map(self.find, ignore))
        conventions = self._conventions
        readers = {
            self._position(name): ColumnReader(self._source, position, conventions, roles.get(name))
            for position, name in enumerate(self.names)
            if name not in ignored
        }
        whole = self._whole(readers)
        unused = {position for position in self._unnamed if _is_empty(whole.columns[position])}
        named = {self.names[at]: reader for at, reader in readers.items() if at not in unused}
        frame = self._frame(whole, named)
        note_spellings(frame, {name: reader.parser.spelling for name, reader in named.items()})
        return frame

    def read_as(self, attributes: Sequence[Attribute], others: Collection[str] = ()) -> pd.DataFrame:
        """The columns that a model knows, under its names and in its types. `others` are its further names."""
        readers = self._readers(attributes, others)
        return self._frame(joined(list(self._batches())), readers)

    def stream_as(
        self, attributes: Sequence[Attribute], others: Collection[str] = (), carried: Sequence[str] = ()
    ) -> Iterator[tuple[pd.DataFrame, dict[str, list[str]]]]:
        """Like `read_as` in bounded memory. With each frame come the `carried` columns, as the file spells them."""
        positions = {self.find(name): self._position(self.find(name)) for name in carried}
        readers = self._readers(attributes, others)
        for batch in self._batches():
            for start in range(0, len(batch.lines), _BATCH_ROWS):
                part = batch.part(start, _BATCH_ROWS)
                yield self._frame(part, readers), {name: _texts(part.columns[at]) for name, at in positions.items()}

    def _whole(self, readers: Mapping[int, ColumnReader]) -> Batch:
        """Numbers are converted as the text is split. If a cell then turns out to be none, all is read as text."""
        if self._source.batches_with_numbers:
            numbers = {position for position, reader in readers.items() if reader.expects_bare_numbers(self._opening)}
            with suppress(pa.ArrowInvalid):
                return joined([batch.with_numbers(numbers) for batch in self._source.batches_with_numbers(numbers)])
        return joined(list(self._batches()))

    def _batches(self) -> Iterator[Batch]:
        return (batch for batch in self._source.batches() if len(batch.lines))

    @cached_property
    def _opening(self) -> Batch:
        opening, rows = [], 1 + _OPENING_CELLS // max(len(self.names), 1)
        for batch in self._batches():
            opening.append(batch.part(0, rows))
            if (rows := rows - len(batch.lines)) <= 0:
                break
        if not opening:
            raise DataError("The table has no rows.")
        return joined(opening)

    @cached_property
    def _conventions(self) -> Conventions:
        texts = [chunk for column in self._opening.columns if is_text(column) for chunk in column.chunks]
        options, separator = self._options, self._source.separator
        return Conventions(
            lambda: texts, ADVICE, separator, options.decimal, options.date_order, tuple(options.missing)
        )

    def _position(self, name: str) -> int:
        if self._counts[name] > 1:
            raise DataError(f"More than one column is named {name!r}. Rename them, or pass --header with --names.")
        return self._positions[name]

    def _readers(self, attributes: Sequence[Attribute], others: Collection[str]) -> dict[str, ColumnReader]:
        conventions, taken = self._conventions, {*others, *(attribute.name for attribute in attributes)}

        def reader(attribute: Attribute) -> ColumnReader:
            position = self._position(self.find(attribute.name, taken))
            return ColumnReader(self._source, position, conventions, attribute)

        return dict(zip((attribute.name for attribute in attributes), each_column(reader, attributes), strict=True))

    def _frame(self, batch: Batch, readers: Mapping[str, ColumnReader]) -> pd.DataFrame:
        with ThreadPoolExecutor(min(pa.cpu_count(), _MAX_THREADS)) as pool:
            values = each_column(lambda reader: reader.read(batch), readers.values(), pool.map)
        columns = dict(zip(readers, values, strict=True))
        return pd.DataFrame(columns, index=pd.Index(batch.lines, name=self._source.unit), copy=False)


@contextmanager
def open_table(path: str | os.PathLike[str], options: Options, notify: Notify) -> Iterator[TableFile]:
    notify_once = cache(notify)  # a file may be gone through more than once
    with open_source(path, options, notify_once) as source:
        yield TableFile(source, options)


def read_table(
    path: str | os.PathLike[str], *, ignore: Sequence[str] = (), nominal: Sequence[str] = (), **options: Any
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel, Parquet or ARFF file into columns of floats, datetimes, timedeltas and categories.

    Parameters
    ----------
    path : path
        "-" is standard input. Text may be gzipped.
    ignore, nominal : lists of column names
        Columns to leave out, and columns to take as categories whatever they look like.
    separator, encoding, decimal, date_order, header, names, skip_lines, missing, sheet, quotes
        The command line's options of the same names. A `DataError` names the one that an ambiguous file needs.

    Lines that are left out, such as a title or a total, are logged as warnings.
    """
    with open_table(path, Options(**options), logging.getLogger("r2hybrid").warning) as file:
        return file.read(ignore, nominal)


def _folded(name: str) -> str:
    return tidy(name).casefold()


def _is_empty(cells: pa.ChunkedArray) -> bool:
    return not any(str(cell).strip() for cell in cells.drop_null().unique().to_pylist())


def _texts(cells: pa.ChunkedArray) -> list[str]:
    return ["" if cell is None else label_of(cell) for cell in cells.to_pylist()]
