"""Fit a theory that was found on a sample to all rows, by conjugate gradients.

The sample's inverse Gram matrix is nearly right for all rows, so a few steps suffice. Rows go in fixed chunks, and
their sums are added in order, so the result does not depend on the number of threads.
"""

import numpy as np

from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.regression import dot
from r2hybrid.fitting.sample import Cut, Mapper, Sample
from r2hybrid.search.additive.design import FREE, Design, correlate, predict
from r2hybrid.search.additive.joint import JointFit
from r2hybrid.search.additive.residuals import capped_residuals
from r2hybrid.search.additive.system import times

_CHUNK_ROWS = 16_384
_STEPS = 3


class _Chunk:
    def __init__(self, sample: Sample, joint: JointFit, design: Design, rules: dict[int, list[Cut]]) -> None:
        covers = np.zeros((len(design.covers), len(sample.everything)), np.uint64)
        for rule, conditions in rules.items():
            covers[rule] = sample.bits(conditions)
        self._design, self._joint = design._replace(inputs=sample.inputs, covers=covers), joint
        self._target, self._weights, self._everything = sample.target, sample.weights, sample.everything
        self._predictions = self._change = predict(self._design, joint.size, joint.system.coefficients)

    def moved(self, step: float) -> Floats:
        """The predictions after a step along the last direction."""
        return self._predictions + step * self._change

    def gradient(self, step: float) -> Floats:
        """Move along the last direction, and return the way down from there."""
        joint, self._predictions = self._joint, self.moved(step)
        residuals = capped_residuals(self._target, self._predictions, self._weights, *joint.ends, joint.cap)
        return correlate(self._design, joint.size, self._everything, residuals)

    def curvature(self, direction: Floats) -> float:
        self._change = predict(self._design, self._joint.size, direction)
        return dot(self._change * self._weights, self._change)


def refit_on_all(joint: JointFit, rules: dict[int, list[Cut]], sample: Sample, mapper: Mapper) -> Floats:
    """Change the joint fit's coefficients, and return their predictions for all rows."""
    size, system = joint.size, joint.system
    factors = np.where(joint.design.owners[:, None] == FREE, joint.ones, joint.design.factors)
    used = np.union1d(factors, [joint.ones])
    design = joint.design._replace(factors=np.searchsorted(used, factors))
    scales = sample.scales._replace(in_terms=sample.scales.in_terms[used[:-1]])

    def chunk(start: int) -> _Chunk:
        rows = slice(start, start + _CHUNK_ROWS)
        return _Chunk(
            Sample(sample.values[:, rows], sample.target[rows], sample.weights[rows], scales), joint, design, rules
        )

    chunks = list(mapper(chunk, range(0, sample.n_rows, _CHUNK_ROWS)))
    coefficients, ridges = system.coefficients[:size], system.ridges[:size]
    direction, solved, step, previous = np.zeros(size), np.empty(size), 0.0, np.inf
    for _ in range(_STEPS):
        gradient = sum(mapper(_Chunk.gradient, chunks, [step] * len(chunks))) - ridges * coefficients
        times(system.inverse, gradient, size, solved)
        descent = dot(gradient, solved)
        if descent <= 0:
            step = 0.0
            break
        direction, previous = solved + descent / previous * direction, descent
        curvature = sum(mapper(_Chunk.curvature, chunks, [direction] * len(chunks))) + dot(
            ridges * direction, direction
        )
        step = dot(gradient, direction) / curvature
        coefficients += step * direction
    return np.concatenate([chunk.moved(step) for chunk in chunks])
