"""What a theory leaves unexplained, and how much noise there is.

A loss is minimised by least squares on a working target: the score plus the negative gradient. So the Gram matrix never
changes, and each refresh is one step toward the loss's own fit. Under squared error the working target is the target.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from r2hybrid.compiling import inlined, kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.lanes import WIDTH, aligned
from r2hybrid.fitting.kernels.rowsets import WORD, Bits, common_rows, row_buffer
from r2hybrid.fitting.sample import Ints

Singles = NDArray[np.float32]

WEIGHT, RESIDUAL, SQUARE, COUNT = range(4)
"""The places in a row's `statistics` of w, w r, (w r)² and 1, where r is its negative gradient."""

_PRIOR_ROWS = 10.0
"""A region's noise is estimated as if it had this many more rows, with the whole table's noise."""
_GLOBAL_SHARE = 0.2
"""And it keeps this share of the table's, so that a quiet region does not make every speck look like a finding."""


class Residuals(NamedTuple):
    weights: Floats
    working_target: Floats
    raw: Floats
    """Before any cap."""
    statistics: Singles
    """Shape (rows, 8), so that a row is added to a histogram in one instruction. The last four places are 0."""


class Noise(NamedTuple):
    variance: float
    """Of the whole table."""
    inflation: float
    """Residuals on training rows are too small. Their squares times this estimate the noise."""


def first_residuals(target: Floats, weights: Floats) -> Residuals:
    return Residuals(weights, target.copy(), np.empty(len(target)), aligned((len(target), WIDTH), np.float32))


@inlined
def local_noise(squares: float, weight: float, noise: Noise) -> float:
    """The noise variance in a region, from its sums of (w r)² and of w."""
    local = (max(squares, 0.0) * noise.inflation + _PRIOR_ROWS * noise.variance) / (weight + _PRIOR_ROWS)
    return local + _GLOBAL_SHARE * (noise.variance - local)


@kernel
def noise_by_rule(covers: Bits, rules: Ints, statistics: Singles, noise: Noise) -> Floats:
    variances = np.empty(len(rules))
    rows = row_buffer(len(statistics))
    for position, rule in enumerate(rules):
        weight = 0.0
        squares = 0.0
        for row in rows[: common_rows(covers[rule], covers[rule], rows)]:
            weight += statistics[row, WEIGHT]
            squares += statistics[row, SQUARE]
        variances[position] = local_noise(squares, weight, noise)
    return variances


@kernel
def update(
    residuals: Residuals, target: Floats, scores: Floats, raw: Floats, negative_gradients: Floats
) -> tuple[float, float, Floats, Bits]:
    """Take in a new fit.

    Returns the mean of (w r)², the mean of w |raw|, each row's weighted change in its working target, and the rows
    where that is not 0.
    """
    n_rows = len(target)
    changes = np.empty(n_rows)
    changed = np.empty((n_rows + WORD - 1) // WORD, np.uint64)
    squares = 0.0
    sizes = 0.0
    for word in range(len(changed)):
        bits = np.uint64(0)
        for row in range(WORD * word, min(WORD * (word + 1), n_rows)):
            weight = residuals.weights[row]
            # In this order, a row whose residual counts in full keeps exactly its target.
            working = target[row] - (target[row] - scores[row] - negative_gradients[row])
            changes[row] = weight * (working - residuals.working_target[row])
            bits |= np.uint64(changes[row] != 0) << np.uint64(row & (WORD - 1))
            residuals.working_target[row] = working
            residuals.raw[row] = raw[row]
            pull = weight * negative_gradients[row]
            residuals.statistics[row, WEIGHT] = weight
            residuals.statistics[row, RESIDUAL] = pull
            residuals.statistics[row, SQUARE] = pull * pull
            residuals.statistics[row, COUNT] = 1.0
            squares += pull * pull
            sizes += weight * abs(raw[row])
        changed[word] = bits
    return squares / n_rows, sizes / n_rows, changes, changed
