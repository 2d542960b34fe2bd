"""Nominate the terms that a rule might use, from how they follow the residuals on its rows."""

import numpy as np

from r2hybrid.compiling import helper, inlined, kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.lanes import WIDTH, lane, load, spread, store, widen
from r2hybrid.fitting.kernels.rowsets import Rows
from r2hybrid.fitting.sample import Ints
from r2hybrid.search.additive.design import Design
from r2hybrid.search.additive.residuals import Singles

PRODUCT_PRICE = 1.7
"""A product costs this many slopes, because there are more of them to choose from."""
_CONSTANT = 1e-10
"""An input whose variance in a region is below this share of its variance overall is constant there."""


@kernel
def describe_region(rows: Rows, blocks: Singles, heads: Singles) -> tuple[Floats, Floats, float, float, float]:
    """Each input's mean over the rows and what its slope alone would explain (-1 if it is constant there).

    `blocks` holds the inputs eight at a time, shape (blocks, rows, 8). Also returns the sums of w, w r and (w r)².
    """
    means, gains, head = np.empty(len(blocks) * WIDTH), np.empty(len(blocks) * WIDTH), spread(0.0)
    for row in rows:
        head = head + widen(load(heads, row * WIDTH))
    weight, residual = lane(head, 0), lane(head, 1)
    for block in range(len(blocks)):
        inputs = blocks[block]
        origin = load(inputs, rows[0] * WIDTH)
        z = zz = zr = spread(0.0)
        for row in rows:
            value = widen(load(inputs, row * WIDTH) - origin)
            weighted = value * spread(np.float64(heads[row, 0]))
            z, zz, zr = z + weighted, zz + weighted * value, zr + value * spread(np.float64(heads[row, 1]))
        mean = z / spread(weight)
        scatter, covariance = zz - mean * z, zr - mean * spread(residual)
        store(means, block * WIDTH, mean + widen(origin))
        for k in range(WIDTH):
            varies = lane(scatter, k) > _CONSTANT * weight
            gains[block * WIDTH + k] = lane(covariance, k) ** 2 / lane(scatter, k) if varies else -1.0
    return means, gains, weight, residual, lane(head, 2)


@inlined
def _take_best(scores: Floats, count: int) -> int:
    """The position of the highest of the first scores, which is then struck out; -1 if none is left."""
    best, bar = -1, -0.5
    for i in range(count):
        if scores[i] > bar:
            best, bar = i, scores[i] * (1 + 1e-6) + 1e-9  # rounding must not decide between equals
    if best >= 0:
        scores[best] = -1.0
    return best


@helper
def _rate_products(
    rows: Rows,
    blocks: Singles,
    heads: Singles,
    means: Floats,
    leading: Ints,
    weight: float,
    residual: float,
    out: Floats,
) -> None:
    """What the product of the centred inputs `leading[k]` and `leading[j]` would explain, at `out[8 k + j]`."""
    gathered, weights, residuals = np.empty((len(rows), WIDTH)), np.empty(len(rows)), np.empty(len(rows))
    starts, centres, flat = np.empty(WIDTH, np.uint64), np.empty(WIDTH), blocks.reshape(-1)
    for k in range(WIDTH):
        j = leading[k] if k < len(leading) else 0
        starts[k], centres[k] = j // WIDTH * blocks.shape[1] * WIDTH + j % WIDTH, means[j]
    for i, row in enumerate(rows):
        weights[i], residuals[i] = heads[row, 0], heads[row, 1]
        for k in range(WIDTH):
            gathered[i, k] = flat[starts[k] + np.uint64(row * WIDTH)] - centres[k]
    for k in range(len(leading)):
        z = zz = zr = spread(0.0)
        for i in range(len(rows)):
            value = load(gathered, i * WIDTH) * spread(gathered[i, k])
            weighted = value * spread(weights[i])
            z, zz, zr = z + weighted, zz + weighted * value, zr + value * spread(residuals[i])
        mean = z / spread(weight)
        scatter, covariance = zz - mean * z, zr - mean * spread(residual)
        for j in range(k + 1):
            if lane(scatter, j) > 1e-3 * lane(zz, j):
                out[k * WIDTH + j] = lane(covariance, j) ** 2 / lane(scatter, j)


@helper
def propose(design: Design, size: int, count: int, extended: int, a: int, b: int) -> int:
    """Add the product of inputs a and b to the `count` candidates, unless they or the extended rule have it."""
    _, _, owners, factors, _ = design
    for slot in range(size + count):
        if factors[slot, 0] == a and factors[slot, 1] == b and (slot >= size or owners[slot] == extended):
            return count
    factors[size + count, 0], factors[size + count, 1] = a, b
    return count + 1


@helper
def nominate(
    design: Design, size: int, count: int, extended: int, rows: Rows, blocks: Singles, heads: Singles, means: Floats,
    gains: Floats, bonus: Floats, weight: float, residual: float,
) -> int:  # fmt: skip
    """Fill the candidates up to eight with the slopes and products that explain most, and return how many there are.

    Products are formed among the eight inputs that lead once their `bonus` is added to their gains.
    """
    ones = len(design.inputs) - 1
    scores = np.empty(ones + WIDTH * WIDTH)
    for j in range(len(scores)):
        scores[j] = gains[j] + bonus[j] if j < ones and gains[j] >= 0 else -1.0
    leading, n_leading = np.empty(WIDTH, np.int64), 0
    for k in range(WIDTH):
        leading[k] = _take_best(scores, ones)
        n_leading += leading[k] >= 0
    for j in leading[:n_leading]:
        scores[j] = gains[j] + bonus[j]
    _rate_products(rows, blocks, heads, means, leading[:n_leading], weight, residual, scores[ones:])
    for j in range(ones, len(scores)):
        scores[j] /= PRODUCT_PRICE if scores[j] > 0 else 1.0
    while count < WIDTH:
        best = _take_best(scores, len(scores))
        if best < 0:
            break
        a, b = (best, ones) if best < ones else (leading[(best - ones) // WIDTH], leading[(best - ones) % WIDTH])
        count = propose(design, size, count, extended, min(a, b), max(a, b))
    return count
