"""Excel and OpenDocument workbooks."""

from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import BinaryIO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from r2hybrid.data.reading.cells import Batch, Record, Source, batches_of, cell_text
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

    def records() -> Iterator[Record]:
        for number, row in enumerate(sheet.iter_rows() if sheet.height else (), 1):
            if any(cells := [cell_text(value, options.decimal) for value in row]):
                yield Record(number, cells)

    layout = find_layout(list(islice(records(), HEAD_RECORDS + len(options.skip_lines))), options, "row", notify)

    def batches() -> Iterator[Batch]:
        return batches_of(layout.rows(_above_footer(records(), layout)), len(layout.names))

    return Source(layout.names, batches, unit="row")


def _chosen_sheet(book: CalamineWorkbook, name: str | None, notify: Notify) -> CalamineSheet:
    sheet_named = partial(book.get_sheet_by_name, load_merged_cells=False)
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
