"""What a theory leaves unexplained, and how much noise there is.

The loss is Huber's. It is minimised by least squares on a working target, in which each residual is capped, so the
Gram matrix never changes. Where rows pile up at an end of the target's range, predictions are held to that end, and
overshooting it is no error.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from r2hybrid.compiling import inlined, kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.rowsets import Bits

Singles = NDArray[np.float32]

_PRIOR_ROWS = 10.0
_GLOBAL_SHARE = 0.2


class Residuals(NamedTuple):
    weights: Floats
    working: Floats
    raw: Floats
    heads: Singles
    """For each row: w, w r, (w r)², 1 and four zeros, where r is the capped residual."""


@inlined
def local_noise(squares: float, weight: float, noise: float) -> float:
    """The noise variance in a region, from its own squared residuals, drawn toward the whole table's."""
    local = (max(squares, 0.0) + _PRIOR_ROWS * noise) / (weight + _PRIOR_ROWS)
    return local + _GLOBAL_SHARE * (noise - local)


@inlined
def _residual(target: float, prediction: float, floor: float, ceiling: float) -> float:
    return min(max(target - prediction, 0.0 if target >= ceiling else -np.inf), 0.0 if target <= floor else np.inf)


@kernel
def capped_residuals(
    target: Floats, predictions: Floats, weights: Floats, floor: float, ceiling: float, cap: float
) -> Floats:
    """Each times its weight."""
    out = np.empty(len(target))
    for row in range(len(target)):
        out[row] = weights[row] * min(max(_residual(target[row], predictions[row], floor, ceiling), -cap), cap)
    return out


@kernel
def update(
    residuals: Residuals, target: Floats, predictions: Floats, floor: float, ceiling: float, cap: float
) -> tuple[float, float, Bits]:
    """Take in new predictions, which are overwritten with the weighted change in the working target.

    Returns the mean squared capped residual, the mean absolute residual, and the rows whose working target changed.
    """
    weights, working, raw, heads = residuals
    squares, absolute, changed = 0.0, 0.0, np.empty((len(target) + 63) // 64, np.uint64)
    for word in range(len(changed)):
        bits = np.uint64(0)
        for row in range(64 * word, min(64 * word + 64, len(target))):
            plain = target[row] - predictions[row]
            raw[row] = residual = _residual(target[row], predictions[row], floor, ceiling)
            capped = min(max(residual, -cap), cap)
            new = target[row] - (plain - capped)
            bits |= np.uint64(new != working[row]) << np.uint64(row & 63)
            predictions[row], working[row] = weights[row] * (new - working[row]), new
            capped *= weights[row]
            heads[row, 0], heads[row, 1], heads[row, 2], heads[row, 3] = weights[row], capped, capped * capped, 1.0
            squares, absolute = squares + capped * capped, absolute + weights[row] * abs(residual)
        changed[word] = bits
    return squares / len(target), absolute / len(target), changed
