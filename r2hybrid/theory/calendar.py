"""The features that every date column offers: its weekday, its day of the year and its hour."""

import datetime
import math

import numpy as np

from r2hybrid.data.schema import Nominal, Numeric
from r2hybrid.theory.date_parts import DATE_PARTS, RANGES
from r2hybrid.theory.features import Feature, Operation

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_LEAP_YEAR = 2000


def calendar_features(date: Numeric) -> tuple[Feature, ...]:
    """Each has its full natural range, and as its stand-in that part of the date's stand-in."""
    fills = {part: float(function(np.array([date.fill]))[0]) for part, function in DATE_PARTS.items()}
    attributes: dict[str, Nominal | Numeric] = {
        "weekday": Nominal(f"weekday({date.name})", WEEKDAYS, WEEKDAYS[int(fills["weekday"])], is_ordered=True),
        "day_of_year": _counter(f"day_of_year({date.name})", fills["day_of_year"], *RANGES["day_of_year"]),
        "hour": _counter(f"hour({date.name})", fills["hour"], *RANGES["hour"]),
    }
    return tuple(Feature(attribute, Operation(part, (date.name,))) for part, attribute in attributes.items())


def part_text(part: str | None, value: float) -> str | None:
    """A day of the year or an hour as people say it, in any locale. None if the value is neither."""
    if part not in RANGES or value % 1 or not RANGES[part][0] <= value <= RANGES[part][1]:
        return None
    if part == "hour":
        return f"{int(value):02}:00"
    date = datetime.date(_LEAP_YEAR, 1, 1) + datetime.timedelta(value - 1)
    return f"{date.day} {_MONTHS[date.month - 1]}"


def _counter(name: str, fill: float, low: int, high: int) -> Numeric:
    spread_if_uniform = (high - low + 1) / math.sqrt(12)
    return Numeric(name, fill, float(low), float(high), spread_if_uniform, is_whole=True)
