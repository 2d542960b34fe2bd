"""Rules that add up."""

import os
from typing import Any, NamedTuple

import numpy as np
from joblib import delayed
from msgspec.structs import replace
from sklearn.utils import check_random_state

from r2hybrid.data.schema import Floats
from r2hybrid.errors import BackgroundError
from r2hybrid.estimators.base import RuleRegressor, check_number
from r2hybrid.fitting.finishing import Extrapolation, finished
from r2hybrid.fitting.kernels.extents import mean_over
from r2hybrid.fitting.kernels.rowsets import rows_of
from r2hybrid.fitting.sample import Cut, Fit, Mapper
from r2hybrid.parallel import fits_in_order
from r2hybrid.search.additive.evaluator import AdditiveEvaluator
from r2hybrid.search.additive.layout import Layout
from r2hybrid.search.additive.refitting import refit_on_all
from r2hybrid.search.naming import Namer
from r2hybrid.search.problem import MIN_ROWS, Problem
from r2hybrid.search.training import Training
from r2hybrid.theory.rules import Condition, Rule
from r2hybrid.theory.theory import Theory

_MAX_TERMS = 1200
_MAX_CONDITIONS = 4
_MEMBER_DISCOUNT = 0.75
"""Averaging removes much of what a member overfits, so it pays lower prices."""


class _Member(NamedTuple):
    rules: list[tuple[list[Cut], Fit]]
    predictions: Floats


class AdditiveR2Regressor(RuleRegressor):
    """Every rule that applies adds its model. The first rule has no conditions, and the others correct it.

    Parameters
    ----------
    max_rules : int or None
        At most this many rules, the first included. In a committee it holds for each member.
    n_committees : int
        Average this many theories, learned on reweighted rows. The result is one longer theory with lower error.
    background : path or None
        A Prolog file of features, concepts, constraints and known rules.
    n_jobs : int or None
        How many members are learned at once, or how many threads share the work on a large table.
        The theory does not depend on it.
    random_state : int, RandomState or None
        Seeds a committee's weights, and the sample on which a large table is searched.
    extrapolation : "auto", float or None
        How far beyond the range seen in training a model's inputs and the prediction may go, as a share of that
        range. "auto" allows 0.1, and more along a slope that the outermost rows bear out. None lifts the limits.
    intervals : bool
        Cross-validate as well, for `predict_interval`.
    trace : bool
        Print the regions, the candidates and their Q: the gain less the price, in units of noise variance.
    """

    _saved_name = "AdditiveR2Regressor"

    def __init__(
        self,
        max_rules: int | None = None,
        n_committees: int = 1,
        background: str | os.PathLike[str] | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
        *,
        extrapolation: Extrapolation = "auto",
        intervals: bool = False,
        trace: bool = False,
    ) -> None:
        self.max_rules = max_rules
        self.n_committees = n_committees
        self.background = background
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.extrapolation = extrapolation
        self.intervals = intervals
        self.trace = trace

    def _check_settings(self) -> None:
        super()._check_settings()
        check_number("n_committees", self.n_committees, 1, 1000, "a whole number from 1 to 1000", whole=True)
        if self.max_rules is not None:
            check_number("max_rules", self.max_rules, 1, np.inf, "None or a whole number from 1", whole=True)

    def _search(self, problem: Problem, training: Training, namer: Namer, mapper: Mapper) -> Theory:
        if self.max_rules is not None and self.max_rules <= len(problem.known):
            raise BackgroundError(f"max_rules={self.max_rules} leaves no room for the first rule and the known ones.")
        members, sample = self._members(problem, mapper), problem.sample
        fits: dict[tuple[Condition, ...], tuple[list[Cut], list[Fit]]] = {}
        found = [rule for member in members for rule in member.rules]
        for conditions, (cuts, fit) in zip(mapper(namer.conditions, [cuts for cuts, _ in found]), found, strict=True):
            fits.setdefault(conditions, (cuts, []))[1].append(
                fit._replace(coefficients=fit.coefficients / len(members))
            )
        predictions = sum(member.predictions for member in members) * (sample.scales.target_unit / len(members))
        errors = np.abs(training.y - predictions - sample.scales.target_centre)

        def rule(conditions: tuple[Condition, ...]) -> Rule:
            cuts, parts = fits[conditions]
            rows, fit = rows_of(sample.bits(cuts)), Fit(*map(np.concatenate, zip(*parts, strict=True)))
            offset = 0.0 if cuts else sample.scales.target_centre
            return namer.rule(conditions, rows, fit, offset, mean_over(errors, sample.weights, rows))

        theory = training.theory(tuple(mapper(rule, fits)), "sum")
        matrix = training.matrix_for(theory)
        theory, predictions = finished(theory, matrix, training.y, training.weights, self.extrapolation)
        errors = np.abs(training.y - predictions)
        mads = (mean_over(errors, sample.weights, rows_of(sample.bits(cuts))) for cuts, _ in fits.values())
        return replace(theory, rules=tuple(replace(r, mad=mad) for r, mad in zip(theory.rules, mads, strict=True)))

    def _members(self, problem: Problem, mapper: Mapper) -> list[_Member]:
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        if self.n_committees == 1:
            return [_learn_member(problem, self.max_rules, [seed], mapper)]
        jobs = (delayed(_learn_member)(problem, self.max_rules, [seed, member]) for member in range(self.n_committees))
        return list(fits_in_order(jobs, 1 if problem.trace else self.n_jobs, problem.sample.n_rows))


def _learn_member(problem: Problem, max_rules: int | None, seed: list[int], mapper: Mapper = map) -> _Member:
    """One theory. A seed of two numbers makes it a committee's member."""
    searched, in_committee = problem.searched(seed), len(seed) > 1
    weights, options = searched.weights, problem.options(searched)
    options |= {"max_terms": min(_MAX_TERMS, searched.n_rows // 3), "max_conditions": _MAX_CONDITIONS}
    if max_rules:
        options["max_rules"] = int(max_rules)
    if in_committee:
        weights = weights * np.random.default_rng(seed).gamma(2.0, size=len(weights))  # half as uneven as a bootstrap
        weights /= weights.mean()
        options |= {"discount": _MEMBER_DISCOUNT, "second_look": "false"}
    evaluator = AdditiveEvaluator(Layout(searched), weights, MIN_ROWS)
    rules = {rule: cuts for _, rule, cuts in problem.search_in_prolog("r2_additive", evaluator, options)}
    joint = evaluator.joint
    joint.shrink()
    predictions = (
        joint.predictions() if searched is problem.sample else refit_on_all(joint, rules, problem.sample, mapper)
    )
    return _Member([(cuts, joint.fit_of(rule)) for rule, cuts in rules.items()], predictions)
