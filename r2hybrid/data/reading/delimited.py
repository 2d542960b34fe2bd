"""Text with separators or aligned by blanks. Arrow splits regular blocks of lines, and the csv module all others."""

import csv
import io
import re
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from r2hybrid.data.reading.cells import Batch, Record, Source, batches_of, is_text
from r2hybrid.data.reading.layout import HEAD_RECORDS, TAIL_RECORDS, Layout, find_layout, is_value, usual_width
from r2hybrid.data.reading.options import Notify, Options
from r2hybrid.errors import DataError

BLOCK_BYTES = 8 * 2**20
_MAX_TAIL_BYTES = 50 * 2**20
_SEPARATORS = "\t;|, "
"""Where several fit, the first wins: a comma or a blank may also stand inside a number."""
_MAX_CELL_LETTERS = 16 * 2**20
_MEND_QUOTE = "Correct it, or pass --no-quotes if quotes in this file are plain letters."

csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL_LETTERS))  # the module has one limit, of only 128 KB


class _Dialect(NamedTuple):
    separator: str
    has_quotes: bool


def delimited_source(open_text: Callable[[], BinaryIO], head: bytes, options: Options, notify: Notify) -> Source:
    """`open_text` gives the file in UTF-8, and `head` is its beginning."""
    lines = head.splitlines(keepends=True)
    text = b"".join(lines[: HEAD_RECORDS + max(options.skip_lines, default=0)]).decode(errors="replace")
    if hint := re.match(r"sep=([\t -~]) *(?=[\r\n])", text):
        text = text[hint.end() :]
    separator = options.separator or (hint[1] if hint else _likeliest_separator(text, options.quotes))
    dialect = _Dialect(separator, options.quotes)
    first_records = _head_records(text, dialect) or list(_records(text, dialect, 1))  # a fault in the first is raised
    layout = find_layout(first_records, options, "line", notify)
    header_bytes = sum(map(len, lines[: layout.first_line - 1]))

    def batches(numbers: Collection[int] = ()) -> Iterator[Batch]:
        with open_text() as stream:
            stream.read(header_bytes)
            yield from _Splitter(layout, dialect, numbers).batches(stream)

    return Source(layout.names, batches, separator=separator, batches_with_numbers=batches)


def _likeliest_separator(text: str, has_quotes: bool) -> str:
    def merit(separator: str) -> tuple[int, int]:
        rows = [cells for _, cells in _head_records(text, _Dialect(separator, has_quotes)) if "".join(cells).strip()]
        width = usual_width(rows) if rows else 1
        if separator == " " and rows and len(rows[0]) != width:
            return 0, 0  # more likely one column of texts than a title above aligned columns
        regular = [row for row in rows if len(row) == width > 1]
        return len(regular), min((sum(map(is_value, row)) for row in regular[:2]), default=0)

    merits = {separator: merit(separator) for separator in _SEPARATORS}
    return max(merits, key=merits.__getitem__) if any(count for count, _ in merits.values()) else ","


def _head_records(text: str, dialect: _Dialect) -> list[Record]:
    """As many as can be split: a fault is reported when its line is read."""
    records = []
    with suppress(DataError):
        for record in _records(text, dialect, 1):
            records.append(record)
    return records


class _OpenQuoteError(DataError):
    def __init__(self, line: int) -> None:
        super().__init__(f'Line {line} opens a quote (") that is not closed. {_MEND_QUOTE}')
        self.line = line


def _has_padded_quotes(text: str, separator: str) -> bool:
    return ' "' in text and re.search(f'(?:^|{re.escape(separator)}) +"', text, re.MULTILINE) is not None


def _records(text: str, dialect: _Dialect, first_line: int, layout: Layout | None = None) -> Iterator[Record]:
    separator = dialect.separator
    lines = io.StringIO(text, newline="").readlines()
    if separator == " ":
        lines = [line.strip().replace("\t", " ") + "\n" for line in lines]
    is_padded = separator == " " or _has_padded_quotes(text, separator)
    quoting: Any = csv.QUOTE_MINIMAL if dialect.has_quotes else csv.QUOTE_NONE
    split = partial(csv.reader, delimiter=separator, skipinitialspace=is_padded, quoting=quoting)
    reader = split(chain(lines, ["\n"]))  # only a quote that is still open swallows this further line
    start = 0
    try:
        for cells in reader:
            line, end = first_line + start, reader.line_num
            if start == len(lines):
                return
            if end > len(lines):
                raise _OpenQuoteError(line)
            if end > start + 1 and _swallows_rows(lines[start:end], split, layout):
                fault = f'Line {line} has a stray quote ("), which swallows the rows up to line {first_line + end - 1}.'
                raise DataError(f"{fault} {_MEND_QUOTE}")
            yield Record(line, cells)
            start = end
    except csv.Error:
        fault = f"Line {first_line + start} has a cell of over {_MAX_CELL_LETTERS:,} letters."
        raise DataError(f"{fault} Is a quote left open, or is this no table?") from None


def _swallows_rows(lines: list[str], split: Callable[..., Iterator[list[str]]], layout: Layout | None) -> bool:
    """Whether one record's line breaks end rows: its quote closes within a cell, or each line is a row by itself."""
    try:
        next(split((re.sub(r'" +(?=[,;|\t\r\n])', '"', line) for line in lines), strict=True))
    except csv.Error:
        return True
    rows = split(line.replace('"', "") if line.count('"') % 2 else line for line in lines)
    return layout is not None and layout.are_rows(list(filter(None, rows)))


class _Splitter:
    def __init__(self, layout: Layout, dialect: _Dialect, numbers: Collection[int]) -> None:
        self._layout, self._dialect, self._line = layout, dialect, layout.first_line
        names = [str(position) for position in range(len(layout.names))]
        quote = '"' if dialect.has_quotes else False
        self._splitting = (
            pyarrow.csv.ReadOptions(column_names=names),
            pyarrow.csv.ParseOptions(delimiter=dialect.separator, quote_char=quote, ignore_empty_lines=False),
        )
        as_text = dict.fromkeys(names, pa.string())
        typings = [as_text | {str(position): pa.float64() for position in numbers}] * bool(numbers) + [as_text]
        self._conversions = [
            pyarrow.csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True)
            for types in typings
        ]

    def batches(self, stream: BinaryIO) -> Iterator[Batch]:
        pending, size = b"", 1 + BLOCK_BYTES // 16  # a first look at the table is quick
        while more := stream.read(size):
            block, size = pending + more, BLOCK_BYTES
            end = _start_of_tail(block)
            pending = block[end:]
            if batch := self._regular(block, end):
                self._line += len(batch.lines)
                yield _without_blank_rows(batch)
            elif end:
                pending = (yield from self._irregular(block[:end])) + pending
            elif len(pending) > _MAX_TAIL_BYTES:
                raise DataError(f"The lines from line {self._line} on are too long for a table.")
        yield from self._batches_of(self._layout.without_footer(self._records(pending)))

    def _records(self, block: bytes) -> Iterator[Record]:
        return _records(block.decode(), self._dialect, self._line, self._layout)

    def _batches_of(self, records: Iterable[Record]) -> Iterator[Batch]:
        return batches_of(self._layout.rows(records), len(self._layout.names))

    def _irregular(self, block: bytes) -> Generator[Batch, None, bytes]:
        """Returns the lines of a last record that goes on beyond the block."""
        unfinished: list[bytes] = []

        def finished_records() -> Iterator[Record]:
            try:
                yield from self._records(block)
            except _OpenQuoteError as error:
                unfinished.extend(block.splitlines(keepends=True)[error.line - self._line :])

        yield from self._batches_of(finished_records())
        self._line += block.count(b"\n") + block.count(b"\r") - block.count(b"\r\n") - len(unfinished)
        return b"".join(unfinished)

    def _regular(self, block: bytes, end: int) -> Batch | None:
        """The lines before `end`, if each is one row of the right width."""
        has_quotes = self._dialect.has_quotes and block.find(b'"', 0, end) >= 0
        if self._dialect.separator == " " or not end or max(self._layout.skip_lines, default=0) >= self._line:
            return None
        if has_quotes:
            is_padded = _has_padded_quotes(block.decode("latin-1"), self._dialect.separator)
            if is_padded or block.count(b'"', block.rfind(b"\n", 0, end - 1) + 1, end) % 2:
                return None
        for conversion in self._conversions:
            with suppress(pa.ArrowInvalid):
                table = pyarrow.csv.read_csv(pa.BufferReader(pa.py_buffer(block)[:end]), *self._splitting, conversion)
                if has_quotes and table.num_rows != block.count(b"\n", 0, end):
                    return None
                return Batch(np.arange(self._line, self._line + table.num_rows), table.columns)
        return None


def _start_of_tail(block: bytes) -> int:
    """Where the last few lines begin. They wait for the next block, since they may be the table's footer."""
    line_end = b"\n" if b"\n" in block else b"\r"
    end = len(block.rstrip(b"\r\n\t ,;"))
    for _ in range(TAIL_RECORDS):
        end = max(block.rfind(line_end, 0, end), 0)
    return end + 1 if end else 0


def _without_blank_rows(batch: Batch) -> Batch:
    is_blank = True
    for column in batch.columns:
        is_blank = pc.and_(is_blank, pc.utf8_is_space(column).fill_null(True) if is_text(column) else column.is_null())
        if not pc.any(is_blank).as_py():
            return batch
    keep = pc.invert(is_blank)
    return Batch(batch.lines[keep.to_numpy()], [column.filter(keep) for column in batch.columns])
