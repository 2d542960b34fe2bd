"""What the user may say about a file. Whatever is left as None is found from the file itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from r2hybrid.data.parsing.dates import DATE_ORDERS
from r2hybrid.data.parsing.numbers import DECIMAL_MARKS
from r2hybrid.errors import DataError

Notify = Callable[[str], None]
"""Receives a sentence on each thing that was skipped or assumed."""

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass
class Options:
    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    header: bool | None = None
    names: Sequence[str] = ()
    skip_lines: Sequence[int] = ()
    missing: Sequence[str] = ()
    sheet: str | None = None
    quotes: bool = True

    def __post_init__(self) -> None:
        self.missing = [self.missing] if isinstance(self.missing, str) else [str(mark) for mark in self.missing]
        if self.separator is not None:
            self.separator = _SEPARATOR_NAMES.get(self.separator, self.separator)
            if len(self.separator.encode()) != 1 or self.separator in '"\r\n':
                raise DataError(f"--separator must be one ASCII character, tab or space, but it is {self.separator!r}.")
        if self.decimal not in (None, *DECIMAL_MARKS):
            raise DataError(f"--decimal must be '.' or ',', but it is {self.decimal!r}.")
        if self.date_order not in (None, *DATE_ORDERS):
            raise DataError(f"--date-order must be dmy, mdy or ymd, but it is {self.date_order!r}.")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise DataError(f"--encoding {self.encoding!r} is unknown. Try utf-8, utf-16 or cp1252.") from None
