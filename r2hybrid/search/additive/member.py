"""One run of the additive search, to a fitted theory in standardised units. A committee averages several."""

from typing import NamedTuple

import numpy as np

from r2hybrid.data.schema import Floats
from r2hybrid.fitting.design import owner_of_effect
from r2hybrid.fitting.effects import Axis
from r2hybrid.fitting.joint import JointFit
from r2hybrid.fitting.kernels.extents import mean_over
from r2hybrid.fitting.kernels.rowsets import rows_of
from r2hybrid.fitting.refit import Solution
from r2hybrid.fitting.sample import Ints, Mapper
from r2hybrid.fitting.structure import EffectForm, RuleForm, Structure
from r2hybrid.fitting.terms import Fit, taken
from r2hybrid.search.additive.effects import Effects
from r2hybrid.search.additive.evaluator import AdditiveEvaluator
from r2hybrid.search.additive.first_rule import FittedEffect
from r2hybrid.search.additive.large_tables import LargeTable, fit_on_all_rows
from r2hybrid.search.problem import MIN_ROWS, Problem
from r2hybrid.search.questions import Conditions, additive_answerer

_WEIGHT_SHAPE = 2.0
"""A committee member weighs rows by a gamma variable of this shape, which is half as uneven as a bootstrap."""


class Task(NamedTuple):
    """What all members share."""

    problem: Problem
    axes: list[Axis]
    large_tables: dict[int, LargeTable]
    max_rules: int | None
    detail: float
    seed: int


class FoundRule(NamedTuple):
    conditions: Conditions
    fit: Fit
    mad: float
    """Roughly the theory's mean absolute error on the rule's rows."""


class Member(NamedTuple):
    rules: list[FoundRule]
    """The first has no conditions."""
    effects: list[FittedEffect]
    tolerance: float
    """What a point of an effect must be worth, as a weighted sum of squares over all rows."""


def learn_member(task: Task, number: int | None, mapper: Mapper = map) -> Member:
    """A theory on its own, or the committee's member with this number."""
    problem = task.problem
    seed = [task.seed] if number is None else [task.seed, number]
    rows = problem.searched_rows(seed)
    searched = problem.taken(rows)
    weights = searched.weights if number is None else _reweighted(searched.weights, seed)
    large_tables = {
        column: table._replace(held_out=table.held_out[rows]) for column, table in task.large_tables.items()
    }
    evaluator = AdditiveEvaluator(searched, weights, Effects(task.axes, large_tables, searched, weights), MIN_ROWS)
    options = problem.options(searched, evaluator.nominal_columns)
    options |= {"detail": float(task.detail), "in_committee": "false" if number is None else "true"}
    if task.max_rules:
        options["max_rules"] = int(task.max_rules)
    with problem.answering() as otherwise:
        answer = additive_answerer(evaluator, otherwise)
        _, pairs, columns, point_price = problem.search_in_prolog("r2_additive", answer, options)
    rules = {rule: conditions for _, rule, conditions in pairs}

    joint = evaluator.joint
    joint.shrink()
    structure, slots = _structure(joint, rules, task.axes)
    coefficients = joint.system.coefficients[slots]
    tables = {column: table for column, table in task.large_tables.items() if column in columns}
    table_values: dict[int, Floats] = {}
    if tables or searched is not problem.sample:
        start = Solution(
            coefficients, joint.system.inverse[np.maximum.outer(slots, slots), np.minimum.outer(slots, slots)]
        )
        coefficients, table_values = fit_on_all_rows(structure, joint.loss, problem.sample, start, tables, mapper)
    of_rules, of_effects = structure.split(coefficients)

    errors = np.abs(joint.residuals.raw)
    mads = (mean_over(errors, weights, rows_of(joint.design.covers[rule])) for rule in rules)
    found = zip(structure.rules, of_rules, mads, strict=True)
    effects = [FittedEffect(form.axis, values) for form, values in zip(structure.effects, of_effects, strict=True)]
    effects += [FittedEffect(Axis(column, np.arange(float(len(v)))), v) for column, v in table_values.items()]
    return Member(
        [FoundRule(form.conditions, Fit(form.terms, own), mad) for form, own, mad in found],
        effects,
        point_price * joint.noise.variance * problem.sample.n_rows / searched.n_rows,
    )


def _structure(joint: JointFit, rules: dict[int, Conditions], axes: list[Axis]) -> tuple[Structure, Ints]:
    """The fit's structure, and the slot of each of its coefficients."""
    design = joint.design
    ridges = joint.system.ridges
    of_rules = {rule: joint.slots_of(rule) for rule in rules}
    of_effects = {axis: joint.slots_of(owner_of_effect(axis)) for axis in joint.freedoms}
    structure = Structure(
        [RuleForm(rules[rule], taken(design.terms, slots), ridges[slots]) for rule, slots in of_rules.items()],
        [
            EffectForm(axes[axis], design.shapes[slots, : len(axes[axis].points)], ridges[slots])
            for axis, slots in of_effects.items()
        ],
    )
    return structure, np.concatenate([*of_rules.values(), *of_effects.values()])


def _reweighted(weights: Floats, seed: list[int]) -> Floats:
    weights = weights * np.random.default_rng(seed).gamma(_WEIGHT_SHAPE, size=len(weights))
    return weights / weights.mean()
