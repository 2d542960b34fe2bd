"""Which columns may have a curve or a table, and at which points."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from r2hybrid.compiling import kernel
from r2hybrid.data.schema import Floats, Numeric
from r2hybrid.fitting.effects import MAX_POINTS, Axis
from r2hybrid.fitting.sample import Sample
from r2hybrid.search.training import Source
from r2hybrid.theory.decimals import rounded_near

_QUANTILE_ROWS = 20_000
"""Enough to place a knot."""
_FEW_VALUES = 32
"""A column with no more values has a knot at each, since it may be a code or a setting whose neighbours differ."""
_LEAST_KNOTS, _MOST_KNOTS = 6, 24
_KNOTS_BY_ROWS = 1.5
"""Times the cube root of the rows, which is how fast the bends that they can show grow."""
_LEAST_SUPPORT, _MOST_SUPPORT = 2, 12
_ROWS_A_SUPPORTER = 100
"""A segment needs one row in so many, within those bounds: a larger table has wilder outliers."""
_END_SLACK = 0.1
"""To be a round number, an end may move out by this share of its segment."""
_HALF_MONTHS = np.array(
    [day for first in (1, 32, 61, 92, 122, 153, 183, 214, 245, 275, 306, 336) for day in (first, first + 15)]
)
"""The 1st and the 16th of each month, as days of a leap year."""
_DAYS_A_UNIT = {"Y": 366, "M": 31}
_LEAST_UNITS = {"Y": 4, "M": 12}
"""A date bends only at the start of a year, or of a month, if it spans more of those than this."""


def axes_of(sample: Sample, sources: Sequence[Source], seasons: Collection[str]) -> list[Axis]:
    """`seasons` are the names of the columns that hold days of the year. A number needs three values to bend."""
    count = int(np.clip(_KNOTS_BY_ROWS * sample.n_rows ** (1 / 3), _LEAST_KNOTS, _MOST_KNOTS))
    axes = []
    for column in sample.scales.in_effects.tolist():
        source = sources[column]
        if isinstance(source, Numeric):
            points = _points(sample.values[column], source, count, source.name in seasons)
        else:
            points = np.arange(float(sample.scales.n_levels[column]))
        if (3 if isinstance(source, Numeric) else 2) <= len(points) <= MAX_POINTS:
            axes.append(Axis(column, points))
    return axes


def _points(values: Floats, attribute: Numeric, count: int, is_season: bool) -> Floats:
    ordered = np.sort(values[:: 1 + len(values) // _QUANTILE_ROWS])
    ordered[0] = attribute.low
    ordered[-1] = attribute.high
    knots = _supported(_knots(ordered, count), ordered)
    if len(knots) < 3:
        return knots
    if (is_season or attribute.is_date) and not np.isin(ordered, knots).all():
        inner = _HALF_MONTHS if is_season else _first_days(knots)
        return np.unique(np.append(inner, knots[[0, -1]]).clip(attribute.low, attribute.high))
    return knots if attribute.is_whole else _with_round_ends(knots, attribute)


def _supported(knots: Floats, ordered: Floats) -> Floats:
    """The ends, and those inner knots that leave every segment enough rows. Else a curve would fit single rows."""
    least = np.clip(len(ordered) // _ROWS_A_SUPPORTER, _LEAST_SUPPORT, _MOST_SUPPORT)
    n_below = ordered.searchsorted(knots, "left")
    n_up_to = ordered.searchsorted(knots, "right")
    kept = [0]
    for i in range(1, len(knots) - 1):
        n_before = n_below[i] if len(kept) == 1 else n_up_to[i] - n_up_to[kept[-1]]
        if min(n_before, len(ordered) - n_up_to[i]) >= least:
            kept.append(i)
    return knots[sorted({*kept, len(knots) - 1})]


def _with_round_ends(knots: Floats, attribute: Numeric) -> Floats:
    with np.errstate(over="ignore"):
        singles = knots.astype(np.float32)
    if not attribute.is_date and (singles == knots).all():  # as they were typed, before single precision moved them
        knots = singles.astype(str).astype(np.float64)
    first, second, *_ = knots.tolist()
    *_, before_last, last = knots.tolist()
    knots[0] = -rounded_near(-first, 0.0, _END_SLACK * (second - first), attribute.is_date)
    knots[-1] = rounded_near(last, 0.0, _END_SLACK * (last - before_last), attribute.is_date)
    return knots + 0.0


def _first_days(knots: Floats) -> Floats:
    """The inner knots of a date, moved to the first of January, or of the month, and kept clear of the ends.

    Over several years, bends within a year would only do the season's work, and make the last value a matter of luck.
    """
    for unit, length in _DAYS_A_UNIT.items():
        if knots[-1] - knots[0] > _LEAST_UNITS[unit] * length:
            days = knots.astype(np.int64).astype("M8[D]").astype(f"M8[{unit}]").astype("M8[D]").astype(np.float64)
            return days[(days > knots[0] + length / 2) & (days < knots[-1] - length / 2)]
    return knots


@kernel
def _knots(ordered: Floats, count: int) -> Floats:
    """Each distinct value if there are few. Otherwise the ends, and round numbers near quantiles between them."""
    knots = np.empty(max(count, _FEW_VALUES) + 1)
    n_knots = 0
    for i in range(len(ordered)):
        if n_knots <= _FEW_VALUES and (i == 0 or ordered[i] > ordered[i - 1]):
            knots[n_knots] = ordered[i]
            n_knots += 1
    if n_knots <= _FEW_VALUES:
        return knots[:n_knots]
    n_knots = 1
    position = 0
    while n_knots < count - 1:
        # Rows that share a knot's value use up no quantiles, so a column of mostly zeros still gets its knots.
        while position < len(ordered) - 1 and ordered[position + 1] <= knots[n_knots - 1]:
            position += 1
        stride = max((len(ordered) - 1 - position) // (count - n_knots), 1)
        position += stride
        if position >= len(ordered) - 1 or ordered[position] == ordered[-1]:
            break
        value = ordered[position]
        following = ordered[min(position + stride, len(ordered) - 1)]
        room = min(value - knots[n_knots - 1], following - value)
        knots[n_knots] = _rounded(value, room) if room else value
        n_knots += 1
    knots[n_knots] = ordered[-1]
    return knots[: n_knots + 1]


@kernel
def _rounded(value: float, room: float) -> float:
    """To the largest power of ten that is within the room, so that it moves by half of that at most."""
    exponent = math.floor(math.log10(room))
    if exponent < 0:
        return np.rint(value * 10.0**-exponent) / 10.0**-exponent
    return np.rint(value / 10.0**exponent) * 10.0**exponent
