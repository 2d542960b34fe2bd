"""All coefficients of rules that add up, kept fitted together while terms and rules come and go."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from r2hybrid.compiling import kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.design import (
    FREE,
    ROOT,
    Candidates,
    Design,
    correlate,
    cross,
    empty_candidates,
    owner_of_effect,
    predict,
    slots_of,
    tabulate_candidates,
    tabulate_shapes,
)
from r2hybrid.fitting.effects import MAX_POINTS, Positions, padded
from r2hybrid.fitting.kernels.lanes import WIDTH, aligned
from r2hybrid.fitting.kernels.regression import dot
from r2hybrid.fitting.kernels.rowsets import Bits, count_rows, rows_of
from r2hybrid.fitting.losses import SquaredError
from r2hybrid.fitting.residuals import Noise, first_residuals, noise_by_rule, update
from r2hybrid.fitting.ridge import System, empty_system, enter, leave, solve, times
from r2hybrid.fitting.sample import Ints, Sample
from r2hybrid.fitting.terms import Fit, Terms, constants, copy_term, joined, taken

NOISE_FLOOR = 1e-7
"""Below this share of the target's variance, what is left is not worth a rule."""
_FIRST_SLOTS, _FIRST_RULES = 96, 32
"""Room for a usual theory. It grows by half when it runs out."""
_ROWS_A_TERM = 1.5
"""A term that was searched for fits the noise of more than one row."""
_MAX_INFLATION = 5.0
"""Even a theory with as many terms as rows is not taken to hide more of the noise than this."""
_RIDGE_ROWS = 7.0
"""A new term is drawn toward 0 as if by this many rows, when the noise is as large as the target's variance."""
_SHRINKAGE = 6.0
"""The last fit keeps half of a coefficient that stands 2.2 standard errors from 0, and 94% of one that stands ten."""
_ROOT_SHRINKAGE = 1.0
"""No search singled out the first rule's terms, so chance flattered them less."""
_LAST_STEPS = 2
"""Refreshes, or corrections for rounding, that end a fit. Further ones change nothing that is printed."""


class JointFit:
    """A ridge regression on a `Design`, in standardised units. A rule is known by its place in `design.covers`."""

    def __init__(self, sample: Sample, weights: Floats, loss: SquaredError, positions: Positions) -> None:
        self.sample = sample
        self.loss = loss
        covers = np.zeros((_FIRST_RULES, len(sample.everything)), np.uint64)
        shapes = np.zeros((_FIRST_SLOTS, MAX_POINTS + 1))
        owners = np.full(_FIRST_SLOTS, FREE)
        self.design = Design(sample.inputs, covers, owners, constants(_FIRST_SLOTS), positions, shapes)
        self.system = empty_system(_FIRST_SLOTS)
        self.candidates = empty_candidates(sample.n_rows, _FIRST_SLOTS)
        """Room for terms that are being rated. They are no part of the fit."""
        self.size = 0
        """No slot from this one on is in use."""
        self.n_terms = 0
        self.freedoms: dict[int, float] = {}
        """For each axis that has an effect: its degrees of freedom, which its ridges keep below its shapes."""
        self.rule_sizes = np.zeros(_FIRST_RULES, np.int64)
        """How many rows each rule covers; 0 for a number that is not in use."""
        self.effective_rows = sample.n_rows**2 / dot(weights, weights)
        """Kish's count: so many rows of equal weight would tell as much."""
        self.residuals = first_residuals(sample.target - sample.offsets, weights)
        self._offsets = sample.offsets
        self._free_target = sample.target - sample.offsets
        """What the offsets leave for the terms to fit."""
        self.noise = Noise(1.0, 1.0)
        self.mean_error = 1.0
        """The mean absolute residual. Like `residuals` and `noise`, it dates from the last refresh."""
        self.ridge_noise = 1.0
        """The noise variance that the ridges were set for."""
        self.is_stale = True
        """Whether the fit has changed since the last refresh."""

    @property
    def ridge(self) -> float:
        """A new term's ridge, in rows. It falls with the noise, so exact data get exact coefficients."""
        return _RIDGE_ROWS * self.ridge_noise

    def refresh(self) -> None:
        """Bring the residuals up to date, and take one step toward the fit that the loss asks for."""
        if not self.is_stale:
            return
        fitted = self.predictions()
        raw = self.loss.residuals(self.sample.target, fitted + self._offsets)
        capped = self.loss.capped(raw)
        squares, self.mean_error, changes, changed = update(self.residuals, self._free_target, fitted, raw, capped)
        rows = self.effective_rows
        inflation = rows / max(rows - _ROWS_A_TERM * self.n_terms - sum(self.freedoms.values()), rows / _MAX_INFLATION)
        self.noise = Noise(max(squares * inflation, NOISE_FLOOR), inflation)
        self.is_stale = False
        if not self.size:
            return
        self.loss = self.loss.rescaled(max(self.mean_error * inflation**0.5, NOISE_FLOOR**0.5))
        self._shift_target(changed, changes)
        if self.noise.variance < self.ridge_noise / 2 and rows > 2 * self.n_terms:
            self.set_ridges(self.system.ridges[: self.size] * self.noise.variance / self.ridge_noise)
            self.ridge_noise = self.noise.variance
            self.refresh()  # or rules would be spent on what the old ridges left unfitted

    def use_loss(self, loss: SquaredError) -> None:
        """The first refresh only tells the loss its scale, so another is due."""
        self.loss = loss
        self.is_stale = True
        self.refresh()
        self.is_stale = True

    def set_ridges(self, ridges: Floats) -> None:
        self.system.ridges[: self.size] = ridges
        solve(self.system, self.size)
        self.is_stale = True

    def uncap(self, rows: Any) -> None:
        """Give these rows their true targets, until the next refresh."""
        working = self.residuals.working_target
        changes = np.zeros(len(working))
        changes[rows] = self.residuals.weights[rows] * (self._free_target[rows] - working[rows])
        working[rows] = self._free_target[rows]
        self._shift_target(self.sample.everything, changes)

    @contextmanager
    def uncapped(self, rows: Any) -> Iterator[None]:
        """`uncap`, and then put everything back as it was."""
        arrays = self.residuals.working_target, self.system.moments, self.system.coefficients
        copies = [array.copy() for array in arrays]
        self.uncap(rows)
        try:
            yield
        finally:
            for array, copy in zip(arrays, copies, strict=True):
                array[:] = copy

    def unused_rule(self) -> int:
        rule = int(self.rule_sizes.argmin())
        if self.rule_sizes[rule]:
            rule = len(self.rule_sizes)
            self.design = self.design._replace(covers=_enlarged(self.design.covers, rule * 3 // 2))
            self.rule_sizes = _enlarged(self.rule_sizes, rule * 3 // 2)
        return rule

    def add_terms(self, rule: int, cover: Bits, terms: Terms, ridges: Floats) -> None:
        """Give these terms to a rule, old or new, whose rows are `cover`."""
        rows = rows_of(cover)
        for start in range(0, len(ridges), WIDTH):
            batch = slice(start, start + WIDTH)
            count = len(ridges[batch])
            candidates = self.candidates
            candidates.terms.factors[:count] = terms.factors[batch]
            candidates.terms.centres[:count] = terms.centres[batch]
            candidates.ridges[:count] = ridges[batch]
            weights, working_target, _, _ = self.residuals
            tabulate_candidates(self.design.inputs, candidates, count, rows, weights, working_target)
            cross(self.design, self.size, candidates, cover)
            self.add_candidates(rule, cover, np.arange(count))

    def add_candidates(self, rule: int, cover: Bits, chosen: Ints) -> Ints:
        """Give a rule some of `candidates`, which are crossed with the terms. Returns their slots."""
        self.design.covers[rule] = cover
        self.rule_sizes[rule] = count_rows(cover)
        self.n_terms += len(chosen)
        return self._take_candidates(rule, chosen)

    def add_offsets(self, offsets: Floats) -> None:
        """From now on, these are a given part of the rows' scores."""
        self._offsets = self._offsets + offsets
        self._free_target = self.sample.target - self._offsets
        self.residuals.working_target[:] -= offsets
        self._shift_target(self.sample.everything, -self.residuals.weights * offsets)
        self.is_stale = True

    def add_effect(self, axis: int, shapes: Floats, ridges: Floats) -> None:
        """`shapes` has shape (count, points). They are orthonormal over the rows."""
        shapes = padded(shapes)
        weights, working_target, _, _ = self.residuals
        for start in range(0, len(shapes), WIDTH):
            batch = slice(start, start + WIDTH)
            count = len(ridges[batch])
            candidates = self.candidates
            candidates.ridges[:count] = ridges[batch]
            candidates.gram[:count, :count] = np.eye(count)
            tabulate_shapes(self.design.positions, axis, shapes[batch], candidates, weights, working_target)
            cross(self.design, self.size, candidates, self.sample.everything)
            slots = self._take_candidates(owner_of_effect(axis), np.arange(count))
            self.design.shapes[slots] = shapes[batch]
        self.freedoms[axis] = float((1 / (1 + ridges)).sum())

    def remove_effect(self, axis: int) -> None:
        _remove(self.design, self.system, self.size, np.array([owner_of_effect(axis)]))
        del self.freedoms[axis]
        self.is_stale = True

    def remove_rules(self, rules: Ints) -> None:
        self.note_dropped(_remove(self.design, self.system, self.size, rules))
        self.design.covers[rules] = 0
        self.rule_sizes[rules] = 0

    def note_dropped(self, count: int) -> None:
        """A kernel has made so many terms `leave`, and freed their slots."""
        self.n_terms -= count
        self.is_stale |= count > 0

    def shrink(self) -> None:
        """End the fit. A search picks the terms that chance flattered, so shrink each the more, the less certain it is.

        A coefficient b with the posterior variance v gets the further ridge  _SHRINKAGE * noise / (b² + v).
        """
        self.refresh()
        system, size = self.system, self.size
        noises = self.noise_by_rule(np.arange(len(self.rule_sizes)))[np.maximum(self.design.owners[:size], ROOT)]
        noises[self.design.owners[:size] < ROOT] = 0.0  # an effect's ridges are already set by its evidence
        squares = system.coefficients[:size] ** 2 + system.inverse.diagonal()[:size] * noises
        shrinkage = np.where(self.design.owners[:size] == ROOT, _ROOT_SHRINKAGE, _SHRINKAGE)
        ridges = system.ridges[:size] + shrinkage * noises / np.where(squares > 0, squares, np.inf)
        ridges[self.slots_of(ROOT)[0]] = 0.0  # the baseline
        is_exact = self.ridge_noise <= 2 * NOISE_FLOOR
        self.set_ridges(np.zeros(size) if is_exact else ridges)
        for _ in range(_LAST_STEPS):
            self.is_stale = True
            self.refresh()
        if is_exact:
            self._undo_least_ridge()

    def noise_by_rule(self, rules: Ints) -> Floats:
        """The noise variance on each of these rules' rows."""
        return noise_by_rule(self.design.covers, rules, self.residuals.statistics, self.noise)

    def predictions(self) -> Floats:
        return predict(self.design, self.size, self.system.coefficients)

    def slots_of(self, rule: int) -> Ints:
        return (self.design.owners[: self.size] == rule).nonzero()[0]

    def fit_of(self, rule: int) -> Fit:
        slots = self.slots_of(rule)
        return Fit(taken(self.design.terms, slots), self.system.coefficients[slots])

    def _take_candidates(self, owner: int, chosen: Ints) -> Ints:
        slots, self.size = _add(self.design, self.system, self.size, self.candidates, chosen, owner)
        self.is_stale = True
        if self.size + WIDTH > len(self.design.owners):
            self._make_room(self.size * 3 // 2)
        return slots

    def _shift_target(self, changed: Bits, changes: Floats) -> None:
        """Refit after the working target has moved by `changes` over its weights, which are 0 outside `changed`."""
        self.system.moments[: self.size] += correlate(self.design, self.size, changed, changes)
        times(self.system.inverse, self.system.moments, self.size, self.system.coefficients)

    def _undo_least_ridge(self) -> None:
        """Iterative refinement:  b += inverse (moments - gram b)."""
        system, size = self.system, self.size
        fitted = np.empty(size)
        correction = np.empty(size)
        for _ in range(_LAST_STEPS):
            times(system.gram, system.coefficients, size, fitted)
            times(system.inverse, system.moments[:size] - fitted, size, correction)
            system.coefficients[:size] += correction

    def _make_room(self, n_slots: int) -> None:
        more = n_slots - len(self.design.owners)
        owners = np.concatenate([self.design.owners, np.full(more, FREE)])
        terms = joined(self.design.terms, constants(more))
        self.design = self.design._replace(owners=owners, terms=terms, shapes=_enlarged(self.design.shapes, n_slots))
        self.system = System(*(_enlarged(array, *[n_slots] * array.ndim) for array in self.system))
        self.candidates = self.candidates._replace(crossed=aligned((n_slots, WIDTH), np.float64))


@kernel
def _add(
    design: Design, system: System, size: int, candidates: Candidates, chosen: Ints, owner: int
) -> tuple[Ints, int]:
    """Put the chosen candidates into the first free slots. Returns those slots, and the new size."""
    was_in_use = np.empty(size, np.bool_)
    for slot in range(size):
        was_in_use[slot] = design.owners[slot] != FREE
    slots = np.empty(len(chosen), np.int64)
    slot = 0
    for step, k in enumerate(chosen):
        while design.owners[slot] != FREE:
            slot += 1
        slots[step] = slot
        design.owners[slot] = owner
        copy_term(candidates.terms, k, design.terms, slot)
        for other in range(len(was_in_use)):
            if was_in_use[other]:
                system.gram[max(other, slot), min(other, slot)] = candidates.crossed[other, k]
        for earlier in range(step + 1):
            system.gram[slot, slots[earlier]] = candidates.gram[chosen[earlier], k]
        system.moments[slot] = candidates.moments[k]
        system.fourth_powers[slot] = candidates.fourth_powers[k]
        system.ridges[slot] = candidates.ridges[k]
        size = max(size, slot + 1)
        enter(system, slot, size)
    return slots, size


@kernel
def _remove(design: Design, system: System, size: int, rules: Ints) -> int:
    """Drop these rules' terms, and return how many there were."""
    slots = slots_of(design.owners, size, rules)
    for slot in slots:
        leave(system, slot, size)
        design.owners[slot] = FREE
    return len(slots)


def _enlarged(array: NDArray[Any], *lengths: int) -> NDArray[Any]:
    """The array in the corner of zeros whose first axes have these lengths."""
    larger = np.zeros((*lengths, *array.shape[len(lengths) :]), array.dtype)
    larger[tuple(map(slice, array.shape))] = array
    return larger
