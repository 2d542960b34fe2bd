"""From a structure, a loss and batches of rows to coefficients, by preconditioned conjugate gradients.

Each step takes two passes over the batches, and needs only their sums. Those are added in order, so the result does not
depend on the number of threads.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from r2hybrid.data.schema import Floats
from r2hybrid.fitting.design import correlate, predict
from r2hybrid.fitting.kernels.regression import dot
from r2hybrid.fitting.losses import Loss
from r2hybrid.fitting.ridge import times
from r2hybrid.fitting.sample import Mapper, Sample
from r2hybrid.fitting.structure import Structure

_MAX_STEPS = 200
"""Far more than a loss with a minimum needs."""
_TOLERANCE = 1e-14
"""Steps end once the next would gain this share of what the first did."""


class Solution(NamedTuple):
    coefficients: Floats
    inverse: Floats
    """Roughly the inverse of the Gram matrix with its ridges, up to a factor. That of a sample of the rows will do."""


def fit_coefficients(
    structure: Structure,
    loss: Loss,
    batches: Sequence[Sample],
    start: Solution | None = None,
    max_steps: int = _MAX_STEPS,
    mapper: Mapper = map,
) -> tuple[Solution, Floats]:
    """The coefficients b that minimise  sum(w loss(y, offsets + X b)) + sum(ridges b²) / 2,  and the rows' X b."""
    start = start or _rough_start(structure, batches[0])
    ridges = structure.ridges
    coefficients = start.coefficients.copy()
    passes = list(mapper(lambda batch: _Pass(structure, loss, batch, coefficients), batches))
    direction = np.zeros(len(ridges))
    previous = np.zeros(len(ridges))
    solved = np.empty(len(ridges))
    descent = np.inf
    first_descent = 0.0
    for _ in range(max_steps):
        downhill = sum(mapper(_Pass.negative_gradient, passes)) - ridges * coefficients
        times(start.inverse, downhill, len(ridges), solved)
        # Polak and Ribière's share of the last direction. It falls to 0 where the loss is far from quadratic.
        direction = solved + max(dot(downhill - previous, solved) / descent, 0.0) * direction
        previous = downhill
        descent = dot(downhill, solved)
        first_descent = first_descent or descent
        if descent <= _TOLERANCE * first_descent:
            break
        curvature = sum(mapper(_Pass.curvature, passes, [direction] * len(passes))) + dot(ridges, direction**2)
        step = dot(downhill, direction) / curvature
        coefficients += step * direction
        for one in passes:
            one.move(step)
    return Solution(coefficients, start.inverse), np.concatenate([one.fitted for one in passes])


def _rough_start(structure: Structure, batch: Sample) -> Solution:
    """Zeros, with the Gram matrix of one batch. A ridge of one more row keeps a place for the terms that it lacks."""
    design = structure.design(batch)
    size = len(design.owners)
    columns = (batch.weights * predict(design, size, unit) for unit in np.eye(size))
    gram = np.array([correlate(design, size, batch.everything, column) for column in columns])
    return Solution(np.zeros(size), np.linalg.inv(gram + np.diag(structure.ridges + 1.0)))


class _Pass:
    """One batch with its design, its fitted values, and how those change along the last direction."""

    def __init__(self, structure: Structure, loss: Loss, batch: Sample, coefficients: Floats) -> None:
        self._design = structure.design(batch)
        self._loss = loss
        self._batch = batch
        self.fitted = predict(self._design, len(coefficients), coefficients)
        self._change = np.zeros(batch.n_rows)

    def negative_gradient(self) -> Floats:
        batch = self._batch
        pulls = batch.weights * self._loss.negative_gradients(batch.target, self.fitted + batch.offsets)
        return correlate(self._design, len(self._design.owners), batch.everything, pulls)

    def curvature(self, direction: Floats) -> float:
        batch = self._batch
        self._change = predict(self._design, len(direction), direction)
        hessians = batch.weights * self._loss.hessians(batch.target, self.fitted + batch.offsets)
        return dot(hessians * self._change, self._change)

    def move(self, step: float) -> None:
        self.fitted += step * self._change
