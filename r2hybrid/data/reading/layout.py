"""Find the table among the rows of a text file or a sheet: below any title, and above any total or note."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from r2hybrid.data.parsing import missing
from r2hybrid.data.parsing.dates import looks_like_date
from r2hybrid.data.parsing.durations import TIME_OF_DAY
from r2hybrid.data.parsing.numbers import looks_like_number
from r2hybrid.data.reading.cells import Record
from r2hybrid.data.reading.levels import tidy
from r2hybrid.data.reading.options import Notify, Options
from r2hybrid.errors import DataError

HEAD_RECORDS = 60
TAIL_RECORDS = 20
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|totale|totaal):?", re.IGNORECASE)


class Layout(NamedTuple):
    names: list[str]
    """Empty where the header leaves a column unnamed."""
    first_line: int
    value_columns: list[int]
    """Those that hold numbers or dates. If the first is one, a remark in it is no row."""
    unit: str
    skip_lines: frozenset[int]
    notify: Notify

    def rows(self, records: Iterable[Record]) -> Iterator[Record]:
        """The records that are rows of the table, each with a cell for every column."""
        width, needed = len(self.names), _extent(self.names)
        for line, cells in records:
            if line < self.first_line or line in self.skip_lines or not "".join(cells).strip():
                continue
            if len(cells) != width:
                if len(cells) < needed or _extent(cells) > width:
                    raise DataError(
                        f"{self.unit.capitalize()} {line} has {len(cells)} cell{'s' * (len(cells) > 1)}, but the table "
                        f"has {width} column{'s' * (width > 1)}. Correct it, leave it out with --skip-line {line}, "
                        "or name another --separator."
                    )
                cells = (cells + [""] * width)[:width]
            yield Record(line, cells)

    def are_rows(self, rows: list[list[str]]) -> bool:
        """Whether each fills the columns, with no word where the table has values, and several hold such values."""
        if any(len(cells) != len(self.names) for cells in rows):
            return False
        valued = [[cell for at, cell in enumerate(cells) if at in self.value_columns] for cells in rows]
        has_word = any(_is_word(cell) for cells in valued for cell in cells)
        return not has_word and sum(any(map(is_value, cells)) for cells in valued) > 1

    def without_footer(self, tail: Iterable[Record]) -> list[Record]:
        records = _filled(r for r in tail if r.line >= self.first_line and r.line not in self.skip_lines)
        while len(records) > 1 and (self._is_remark(records[-1].cells) or _is_total(records)):
            line, cells = records.pop()
            self.notify(f"Left out {self.unit} {line} below the table: {_first_text(cells)[:60]!r}.")
        return records

    def _is_remark(self, cells: list[str]) -> bool:
        if len(self.names) == 1 or _extent(cells) > 1 or not _is_word(cells[0]):
            return False
        return len(cells) == 1 or 0 in self.value_columns


def find_layout(head: Sequence[Record], options: Options, unit: str, notify: Notify) -> Layout:
    records = _filled(record for record in head if record.line not in options.skip_lines)
    if not records:
        raise DataError("The table is empty.")
    rows = [record.cells for record in records]
    width = usual_width(rows)
    valued = _value_columns([row for row in rows if len(row) == width])
    has_header = options.header if options.header is not None else False if options.names else None
    if has_header is None:
        start = _header_among(records, width, valued, unit)
    else:
        start = next((i for i, row in enumerate(rows) if len(row) >= width and 2 * _n_filled(row) >= width), 0)
    line, cells = records[start]
    for above in records[:start]:
        notify(f"Left out {unit} {above.line} above the table: {_first_text(above.cells)[:60]!r}.")
    names = [f"x{position}" for position in range(width)] if has_header is False else [tidy(cell) for cell in cells]
    if options.names:
        if not max(map(_extent, rows[start : start + 2])) <= len(options.names) <= len(names):
            raise DataError(f"--names gives {len(options.names)} names, but the table has {len(names)} columns.")
        names = list(options.names)
    if has_header is not False:
        line = next((record.line for record in head if record.line > line), line + 1)  # a name may hold a line break
    return Layout(names, line, valued, unit, frozenset(options.skip_lines), notify)


def usual_width(rows: Sequence[list[str]]) -> int:
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width))


def is_value(cell: str) -> bool:
    text = cell.strip()
    return looks_like_number(text) or looks_like_date(text) or re.fullmatch(TIME_OF_DAY, text) is not None


def _header_among(records: list[Record], width: int, valued: list[int], unit: str) -> int:
    """The fullest of the records above the first row of values."""
    rows = [record.cells for record in records]

    def is_data(row: list[str]) -> bool:
        return len(row) >= width and 2 * _n_filled(row) > width and _values_outnumber([row[i] for i in valued])

    def fullness(position: int) -> int:
        return 1 + _n_filled(rows[position][1:])  # a column of row labels often has no name

    first_data = next((position for position, row in enumerate(rows) if is_data(row)), len(rows))
    best = max(range(first_data), key=fullness, default=None)
    if best is None or (first_data < len(rows) and (2 * fullness(best) < width or not any(map(_is_word, rows[best])))):
        line, cells = records[min(first_data, len(rows) - 1)]
        value = next(filter(is_value, cells))
        raise DataError(
            f"The table seems to have no header: {unit} {line} holds values, such as {value!r}. "
            f"Pass --no-header to call the columns x0 to x{width - 1}, --names to name them, "
            f"or --header if that {unit} is the header."
        )
    return best


def _value_columns(rows: list[list[str]]) -> list[int]:
    """Judged by the lower half, which is clear of titles."""
    columns = zip(*rows[len(rows) // 2 :], strict=True)
    return [position for position, column in enumerate(columns) if _values_outnumber(column)]


def _values_outnumber(cells: Sequence[str]) -> bool:
    values = sum(map(is_value, cells))
    return 2 * values > sum(cell.strip() not in missing.AMONG_VALUES for cell in cells)


def _is_word(cell: str) -> bool:
    return cell.strip() not in missing.AMONG_VALUES and not is_value(cell)


def _is_total(records: list[Record]) -> bool:
    *above, label = (_first_text(record.cells) for record in records)
    return len(above) > 1 and label not in above and _TOTAL.fullmatch(label) is not None


def _filled(records: Iterable[Record]) -> list[Record]:
    return [record for record in records if _extent(record.cells)]


def _n_filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _extent(cells: list[str]) -> int:
    """How many cells there are, up to the last that holds something."""
    return next((position for position in range(len(cells), 0, -1) if cells[position - 1].strip()), 0)


def _first_text(cells: list[str]) -> str:
    return next(filter(None, map(str.strip, cells)))
