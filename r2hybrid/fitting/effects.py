"""Effects: what one column adds by itself, as a value at each of a few points.

For a number the points are knots, with straight lines between them. For a category they are its levels. A row lies at
the point `code`, and the share `fraction` of the way to the next, so its value is

    values[code] + fraction * (values[code + 1] - values[code])

This is the one place that computes it. In matrix form it is H @ values, where H has shape (rows, points).
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from r2hybrid.compiling import helper, inlined, kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.lanes import WIDTH, load, spread, store
from r2hybrid.fitting.kernels.rowsets import Rows
from r2hybrid.fitting.sample import Ints, Sample

MAX_POINTS = 64
"""A trial's time grows with the square of all effects' points. A column with more levels is backfitted instead."""


class Axis(NamedTuple):
    """A column of a sample, and the points at which an effect on it has values."""

    column: int
    points: Floats
    """Knots in rising order, or the levels' numbers."""


class Positions(NamedTuple):
    """Where each row lies on each of several axes."""

    codes: NDArray[np.uint8]
    """Shape (axes, rows)."""
    fractions: NDArray[np.float32]
    """Shape (axes, rows)."""
    n_points: Ints
    is_between: NDArray[np.bool_]
    """For each axis: whether any row lies between two points."""


def positions_on(axes: Sequence[Axis], sample: Sample) -> Positions:
    shape = len(axes), sample.n_rows
    n_points = np.array([len(axis.points) for axis in axes], np.int64)
    positions = Positions(np.empty(shape, np.uint8), np.empty(shape, np.float32), n_points, np.empty(len(axes), bool))
    for number, axis in enumerate(axes):
        _locate(sample.values[axis.column], axis.points, positions, number)
    return positions


def padded(shapes: Floats) -> Floats:
    """Shapes as a design holds them: (count, MAX_POINTS + 1)."""
    result = np.zeros((len(shapes), MAX_POINTS + 1))
    result[:, : shapes.shape[1]] = shapes
    return result


@kernel
def _locate(values: Floats, points: Floats, positions: Positions, axis: int) -> None:
    is_between = False
    for row in range(len(values)):
        value = min(max(values[row], points[0]), points[-1])
        code = -1
        for point in points:  # counting has no branch to mispredict, as bisection would
            code += point <= value
        beyond = value - points[code]
        positions.codes[axis, row] = code
        positions.fractions[axis, row] = beyond / (points[code + 1] - points[code]) if beyond else 0.0
        is_between |= beyond != 0
    positions.is_between[axis] = is_between


@inlined
def effect_at(positions: Positions, axis: int, values: Floats, row: Any) -> float:
    """`values` has a spare place after the last point."""
    code = positions.codes[axis, row]
    return values[code] + positions.fractions[axis, row] * (values[code + 1] - values[code])


@kernel
def point_sums(positions: Positions, axis: int, rows: Rows, vector: Floats) -> Floats:
    """H' @ vector over these rows, with a spare place after the last point."""
    sums = np.zeros(positions.n_points[axis] + 1)
    for row in rows:
        code = positions.codes[axis, row]
        upper = positions.fractions[axis, row] * vector[row]
        sums[code] += vector[row] - upper
        sums[code + 1] += upper
    return sums


@helper
def point_sums_of_eight(positions: Positions, axis: int, rows: Rows, vectors: Floats, out: Floats) -> None:
    """The same for `vectors` of shape (rows, 8), into `out` of shape (MAX_POINTS + 1, 8)."""
    codes = positions.codes[axis]
    fractions = positions.fractions[axis]
    for point in range(positions.n_points[axis] + 1):
        store(out, point * WIDTH, spread(0.0))
    if positions.is_between[axis]:
        for row in rows:
            place = codes[row] * WIDTH
            whole = load(vectors, row * WIDTH)
            upper = whole * spread(np.float64(fractions[row]))
            store(out, place, load(out, place) + (whole - upper))
            store(out, place + WIDTH, load(out, place + WIDTH) + upper)
    else:
        for row in rows:
            place = codes[row] * WIDTH
            store(out, place, load(out, place) + load(vectors, row * WIDTH))


@kernel
def point_gram(positions: Positions, axis: int, weights: Floats) -> Floats:
    """H'WH, shape (points, points). Only neighbouring points share rows."""
    n_points = positions.n_points[axis]
    diagonal = np.zeros(n_points + 1)
    beside = np.zeros(n_points + 1)
    for row in range(len(weights)):
        code = positions.codes[axis, row]
        upper = np.float64(positions.fractions[axis, row])
        diagonal[code] += weights[row] * (1 - upper) ** 2
        diagonal[code + 1] += weights[row] * upper**2
        beside[code] += weights[row] * upper * (1 - upper)
    gram = np.zeros((n_points, n_points))
    for point in range(n_points):
        gram[point, point] = diagonal[point]
        if point:
            gram[point, point - 1] = beside[point - 1]
            gram[point - 1, point] = beside[point - 1]
    return gram
