"""From a structure, a loss and batches of rows to coefficients, by preconditioned conjugate gradients.

Each step takes two passes over the batches, and needs only their sums. Those are added in order, so the result does not
depend on the number of threads.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from r2hybrid.data.schema import Floats
from r2hybrid.fitting.design import Design, correlate, predict
from r2hybrid.fitting.joint import JointFit
from r2hybrid.fitting.kernels.regression import dot
from r2hybrid.fitting.losses import Loss, SquaredError
from r2hybrid.fitting.ridge import times
from r2hybrid.fitting.sample import Cut, Mapper, Sample
from r2hybrid.fitting.terms import NO_INPUT, Terms, joined

_MAX_STEPS = 200
"""Far more than a loss with a minimum needs."""
_TOLERANCE = 1e-14
"""By default, steps end once the next would gain this share of what the first did."""


class RuleForm(NamedTuple):
    """A rule without its numbers. A structure is a list of these, and begins with the rule without conditions."""

    conditions: list[Cut]
    terms: Terms
    ridges: Floats


class Start(NamedTuple):
    """A rough solution, as from a sample of the rows. It has an entry for each of the structure's terms, in order."""

    coefficients: Floats
    inverse: Floats
    """The lower triangle of the inverse Gram matrix. It is nearly right for all rows, up to a factor."""


def start_from(joint: JointFit, rules: Iterable[int]) -> Start:
    slots = np.concatenate([joint.slots_of(rule) for rule in rules])
    inverse = joint.system.inverse[np.maximum.outer(slots, slots), np.minimum.outer(slots, slots)]
    return Start(joint.system.coefficients[slots], inverse)


def fit_coefficients(
    structure: Sequence[RuleForm],
    loss: Loss,
    batches: Sequence[Sample],
    start: Start | None = None,
    max_steps: int = _MAX_STEPS,
    mapper: Mapper = map,
) -> list[Floats]:
    """Each rule's coefficients b, which minimise  sum(w loss(y, X b)) + sum(ridges b²) / 2."""
    start = start or _start_from_first(structure, batches[0])
    ridges = np.concatenate([form.ridges for form in structure])
    coefficients = start.coefficients.copy()
    passes = list(mapper(lambda batch: _Batch(structure, loss, batch, coefficients), batches))
    direction = np.zeros(len(ridges))
    previous = np.zeros(len(ridges))
    solved = np.empty(len(ridges))
    step, descent, first_descent = 0.0, np.inf, None
    for _ in range(max_steps):
        downhill = sum(mapper(_Batch.negative_gradient, passes, [step] * len(passes))) - ridges * coefficients
        times(start.inverse, downhill, len(ridges), solved)
        # Polak and Ribière's share of the last direction. It falls to 0 where the loss is far from quadratic.
        direction = solved + max(dot(downhill - previous, solved) / descent, 0.0) * direction
        previous = downhill
        descent = dot(downhill, solved)
        first_descent = first_descent or descent
        if descent <= _TOLERANCE * first_descent:
            break
        curvature = sum(mapper(_Batch.curvature, passes, [direction] * len(passes))) + dot(ridges, direction**2)
        step = dot(downhill, direction) / curvature
        coefficients += step * direction
    return np.split(coefficients, np.cumsum([len(form.ridges) for form in structure])[:-1])


def _start_from_first(structure: Sequence[RuleForm], batch: Sample) -> Start:
    """A ridge of at least one row's worth keeps a place for the terms that this batch lacks."""
    joint = JointFit(batch, batch.weights, SquaredError())
    rules = []
    for form in structure:
        rules.append(joint.unused_rule())
        joint.add_terms(rules[-1], batch.bits(form.conditions), form.terms, form.ridges + 1.0)
    start = start_from(joint, rules)
    return start._replace(coefficients=np.zeros(len(start.coefficients)))


class _Batch:
    """Some rows with their design, their scores, and how those change along the last direction."""

    def __init__(self, structure: Sequence[RuleForm], loss: Loss, batch: Sample, coefficients: Floats) -> None:
        factors, centres = joined(*(form.terms for form in structure))
        used = np.unique(factors[factors != NO_INPUT])
        terms = Terms(np.where(factors == NO_INPUT, NO_INPUT, np.searchsorted(used, factors)), centres)
        owners = np.repeat(np.arange(len(structure)), [len(form.ridges) for form in structure])
        covers = np.array([batch.bits(form.conditions) for form in structure])
        self._design = Design(batch.some_inputs(used), covers, owners, terms)
        self._loss = loss
        self._batch = batch
        self._scores = predict(self._design, len(owners), coefficients)
        self._change = np.zeros(batch.n_rows)

    def negative_gradient(self, step: float) -> Floats:
        """After a step along the last direction."""
        self._scores += step * self._change
        pulls = self._batch.weights * self._loss.negative_gradients(self._batch.target, self._scores)
        return correlate(self._design, len(self._design.owners), self._batch.everything, pulls)

    def curvature(self, direction: Floats) -> float:
        self._change = predict(self._design, len(direction), direction)
        hessians = self._batch.weights * self._loss.hessians(self._batch.target, self._scores)
        return dot(hessians * self._change, self._change)
