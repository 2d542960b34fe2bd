"""Run the additive search on a problem, and name what it finds."""

from typing import NamedTuple

import numpy as np
from joblib import delayed
from msgspec.structs import replace

from r2hybrid.data.schema import Floats
from r2hybrid.fitting.finishing import Extrapolation, finished
from r2hybrid.fitting.kernels.extents import mean_over
from r2hybrid.fitting.kernels.rowsets import rows_of
from r2hybrid.fitting.refit import RuleForm, fit_coefficients, start_from
from r2hybrid.fitting.sample import Mapper
from r2hybrid.fitting.terms import Fit, joined
from r2hybrid.parallel import fits_in_order
from r2hybrid.search.additive.evaluator import AdditiveEvaluator
from r2hybrid.search.naming import Namer
from r2hybrid.search.problem import MIN_ROWS, Problem
from r2hybrid.search.questions import Conditions, additive_answerer
from r2hybrid.search.training import Training
from r2hybrid.theory.rules import Condition, Rule
from r2hybrid.theory.theory import Theory

_REFIT_STEPS = 3
"""The sample's solution is nearly right for all rows, so a few steps finish it."""
_WEIGHT_SHAPE = 2.0
"""A committee member weighs rows by a gamma variable of this shape, which is half as uneven as a bootstrap."""


class AdditiveSettings(NamedTuple):
    """See `AdditiveR2Regressor`."""

    max_rules: int | None
    n_committees: int
    n_jobs: int | None
    seed: int
    extrapolation: Extrapolation


class _Found(NamedTuple):
    conditions: Conditions
    fit: Fit
    mad: float
    """Roughly the theory's mean absolute error on the rule's rows, in standardised units."""


def learn_additive(
    problem: Problem, training: Training, namer: Namer, settings: AdditiveSettings, mapper: Mapper
) -> Theory:
    sample = problem.sample
    scales = sample.scales
    found = _averaged(_members(problem, settings, mapper), namer, mapper)

    def named(conditions: tuple[Condition, ...]) -> Rule:
        cuts, fit, mad = found[conditions]
        offset = 0.0 if cuts else scales.target_centre
        return namer.rule(conditions, rows_of(sample.bits(cuts)), fit, offset, mad * scales.target_unit)

    theory = training.theory(tuple(mapper(named, found)), "sum")
    matrix = training.matrix_for(theory)
    theory, predictions = finished(theory, matrix, training.y, training.weights, settings.extrapolation)
    errors = np.abs(training.y - predictions)
    mads = (mean_over(errors, sample.weights, rows_of(sample.bits(rule.conditions))) for rule in found.values())
    return replace(theory, rules=tuple(replace(rule, mad=mad) for rule, mad in zip(theory.rules, mads, strict=True)))


def _members(problem: Problem, settings: AdditiveSettings, mapper: Mapper) -> list[list[_Found]]:
    if settings.n_committees == 1:
        return [_learn_member(problem, settings, None, mapper)]
    jobs = (delayed(_learn_member)(problem, settings, member) for member in range(settings.n_committees))
    return list(fits_in_order(jobs, 1 if problem.trace else settings.n_jobs, problem.sample.n_rows))


def _averaged(members: list[list[_Found]], namer: Namer, mapper: Mapper) -> dict[tuple[Condition, ...], _Found]:
    """The mean of the members' theories. Rules with the same conditions become one."""
    rules = [rule for member in members for rule in member]
    alike: dict[tuple[Condition, ...], list[_Found]] = {}
    for conditions, rule in zip(mapper(namer.conditions, [rule.conditions for rule in rules]), rules, strict=True):
        alike.setdefault(conditions, []).append(rule)

    def merged(parts: list[_Found]) -> _Found:
        terms = joined(*(part.fit.terms for part in parts))
        coefficients = np.concatenate([part.fit.coefficients for part in parts]) / len(members)
        return parts[0]._replace(fit=Fit(terms, coefficients))

    return {conditions: merged(parts) for conditions, parts in alike.items()}


def _learn_member(
    problem: Problem, settings: AdditiveSettings, member: int | None, mapper: Mapper = map
) -> list[_Found]:
    """One theory: on its own, or as this member of a committee."""
    seed = [settings.seed] if member is None else [settings.seed, member]
    searched = problem.searched(seed)
    weights = searched.weights if member is None else _reweighted(searched.weights, seed)
    options = problem.options(searched) | {"in_committee": "false" if member is None else "true"}
    if settings.max_rules:
        options["max_rules"] = int(settings.max_rules)
    evaluator = AdditiveEvaluator(searched, weights, MIN_ROWS)
    with problem.answering() as otherwise:
        pairs = problem.search_in_prolog("r2_additive", additive_answerer(evaluator, otherwise), options)
    rules = {rule: conditions for _, rule, conditions in pairs}

    joint = evaluator.joint
    joint.shrink()
    fits = [joint.fit_of(rule) for rule in rules]
    if searched is not problem.sample:
        ridges = (joint.system.ridges[joint.slots_of(rule)] for rule in rules)
        structure = [RuleForm(c, fit.terms, r) for c, fit, r in zip(rules.values(), fits, ridges, strict=True)]
        start = start_from(joint, rules)
        refitted = fit_coefficients(structure, joint.loss, problem.sample.batches(), start, _REFIT_STEPS, mapper)
        fits = [Fit(fit.terms, coefficients) for fit, coefficients in zip(fits, refitted, strict=True)]
    errors = np.abs(joint.residuals.raw)
    mads = (mean_over(errors, weights, rows_of(joint.design.covers[rule])) for rule in rules)
    return [_Found(*parts) for parts in zip(rules.values(), fits, mads, strict=True)]


def _reweighted(weights: Floats, seed: list[int]) -> Floats:
    weights = weights * np.random.default_rng(seed).gamma(_WEIGHT_SHAPE, size=len(weights))
    return weights / weights.mean()
