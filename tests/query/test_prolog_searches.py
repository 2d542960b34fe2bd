"""Bounds, counterfactuals, monotonicity and overlap against brute force, with Python's predictions as the judge."""

import itertools

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from theories import COMBINATIONS, column_of_numbers, random_theory, thresholds

from r2hybrid.bridge.terms import atom, number
from r2hybrid.data.columns import MICROSECONDS_A_DAY, parse_days
from r2hybrid.data.schema import Nominal, Numeric
from r2hybrid.export.prolog import condition_terms
from r2hybrid.export.prolog_terms import level
from r2hybrid.query.session import query
from r2hybrid.theory.lowering import Scope
from r2hybrid.theory.rules import Curve, Factor, Model, Rule, Term

SEEDS = [
    *(("rules", seed) for seed in range(28)),
    *(("whole rules", seed) for seed in range(28, 60)),
    *((kind, seed) for kind in ("effects", "whole effects", "tables") for seed in range(8)),
    *((kind, seed) for kind in ("days", "hours") for seed in range(6)),
]
A_MICROSECOND = 1 / MICROSECONDS_A_DAY


def small_theory(kind, seed):
    """The seeds run through the combinations, linear or cubic, with or without features."""
    rng = np.random.default_rng(seed)
    degree, n_features = (1, 3)[seed // 4 % 2], (0, 2)[seed // 8 % 2]
    options = {"n_numeric": 2, "n_nominal": 1, "n_rules": 4, "max_degree": degree, "n_features": n_features}
    options["combination"] = COMBINATIONS[seed % 4]
    if "effects" in kind:
        options |= {"effects": True, "combination": "sum", "n_features": 2 * (seed % 2)}
    if kind == "tables":
        options |= {"effects": True, "combination": "sum", "n_numeric": 1, "n_nominal": 3}
    if kind in ("days", "hours"):  # few other values, since every day or hour is tried
        options |= {"effects": True, "calendar": True, "n_numeric": 1 + (kind == "days")}
        options |= {"combination": "sum"} if seed % 3 else {}
    theory = random_theory(rng, awkward=seed % 3 == 0, **options)
    if "whole" in kind:
        columns = (as_whole(a) if isinstance(a, Numeric) and rng.random() < 0.8 else a for a in theory.attributes)
        theory = replace(theory, attributes=tuple(columns))
    if kind == "days":
        columns = (as_whole(a) if isinstance(a, Numeric) else a for a in theory.attributes)
        theory = replace(theory, attributes=tuple(columns))
    return theory, rng


def as_whole(attribute):
    return replace(attribute, is_whole=True, fill=float(round(attribute.fill)))


def whole_columns(theory):
    return [a.name for a in theory.attributes if isinstance(a, Numeric) and a.is_whole]


def assert_possible(theory, rows):
    assert not np.nan_to_num(rows[whole_columns(theory)].to_numpy(float) % 1).any()


def axis(theory, attribute):
    """What training saw: a fine grid, each bend, both sides of each threshold and hour, and missing if seen."""
    if isinstance(attribute, Nominal):
        return list(attribute.levels)
    curves = [effect for effect in theory.rules[0].model.effects if effect.attribute == attribute.name]
    edges = np.array([*thresholds(theory, attribute.name), *(x for curve in curves for x, _ in curve.points)])
    step = 1e-6 * attribute.spread
    values = np.unique([*np.linspace(attribute.low, attribute.high, 65), *edges, *(edges + step)])
    if any(feature.date_part and feature.expression.arguments == (attribute.name,) for feature in theory.features):
        hours = np.arange(attribute.low * 24, attribute.high * 24 + 1) / 24
        values = np.unique([*values, *hours, *(hours[1:] - A_MICROSECOND)])
    if attribute.is_whole:  # every value, unless the range is wide
        values = np.unique([*np.floor(values), *np.ceil(values)])
    return [*values, *[np.nan] * attribute.has_missing]


def grid(axes):
    return pd.DataFrame(itertools.product(*axes.values()), columns=list(axes), dtype=object)


def whole_grid(theory):
    return grid({attribute.name: axis(theory, attribute) for attribute in theory.attributes})


def table_of(theory, rows):
    """Rows hold dates as days, and a table holds them as dates."""
    return pd.DataFrame(
        {
            a.name: column_of_numbers(a, rows[a.name].to_numpy(float)) if isinstance(a, Numeric) else rows[a.name]
            for a in theory.attributes
        }
    )


def rows_of(theory, cases):
    def cell(attribute, value):
        if isinstance(attribute, Nominal):
            return value
        return np.nan if value is None else parse_days([value])[0] if isinstance(value, str) else float(value)

    cells = [{a.name: cell(a, dict(case).get(a.name)) for a in theory.attributes} for case in cases]
    return pd.DataFrame(cells, dtype=object)


def predict(theory, rows):
    return theory.predict(table_of(theory, rows))


def applies(theory, rows):
    return theory.predictor.applies(theory.predictor.encode(table_of(theory, rows)))


def holds(theory, conditions, rows):
    rule = Rule(conditions, Model(0.0), 1, 0.0)
    return applies(replace(theory, rules=(rule,), combination="sum", fallback=None), rows)[0]


def case_text(theory, row):
    known = [(theory.by_name[name], value) for name, value in row.items() if not pd.isna(value)]
    pairs = (f"{atom(a.name)} = {level(a, v) if isinstance(a, Nominal) else number(v)}" for a, v in known)
    return f"[{', '.join(pairs)}]"


def changes(theory, origin, rows):
    """The cost of each column's change, in each row."""
    costs = {}
    for a in theory.attributes:
        if isinstance(a, Nominal):
            costs[a.name] = np.array([value != origin[a.name] for value in rows[a.name]], float)
        else:
            old, new = (
                np.nan_to_num(origin[a.name], nan=a.fill),
                np.nan_to_num(rows[a.name].to_numpy(float), nan=a.fill),
            )
            costs[a.name] = np.abs(new - old) / a.spread
    return pd.DataFrame(costs)


@pytest.mark.parametrize(("kind", "seed"), SEEDS)
def test_bounds_are_sound_and_tight(kind, seed):
    theory, _ = small_theory(kind, seed)
    rows = whole_grid(theory)
    predictions = predict(theory, rows)
    for conditions in [(), *(rule.conditions for rule in theory.rules[2:])]:
        inside = predictions[holds(theory, conditions, rows)]
        region = ", ".join(condition_terms(theory, Scope(list(theory.by_name.values())).conjunction(conditions)))
        solutions = list(query(theory, f"bounds([{region}], Low, High, LowCase, HighCase)"))
        assert len(solutions) == 1 or (not solutions and not len(inside))
        for found in solutions:
            assert np.all((found["Low"] <= inside) & (inside <= found["High"]))
            witnesses = rows_of(theory, [found["LowCase"], found["HighCase"]])
            assert holds(theory, conditions, witnesses).all()
            if len(inside):  # a region that holds only fractions gives them
                assert_possible(theory, witnesses)
            expected = pytest.approx([found["Low"], found["High"]], abs=0.01 * theory.target.spread)
            assert predict(theory, witnesses) == expected


@pytest.mark.parametrize(("kind", "seed"), SEEDS)
def test_counterfactuals_reach_the_goal_and_come_cheapest_first(kind, seed):
    theory, rng = small_theory(kind, seed)
    everywhere = whole_grid(theory)
    for sign, n_allowed in [(1, 1), (-1, 2), (1, 3), (-1, 4)]:
        origin = everywhere.iloc[rng.integers(len(everywhere))]
        for name in whole_columns(theory)[: rng.integers(2)]:  # a case may hold what training never did
            origin = origin.copy()
            origin[name] += 0.25
        order = rng.permutation(len(theory.attributes))
        allowed = [theory.attributes[position].name for position in order[:n_allowed]]
        reachable = {a.name: [v for v in axis(theory, a) if not pd.isna(v)] for a in theory.attributes}
        rows = grid({name: [value, *reachable[name] * (name in allowed)] for name, value in origin.items()})
        predictions = predict(theory, rows)
        goal = predictions[0] + sign * rng.uniform(0.5, 6)
        goal_text = f"{'at_least' if sign > 0 else 'at_most'}({number(goal)})"
        text = f"counterfactual({case_text(theory, origin)}, {goal_text}, [{', '.join(map(atom, allowed))}], New, Cost)"
        rivals = rows[sign * predictions >= sign * goal]
        costs = []
        for found in query(theory, text):
            new = rows_of(theory, [found["New"]])
            change = changes(theory, origin, new).iloc[0]
            assert sign * predict(theory, new)[0] >= sign * goal
            assert not change.drop(allowed).any()
            assert all(new[name][0] % 1 == 0 for name in whole_columns(theory) if change[name])
            assert change.sum() == pytest.approx(found["Cost"], abs=1e-9)
            assert np.all(found["Cost"] <= changes(theory, origin, rivals).sum(axis=1) + 1e-3)
            costs.append(found["Cost"])
            rivals = rivals[~repeats(theory, origin, new.iloc[0], rivals)]
        assert np.all(np.diff(costs) > -1e-3), costs
        assert rivals.empty


def repeats(theory, origin, answer, rows):
    """Which rows change every number that an answer changed, and take every level that it took."""

    def same(values, value):
        return values.isna() if pd.isna(value) else values == value

    repeated = np.ones(len(rows), bool)
    for name, value in answer.items():
        if not same(pd.Series([value]), origin[name])[0]:
            is_level = isinstance(theory.by_name[name], Nominal)
            repeated &= same(rows[name], value) if is_level else ~same(rows[name], origin[name])
    return repeated


def rising(theory):
    """Few random theories are monotone. With two rules, and rising slopes and curves, more are."""

    def lifted(rule):
        terms = tuple(replace(term, coefficient=abs(term.coefficient)) for term in rule.model.terms)
        effects = tuple(map(sorted_curve, rule.model.effects))
        model = replace(rule.model, intercept=abs(rule.model.intercept), terms=terms, effects=effects)
        return replace(rule, model=model)

    def sorted_curve(effect):
        if not isinstance(effect, Curve):
            return effect
        xs, ys = zip(*effect.points, strict=True)
        return replace(effect, points=tuple(zip(xs, sorted(ys), strict=True)))

    return replace(theory, rules=tuple(map(lifted, theory.rules[:2])))


@pytest.mark.parametrize(("kind", "seed"), SEEDS)
def test_monotonicity_fails_only_without_a_violation(kind, seed):
    whole, _ = small_theory(kind, seed)
    for theory in (whole, rising(whole)):
        for attribute in (a for a in theory.attributes if isinstance(a, Numeric)):
            along = [value for value in axis(theory, attribute) if not np.isnan(value)]
            others = {a.name: axis(theory, a)[::-3] if isinstance(a, Numeric) else a.levels for a in theory.attributes}
            del others[attribute.name]
            moves = np.diff(predict(theory, grid({**others, attribute.name: along})).reshape(-1, len(along)))
            for direction, wrong in [("increasing", -1), ("decreasing", 1)]:
                found = list(query(theory, f"monotonicity_violation({atom(attribute.name)}, {direction}, One, Two)"))
                if not found:
                    assert np.max(wrong * moves) <= 1e-8 * theory.target.spread
                    continue
                pair = rows_of(theory, [found[0]["One"], found[0]["Two"]])
                assert_possible(theory, pair)
                assert attribute.low <= pair[attribute.name][0] < pair[attribute.name][1] <= attribute.high
                assert {**found[0]["One"], attribute.name: 0} == {**found[0]["Two"], attribute.name: 0}
                assert wrong * np.diff(predict(theory, pair))[0] > 0


@pytest.mark.parametrize("seed", range(1, 9))
def test_a_trend_is_monotone_just_if_it_outweighs_the_worst_day(seed):
    theory, _ = small_theory("days", seed)
    theory = replace(theory, combination="sum", fallback=None, limits=None)
    date = theory.by_name[theory.features[-1].expression.arguments[0]]
    axes = {a.name: axis(theory, a) for a in theory.attributes if a is not date}
    days = np.arange(date.low, date.high + 1)
    worst = -np.diff(predict(theory, grid({**axes, date.name: days})).reshape(-1, len(days))).min()
    for slope in (0.99 * worst, 3 * worst):  # the grid may miss a worse day, but not by so much
        trend = Rule((), Model(0.0, (Term(slope, (Factor(date.name, date.fill),)),)), 1, 0.0)
        text = f"monotonicity_violation({atom(date.name)}, increasing, _, _)"
        assert bool(list(query(replace(theory, rules=(*theory.rules, trend)), text))) == (slope < worst)


@pytest.mark.parametrize(("kind", "seed"), SEEDS)
def test_rules_overlap_where_a_case_meets_both(kind, seed):
    theory, _ = small_theory(kind, seed)
    flags = applies(theory, whole_grid(theory))[: len(theory.rules)]
    seen = {(i + 1, j + 1) for i, j in itertools.permutations(range(len(flags)), 2) if (flags[i] & flags[j]).any()}
    found = {(solution["One"], solution["Other"]) for solution in query(theory, "overlap(One, Other)")}
    assert found >= seen
    assert found == seen or theory.features  # a grid can miss a sliver between two curves
    for solution in query(theory, "applies(Case, Id)"):
        assert_possible(theory, rows_of(theory, [solution["Case"]]))
        assert applies(theory, rows_of(theory, [solution["Case"]]))[solution["Id"] - 1, 0]
