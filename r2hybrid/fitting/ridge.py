"""Ridge regression that takes and drops one term at a time, by updating the inverse of its Gram matrix.

It minimises  sum(w (y - X b)²) + sum(ridges b²),  so  b = inverse(X'WX + diag(ridges)) X'Wy.

Symmetric matrices hold only their lower triangle. A free slot has zeros throughout, and no slot from `size` on is in
use.
"""

from typing import Any, NamedTuple

import numpy as np

from r2hybrid.compiling import helper, inlined, kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.design import Candidates
from r2hybrid.fitting.kernels.lanes import WIDTH, lane, load, spread, store, total
from r2hybrid.fitting.kernels.sweep import sweep
from r2hybrid.fitting.sample import Ints

MIN_RIDGE = 1e-7
"""No ridge is below this share of its term's squared norm, which keeps the inverse accurate."""
_MAX_INFLATION = 1e4
"""Dropping a term that others repeat this closely would cancel most digits of the inverse, so it is computed afresh."""


class System(NamedTuple):
    gram: Floats
    """X'WX, shape (slots, slots)."""
    inverse: Floats
    """Of the Gram matrix with its ridges. Times the noise variance, it is the covariance of the coefficients."""
    ridges: Floats
    moments: Floats
    """X'Wy."""
    coefficients: Floats
    fourth_powers: Floats
    """The sum of w x⁴ for each term x, which tells on how few rows it rests."""


def empty_system(n_slots: int) -> System:
    return System(*np.zeros((2, n_slots, n_slots)), *np.zeros((4, n_slots)))


@inlined
def _at(symmetric: Floats, i: Any, j: Any) -> float:
    return symmetric[max(i, j), min(i, j)]


@kernel
def times(symmetric: Floats, vector: Floats, size: int, out: Floats) -> None:
    """out = symmetric @ vector"""
    for i in range(size):
        row = symmetric[i]
        entry = vector[i]
        product = 0.0
        for j in range(i):
            product += row[j] * vector[j]
            out[j] += row[j] * entry
        out[i] = product + row[i] * entry


@helper
def _rank_one_update(system: System, size: int, vector: Floats, scale: float, step: float) -> None:
    """inverse += scale v v',  and  coefficients += step v."""
    for i in range(size):
        system.coefficients[i] += vector[i] * step
        row = system.inverse[i]
        entry = vector[i] * scale
        for j in range(i + 1):
            row[j] += entry * vector[j]


@helper
def enter(system: System, slot: int, size: int) -> None:
    """Bring a term whose Gram entries, moment and ridge are in place into the fit.

    With g its column of the Gram matrix and s = inverse g, the part of the term that is new has the squared norm
    g[slot] + ridge - s'g. That is the Schur complement by which the inverse grows.
    """
    column = np.empty(size)
    for i in range(size):
        column[i] = _at(system.gram, i, slot)
    solved = np.empty(size)
    times(system.inverse, column, size, solved)
    least_ridge = MIN_RIDGE * column[slot]
    new_norm = column[slot] + max(system.ridges[slot], least_ridge)
    new_moment = system.moments[slot]
    for i in range(size):
        new_norm -= solved[i] * column[i]
        new_moment -= system.coefficients[i] * column[i]
    new_norm = max(new_norm, least_ridge)
    solved[slot] = -1.0
    _rank_one_update(system, size, solved, 1 / new_norm, -new_moment / new_norm)


@helper
def leave(system: System, slot: int, size: int) -> None:
    """Drop a term. With c its column of the inverse, the inverse loses c c' / c[slot]."""
    column = np.empty(size)
    for i in range(size):
        column[i] = _at(system.inverse, i, slot)
    variance_inflation = column[slot] * system.gram[slot, slot]
    _rank_one_update(system, size, column, -1 / column[slot], -system.coefficients[slot] / column[slot])
    system.coefficients[slot] = 0.0
    system.moments[slot] = 0.0
    system.ridges[slot] = 0.0
    for i in range(size):
        system.inverse[max(i, slot), min(i, slot)] = 0.0
        system.gram[max(i, slot), min(i, slot)] = 0.0
    if variance_inflation > _MAX_INFLATION:
        solve(system, size)


@helper
def change_ridge(system: System, slot: int, size: int, ridge: float) -> None:
    """By Sherman and Morrison: with c the term's column of the inverse, it loses c c' d / (1 + d c[slot]).

    A ridge falls only so far at a time, since the divisor would lose its digits.
    """
    least_ridge = MIN_RIDGE * system.gram[slot, slot]
    ridge = max(ridge, least_ridge, system.ridges[slot] / _MAX_INFLATION)
    difference = ridge - max(system.ridges[slot], least_ridge)
    column = np.empty(size)
    for i in range(size):
        column[i] = _at(system.inverse, i, slot)
    scale = -difference / (1 + difference * column[slot])
    _rank_one_update(system, size, column, scale, scale * system.coefficients[slot])
    system.ridges[slot] = ridge


@kernel
def solve(system: System, size: int) -> None:
    """Fit afresh, as after a change of ridges. This also clears the rounding errors that updates gather."""
    for slot in range(size):
        system.coefficients[slot] = 0.0
        for j in range(slot + 1):
            system.inverse[slot, j] = 0.0
        if system.gram[slot, slot]:
            enter(system, slot, slot + 1)


@inlined
def worth_of_term(system: System, slot: int) -> float:
    """How much the penalised error would grow without this term: b² / inverse[slot, slot]."""
    return system.coefficients[slot] ** 2 / system.inverse[slot, slot]


@kernel
def worth_of_terms(system: System, slots: Ints) -> float:
    """The same for several terms S together: b[S]' inverse(inverse[S, S]) b[S]."""
    return _swept_out(system, slots)[-1, -1]


@helper
def new_parts_of(system: System, slots: Ints) -> tuple[Floats, Floats]:
    """The Gram matrix, without ridges, and the moments of what is new in these terms, given all others."""
    matrix = _swept_out(system, slots)
    gram = np.empty((len(slots), len(slots)))
    moments = np.empty(len(slots))
    for k, slot in enumerate(slots):
        for other in range(len(slots)):
            gram[k, other] = matrix[k, other]
        gram[k, k] -= max(system.ridges[slot], MIN_RIDGE * system.gram[slot, slot])
        moments[k] = matrix[k, -1]
    return gram, moments


@helper
def _swept_out(system: System, slots: Ints) -> Floats:
    matrix = np.empty((len(slots) + 1, len(slots) + 1))
    _fill_swept(system, slots, matrix)
    for k in range(len(slots)):
        sweep(matrix, k, -1.0)
    return matrix


@helper
def _fill_swept(system: System, slots: Ints, matrix: Floats) -> None:
    """Write these terms into the first rows of a matrix as `sweep` would have left them. The target comes last."""
    target = len(matrix) - 1
    matrix[target, target] = 0.0
    for k, slot in enumerate(slots):
        for other in range(len(slots)):
            matrix[k, other] = -_at(system.inverse, slot, slots[other])
        matrix[k, target] = system.coefficients[slot]
        matrix[target, k] = system.coefficients[slot]


@helper
def residualise(system: System, size: int, candidates: Candidates, count: int, without: Ints) -> Floats:
    """What is new in `count` candidates Z, given all terms X but those in the slots `without`.

    With C = X'WZ, the result has shape (count + 1, count + 1) and holds

        Z'WZ - C' inverse C     Z'Wy - C' b
        (Z'Wy - C' b)'          how much the error grows without those terms

    which is a matrix for `sweep`, with the theory's own terms already swept in.
    """
    crossed = candidates.crossed
    touched = _touched_slots(crossed, size)
    half = _half_projection(system.inverse, crossed, touched)
    fitted = spread(0.0)
    for slot in touched:
        fitted = fitted + spread(system.coefficients[slot]) * load(crossed, slot * WIDTH)

    first = len(without)
    target = first + count
    matrix = np.empty((target + 1, target + 1))
    _fill_swept(system, without, matrix)
    for k in range(count):
        matrix[first + k, target] = candidates.moments[k] - lane(fitted, k)
        matrix[target, first + k] = matrix[first + k, target]
        for other in range(count):
            matrix[first + k, first + other] = candidates.gram[k, other] - half[k, other] - half[other, k]
    for leaving in range(first):
        regression = spread(0.0)
        for slot in touched:
            entry = _at(system.inverse, without[leaving], np.int64(slot))
            regression = regression + spread(entry) * load(crossed, slot * WIDTH)
        for k in range(count):
            matrix[leaving, first + k] = lane(regression, k)
            matrix[first + k, leaving] = lane(regression, k)
    for leaving in range(first):
        sweep(matrix, leaving, -1.0)

    new_parts = np.empty((count + 1, count + 1))
    for k in range(count + 1):
        for other in range(count + 1):
            new_parts[k, other] = matrix[first + k, first + other]
    return new_parts


@helper
def _touched_slots(crossed: Floats, size: int) -> Any:
    """The terms of rules that share no rows with the candidates drop out of every sum."""
    touched = np.empty(size + 1, np.uint32)
    count = 0
    for slot in range(size):
        touched[count] = slot
        products = load(crossed, slot * WIDTH)
        count += total(products * products) != 0
    return touched[:count]


@helper
def _half_projection(inverse: Floats, crossed: Floats, touched: Any) -> Floats:
    """H, shape (8, 8), such that C' inverse C = H + H'. It needs only the lower triangle."""
    half = np.empty((WIDTH, WIDTH))
    for k in range(WIDTH):
        store(half, k * WIDTH, spread(0.0))
    for position in range(len(touched)):
        slot = touched[position]
        row = inverse[slot]
        own = load(crossed, slot * WIDTH)
        solved = spread(row[slot] / 2) * own
        for earlier in touched[:position]:
            solved = solved + spread(row[earlier]) * load(crossed, earlier * WIDTH)
        for k in range(WIDTH):
            store(half, k * WIDTH, load(half, k * WIDTH) + spread(lane(own, k)) * solved)
    return half
