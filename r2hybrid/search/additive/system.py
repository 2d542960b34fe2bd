"""Ridge regression that takes and drops one term at a time, by updating the inverse of its Gram matrix.

It minimises the weighted squared error plus the sum of `ridges * coefficients ** 2`. Symmetric matrices hold only
their lower triangle, a free slot has zeros throughout, and no slot from `size` on is in use.
"""

from typing import Any, NamedTuple

import numpy as np

from r2hybrid.compiling import helper, inlined, kernel, reordering_kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.lanes import WIDTH, lane, load, spread, store, total
from r2hybrid.fitting.sample import Ints

_MIN_RIDGE = 1e-7
"""No ridge is below this share of its term's squared norm, which keeps the inverse accurate."""
_MAX_INFLATION = 1e4
"""Dropping a term that others repeat this closely would cancel most digits of the inverse, so it is computed afresh."""


class System(NamedTuple):
    gram: Floats
    inverse: Floats
    ridges: Floats
    moments: Floats
    """Each term's inner product with the target."""
    coefficients: Floats
    surcharges: Floats


@inlined
def _at(symmetric: Floats, i: Any, j: Any) -> float:
    return symmetric[max(i, j), min(i, j)]


@reordering_kernel
def times(symmetric: Floats, vector: Floats, size: int, out: Floats) -> None:
    for i in range(size):
        row, entry, product = symmetric[i], vector[i], 0.0
        for j in range(i):
            product += row[j] * vector[j]
            out[j] += row[j] * entry
        out[i] = product + row[i] * entry


@helper
def _update(inverse: Floats, coefficients: Floats, vector: Floats, size: int, scale: float, step: float) -> None:
    for i in range(size):
        row, entry = inverse[i], vector[i] * scale
        coefficients[i] += vector[i] * step
        for j in range(i + 1):
            row[j] += entry * vector[j]


@helper
def enter(system: System, slot: int, size: int) -> None:
    """Bring a term whose Gram entries are in place into the fit."""
    gram, inverse, ridges, moments, coefficients, _ = system
    column, solved = np.empty(size), np.empty(size)
    for i in range(size):
        column[i] = _at(gram, i, slot)
    times(inverse, column, size, solved)
    floor = _MIN_RIDGE * column[slot]
    novelty, moment = column[slot] + max(ridges[slot], floor), moments[slot]
    for i in range(size):
        novelty -= solved[i] * column[i]
        moment -= coefficients[i] * column[i]
    novelty, solved[slot] = max(novelty, floor), -1.0
    _update(inverse, coefficients, solved, size, 1 / novelty, -moment / novelty)


@helper
def leave(system: System, slot: int, size: int) -> None:
    gram, inverse, ridges, moments, coefficients, _ = system
    column, inflation = np.empty(size), inverse[slot, slot] * gram[slot, slot]
    for i in range(size):
        column[i] = _at(inverse, i, slot)
    _update(inverse, coefficients, column, size, -1 / column[slot], -coefficients[slot] / column[slot])
    coefficients[slot] = moments[slot] = ridges[slot] = 0.0
    for i in range(size):
        inverse[max(i, slot), min(i, slot)] = gram[max(i, slot), min(i, slot)] = 0.0
    if inflation > _MAX_INFLATION:
        refit(system, size)


@kernel
def refit(system: System, size: int) -> None:
    """Fit afresh, as after a change of ridges. This also clears the rounding errors that updates gather."""
    for slot in range(size):
        system.coefficients[slot] = 0.0
        for j in range(slot + 1):
            system.inverse[slot, j] = 0.0
        if system.gram[slot, slot]:
            enter(system, slot, slot + 1)


@inlined
def eliminate(matrix: Floats, size: int, pivot: int) -> None:
    """One step of Gaussian elimination on the top left of a matrix."""
    for i in range(size):
        if i != pivot:
            ratio = matrix[i, pivot] / matrix[pivot, pivot]
            for j in range(size):
                matrix[i, j] -= ratio * matrix[pivot, j]


@helper
def residualise(system: System, size: int, without: Ints, products: Floats, count: int) -> Floats:
    """What is new in `count` candidates, given all terms but those in `without`. `products` comes from `cross`.

    The result is the Gram matrix of those new parts, bordered by their moments. Its last corner is how much the error
    grows without the terms in `without`.
    """
    _, inverse, _, _, coefficients, _ = system
    skip = len(without)
    last = skip + count
    joint, half, fitted = np.empty((last + 1, last + 1)), np.empty((WIDTH, WIDTH)), spread(0.0)
    for k in range(WIDTH):
        store(half, k * WIDTH, spread(0.0))
    touched, n_touched = np.empty(size, np.uint32), 0
    for i in range(size if count else 0):
        touched[n_touched] = i
        entry = load(products, i * WIDTH)
        n_touched += total(entry * entry) != 0  # the terms of rules that share no rows with the candidates drop out
    for t in range(n_touched):
        i = touched[t]
        own, row = load(products, i * WIDTH), inverse[i]
        solved = spread(row[i] / 2) * own
        for j in touched[:t]:
            solved = solved + spread(row[j]) * load(products, j * WIDTH)
        for k in range(WIDTH):
            store(half, k * WIDTH, load(half, k * WIDTH) + spread(lane(own, k)) * solved)
        fitted = fitted + spread(coefficients[i]) * own
    joint[last, last] = 0.0
    for k in range(count):
        joint[last, skip + k] = joint[skip + k, last] = lane(fitted, k) - products[size + count, k]
        for other in range(count):
            joint[skip + k, skip + other] = half[k, other] + half[other, k] - products[size + k, other]
    for s in range(skip):
        solved = spread(0.0)
        for j in touched[:n_touched]:
            solved = solved + spread(_at(inverse, without[s], np.int64(j))) * load(products, j * WIDTH)
        for k in range(count):
            joint[s, skip + k] = joint[skip + k, s] = lane(solved, k)
        for other in range(skip):
            joint[s, other] = _at(inverse, without[s], without[other])
        joint[s, last] = joint[last, s] = coefficients[without[s]]
    for s in range(skip):
        eliminate(joint, last + 1, s)
    novel = np.empty((count + 1, count + 1))
    for k in range(count + 1):
        for other in range(count + 1):
            novel[k, other] = -joint[skip + k, skip + other]
    return novel
