"""Excel and OpenDocument workbooks."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from r2hybrid.data.columns import label_of
from r2hybrid.data.reading.cells import Batch, Record, Source, batches_of
from r2hybrid.data.reading.layout import HEAD_RECORDS, TAIL_RECORDS, Layout, find_layout
from r2hybrid.data.reading.options import Notify, Options
from r2hybrid.errors import DataError, suggestion


def workbook_source(stream: BinaryIO, options: Options, notify: Notify) -> Source:
    try:
        sheet = _chosen_sheet(CalamineWorkbook.from_filelike(stream), options.sheet, notify)
    except CalamineError as error:
        raise DataError(
            f"The file is a damaged workbook, or an archive that must be unpacked first: {error}."
        ) from None
    filled = (record for record in _records(sheet) if any(record.cells))
    layout = find_layout(islice(filled, HEAD_RECORDS + len(options.skip_lines)), options, "row", notify)

    def batches() -> Iterator[Batch]:
        return batches_of(layout.rows(_above_footer(sheet, layout)), len(layout.names))

    return Source(layout.names, batches, unit="row")


def _chosen_sheet(book: CalamineWorkbook, name: str | None, notify: Notify) -> CalamineSheet:
    if name is not None:
        if name not in book.sheet_names:
            raise DataError(f"There is no sheet {name!r} among {book.sheet_names}.{suggestion(name, book.sheet_names)}")
        return book.get_sheet_by_name(name)
    shown = [
        s.name
        for s in book.sheets_metadata
        if (s.typ, s.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    ]
    for sheet in map(book.get_sheet_by_name, shown):
        if sheet.height:
            if len(shown) > 1:
                notify(f"Reading the sheet {sheet.name!r} of {shown}. Choose another with --sheet.")
            return sheet
    raise DataError("The workbook is empty.")


def _records(sheet: CalamineSheet) -> Iterator[Record]:
    rows = sheet.iter_rows() if sheet.height else ()
    return (Record(number, [label_of(cell) for cell in row]) for number, row in enumerate(rows, 1))


def _above_footer(sheet: CalamineSheet, layout: Layout) -> Iterator[Record]:
    tail: deque[Record] = deque()
    for record in _records(sheet):
        if any(record.cells):
            tail.append(record)
        if len(tail) > TAIL_RECORDS:
            yield tail.popleft()
    yield from layout.without_footer(tail)
