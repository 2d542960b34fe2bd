"""Excel and OpenDocument workbooks."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from datetime import timedelta
from itertools import islice
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from r2hybrid.data.columns import label_of
from r2hybrid.data.parsing.numbers import decimal_marks_shown
from r2hybrid.data.reading.cells import Batch, Record, Source, batches_of
from r2hybrid.data.reading.layout import HEAD_RECORDS, TAIL_RECORDS, Layout, find_layout
from r2hybrid.data.reading.options import Notify, Options
from r2hybrid.errors import DataError, suggestion

_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def workbook_source(stream: BinaryIO, options: Options, notify: Notify) -> Source:
    try:
        sheet = _chosen_sheet(CalamineWorkbook.from_filelike(stream), options.sheet, notify)
    except CalamineError as error:
        raise DataError(
            f"The file is a damaged workbook, or an archive that must be unpacked first: {error}."
        ) from None
    typed = pa.array({value for row in _rows(sheet) for value in row if isinstance(value, str)}, pa.string())
    decimal = options.decimal or ("," if decimal_marks_shown(typed) == {","} else ".")
    merged = _merged_by_row(sheet, notify)

    def records() -> Iterator[Record]:
        """Cells are filled downwards first, and sideways only within the table, where no title is."""
        shown: dict[int, str] = {}
        for number, row in enumerate(_rows(sheet), 1):
            cells = [_cell_text(value, decimal) for value in row]
            is_filled = any(cells)
            for first_row, left, _ in merged.get(number, ()):
                if first_row == number:
                    shown[left] = cells[left]
                cells[left] = shown[left]
            if is_filled:
                yield Record(number, cells)

    def filled_sideways(record: Record) -> Record:
        for _, left, right in merged.get(record.line, ()):
            width = len(record.cells[left : right + 1])
            record.cells[left : left + width] = record.cells[left : left + 1] * width
        return record

    layout = find_layout(list(islice(records(), HEAD_RECORDS + len(options.skip_lines))), options, "row", notify)

    def batches() -> Iterator[Batch]:
        return batches_of(map(filled_sideways, layout.rows(_above_footer(records(), layout))), len(layout.names))

    return Source(layout.names, batches, unit="row")


def _rows(sheet: CalamineSheet) -> Iterable[list[Any]]:
    return sheet.iter_rows() if sheet.height else ()


def _merged_by_row(sheet: CalamineSheet, notify: Notify) -> dict[int, list[tuple[int, int, int]]]:
    """The first row and the outer columns of each merged range. Only its first cell stores what it shows."""
    merged: dict[int, list[tuple[int, int, int]]] = {}
    first_column, last_row = (sheet.start or (0, 0))[1], (sheet.end or (0, 0))[0]
    try:
        ranges = sheet.merged_cell_ranges or []
    except MergedCellsNotSupported:
        notify("In an OpenDocument sheet, a merged cell fills only its first row. If there are any, save as .xlsx.")
        ranges = []
    for (top, left), (bottom, right) in ranges:
        if 0 <= left - first_column < sheet.width:
            for row in range(top, min(bottom, last_row) + 1):
                merged.setdefault(row + 1, []).append((top + 1, left - first_column, right - first_column))
    return merged


def _cell_text(value: Any, decimal: str) -> str:
    """A stored value, spelt so that it has one reading, in the notation of the numbers that were typed as text."""
    if isinstance(value, timedelta):
        return str(pd.Timedelta(value))  # with its days, or it would pass for a time of day
    text = label_of(value)
    if not isinstance(value, float):
        return text
    return text.replace(".", decimal) + ("0" if _LIKE_THOUSANDS.fullmatch(text) else "")


def _chosen_sheet(book: CalamineWorkbook, name: str | None, notify: Notify) -> CalamineSheet:
    def sheet_named(name: str) -> CalamineSheet:
        try:
            return book.get_sheet_by_name(name, load_merged_cells=True)
        except MergedCellsNotSupported:
            return book.get_sheet_by_name(name, load_merged_cells=False)

    if name is not None:
        if name not in book.sheet_names:
            raise DataError(f"There is no sheet {name!r} among {book.sheet_names}.{suggestion(name, book.sheet_names)}")
        return sheet_named(name)
    shown = [
        s.name
        for s in book.sheets_metadata
        if (s.typ, s.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    ]
    for sheet in map(sheet_named, shown):
        if sheet.height:
            if len(shown) > 1:
                notify(f"Reading the sheet {sheet.name!r} of {shown}. Choose another with --sheet.")
            return sheet
    raise DataError("The workbook is empty.")


def _above_footer(records: Iterator[Record], layout: Layout) -> Iterator[Record]:
    tail: deque[Record] = deque()
    for record in records:
        tail.append(record)
        if len(tail) > TAIL_RECORDS:
            yield tail.popleft()
    yield from layout.without_footer(tail)
