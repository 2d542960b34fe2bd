"""Dates as they are written: a day or a period, then perhaps a time and a zone. A period counts as its first day."""

import datetime
import re
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from r2hybrid.data.parsing.durations import TIME_OF_DAY, parse_durations
from r2hybrid.data.parsing.texts import distinct, groups, matching, only, rewritten, spread_over_rows

Stamps = NDArray[np.datetime64]

DATE_ORDERS = ("dmy", "mdy", "ymd")
NEARLY_A_DATE = r"(?:\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4})[T ].*|\d\d?\.?[- ]\pL+\.?[- ](?:19|20)\d\d.*|\d+:\d\d.*"
"""Such as "2024-01-31 09:00 EST" or "3. März 2024"."""

_YEARS_AHEAD = 10
"""How far into the future a year of two digits may lie, such as that of an expiry date."""
_YEARS_AHEAD_IN_A_RUN = 19
"""The same, in a column whose years run on from the past."""
_TORN_SPAN = 95
"""Years that span this much are likely to be one run, cut in two by the choice of the century."""

_ISO = r"\d{4}[-/.]\d\d?[-/.]\d\d?(?:[T ]\d[\d:.]*)?|\d{8}(?:T[\d.]+)?|\d{4}"
_NUMBERS = r"\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d|\d{4}[-/.]\d\d?[-/.]\d\d?"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}\.?"
_DAY = r"\d\d?(?:\.|st|nd|rd|th)?"
_WORDS = rf"{_DAY}[-/ ]?{_MONTH},?[-/ ]?\d\d(?:\d\d)?|{_MONTH}[- ]+{_DAY}(?:,? |-)\d{{4}}|\d{{4}}[- ]{_MONTH}[- ]\d\d?"
_PERIODS = rf"\d{{4}}[-/]\d\d|\d\d?/\d{{4}}|{_MONTH}[- ]\d{{4}}|{_MONTH}-\d\d|\d{{4}}[- ]?Q[1-4]|Q[1-4][-/ ]\d{{4}}"
_WEEKS = r"\d{4}-W\d\d(?:-\d)?|\d{4}-\d\d-\d\d/\d{4}-\d\d-\d\d"
_WEEKDAY = r"(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "
_TIME = rf"(?:[T:]|,? +| at )(?P<time>{TIME_OF_DAY})"
_LOCAL = rf"(?:{_WEEKDAY})?(?P<day>{_NUMBERS}|{_WORDS}|{_PERIODS}|{_WEEKS})(?:{_TIME})?"
_ZONE = r"Z|UTC|GMT|(?:UTC|GMT)?(?P<sign>[-+])(?P<hours>[01]?\d)(?::?(?P<minutes>[0-5]\d))?(?: [A-Z]{3,5})?"
_ZONED = rf"(?P<local>.*[T:]\d[\d.,]*(?: ?[AP]M)?) ?(?:{_ZONE})"
_YEAR_AFTER_TIME = ((r"^(.*) (\d\d:\d\d:\d\d(?: UTC| GMT)?) (\d{4})$", r"\1 \3 \2"),)  # as C's ctime writes
_AS_PANDAS_READS = (
    (r"^(Q\d)[-/ ](\d{4})$", r"\2\1"),
    (" Q", "Q"),
    (r"^([A-Za-z]+-\d\d)$", r"1-\1"),  # a spreadsheet's "Jan-24" is a month
    (r"^(\d{4}-\d\d-\d\d)/.*", r"\1"),
)


def parse_dates(texts: pa.Array, order: str) -> Stamps:
    """In UTC where a text names its zone. NaT for each text that is no date in this order."""
    return date_readings(texts, [order])[order]


def date_readings(texts: pa.Array, orders: Iterable[str], near_year: int | None = None) -> dict[str, Stamps]:
    """`parse_dates` for each order.

    A year of two digits is the one nearest to `near_year`. Without that, the other texts decide its century.
    """
    local, offsets = _without_zones(rewritten(texts, _YEAR_AFTER_TIME))
    iso = only(local, _ISO).to_numpy(zero_copy_only=False)
    stamps = pd.to_datetime(iso, format="ISO8601", errors="coerce").to_numpy().astype("M8[us]")
    unread = np.isnat(stamps)
    days, times = groups(local.filter(pa.array(unread)), _LOCAL)
    clocks = parse_durations(pc.replace_substring_regex(times, "^$", "0:00"))
    readings = {}
    for order in orders:
        stamps[unread] = _midnights(days, order, near_year) + clocks
        readings[order] = stamps - offsets
    return readings


def looks_like_date(cell: str) -> bool:
    return re.fullmatch(f"{_LOCAL} ?(?:{_ZONE})?", cell) is not None


def _without_zones(texts: pa.Array) -> tuple[pa.Array, NDArray[np.timedelta64]]:
    """Given both kinds at once, some releases of pandas carry one time's offset over to the next that has none."""
    local, signs, hours, minutes = groups(texts, _ZONED)
    hours, minutes = (only(digits, r"\d+").cast(pa.int64()).fill_null(0).to_numpy() for digits in (hours, minutes))
    offsets = np.where(matching(signs, "-"), -1, 1) * (60 * hours + minutes)
    return pc.coalesce(local, texts), offsets.astype("m8[m]")


def _midnights(texts: pa.Array, order: str, near_year: int | None) -> Stamps:
    codes, spellings = distinct(texts)
    days = np.array([_day(text, order) for text in rewritten(spellings, _AS_PANDAS_READS).to_pylist()], "M8[D]")
    lacks_century = ~np.isnat(days) & ~matching(spellings, r".*\d{4}.*")
    if lacks_century.any():
        days[lacks_century] = _in_their_century(days[lacks_century], near_year)
    return spread_over_rows(days, codes)


@lru_cache(maxsize=2**16)  # each batch of a file brings the same days again
def _day(text: str, order: str) -> np.datetime64 | None:
    try:
        if re.fullmatch(_NUMBERS, text):
            # The libraries take an order only as a hint, and would read 13/01 and 01/13 alike.
            digits = re.split("[-/.]", text)
            fields = dict(zip("ymd" if len(digits[0]) == 4 else order, digits, strict=True))
            year = int(fields["y"]) + (2000 if len(fields["y"]) <= 2 else 0)
            return np.datetime64(datetime.date(year, int(fields["m"]), int(fields["d"])))
        if "W" in text:
            return np.datetime64(datetime.date.fromisoformat(text))
        return np.datetime64(pd.Period(text).asfreq("D", "start").ordinal, "D")
    except (ValueError, OverflowError):
        return None


def _in_their_century(days: Stamps, near_year: int | None) -> Stamps:
    years = days.astype("M8[Y]").astype(int) + 1970
    last_year = _last_year(years) if near_year is None else near_year + 50
    centuries = (last_year - years) // 100
    months = days.astype("M8[M]")
    return months + (1200 * centuries).astype("m8[M]") + (days - months)


def _last_year(years: NDArray[np.int64]) -> int:
    """The end of the hundred years in which these lie closest together; among equals, the latest."""

    def span(last_year: int) -> int:
        return int(np.ptp((last_year - years) % 100))

    now = datetime.date.today().year
    best = min(range(now + _YEARS_AHEAD, now - 1, -1), key=span)
    if span(best) < _TORN_SPAN:
        return best
    return min(range(now + _YEARS_AHEAD_IN_A_RUN, now + _YEARS_AHEAD_IN_A_RUN - 100, -1), key=span)
