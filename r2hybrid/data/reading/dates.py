"""Dates as they are written: ISO 8601, three numbers in some order, or with an English month name; then a time."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from r2hybrid.data.reading.cells import distinct, matching

Stamps = NDArray[np.datetime64]

_ISO = r"\d{4}[-/.]\d\d?[-/.]\d\d?(?:[T ]\d.*)?|\d{4}-(?:0[1-9]|1[0-2])"
_NUMBERS = r"\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d|\d{4}[-/.]\d\d?[-/.]\d\d?"
_WORDS = r"\d\d?\.?[- ][A-Za-z]{3,9}\.?[- ]\d\d(?:\d\d)?|[A-Za-z]{3,9}\.? \d\d?,? \d{4}"
_DAY_AND_TIME = rf"(?P<day>{_NUMBERS}|{_WORDS})(?:,? (?P<time>\d\d?:.*))?"
_IN_ANY_ORDER = ("%Y-%m-%d", "%d-%b-%Y", "%d-%B-%Y", "%d-%b-%y", "%b-%d-%Y", "%B-%d-%Y")
_BY_ORDER = {"dmy": ("%d-%m-%Y", "%d-%m-%y"), "mdy": ("%m-%d-%Y", "%m-%d-%y"), "ymd": ("%y-%m-%d",)}
_TIMES = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p")


def parse_dates(texts: pa.Array, order: str) -> Stamps:
    """In UTC where a text names its offset. NaT for each text that is no date in this order."""
    stamps = _first_fit(pc.if_else(matching(texts, _ISO), texts, None), ["ISO8601"])
    others = np.isnat(stamps) & matching(texts, _DAY_AND_TIME)
    if others.any():
        days, times = pc.extract_regex(texts.filter(pa.array(others)), f"^{_DAY_AND_TIME}$").flatten()
        midnights = _first_fit(pc.replace_substring_regex(days, "[-/., ]+", "-"), _BY_ORDER[order] + _IN_ANY_ORDER)
        clocks = _first_fit(pc.if_else(pc.equal(times, ""), "0:00", times), _TIMES)
        stamps[others] = midnights + (clocks - clocks.astype("M8[D]"))
    return stamps


def looks_like_date(cell: str) -> bool:
    return re.fullmatch(f"{_ISO}|{_DAY_AND_TIME}", cell) is not None


def _first_fit(texts: pa.Array, formats: Sequence[str]) -> Stamps:
    codes, spellings = distinct(pa.chunked_array([texts]))
    candidates = spellings.to_numpy(zero_copy_only=False)
    stamps = np.full(len(candidates) + 1, "NaT", "M8[us]")
    for form in formats:
        unread = np.flatnonzero(np.isnat(stamps[:-1]))
        if len(unread):
            stamps[unread] = pd.to_datetime(candidates[unread], format=form, errors="coerce", utc=True).tz_localize(
                None
            )
    return stamps[codes]
