"""Seeded random theories that use every construct, and rows that probe their edges."""

import numpy as np
import pandas as pd
from msgspec.structs import replace
from numpy.random import Generator

from r2hybrid.data.columns import MICROSECONDS_A_DAY
from r2hybrid.data.schema import Attribute, Level, Nominal, Numeric
from r2hybrid.theory.calendar import calendar_features
from r2hybrid.theory.features import OPERATORS, Expression, Feature, Operation
from r2hybrid.theory.rules import (
    Concept,
    Condition,
    Curve,
    Factor,
    Interval,
    LevelGroup,
    LevelTable,
    Limit,
    Missing,
    Model,
    OneOf,
    Rule,
    Term,
    Test,
)
from r2hybrid.theory.ruleset import Combination
from r2hybrid.theory.theory import Theory

COMBINATIONS: tuple[Combination, ...] = ("sum", "best", "average", "weighted")
AWKWARD_NAMES = (
    *("y", "sample", "Error", "mod", "select", "2nd", "Größe (m²)", "it's", 'a"b', "pi", "e", "inf", "is", "[]", "in"),
    *("-", "a b", "_x", "back\\slash", "line\nbreak", "50%", "*/", "温度", "missing", "dynamic", "|", "a.", "😀"),
)
AWKWARD_LEVELS = (
    *("", ",", ":", ";", "'", "\\", "%", "two\nlines", "<script>", "=1+1", "4", "4.5", "-1", "007", "true", "[]"),
    *("missing", "NULL", "é", " padded ", "'); halt. %", "Upper", "upper", "1e+20"),
)
UNSEEN_LEVEL = "never seen"
_FEATURE_FILL = 0.75


def random_theory(
    rng: Generator,
    *,
    combination: Combination | None = None,
    n_numeric: int = 3,
    n_nominal: int = 2,
    n_rules: int = 5,
    max_degree: int = 3,
    n_features: int = 2,
    dates: bool = True,
    awkward: bool = False,
    effects: bool = False,
    calendar: bool = False,
) -> Theory:
    """A theory whose predictions are about as large as the target's spread. `awkward` is for names and levels.

    With `effects`, a sum's first rule has slopes, curves and tables. With `calendar`, there is a date with its parts.
    """
    pool = AWKWARD_NAMES if awkward else tuple("abcdefghijklmnopqrstuvwxyz")
    names = iter(_some(rng, pool, len(pool)))
    numbers = [_numeric(rng, next(names), dates and rng.random() < 0.2) for _ in range(n_numeric)]
    if calendar:
        numbers[0] = _numeric(rng, numbers[0].name, is_date=True)
    nominals = [_nominal(rng, next(names), awkward) for _ in range(n_nominal)]
    plain = [attribute for attribute in numbers if not attribute.is_date]
    features = [_feature(rng, next(names), plain) for _ in range(rng.integers(n_features + 1) if plain else 0)]
    features += calendar_features(numbers[0]) if calendar else ()
    tested = [*numbers, *(feature.attribute for feature in features), *nominals]
    in_models = [attribute for attribute in tested if isinstance(attribute, Numeric)]
    concepts = {next(names): _tests(rng, tested) for _ in range(2)}

    def rule(n_conditions: int) -> Rule:
        conditions: list[Condition] = list(_tests(rng, tested, n_conditions))
        if conditions and rng.random() < 0.3:
            name = _one(rng, list(concepts))
            conditions[-1] = Concept(name, concepts[name], bool(rng.integers(2)))
        mad = _one(rng, [0.0, 0.5, 0.5, 1.25, 2.0, 3.0])
        return Rule(tuple(conditions), _model(rng, in_models, max_degree), int(rng.integers(1, 500)), mad)

    combination = combination or _one(rng, COMBINATIONS)
    rules = [rule(int(rng.integers(1, 4))) for _ in range(n_rules)]
    has_fallback = combination != "sum" and rng.random() < 0.7
    if not has_fallback and (combination != "sum" or rng.random() < 0.8):
        rules[0] = rule(0)
    if effects and combination == "sum":
        rules[0] = replace(rule(0), model=_model_of_effects(rng, tested))
    return Theory(
        target=Numeric(next(names), 0.0, -30.0, 30.0, 10.0),
        attributes=tuple(_some(rng, [*numbers, *nominals], n_numeric + n_nominal)),
        rules=tuple(rules),
        combination=combination,
        fallback=rule(0) if has_fallback else None,
        limits=(-25.0, 27.5) if rng.random() < 0.5 else None,
        features=tuple(features),
    )


def random_rows(theory: Theory, rng: Generator, n: int) -> pd.DataFrame:
    """Every column of the theory, with missing values, unseen and retyped levels, and numbers on edges and far out."""
    columns = {}
    for attribute in theory.attributes:
        if isinstance(attribute, Nominal):
            retyped = [f" {level.upper()}\t" for level in attribute.levels if level is not None]
            choices = [*attribute.levels, *attribute.levels, *retyped, None, UNSEEN_LEVEL]
            columns[attribute.name] = pd.Series([_one(rng, choices) for _ in range(n)], dtype=object)
        else:
            columns[attribute.name] = column_of_numbers(attribute, _probes(theory, attribute, rng, n))
    return pd.DataFrame(columns)


def column_of_numbers(attribute: Numeric, values: np.ndarray) -> pd.Series:
    """The values as a table holds them: days since 1970 become dates."""
    return pd.Series(np.round(values * MICROSECONDS_A_DAY).astype("M8[us]") if attribute.is_date else values)


def thresholds(theory: Theory, name: str) -> list[float]:
    tests = [test for rule in theory.rules for test in rule.tests if isinstance(test, Interval)]
    return [t for test in tests if test.attribute == name for t in (test.above, test.up_to) if t is not None]


def _probes(theory: Theory, attribute: Numeric, rng: Generator, n: int) -> np.ndarray:
    values, kind = rng.uniform(attribute.low, attribute.high, n), rng.random(n)
    reach = (attribute.high - attribute.low) * (20 if attribute.is_date else 1000)
    values = np.where(kind < 0.08, values + rng.choice([-reach, reach], n), values)
    if attribute.is_date:
        values = np.round(values * 86_400) / 86_400
    edges = [attribute.low, attribute.high, 0.0, *thresholds(theory, attribute.name)]
    curves = [effect for effect in theory.rules[0].model.effects if effect.attribute == attribute.name]
    edges += [x for curve in curves for x, _ in curve.points]
    values = np.where(kind > 0.7, rng.choice(edges, n), values)
    return np.where(kind > 0.88, np.nan, values)


def _one(rng, choices):
    return choices[rng.integers(len(choices))]


def _some(rng, choices, count):
    return [choices[position] for position in rng.permutation(len(choices))[:count]]


def _numeric(rng: Generator, name: str, is_date: bool) -> Numeric:
    low, width = (19_000.0, 400.0) if is_date else _one(rng, [(0.0, 1.0), (-5.0, 10.0), (1500.0, 4000.0), (1.0, 8.0)])
    return Numeric(name, low + 0.375 * width, low, low + width, width / 4, bool(rng.random() < 0.4), is_date)


def _nominal(rng: Generator, name: str, awkward: bool) -> Nominal:
    pool = AWKWARD_LEVELS if awkward else ("red", "green", "blue", "grey", "pink")
    levels: list[Level] = ["false", "true"] if rng.random() < 0.2 else sorted(_some(rng, pool, rng.integers(2, 5)))
    return Nominal(name, (*levels, None), None) if rng.random() < 0.4 else Nominal(name, tuple(levels), levels[-1])


def _feature(rng: Generator, name: str, columns: list[Numeric]) -> Feature:
    def expression(depth: int) -> Expression:
        if depth == 0:
            return _one(rng, columns).name if rng.random() < 0.8 else _one(rng, [2.0, -1.0, 0.5, 3.0])
        operator, arity = _one(rng, list(OPERATORS))
        first = expression(depth - 1)
        if operator == "**":  # Tame powers, since a last digit would decide what the sine of a huge number is.
            return Operation(operator, (first, _one(rng, [2.0, -1.0, 0.5, 3.0, 0.0])))
        return Operation(operator, (first, expression(0))[:arity])

    return Feature(Numeric(name, _FEATURE_FILL, -2.0, 6.0, 2.0, True), expression(int(rng.integers(1, 3))))


def _inside(rng: Generator, attribute: Numeric, count: int) -> list[float]:
    steps = sorted(_some(rng, range(1, 32), count))
    return [attribute.low + (attribute.high - attribute.low) * step / 32 for step in steps]


def _tests(rng: Generator, attributes: list[Attribute], count: int = 2) -> tuple[Test, ...]:
    return tuple(_test(rng, attribute) for attribute in _some(rng, attributes, count))


def _test(rng: Generator, attribute: Attribute) -> Test:
    if isinstance(attribute, Nominal):
        return OneOf(attribute.name, tuple(_some(rng, attribute.levels, rng.integers(1, len(attribute.levels)))))
    if attribute.has_missing and rng.random() < 0.3:
        return Missing(attribute.name, bool(rng.integers(2)))
    low, high = _inside(rng, attribute, 2)
    return Interval(attribute.name, *_one(rng, [(low, None), (None, high), (low, high)]))


def _model(rng: Generator, attributes: list[Numeric], max_degree: int) -> Model:
    terms, used = [], {}
    for _ in range(rng.integers(4)):
        chosen = [_one(rng, attributes) for _ in range(rng.integers(1, max_degree + 1))]
        factors = tuple(
            Factor(a.name, _inside(rng, a, 1)[0] if a.is_date or rng.random() < 0.6 else 0.0) for a in chosen
        )
        terms.append(Term(float(rng.normal(0, 8) / np.prod([a.high - a.low for a in chosen])), factors))
        used.update((attribute.name, attribute) for attribute in chosen)
    is_linear = all(len(term.factors) == 1 for term in terms)
    # Products and features can be huge, and then only a limit keeps rounding below a billionth of the spread.
    limits = [_limit(rng, a, may_be_open=is_linear and a.fill != _FEATURE_FILL) for a in used.values()]
    return Model(round(float(rng.normal(0, 5)), 2), tuple(terms), tuple(limit for limit in limits if limit))


def _model_of_effects(rng: Generator, attributes: list[Attribute]) -> Model:
    terms, limits, effects = [], [], []
    for attribute in _some(rng, attributes, rng.integers(len(attributes) // 2, len(attributes) + 1)):
        if isinstance(attribute, Nominal):
            effects.append(_table(rng, attribute))
            continue
        limit = _limit(rng, attribute, may_be_open=attribute.fill != _FEATURE_FILL)
        if rng.random() < 0.35:
            slope = float(rng.normal(0, 8) / (attribute.high - attribute.low))
            terms.append(Term(slope, (Factor(attribute.name, _inside(rng, attribute, 1)[0]),)))
        else:
            xs = _inside(rng, attribute, rng.integers(2, 16))
            ys = rng.normal(0, 3, len(xs))
            effects.append(Curve(attribute.name, tuple(zip(xs, ys.tolist(), strict=True)), float(ys.std())))
            limit = Limit(attribute.name, xs[0], xs[-1]) if rng.random() < 0.6 else limit
        limits += [limit] if limit else []
    return Model(round(float(rng.normal(0, 5)), 2), tuple(terms), tuple(limits), tuple(effects))


def _table(rng: Generator, attribute: Nominal) -> LevelTable:
    group_of = rng.integers(rng.integers(2, len(attribute.levels) + 1), size=len(attribute.levels))
    members = [tuple(attribute.levels[i] for i in np.flatnonzero(group_of == group)) for group in np.unique(group_of)]
    groups = [LevelGroup(levels, float(rng.normal(0, 3)), int(rng.integers(1, 500))) for levels in members]
    return LevelTable(attribute.name, tuple(groups), float(np.std([group.value for group in groups])))


def _limit(rng: Generator, attribute: Numeric, may_be_open: bool) -> Limit | None:
    low, high = _inside(rng, attribute, 2)
    open_ends = [(low, None), (None, high), None, None] if may_be_open else []
    ends = _one(rng, [(low, high), (attribute.low, attribute.high), *open_ends])
    return ends and Limit(attribute.name, *ends)
