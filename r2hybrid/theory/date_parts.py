"""The parts of a date that repeat, as functions of days since 1970-01-01 in UTC."""

import numpy as np

from r2hybrid.data.columns import MICROSECONDS_A_DAY
from r2hybrid.data.schema import Floats

DAYS_IN_400_YEARS = 146_097
"""After these, weekdays and leap years repeat."""
WEEKDAY_OF_DAY_0 = 3
"""1 January 1970 was a Thursday."""
_DAYS_BEFORE_MONTH = np.array([0.0, 31, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335])


def weekday(days: Floats) -> Floats:
    """0 for Monday to 6 for Sunday."""
    return (np.floor(days) + WEEKDAY_OF_DAY_0) % 7


def day_of_year(days: Floats) -> Floats:
    """1 to 366, counted as in a leap year, so that a day of the calendar has the same number in every year."""
    dates = np.nan_to_num(np.floor(days) % DAYS_IN_400_YEARS).astype(np.int64).astype("M8[D]")
    months = dates.astype("M8[M]")
    return _DAYS_BEFORE_MONTH[months.astype(np.int64) % 12] + (dates - months).astype(np.float64) + 1


def hour(days: Floats) -> Floats:
    """0 to 23. The time is first rounded to microseconds, since 08:00 as a share of a day may fall just short."""
    return np.round(days * MICROSECONDS_A_DAY) // (MICROSECONDS_A_DAY / 24) % 24


DATE_PARTS = {part.__name__: part for part in (weekday, day_of_year, hour)}
RANGES: dict[str | None, tuple[int, int]] = {"day_of_year": (1, 366), "hour": (0, 23)}
"""Of the parts that are numbers."""
