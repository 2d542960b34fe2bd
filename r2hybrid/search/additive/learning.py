"""Run the additive search on a problem, and name what it finds."""

from typing import NamedTuple

import numpy as np
from joblib import delayed
from msgspec.structs import replace

from r2hybrid.fitting.effects import Axis
from r2hybrid.fitting.finishing import Extrapolation, finished
from r2hybrid.fitting.kernels.extents import mean_over
from r2hybrid.fitting.kernels.rowsets import rows_of
from r2hybrid.fitting.sample import Mapper
from r2hybrid.fitting.terms import Fit, joined
from r2hybrid.parallel import fits_in_order
from r2hybrid.search.additive.axes import axes_of
from r2hybrid.search.additive.first_rule import FittedEffect, first_rules
from r2hybrid.search.additive.large_tables import rough_tables
from r2hybrid.search.additive.member import FoundRule, Member, Task, learn_member
from r2hybrid.search.naming import Namer
from r2hybrid.search.problem import Problem
from r2hybrid.search.training import Training
from r2hybrid.theory.rules import Condition, Rule
from r2hybrid.theory.theory import Theory


class AdditiveSettings(NamedTuple):
    """See `AdditiveR2Regressor`."""

    max_rules: int | None
    detail: float
    n_committees: int
    n_jobs: int | None
    seed: int
    extrapolation: Extrapolation


def learn_additive(
    problem: Problem, training: Training, namer: Namer, settings: AdditiveSettings, mapper: Mapper
) -> Theory:
    sample = problem.sample
    scales = sample.scales
    members = _members(
        problem, axes_of(sample, training.sources, training.calendar_parts("day_of_year")), settings, mapper
    )
    found = _averaged_rules(members, namer, mapper)

    def named(conditions: tuple[Condition, ...]) -> Rule:
        cuts, fit, mad = found[conditions]
        offset = 0.0 if cuts else scales.target_centre
        return namer.rule(conditions, rows_of(sample.bits(cuts)), fit, offset, mad * scales.target_unit)

    root, *exceptions = mapper(named, found)
    # A committee's mean is surer than any member, so smaller differences are worth keeping.
    tolerance = float(np.mean([member.tolerance for member in members])) / len(members)
    effects = _averaged_effects(members)
    first, of_products = first_rules(root, effects, training.sources, sample, tolerance, settings.extrapolation)
    rules = [first, *exceptions]
    cuts = [rule.conditions for rule in found.values()]
    if of_products:
        rules.insert(1, of_products)
        cuts.insert(1, [])

    theory = training.theory(tuple(rules), "sum")
    matrix = training.matrix_for(theory)
    theory, predictions = finished(theory, matrix, training.y, training.weights, settings.extrapolation)
    errors = np.abs(training.y - predictions)
    mads = (mean_over(errors, sample.weights, rows_of(sample.bits(conditions))) for conditions in cuts)
    return replace(theory, rules=tuple(replace(rule, mad=mad) for rule, mad in zip(theory.rules, mads, strict=True)))


def _members(problem: Problem, axes: list[Axis], settings: AdditiveSettings, mapper: Mapper) -> list[Member]:
    task = Task(problem, axes, rough_tables(problem.sample, axes), settings.max_rules, settings.detail, settings.seed)
    if settings.n_committees == 1:
        return [learn_member(task, None, mapper)]
    jobs = (delayed(learn_member)(task, member) for member in range(settings.n_committees))
    return list(fits_in_order(jobs, 1 if problem.trace else settings.n_jobs, problem.sample.n_rows))


def _averaged_rules(members: list[Member], namer: Namer, mapper: Mapper) -> dict[tuple[Condition, ...], FoundRule]:
    """Rules with the same conditions become one."""
    rules = [rule for member in members for rule in member.rules]
    alike: dict[tuple[Condition, ...], list[FoundRule]] = {}
    for conditions, rule in zip(mapper(namer.conditions, [rule.conditions for rule in rules]), rules, strict=True):
        alike.setdefault(conditions, []).append(rule)

    def merged(parts: list[FoundRule]) -> FoundRule:
        terms = joined(*(part.fit.terms for part in parts))
        coefficients = np.concatenate([part.fit.coefficients for part in parts]) / len(members)
        return parts[0]._replace(fit=Fit(terms, coefficients))

    return {conditions: merged(parts) for conditions, parts in alike.items()}


def _averaged_effects(members: list[Member]) -> list[FittedEffect]:
    """In the table's order. A member without an effect on a column counts as 0 there."""
    alike: dict[int, list[FittedEffect]] = {}
    for effect in (effect for member in members for effect in member.effects):
        alike.setdefault(effect.axis.column, []).append(effect)
    return [
        FittedEffect(alike[column][0].axis, np.sum([effect.values for effect in alike[column]], axis=0) / len(members))
        for column in sorted(alike)
    ]
