"""The features that every date column offers: its weekday, its day of the year and its hour."""

import math

import numpy as np

from r2hybrid.data.schema import Nominal, Numeric
from r2hybrid.theory.date_parts import DATE_PARTS
from r2hybrid.theory.features import Feature, Operation

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def calendar_features(date: Numeric) -> tuple[Feature, ...]:
    """Each has its full natural range, and as its stand-in that part of the date's stand-in."""
    fills = {part: float(function(np.array([date.fill]))[0]) for part, function in DATE_PARTS.items()}
    attributes: dict[str, Nominal | Numeric] = {
        "weekday": Nominal(f"weekday({date.name})", WEEKDAYS, WEEKDAYS[int(fills["weekday"])], is_ordered=True),
        "day_of_year": _counter(f"day_of_year({date.name})", fills["day_of_year"], 1.0, 366.0),
        "hour": _counter(f"hour({date.name})", fills["hour"], 0.0, 23.0),
    }
    return tuple(Feature(attribute, Operation(part, (date.name,))) for part, attribute in attributes.items())


def _counter(name: str, fill: float, low: float, high: float) -> Numeric:
    spread_if_uniform = (high - low + 1) / math.sqrt(12)
    return Numeric(name, fill, low, high, spread_if_uniform, is_whole=True)
