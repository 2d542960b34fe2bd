"""Find targets that can only be slips of the hand, such as 999999 among values up to 47.

Predictions are means, so one such value would move them all. But a large claim is part of the mean, and must stay. So a
value is judged against the tail of the others, however heavy that is, and against its own row.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from r2hybrid.data.schema import Attribute, Floats, Nominal

Positions = NDArray[np.intp]

_MOST_TYPOS = 3
"""More far values than this are a kind of case, and no slip."""
_LEAST_GAP = 5.0
"""A typo lies at least this many times as far from the median as any other value."""
_LEAST_TAIL, _MOST_TAIL = 10, 50
"""How many of the next values show how heavy the tail is."""
_CHANCE = 1e-4
"""A real tail leaves the gap before a typo at most this often."""
_STEEPEST_LAW = 3
"""A far target is explained by a far input if it grows no faster than this power of it."""


def mistyped_rows(attributes: Sequence[Attribute], values: Floats, y: Floats) -> Positions:
    """The rows whose target stands far apart from all others, though nothing else about them does.

    `values` has shape (attributes, rows).
    """
    distances = np.abs(y - np.median(y))
    count = min(_MOST_TYPOS + _MOST_TAIL + 1, int(np.count_nonzero(distances)), len(y) // 2)
    farthest = np.sort(np.partition(distances, -count)[len(y) - count :])[::-1]
    for n_typos in range(min(_MOST_TYPOS, count - _LEAST_TAIL - 1), 0, -1):
        gap = farthest[n_typos - 1] / farthest[n_typos]
        if gap >= _LEAST_GAP and _chance_of_gap(gap, farthest[n_typos:]) < _CHANCE:
            rows = np.flatnonzero(distances > farthest[n_typos])
            if not any(_explains(a, column, rows, gap) for a, column in zip(attributes, values, strict=True)):
                return rows
    return np.empty(0, np.intp)


def _chance_of_gap(gap: float, tail: Floats) -> float:
    """How often the largest value is `gap` times the next, if the falling values `tail` follow a power law.

    The law's exponent is Hill's estimate from m values: h = mean(log(tail[:m] / tail[m])). Allowing for its error,
    the chance is (1 + log(gap) / (m h)) ** -m.
    """
    m = len(tail) - 1
    hill = np.log(tail[:m] / tail[m]).mean()
    return float((1 + np.log(gap) / (m * hill)) ** -m) if hill else 0.0


def _explains(attribute: Attribute, column: Floats, rows: Positions, gap: float) -> bool:
    """Whether this column sets the rows apart too."""
    own = column[rows]
    others = np.delete(column, rows)
    if isinstance(attribute, Nominal):
        return bool(len(rows) > 1 and not np.ptp(own) and np.count_nonzero(others == own[0]) < len(rows))
    if len(rows) > 1 and (own.min() > others.max() or own.max() < others.min()):
        return True
    reach = np.abs(others - attribute.fill).max()
    return bool(reach and np.abs(own - attribute.fill).min() > reach * gap ** (1 / _STEEPEST_LAW))
