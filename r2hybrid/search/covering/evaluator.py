"""Answers the questions of the covering search, which `questions.CoveringQuestions` explains. It decides nothing."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.extents import threshold_between
from r2hybrid.fitting.kernels.regression import residuals_of
from r2hybrid.fitting.kernels.rowsets import Bits, Rows, count_rows, rows_of
from r2hybrid.fitting.sample import Cut, Ints, Sample
from r2hybrid.search.covering.cuts import N_SLOPES, best_cuts, sort_keys
from r2hybrid.search.covering.lattice import MODELS, Fitted, Region

Term = Any

_MAX_CACHED_REGIONS = 20_000


class _Models(NamedTuple):
    n_rows: int
    weight: float
    effective_rows: float
    by_kind: dict[str, Fitted]
    leading: list[int]


class CoveringEvaluator:
    def __init__(self, sample: Sample, lattice: Sequence[str], min_rows: int) -> None:
        self._sample, self._lattice, self._min_rows = sample, lattice, min_rows
        self._uncovered = sample.everything.copy()
        self._is_new, self._errors = np.ones(sample.n_rows), np.zeros(sample.n_rows)
        self._fitted: dict[bytes, _Models] = {}
        input_of = {column: j for j, column in enumerate(sample.scales.in_terms.tolist())}
        self._own = np.array([input_of.get(column, -1) for column in sample.scales.in_conditions.tolist()], np.int64)

    def uncovered(self, conditions: list[Cut]) -> Term:
        return count_rows(self._sample.bits(conditions) & self._uncovered)

    def models(self, conditions: list[Cut]) -> Term:
        return self._described(self._sample.bits(conditions))

    def cuts(self, conditions: list[Cut], kind: str, most: int, measure: str, slope: float) -> Term:
        sample, bits = self._sample, self._sample.bits(conditions)
        rows, models, columns = rows_of(bits), self._models(bits), sample.scales.in_conditions
        if len(rows) < 2 * self._min_rows:
            return []
        # Products cannot be refitted in the pass, so it starts from the richest model without them.
        residuals = self._residuals(rows, models.by_kind["linear" if kind == "products" else kind])
        keys, n_levels = sort_keys(sample.values, columns, sample.scales.n_levels, rows, residuals)
        orders = keys.argsort(axis=1)
        scores, places = best_cuts(
            sample.inputs, rows, sample.weights, residuals, self._is_new.take(rows),
            np.array(models.leading[:N_SLOPES], np.int64), self._own, keys, orders, self._min_rows, measure == "own",
            float(slope),
        )  # fmt: skip
        # The levels were ordered by these very residuals, which flatters their cuts.
        freedom = np.maximum(n_levels - 2, 0) // 3
        scores -= 2 * freedom[:, None] / len(rows)
        answers: list[Term] = []
        seen: set[bytes] = set()
        for position in (-scores.round(7)).argsort(axis=None, kind="stable")[: 2 * most].tolist():
            k, side = divmod(position, scores.shape[1])
            if places[k, side] and len(answers) < most:
                cut = self._cut(columns.item(k), rows, keys[k], orders[k], places.item(k, side))
                inside = bits & sample.bits([cut])
                if not seen & (sides := {inside.tobytes(), (bits ^ inside).tobytes()}):
                    seen |= sides
                    answers.append(
                        ("cut", cut, freedom.item(k), self._described(inside), self._described(bits ^ inside))
                    )
        return answers

    def cover(self, conditions: list[Cut], kind: str) -> Term:
        bits = self._sample.bits(conditions)
        new = rows_of(bits & self._uncovered)
        self._errors[new] = np.abs(self._residuals(new, self._models(bits).by_kind[kind]))
        self._uncovered &= ~bits
        self._is_new[new] = 0.0
        return count_rows(self._uncovered)

    def widenings(self, conditions: list[Cut], kind: str) -> Term:
        sample, bits = self._sample, self._sample.bits(conditions)
        fitted, answers = self._models(bits).by_kind[kind], []
        for condition in conditions:
            added = sample.bits([other for other in conditions if other is not condition]) ^ bits
            rows = rows_of(added)
            trial = rows[:: 1 + len(rows) // 256]  # a bad fit shows on a few rows, and most are bad
            if self._errors.take(trial).sum() * 1.5 > np.abs(self._residuals(trial, fitted)).sum():
                trial = rows
            weights = sample.weights.take(trial)
            own, present = np.abs(self._residuals(trial, fitted)) * weights, self._errors.take(trial) * weights
            answers.append(("added", len(rows), float(own.sum()), float(present.sum())))
        return answers

    def fitted(self, conditions: list[Cut], kind: str) -> Fitted:
        return self._models(self._sample.bits(conditions)).by_kind[kind]

    def _models(self, bits: Bits) -> _Models:
        key = hashlib.blake2b(bits.data, digest_size=16).digest()
        if key not in self._fitted:
            if len(self._fitted) > _MAX_CACHED_REGIONS:
                self._fitted.clear()
            region = Region(self._sample, rows_of(bits))
            by_kind = {kind: fitted for kind in self._lattice if (fitted := MODELS[kind](region))}
            self._fitted[key] = _Models(len(region.rows), region.weight, region.effective_rows, by_kind, region.leading)
        return self._fitted[key]

    def _described(self, bits: Bits) -> Term:
        n_rows, weight, effective_rows, by_kind, _ = self._models(bits)
        # Rounded, so that rounding errors cannot decide between models or rules that are equally good.
        models = [("model", kind, len(f.fit.coefficients), round(f.mad, 9)) for kind, f in by_kind.items()]
        return "rows", n_rows, count_rows(bits & self._uncovered), ("evidence", weight, effective_rows), models

    def _residuals(self, rows: Rows, fitted: Fitted) -> Floats:
        return residuals_of(self._sample.inputs, rows, self._sample.target, *fitted.fit)

    def _cut(self, column: int, rows: Rows, keys: Floats, order: Ints, place: int) -> Cut:
        if self._sample.scales.n_levels[column]:
            fewer = order[:place] if 2 * place <= len(order) else order[place:]  # absent levels join the larger side
            return "in", column, np.unique(self._sample.values[column, rows[fewer]]).astype(int).tolist()
        return "=<", column, threshold_between(keys.item(order[place - 1]), keys.item(order[place]))
