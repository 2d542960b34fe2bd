"""Shorten a fitted effect: thin a curve's points, and fuse levels that do not differ.

Each step changes the effect as little as it can over the training rows, and steps go on while that change, a weighted
sum of squares, stays below a tolerance.
"""

import numpy as np
from numpy.typing import NDArray

from r2hybrid.compiling import kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.sample import Ints

_LEAST_WEIGHT = 1e-9
"""As a share of the whole. It gives a place to a point that no row is near."""
_MOST_RUNS = 1000
"""Fusing takes the square of its runs. So more values, which come sorted, are first pooled in so many equal steps."""


def thinned(points: Floats, values: Floats, gram: Floats, tolerance: float) -> tuple[Floats, Floats]:
    """The points that stay, and the values there. The two ends always stay."""
    covariance = np.linalg.inv(gram + _LEAST_WEIGHT * gram.sum() * np.eye(len(gram)))
    values = values.copy()
    stays = np.ones(len(points), bool)
    _thin(points, values, covariance, tolerance, stays)
    return points[stays], values[stays]


@kernel
def _thin(points: Floats, values: Floats, covariance: Floats, tolerance: float, stays: NDArray[np.bool_]) -> None:
    """A point goes by the constraint c'v = 0, that it lies on the line between its neighbours.

    With S the inverse of the Gram matrix, that costs (c'v)² / c'Sc, moves v by -Sc c'v / c'Sc, and leaves
    S - Sc c'S / c'Sc for the next step.
    """
    count = len(points)
    direction = np.empty(count)
    best_direction = np.empty(count)
    while True:
        best = -1
        best_cost = tolerance
        best_bend = best_variance = 0.0
        left = 0
        for middle in range(1, count - 1):
            if not stays[middle]:
                continue
            right = middle + 1
            while not stays[right]:
                right += 1
            share = (points[middle] - points[left]) / (points[right] - points[left])
            for i in range(count):
                direction[i] = covariance[i, middle] - (1 - share) * covariance[i, left] - share * covariance[i, right]
            bend = values[middle] - (1 - share) * values[left] - share * values[right]
            variance = direction[middle] - (1 - share) * direction[left] - share * direction[right]
            if bend * bend < best_cost * variance:
                best = middle
                best_cost = bend * bend / variance
                best_bend = bend
                best_variance = variance
                direction, best_direction = best_direction, direction
            left = middle
        if best < 0:
            return
        stays[best] = False
        for i in range(count):
            values[i] -= best_direction[i] * best_bend / best_variance
            for j in range(count):
                covariance[i, j] -= best_direction[i] * best_direction[j] / best_variance


def fused(values: Floats, weights: Floats, tolerance: float) -> tuple[Ints, Floats]:
    """Fuse neighbours, in the order given. Returns the first position of each run, and its weighted mean."""
    weights = weights + _LEAST_WEIGHT * weights.sum() / len(weights)
    starts = np.arange(len(values))
    if len(values) > _MOST_RUNS:
        steps = np.floor((values - values.min()) / (np.ptp(values) or 1.0) * _MOST_RUNS)
        starts = np.flatnonzero(np.diff(steps, prepend=np.nan))
    totals = np.add.reduceat(weights, starts)
    means = np.add.reduceat(weights * values, starts) / totals
    starts_run = np.ones(len(starts), bool)
    _fuse(means, totals, tolerance, starts_run)
    return starts[starts_run], means[starts_run]


@kernel
def _fuse(means: Floats, weights: Floats, tolerance: float, starts_run: NDArray[np.bool_]) -> None:
    """Ward's method: fusing two runs costs  w1 w2 / (w1 + w2) * (mean1 - mean2)²."""
    while True:
        best_left = best_right = -1
        best_cost = tolerance
        left = 0
        for right in range(1, len(means)):
            if starts_run[right]:
                weight = weights[left] * weights[right] / (weights[left] + weights[right])
                cost = weight * (means[left] - means[right]) ** 2
                if cost < best_cost:
                    best_left = left
                    best_right = right
                    best_cost = cost
                left = right
        if best_left < 0:
            return
        weights[best_left] += weights[best_right]
        means[best_left] += (means[best_right] - means[best_left]) * weights[best_right] / weights[best_left]
        starts_run[best_right] = False
