"""Lengths of time and readings of a clock. pandas reads them, once they are known to be such."""

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from r2hybrid.data.parsing.texts import distinct, matching, only, rewritten, spread_over_rows

Durations = NDArray[np.timedelta64]

_MINUTES_AND_SECONDS = r":[0-5]\d(?::[0-5]\d(?:[.,]\d+)?)?"
_HALF_DAY = rf"(?:0?\d|1[0-2])(?:{_MINUTES_AND_SECONDS})? ?[AaPp]\.?[Mm]\.?"
TIME_OF_DAY = rf"(?:[01]?\d|2[0-3]){_MINUTES_AND_SECONDS}|24:00(?::00)?|{_HALF_DAY}"
_CLOCK = rf"(?:-?\d{{1,5}} days?,? \+?|-)?\d{{1,6}}{_MINUTES_AND_SECONDS}|\d\d?:[0-5]\d[.,]\d+"
_WORDS = r"-?(?:\d{1,5}(?:\.\d+)? ?(?:d|days?|h|hrs?|hours?|m|mins?|minutes?|s|secs?|seconds?|ms) ?)+"
_ISO = r"P\d{1,4}W|P(?:\d{1,5}D)?T(?:\d{1,5}H)?(?:\d{1,5}M)?(?:\d{1,5}(?:\.\d+)?S)?|P\d{1,5}D"
DURATION = f"{_HALF_DAY}|{_CLOCK}|{_WORDS}|{_ISO}"
_AS_PANDAS_WRITES = (
    (r" ?[AaPp]\.?[Mm]\.?$", ""),
    (r"^(\d+)$", r"\1:00"),
    (r"(days?), ", r"\1 +"),  # Python's "-1 day, 23:00:00" is an hour below zero
    (",", "."),
    (r"^(\d+:\d\d\.\d+)$", r"0:\1"),  # a lap time: only seconds have decimals
    (r"(^|[-+ ])(\d+:\d\d)$", r"\1\2:00"),
    (r"(hr|min|sec)s", r"\1"),
    (r"(\d ?)d\b", r"\1days"),
)
_NOON = np.timedelta64(12, "h")


def parse_durations(texts: pa.Array) -> Durations:
    """NaT for each text that is no length of time. A time of day is the time since midnight."""
    codes, spellings = distinct(only(texts, DURATION))
    plain = rewritten(spellings, _AS_PANDAS_WRITES).to_numpy(zero_copy_only=False)
    lengths = pd.to_timedelta(plain, errors="coerce").to_numpy().astype("m8[us]")
    is_half_day = matching(spellings, _HALF_DAY)
    is_afternoon = matching(spellings, ".*[Pp].*")
    lengths[is_half_day] = lengths[is_half_day] % _NOON + _NOON * is_afternoon[is_half_day]
    lengths[matching(spellings, r"[^hd]*\d ?m")] = np.timedelta64("NaT", "us")  # as likely metres or months
    return spread_over_rows(lengths, codes)
