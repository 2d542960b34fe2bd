"""How far the data reach: overall, around a threshold, and inside a rule."""

import numpy as np

from r2hybrid.compiling import kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.rowsets import Rows

_PILE_SHARE, _PILE_ROWS = 0.02, 10
"""More rows than both of these at the very end of a range are no accident: the target is cut off there."""
_FEW_VALUES = 8
"""A target with so few values piles up at each, without being cut off at any."""


def piled_ends(target: Floats) -> tuple[float, float]:
    """The lowest and the highest target where many rows have exactly that value, and otherwise -inf and inf."""
    pile = max(_PILE_SHARE * len(target), _PILE_ROWS)
    low = float(target.min())
    high = float(target.max())
    is_floor = np.count_nonzero(target == low) > pile
    is_ceiling = np.count_nonzero(target == high) > pile
    if (is_floor or is_ceiling) and len(np.unique(target)) <= _FEW_VALUES:
        return -np.inf, np.inf
    return low if is_floor else -np.inf, high if is_ceiling else np.inf


@kernel
def mean_over(values: Floats, weights: Floats, rows: Rows) -> float:
    """sum(weights * values) / sum(weights) over the rows."""
    total = 0.0
    weight = 0.0
    for row in rows:
        total += weights[row] * values[row]
        weight += weights[row]
    return total / weight


@kernel
def threshold_between(low: float, high: float) -> float:
    """Halfway, or `low` where the two are so close that halfway would round to `high`."""
    halfway = low + (high - low) / 2
    return halfway if halfway < high else low


@kernel
def gap_around(values: Floats, threshold: float) -> tuple[float, float]:
    """The highest value up to the threshold, and the lowest beyond it. A side without values gives an infinity."""
    below = -np.inf
    above = np.inf
    for value in values:
        # Without a branch on the value's side, which would be mispredicted.
        low = value if value <= threshold else -np.inf
        high = np.inf if value <= threshold else value
        below = low if low > below else below
        above = high if high < above else above
    return below, above


@kernel
def range_over(values: Floats, rows: Rows) -> tuple[float, float]:
    """The lowest and the highest value in the rows."""
    low = np.inf
    high = -np.inf
    for row in rows:
        value = values[row]
        low = value if value < low else low
        high = value if value > high else high
    return low, high
