"""The lowered tree, evaluated in bulk, against a theory worked out row by row in plain Python."""

import math
import operator
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np
import pytest
from theories import COMBINATIONS, random_rows, random_theory

from r2hybrid.data.schema import Nominal, Numeric
from r2hybrid.search.training import Training
from r2hybrid.theory import evaluator, instructions
from r2hybrid.theory.explanation import explain
from r2hybrid.theory.features import Operation
from r2hybrid.theory.rules import Concept, Curve, Factor, Interval, Missing, Model, OneOf, Rule, Term
from r2hybrid.theory.theory import Theory

FUNCTIONS = {
    **{"+": operator.add, "*": operator.mul, "/": operator.truediv, "**": math.pow, "min": min, "max": max, "abs": abs},
    **{"-": lambda a, b=None: -a if b is None else a - b},
    **{name: getattr(math, name) for name in ("sqrt", "exp", "log", "sin", "cos")},
    "weekday": lambda days: f"{moment(days):%A}",
    "day_of_year": lambda days: moment(days).replace(year=2000).timetuple().tm_yday,
    "hour": lambda days: moment(days).hour,
}


def moment(days):
    return datetime(1970, 1, 1) + timedelta(days)


def height(effect, value):
    if not isinstance(effect, Curve):
        return next(group.value for group in effect.groups if value in group.levels)
    segments = list(pairwise(effect.points))
    (x0, y0), (x1, y1) = next((segment for segment in segments if value < segment[1][0]), segments[-1])
    return y0 + (value - x0) * (y1 - y0) / (x1 - x0)


class Case:
    """One row of an encoded matrix."""

    def __init__(self, theory, cells):
        self.theory, self.values, self.missing = theory, {}, set()
        for attribute, cell in zip(theory.inputs, cells.tolist(), strict=True):
            self.take(attribute, attribute.levels[int(cell)] if isinstance(attribute, Nominal) else cell)
        for feature in theory.features:
            try:
                self.take(feature.attribute, self.compute(feature.expression))
            except (ArithmeticError, ValueError):
                self.take(feature.attribute, math.nan)

    def take(self, attribute, value):
        if value != value:
            self.missing.add(attribute.name)
        self.values[attribute.name] = value if value == value else attribute.fill

    def compute(self, expression):
        if not isinstance(expression, Operation):
            return self.values.get(expression, expression)
        value = FUNCTIONS[expression.operator](*map(self.compute, expression.arguments))
        if not isinstance(value, str) and abs(value) > 1e100:
            raise OverflowError
        return value

    def holds(self, condition):
        if isinstance(condition, Concept):
            return all(map(self.holds, condition.conditions)) != condition.negated
        if isinstance(condition, Missing):
            return (condition.attribute in self.missing) != condition.negated
        value = self.values[condition.attribute]
        if isinstance(condition, OneOf):
            return value in condition.levels
        return (condition.above is None or value > condition.above) and (
            condition.up_to is None or value <= condition.up_to
        )

    def formula(self, model, limited):
        values = dict(self.values)
        for limit in model.limits:
            if limit.low is not None and values[limit.attribute] < limit.low:
                values[limit.attribute] = limit.low
            if limit.high is not None and values[limit.attribute] > limit.high:
                values[limit.attribute] = limit.high
        inputs = values if limited else self.values
        terms = (t.coefficient * math.prod(inputs[f.attribute] - f.centre for f in t.factors) for t in model.terms)
        return model.intercept + sum(terms) + sum(height(effect, values[effect.attribute]) for effect in model.effects)

    def applies(self):
        flags = [all(map(self.holds, rule.conditions)) for rule in self.theory.rules]
        return [*flags, not any(flags)] if self.theory.fallback else flags

    def contributions(self, limited=True):
        rules, combination = self.theory.all_rules, self.theory.combination
        shares = {position: 1.0 for position, applies in enumerate(self.applies()) if applies}
        if combination == "best":
            shares = {min(shares, key=lambda position: rules[position].mad): 1.0}
        if combination == "weighted":
            shares = {position: 1 / (rules[position].mad + 1e-9 * self.theory.target.spread) for position in shares}
        whole = 1.0 if combination == "sum" else sum(shares.values())
        return [shares[i] / whole * self.formula(r.model, limited) if i in shares else 0.0 for i, r in enumerate(rules)]

    def prediction(self):
        low, high = self.theory.limits or (-math.inf, math.inf)
        return min(max(sum(self.contributions()), low), high)


@pytest.fixture(params=[False, True], ids=["numpy", "numba"])
def each_loop(request, monkeypatch):
    monkeypatch.setattr(instructions, "is_numba_loaded", lambda: request.param)
    monkeypatch.setattr(evaluator, "_BLOCK_ROWS", 32)  # so that there are several blocks, and a short last one


@pytest.mark.parametrize("combination", COMBINATIONS)
def test_the_tree_means_what_the_rules_say(each_loop, combination):
    for seed in range(25):
        rng = np.random.default_rng(seed)
        theory = random_theory(rng, combination=combination, n_rules=1 + seed % 8, effects=True, calendar=seed % 2)
        matrix = theory.predictor.encode(random_rows(theory, rng, 70))
        cases = [Case(theory, cells) for cells in matrix.T]
        assert theory.predictor.applies(matrix).T.tolist() == [case.applies() for case in cases]
        np.testing.assert_allclose(theory.predictor.predict(matrix), [case.prediction() for case in cases], atol=1e-10)
        most = 1e5 * max(theory.limits) if theory.limits else np.inf
        parts = np.clip([case.contributions(limited=False) for case in cases], -most, most)
        np.testing.assert_allclose(explain(theory, matrix)[theory.labels], parts, atol=1e-9)


@pytest.mark.parametrize("seed", range(10))
def test_numpy_predicts_exactly_what_the_compiled_loop_does(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    theory = random_theory(rng, combination="sum" if seed % 2 else None, effects=True, calendar=True)
    rows = random_rows(theory, rng, 50)
    monkeypatch.setattr(instructions, "is_numba_loaded", lambda: False)
    plain = theory.predict(rows)
    monkeypatch.setattr(instructions, "is_numba_loaded", lambda: True)
    np.testing.assert_array_equal(theory.predict(rows), plain)


def test_a_rule_that_does_not_apply_cannot_overflow_into_the_sum(each_loop):
    x = Numeric("x", 0.0, 0.0, 1.0, 1.0)
    cube = Rule((Interval("x", up_to=1.0),), Model(0.0, (Term(1e20, (Factor("x"),) * 3),)), 1, 0.0)
    theory = Theory(x, (x,), (Rule((), Model(2.0), 1, 0.0), cube), "sum")
    assert theory.predict(np.array([[1e100]])).tolist() == [2.0]


def test_no_rows_give_no_predictions(each_loop):
    theory = random_theory(np.random.default_rng(0))
    matrix = np.empty((len(theory.inputs), 0))
    assert theory.predictor.predict(matrix).shape == (0,)
    assert theory.predictor.applies(matrix).shape == (len(theory.all_rules), 0)


def test_the_search_sees_conditions_and_features_as_predictions_do():
    attributes = Numeric("x", 4.0, -1.0, 9.0, 1.0, has_missing=True), Nominal("c", ("a", "b"), "a")
    values = np.array([[-1.0, np.nan, 9.0, 4.0], [0, 1, 1, 1]])
    training = Training(attributes, values, "y", np.arange(4.0), np.ones(4))
    training.add_feature("root", Operation("sqrt", ("x",)))
    training.add_condition(Concept("gap", (Missing("x"), Interval("x", 3.0, 4.0), OneOf("c", ("b",)))))
    training.add_condition(Concept("defined", (Missing("root"),), negated=True))
    root, _, gap, defined = training.sample().values[-4:].tolist()
    assert (root, gap, defined) == ([2, 2, 3, 2], [0, 1, 0, 0], [0, 1, 1, 1])
