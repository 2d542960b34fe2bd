"""Nominate the terms that a rule might use, from how they follow the residuals on its rows."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from r2hybrid.compiling import helper, inlined, kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.lanes import WIDTH, lane, load, spread, store, widen
from r2hybrid.fitting.kernels.rowsets import Rows
from r2hybrid.fitting.residuals import RESIDUAL, SQUARE, WEIGHT, Singles
from r2hybrid.fitting.sample import Ints
from r2hybrid.fitting.terms import NO_INPUT, Terms

UNUSABLE = -1.0
"""The gain of a term that is constant on the rows."""
_CONSTANT_INPUT = 1e-10
"""An input whose variance in a region is below this share of its variance overall is constant there."""
_CONSTANT_PRODUCT = 1e-3
"""A product whose variance is below this share of its mean square would only repeat the rule's constant."""
_TIE = 1 + 1e-6
"""A score must be this many times another to beat it, so that rounding does not decide between equals."""


class RegionSums(NamedTuple):
    means: Floats
    """Of each input."""
    gains: Floats
    """What each input's slope alone would explain."""
    weight: float
    residual: float
    """The sum of w r."""
    squares: float
    """The sum of (w r)²."""


@kernel
def region_sums(rows: Rows, blocks: Singles, statistics: Singles) -> RegionSums:
    """`blocks` holds the inputs eight at a time, shape (blocks, rows, 8)."""
    totals = spread(0.0)
    for row in rows:
        totals = totals + widen(load(statistics, row * WIDTH))
    weight = lane(totals, WEIGHT)
    residual = lane(totals, RESIDUAL)
    means = np.empty(len(blocks) * WIDTH)
    gains = np.empty(len(blocks) * WIDTH)
    for block in range(len(blocks)):
        inputs = blocks[block]
        origin = load(inputs, rows[0] * WIDTH)  # measured from a row's own values, a constant is exactly 0
        sums = spread(0.0), spread(0.0), spread(0.0)
        for row in rows:
            z = widen(load(inputs, row * WIDTH) - origin)
            sums = _accumulated(sums, z, np.float64(statistics[row, WEIGHT]), np.float64(statistics[row, RESIDUAL]))
        store(means, block * WIDTH, sums[0] / spread(weight) + widen(origin))
        scatters, covariances = _centred(sums, weight, residual)
        for k in range(WIDTH):
            varies = lane(scatters, k) > _CONSTANT_INPUT * weight
            gains[block * WIDTH + k] = lane(covariances, k) ** 2 / lane(scatters, k) if varies else UNUSABLE
    return RegionSums(means, gains, weight, residual, lane(totals, SQUARE))


@inlined
def _accumulated(sums: Any, z: Any, weight: float, weighted_residual: float) -> Any:
    """The sums of w z, w z² and w z r, with one more row."""
    wz = z * spread(weight)
    return sums[0] + wz, sums[1] + wz * z, sums[2] + z * spread(weighted_residual)


@inlined
def _centred(sums: Any, weight: float, residual: float) -> Any:
    """The sums of w (z - mean)² and of w (z - mean) r. A slope on z explains the second's square over the first."""
    means = sums[0] / spread(weight)
    return sums[1] - means * sums[0], sums[2] - means * spread(residual)


@helper
def propose(nominees: Terms, count: int, held: Terms, held_slots: Ints, first: int, second: int) -> int:
    """Add the product of two inputs to the `count` nominees, unless they or the held slots have it. Counts them."""
    for k in range(count):
        if nominees.factors[k, 0] == first and nominees.factors[k, 1] == second:
            return count
    for slot in held_slots:
        if held.factors[slot, 0] == first and held.factors[slot, 1] == second:
            return count
    nominees.factors[count, 0] = first
    nominees.factors[count, 1] = second
    return count + 1


@helper
def ranked_terms(
    rows: Rows, blocks: Singles, statistics: Singles, sums: RegionSums, bonuses: Floats,
    stands_alone: NDArray[np.bool_],
    product_discount: float,
) -> tuple[Floats, Ints]:  # fmt: skip
    """A score for each input's slope and then for each product of two leading inputs, and those eight inputs.

    A slope's score is its gain plus its bonus. A product's is its gain times the discount for its higher price.
    """
    n_inputs = len(bonuses)
    scores = np.empty(n_inputs + WIDTH * WIDTH)
    for j in range(len(scores)):
        is_usable = j < n_inputs and sums.gains[j] != UNUSABLE and not stands_alone[j]
        scores[j] = sums.gains[j] + bonuses[j] if is_usable else UNUSABLE
    leading = np.empty(WIDTH, np.int64)
    n_leading = 0
    while n_leading < WIDTH:
        best = _take_best(scores[:n_inputs])
        if best < 0:
            break
        leading[n_leading] = best
        n_leading += 1
    for j in range(n_inputs):
        scores[j] = sums.gains[j] + bonuses[j] if sums.gains[j] != UNUSABLE else UNUSABLE
    _rate_products(rows, blocks, statistics, sums, leading[:n_leading], product_discount, scores[n_inputs:])
    return scores, leading


@helper
def take_best_term(scores: Floats, leading: Ints) -> tuple[int, int]:
    """Strike out the best of `ranked_terms`, and return its two factors. Both are NO_INPUT if none is left."""
    n_inputs = len(scores) - WIDTH * WIDTH
    best = _take_best(scores)
    if best < 0:
        return NO_INPUT, NO_INPUT
    if best < n_inputs:
        return best, NO_INPUT
    first = leading[(best - n_inputs) // WIDTH]
    second = leading[(best - n_inputs) % WIDTH]
    return min(first, second), max(first, second)


@inlined
def _take_best(scores: Floats) -> int:
    """The position of the highest score, which is then struck out; -1 if none is left."""
    best = -1
    bar = UNUSABLE
    for position in range(len(scores)):
        if scores[position] > bar:
            best = position
            bar = scores[position] * _TIE + 1e-9
    if best >= 0:
        scores[best] = UNUSABLE
    return best


@helper
def _rate_products(
    rows: Rows, blocks: Singles, statistics: Singles, region: RegionSums, leading: Ints, discount: float, out: Floats
) -> None:
    """Write the score of the product of centred inputs `leading[k]` and `leading[j]` at `out[8 k + j]`, for j <= k."""
    centred = _gathered(rows, blocks, region.means, leading)
    weights = np.empty(len(rows))
    residuals = np.empty(len(rows))
    for i, row in enumerate(rows):
        weights[i] = statistics[row, WEIGHT]
        residuals[i] = statistics[row, RESIDUAL]
    for k in range(len(leading)):
        sums = spread(0.0), spread(0.0), spread(0.0)
        for i in range(len(rows)):
            sums = _accumulated(sums, load(centred, i * WIDTH) * spread(centred[i, k]), weights[i], residuals[i])
        scatters, covariances = _centred(sums, region.weight, region.residual)
        for j in range(k + 1):
            if lane(scatters, j) > _CONSTANT_PRODUCT * lane(sums[1], j):
                out[k * WIDTH + j] = discount * lane(covariances, j) ** 2 / lane(scatters, j)


@helper
def _gathered(rows: Rows, blocks: Singles, means: Floats, inputs: Ints) -> Floats:
    """Up to eight inputs on the rows, less their means. Shape (rows, 8); spare places repeat input 0."""
    starts = np.empty(WIDTH, np.uint64)
    centres = np.empty(WIDTH)
    for k in range(WIDTH):
        j = inputs[k] if k < len(inputs) else 0
        starts[k] = j // WIDTH * blocks.shape[1] * WIDTH + j % WIDTH
        centres[k] = means[j]
    flat = blocks.reshape(-1)
    gathered = np.empty((len(rows), WIDTH))
    for i, row in enumerate(rows):
        for k in range(WIDTH):
            gathered[i, k] = flat[starts[k] + np.uint64(row * WIDTH)] - centres[k]
    return gathered
