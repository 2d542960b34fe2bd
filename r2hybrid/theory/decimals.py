"""Numbers that are short to write."""

import math

_SECONDS_A_DAY = 86_400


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
