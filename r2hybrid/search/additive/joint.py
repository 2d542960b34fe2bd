"""All of an additive theory's coefficients, kept fitted together while its rules come and go."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.extents import piled_ends
from r2hybrid.fitting.kernels.lanes import WIDTH
from r2hybrid.fitting.kernels.regression import MAX_SLOPES, dot, shortlist
from r2hybrid.fitting.kernels.rowsets import Bits, rows_of
from r2hybrid.fitting.sample import Fit, Ints
from r2hybrid.search.additive import pruning, trial
from r2hybrid.search.additive.design import FREE, ON_TRIAL, ROOT, Design, correlate, cross, predict
from r2hybrid.search.additive.layout import Layout, aligned
from r2hybrid.search.additive.nomination import describe_region
from r2hybrid.search.additive.residuals import Residuals, update
from r2hybrid.search.additive.system import System, refit, times

_NOISE_FLOOR = 1e-7
"""Below this share of the target's variance, what is left is not worth a rule."""
_RIDGE_ROWS = 8.0
_SHRINKAGE = 4.0
_CAP = 2.5
"""Residuals are capped at this many times their mean size, until the last look and the last fit."""
_GROSS = 25
"""A residual of this many caps is a gross outlier."""
_FIRST_RIDGES = 10.0 ** np.arange(1, -8, -1)


class JointFit:
    """Rules are known by the number of their cover. Everything is in standardised units."""

    def __init__(self, layout: Layout, weights: Floats) -> None:
        self.sample = sample = layout.sample
        n, self.ones = sample.n_rows, len(sample.inputs) - 1
        slots, rules = min(self.ones, MAX_SLOPES) + 96, 32
        self.design = Design(
            sample.inputs,
            np.zeros((rules, len(sample.everything)), np.uint64),
            np.zeros(slots, np.int64),
            np.zeros((slots, 2), np.int64),
            np.zeros((slots, 2)),
        )
        self.system = System(np.zeros((slots, slots)), np.zeros((slots, slots)), *np.zeros((4, slots)))
        self.residuals = Residuals(weights, sample.target.copy(), np.empty(n), aligned((n, WIDTH), np.float32))
        self.bench = trial.Bench(
            layout.blocks,
            np.zeros(self.ones),
            np.zeros(rules, np.int64),
            aligned((n, WIDTH), np.float64),
            aligned((slots, WIDTH), np.float64),
            np.zeros(WIDTH),
            np.arange(WIDTH),
        )
        self.importance = np.zeros(self.ones + 1)
        self.ends = piled_ends(sample.target)
        self.size = self.n_terms = 0
        self._effective_rows = n * n / dot(weights, weights)
        """Uneven weights leave fewer rows that count."""
        self.cap, self.noise, self.inflation, self._ridge_noise = np.inf, 1.0, 1.0, 1.0
        self._is_stale, self._cap_ratio = True, np.inf

    @property
    def ridge(self) -> float:
        """A new term's ridge, in rows. It falls with the noise, so exact data get exact coefficients."""
        return _RIDGE_ROWS * self._ridge_noise

    def start(self, price: float) -> None:
        """Fit the rule without conditions: ridge regression on all inputs, less those that do not pay.

        Working backward finds inputs that help only together, as neighbouring wavelengths of a spectrum do.
        """
        self.refresh()
        design, bench, rows = self.design, self.bench, rows_of(self.sample.everything)
        means, gains, *_ = describe_region(rows, bench.blocks, self.residuals.heads)
        inputs = shortlist(gains[: self.ones], self.noise)
        total = 1 + len(inputs)
        design.factors[:total] = self.ones
        design.factors[1:total, 0], design.centres[1:total, 0] = inputs, means[inputs]
        design.covers[ON_TRIAL], bench.sizes[ON_TRIAL], bench.ridges[:] = self.sample.everything, len(rows), 1.0
        if has_rows_to_spare := self._effective_rows > 2 * total:
            bench.ridges[:] = 0.0
        while count := min(WIDTH, total - self.size):
            cross(design, self.size, count, rows, *self.residuals[:2], bench.vectors, bench.products)
            self.adopt(ROOT, count, count)
        if has_rows_to_spare:  # inputs that repeat others go first, or the ridge would share the work among them
            self.trim(np.ones(ROOT + 1), 1e-6 * len(rows), np.zeros(self.ones + 1))
        self._tune_ridge()
        if self.trim(self.noises(), price, np.zeros(self.ones + 1)):
            self._tune_ridge()
        slots = self.slots_of(ROOT)
        self.importance[:] = 0.0
        self.importance[design.factors[slots, 0]] = (
            self.system.coefficients[slots] ** 2 / self.system.inverse[slots, slots]
        )

    def _tune_ridge(self) -> None:
        """Choose one ridge for all slopes, by generalised cross-validation."""
        system, size, n = self.system, self.size, self._effective_rows
        norms, ridges, coefficients = (
            system.gram.diagonal()[:size].copy(),
            system.ridges[:size],
            system.coefficients[:size],
        )
        norms[0] = 0.0
        squares = float((self.residuals.weights * self.residuals.working**2).sum())
        best = (np.inf, _FIRST_RIDGES[0], 1.0)
        for share in _FIRST_RIDGES.tolist():
            np.multiply(norms, share, out=ridges)
            refit(system, size)
            freedom = self.n_terms - ridges.dot(system.inverse.diagonal()[:size])
            error = max(squares - coefficients.dot(system.moments[:size] + ridges * coefficients), 1e-12 * n)
            spare = n - 1.4 * freedom  # the usual guard against too small a ridge
            score = error / spare**2 if spare >= 1 else np.inf
            if score < 0.999 * best[0]:
                best = (score, share, error / self.sample.n_rows * n / (n - freedom))
            elif freedom > self.n_terms - 0.05:
                break
        np.multiply(norms, best[1], out=ridges)
        refit(system, size)
        self._ridge_noise = max(best[2], _NOISE_FLOOR) * 0.7  # rules will explain part of it
        self._is_stale = True

    def refresh(self) -> bool:
        """Bring the residuals up to date, take one step toward the robust fit, and say whether there was need."""
        if not self._is_stale:
            return False
        system, size, n = self.system, self.size, self._effective_rows
        change = self.predictions()
        squares, absolute, rows = update(self.residuals, self.sample.target, change, *self.ends, self.cap)
        self.inflation = n / max(n - 1.5 * self.n_terms, 0.2 * n)  # a term that was searched for uses more than one row
        self.noise = max(squares * self.inflation, _NOISE_FLOOR)
        if size:
            self.cap = self._cap_ratio * max(absolute * self.inflation**0.5, _NOISE_FLOOR**0.5)
            self._shift_target(rows, change)
            if self.noise < self._ridge_noise / 2 and n > 2 * self.n_terms:
                system.ridges[:size] *= self.noise / self._ridge_noise
                self._ridge_noise = self.noise
                refit(system, size)
                return self.refresh()  # or rules would be spent on what the old ridge left unfitted
        self._is_stale = False
        return True

    def become_robust(self) -> None:
        """Cap the residuals from now on. An outline does without: a rule not yet found looks like outliers."""
        self._is_stale, self._cap_ratio = True, _CAP
        self.refresh()
        self._is_stale = True

    def become_plain(self) -> None:
        """Fit by least squares from now on, so that predictions are means."""
        self.cap = self._cap_ratio = np.inf
        for _ in range(2):
            self._is_stale = True
            self.refresh()

    def uncap(self, bits: Bits) -> None:
        """Give the gross outliers among these rows their true targets, until the next refresh.

        A row on the wrong side of a sharp cut looks like an outlier. Capped, it would seem to lose by changing sides.
        """
        weights, working, raw, _ = self.residuals
        rows = rows_of(bits)
        rows = rows[np.abs(raw[rows]) > _GROSS * self.cap]
        if len(rows):
            change = np.zeros(len(working))
            change[rows], working[rows] = (
                weights[rows] * (self.sample.target[rows] - working[rows]),
                self.sample.target[rows],
            )
            self._shift_target(bits, change)
            self._is_stale = True

    def _shift_target(self, bits: Bits, change: Floats) -> None:
        system, size = self.system, self.size
        system.moments[:size] += correlate(self.design, size, bits, change)
        times(system.inverse, system.moments, size, system.coefficients)

    def noises(self, rules: slice = slice(None)) -> Floats:
        """The noise variance on each rule's rows."""
        self.refresh()
        return pruning.noise_by_rule(self.design.covers[rules], self.residuals.heads, self.noise, self.inflation)

    def rate(self, bits: Bits, extended: int, replaced: Ints, tested: Floats, price: float) -> tuple[Any, ...]:
        if self.size + 2 * WIDTH > len(self.design.owners):
            self._add_slots(self.size * 3 // 2 + 2 * WIDTH)
        return trial.rate(
            self.design, self.system, self.residuals, self.bench, self.size, bits, extended, replaced, tested, price,
            self.noise, self.inflation, self.ridge,
        )  # fmt: skip

    def unused_rule(self) -> int:
        rule = ROOT + int(self.bench.sizes[ROOT:].argmin())
        if self.bench.sizes[rule]:
            rule = len(self.bench.sizes)
            self.design = self.design._replace(covers=_enlarged(self.design.covers, rule * 3 // 2))
            self.bench = self.bench._replace(sizes=_enlarged(self.bench.sizes, rule * 3 // 2))
        return rule

    def adopt(self, rule: int, count: int, taken: int) -> None:
        self.size = trial.adopt(self.design, self.system, self.bench, self.size, count, taken, rule, self.importance)
        self.n_terms += taken
        self._is_stale = True

    def remove(self, rules: Ints) -> None:
        self.n_terms -= trial.remove(self.design, self.system, self.size, rules)
        self.design.covers[rules] = self.bench.sizes[rules] = 0
        self._is_stale = True

    def trim(self, noises: Floats, price: float, fees: Floats) -> int:
        dropped = pruning.trim(self.design, self.system, self.size, noises, price, fees)
        self.n_terms -= dropped
        self._is_stale |= dropped > 0
        return dropped

    def shrink(self) -> None:
        """Search picks the terms that chance flattered, so shrink each the more, the less certain it is."""
        system, size = self.system, self.size
        noises = self.noises()[self.design.owners[:size]]
        squares = system.coefficients[:size] ** 2 + system.inverse.diagonal()[:size] * noises
        is_exact = self._ridge_noise <= 2 * _NOISE_FLOOR
        system.ridges[:size] += _SHRINKAGE * noises / np.where(squares > 0, squares, np.inf)
        system.ridges[: size if is_exact else 1] = 0.0
        refit(system, size)
        for _ in range(2):
            self._is_stale = True
            self.refresh()
        for _ in range(2 * is_exact):  # undo even the least ridge
            fitted, correction = np.empty(size), np.empty(size)
            times(system.gram, system.coefficients, size, fitted)
            times(system.inverse, system.moments[:size] - fitted, size, correction)
            system.coefficients[:size] += correction

    def predictions(self) -> Floats:
        return predict(self.design, self.size, self.system.coefficients)

    def slots_of(self, rule: int) -> Ints:
        return (self.design.owners[: self.size] == rule).nonzero()[0]

    def fit_of(self, rule: int) -> Fit:
        slots = self.slots_of(rule)
        return Fit(self.design.factors[slots], self.design.centres[slots], self.system.coefficients[slots])

    def inputs_in_use(self) -> int:
        return len(set(self.design.factors[: self.size][self.design.owners[: self.size] != FREE].ravel().tolist())) - 1

    def _add_slots(self, slots: int) -> None:
        gram, inverse, *vectors = self.system
        self.system = System(
            *(_enlarged(m, slots, slots) for m in (gram, inverse)), *(_enlarged(v, slots) for v in vectors)
        )
        self.design = Design(*self.design[:2], *(_enlarged(array, slots) for array in self.design[2:]))
        self.bench = self.bench._replace(products=aligned((slots, WIDTH), np.float64))


def _enlarged(array: NDArray[Any], *lengths: int) -> NDArray[Any]:
    larger = np.zeros((*lengths, *array.shape[len(lengths) :]), array.dtype)
    larger[tuple(map(slice, array.shape))] = array
    return larger
