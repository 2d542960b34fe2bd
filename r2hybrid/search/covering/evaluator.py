"""Answers the questions of the covering search, which `questions.CoveringQuestions` explains. It decides nothing."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from r2hybrid.bridge.terms import Term
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.regression import residuals_of
from r2hybrid.fitting.kernels.rowsets import Bits, Rows, count_rows, rows_of
from r2hybrid.fitting.sample import Sample
from r2hybrid.search.covering.cuts import N_SLOPES, RegionRows, Scoring, best_cuts
from r2hybrid.search.covering.lattice import MODELS, Fitted, Region
from r2hybrid.search.covering.orderings import Sorter
from r2hybrid.search.covering.prices import CoveringPrices
from r2hybrid.search.questions import DONE, Conditions

_MAX_CACHED_REGIONS = 20_000
"""Some tens of megabytes of models."""
_SCORE_DECIMALS, _MAD_DECIMALS = 7, 9
"""Further digits are dropped, so that rounding cannot decide between cuts, models or rules that are equally good."""
_TRIAL_ROWS, _HOPELESS = 256, 1.5
"""Most widenings are bad. One that multiplies the error of so many rows by so much is not tried on the rest."""


class _Models(NamedTuple):
    """What is remembered of a `Region`."""

    n_rows: int
    weight: float
    effective_rows: float
    by_kind: dict[str, Fitted]
    leading: list[int]


class CoveringEvaluator:
    def __init__(self, sample: Sample, lattice: Sequence[str], min_rows: int, sorter: Sorter) -> None:
        self._sample = sample
        self._lattice = lattice
        self._min_rows = min_rows
        self._sorter = sorter
        self._uncovered = sample.everything.copy()
        self._is_uncovered = np.ones(sample.n_rows)
        self._errors = np.zeros(sample.n_rows)
        """Each row's absolute residual under the first rule that covered it."""
        self._remembered: dict[bytes, _Models] = {}

    def use_prices(self, prices: CoveringPrices) -> Term:
        self._prices = prices
        self._remembered.clear()
        return DONE

    def uncovered(self, conditions: Conditions) -> Term:
        return count_rows(self._sample.bits(conditions) & self._uncovered)

    def models(self, conditions: Conditions) -> Term:
        return self._described(self._sample.bits(conditions))

    def cuts(self, conditions: Conditions, kind: str, most: int, measure: str, slope: float) -> Term:
        bits = self._sample.bits(conditions)
        region = self._region_rows(bits, kind)
        orderings, n_ranked = self._sorter.orderings(region.rows, region.residuals)
        scoring = Scoring(float(slope), self._min_rows, measure == "own")
        scores, places = best_cuts(self._sample.inputs, region, orderings, scoring)
        # Two levels can be cut in one way only. More were ranked by these very residuals, which flatters their cuts.
        freedom = np.maximum(n_ranked - 2, 0) // self._prices.levels_a_term
        scores -= 2 * freedom[:, None] / len(region.rows)  # about what so many terms add to an expected MAD
        best_first = (-scores.round(_SCORE_DECIMALS)).argsort(axis=None, kind="stable")
        answers: list[Term] = []
        seen: set[bytes] = set()
        for position in best_first[: 2 * most].tolist():  # some will part the rows as a better one does
            k, side = divmod(position, scores.shape[1])
            if not places[k, side]:
                continue
            cut = self._sorter.cut(k, region.rows, orderings, places.item(k, side))
            inside = bits & self._sample.bits([cut])
            outside = bits ^ inside
            if inside.tobytes() not in seen:
                seen |= {inside.tobytes(), outside.tobytes()}
                answers.append(("cut", cut, freedom.item(k), self._described(inside), self._described(outside)))
            if len(answers) == most:
                break
        return answers

    def widenings(self, conditions: Conditions, kind: str) -> Term:
        bits = self._sample.bits(conditions)
        fitted = self._models(bits).by_kind[kind]
        answers = []
        for condition in conditions:
            wider = self._sample.bits([other for other in conditions if other is not condition])
            answers.append(self._added(rows_of(wider ^ bits), fitted))
        return answers

    def cover(self, conditions: Conditions, kind: str) -> Term:
        bits = self._sample.bits(conditions)
        new_rows = rows_of(bits & self._uncovered)
        self._errors[new_rows] = np.abs(self._residuals(new_rows, self._models(bits).by_kind[kind]))
        self._is_uncovered[new_rows] = 0.0
        self._uncovered &= ~bits
        return count_rows(self._uncovered)

    def fitted(self, conditions: Conditions, kind: str) -> Fitted:
        """The model that the search knows by its kind."""
        return self._models(self._sample.bits(conditions)).by_kind[kind]

    def _region_rows(self, bits: Bits, kind: str) -> RegionRows:
        rows = rows_of(bits)
        models = self._models(bits)
        # Products cannot be refitted in the pass, so it starts from the richest model without them.
        residuals = self._residuals(rows, models.by_kind["linear" if kind == "products" else kind])
        leading = np.array(models.leading[:N_SLOPES], np.int64)
        return RegionRows(self._sample.weights.take(rows), residuals, self._is_uncovered.take(rows), rows, leading)

    def _added(self, rows: Rows, fitted: Fitted) -> Term:
        tried = rows[:: 1 + len(rows) // _TRIAL_ROWS]
        errors = np.abs(self._residuals(tried, fitted))
        if len(tried) < len(rows) and errors.sum() < _HOPELESS * self._errors.take(tried).sum():
            tried = rows
            errors = np.abs(self._residuals(rows, fitted))
        weights = self._sample.weights.take(tried)
        own_error = (errors * weights).sum()
        present_error = (self._errors.take(tried) * weights).sum()
        return "added", len(rows), float(own_error), float(present_error)

    def _described(self, bits: Bits) -> Term:
        region = self._models(bits)
        models = [
            ("model", kind, len(fitted.fit.coefficients), round(fitted.mad, _MAD_DECIMALS))
            for kind, fitted in region.by_kind.items()
        ]
        evidence = ("evidence", region.weight, region.effective_rows)
        return "rows", region.n_rows, count_rows(bits & self._uncovered), evidence, models

    def _models(self, bits: Bits) -> _Models:
        key = hashlib.blake2b(bits.data, digest_size=16).digest()
        if key not in self._remembered:
            if len(self._remembered) > _MAX_CACHED_REGIONS:
                self._remembered.clear()
            region = Region(self._sample, rows_of(bits), self._prices)
            by_kind = {kind: fitted for kind in self._lattice if (fitted := MODELS[kind](region))}
            n_rows = len(region.rows)
            self._remembered[key] = _Models(n_rows, region.weight, region.effective_rows, by_kind, region.leading)
        return self._remembered[key]

    def _residuals(self, rows: Rows, fitted: Fitted) -> Floats:
        return residuals_of(self._sample.inputs, rows, self._sample.target, *fitted.fit)
