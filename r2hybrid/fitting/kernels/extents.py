"""How far the data reach: overall, around a threshold, and inside a rule."""

import numpy as np

from r2hybrid.compiling import kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.rowsets import Rows

_PILE_SHARE, _PILE_ROWS = 0.02, 10
_FEW_VALUES = 8
"""A target with so few values piles up at each, without being cut off at any."""


def piled_ends(target: Floats) -> tuple[float, float]:
    """The lowest and the highest target where many rows have exactly that value, and otherwise -inf and inf."""
    least, low, high = max(_PILE_SHARE * len(target), _PILE_ROWS), float(target.min()), float(target.max())
    is_floor, is_ceiling = np.count_nonzero(target == low) > least, np.count_nonzero(target == high) > least
    if (is_floor or is_ceiling) and len(np.unique(target)) <= _FEW_VALUES:
        return -np.inf, np.inf
    return low if is_floor else -np.inf, high if is_ceiling else np.inf


@kernel
def mean_over(values: Floats, weights: Floats, rows: Rows) -> float:
    total, weight = 0.0, 0.0
    for row in rows:
        total, weight = total + weights[row] * values[row], weight + weights[row]
    return total / weight


@kernel
def threshold_between(low: float, high: float) -> float:
    """Halfway, or `low` where the two are so close that halfway would round to `high`."""
    halfway = low + (high - low) / 2
    return halfway if halfway < high else low


@kernel
def gap_around(values: Floats, threshold: float) -> tuple[float, float]:
    """The highest value up to the threshold, and the lowest beyond it."""
    below, above = -np.inf, np.inf
    for value in values:
        low, high = (value, np.inf) if value <= threshold else (-np.inf, value)
        below, above = low if low > below else below, high if high < above else above
    return below, above


@kernel
def range_over(values: Floats, rows: Rows) -> tuple[float, float]:
    low, high = np.inf, -np.inf
    for row in rows:
        value = values[row]
        low, high = value if value < low else low, value if value > high else high
    return low, high
