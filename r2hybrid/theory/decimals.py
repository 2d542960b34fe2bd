"""Numbers that are short to write."""

import math

from r2hybrid.data.schema import Numeric

_SECONDS_A_DAY = 86_400
_SINGLE_EPSILON = 2.0**-23
"""Single precision moves a number by less than this share of it."""


def threshold_in_gap(attribute: Numeric, below: float, above: float) -> float:
    """The shortest number that parts two neighbouring values of a column.

    It keeps clear of both, since a value such as 1.1 lies a little higher or lower when stored in single precision.
    Only a whole number or a date, which is the same in any precision, may be its own threshold.
    """
    middle = below + (above - below) / 2
    rounding = _SINGLE_EPSILON * max(abs(below), abs(above))
    if attribute.is_date or (attribute.is_whole and rounding < 1):
        return simplest_between(below, above, middle, attribute.is_date)
    clearance = min(rounding, (above - below) / 4)
    low = below + clearance
    high = above - clearance
    return simplest_between(low, high, middle) if low < high else below


def simplest_between(low: float, high: float, near: float, is_date: bool = False) -> float:
    """The decimal in [low, high) with the fewest digits; of several, the closest to `near`.

    For a date it is a whole day if there is one, and otherwise a whole hour, minute or second.
    """
    return _roundest_date(low, high, near) if is_date else _shortest_decimal(low, high, near)


def rounded_near(value: float, below: float, above: float, is_date: bool = False) -> float:
    """A short number from `value - below` up to `value + above`."""
    low, high = value - below, value + above
    return simplest_between(low, high, value, is_date) if low < high else value


def _shortest_decimal(low: float, high: float, near: float) -> float:
    if low <= 0 < high:
        return 0.0
    # A unit wider than the gap fits at most once, so one such try also finds any rounder number.
    widest = math.floor(math.log10(high - low)) + 1
    for exponent in range(widest, max(widest - 3, -300), -1):
        exact = near / 10.0**exponent
        nearest = round(exact)
        for steps in (nearest, nearest + 1, nearest - 1) if exact > nearest else (nearest, nearest - 1, nearest + 1):
            if low <= (candidate := float(f"{steps}e{exponent}")) < high:
                return candidate
    return low


def _roundest_date(low: float, high: float, near: float) -> float:
    for seconds in (_SECONDS_A_DAY, 3600, 60, 1):
        nearest = round(near * _SECONDS_A_DAY / seconds)
        for steps in (nearest, nearest - 1, nearest + 1):
            if low <= (candidate := steps * seconds / _SECONDS_A_DAY) < high:
                return candidate
    return low
