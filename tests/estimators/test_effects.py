"""Planted effects come back as effects, planted rules as rules, and nothing else comes with them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1

from r2hybrid import AdditiveR2Regressor, R2Regressor
from r2hybrid.search import problem
from r2hybrid.theory.rules import Curve, Interval, LevelTable, OneOf

GRADES = ["poor", "fair", "good", "fine", "best"]


def effects_of(model):
    return {effect.attribute: effect for effect in model.theory_.rules[0].model.effects}


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


@pytest.mark.parametrize("seed", range(3))
def test_a_slope_a_curve_a_table_and_an_exception_come_back(seed, views_agree):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(0, 10, (4000, 5)), columns=list("abcde")).assign(kind=rng.choice(list("pqrstu"), 4000))
    by_kind = {"p": 0, "q": 0, "r": 2, "s": 2, "t": 2, "u": -3}
    truth = X.a + 2 * np.sin(X.b) + X.kind.map(by_kind) + 5 * ((X.c > 6) & (X.d <= 4))
    model = AdditiveR2Regressor().fit(X, truth + rng.normal(size=4000))
    first, exception = model.theory_.rules
    assert {c.attribute for c in exception.conditions} == {"c", "d"}
    assert {name: type(effect) for name, effect in effects_of(model).items()} == {"b": Curve, "kind": LevelTable}
    assert {term.factors[0].attribute: term.coefficient for term in first.model.terms}["a"] == pytest.approx(
        1, abs=0.03
    )
    groups = effects_of(model)["kind"].groups
    assert len(groups) <= 5
    assert all(len({by_kind[level] for level in group.levels}) == 1 for group in groups)
    assert sum(group.value * group.rows for group in groups) == pytest.approx(0, abs=1e-6)
    assert rmse(model, X, truth) < 0.2
    views_agree(model, X[:30])


def test_a_bend_is_a_curve_and_a_jump_is_a_rule():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.uniform(18, 80, 3000), "doors": rng.integers(1, 13, 3000)})
    model = AdditiveR2Regressor().fit(X, np.maximum(X.age - 50, 0) / 5 + 3 * (X.doors > 4) + rng.normal(size=3000))
    (exception,) = model.theory_.rules[1:]
    assert exception.conditions in [(Interval("doors", 4),), (Interval("doors", None, 4),)]
    assert list(effects_of(model)) == ["age"]
    assert len(effects_of(model)["age"].points) <= 7


def test_the_first_rule_has_one_effect_for_a_column_and_products_have_their_own():
    X, y = make_friedman1(2000, noise=1, random_state=0)
    X = np.column_stack([X, X[:, 5:7] > 0.5])
    rules = AdditiveR2Regressor().fit(X, y + 3 * X[:, 10] * X[:, 11] + 30 * X[:, 7] * X[:, 8]).theory_.rules
    first = rules[0].model
    assert len(first.attributes) == len(first.terms) + len(first.effects)
    assert not rules[1].conditions
    assert ("x0", "x1") in [tuple(factor.attribute for factor in term.factors) for term in rules[1].model.terms]
    products = [term for rule in rules for term in rule.model.terms if len(term.factors) > 1]
    assert not {factor.attribute for term in products for factor in term.factors} & {"x10", "x11"}


def test_limits_are_values_that_a_column_could_have():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"area": rng.lognormal(8, 1, 800), "rooms": rng.integers(1, 90, 800), "flag": rng.integers(0, 2, 800)}
    )
    model = AdditiveR2Regressor(extrapolation=0.1).fit(X, X.area / 1000 + X.rooms / 10 + X.flag + rng.normal(size=800))
    limits = {limit.attribute: (limit.low, limit.high) for limit in model.theory_.rules[0].model.limits}
    assert limits["area"][0] == limits["rooms"][0] == limits["rooms"][1] % 1 == 0
    assert limits["flag"] == (0, 1)


@pytest.mark.parametrize("searched", [50_000, 6000])
def test_thousands_of_levels_are_learned_and_shrunk(searched, monkeypatch, views_agree):
    monkeypatch.setattr(problem, "_SEARCH_ROWS", searched)
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 2000, (2, 30_000))
    X = pd.DataFrame({"postcode": [f"p{code}" for code in codes[0]], "idle": [f"i{code}" for code in codes[1]]})
    X["x"] = rng.normal(size=30_000)
    truth = 3 * rng.normal(size=2000)[codes[0]] + np.abs(X.x)
    model = AdditiveR2Regressor().fit(X[:24_000], (truth + rng.normal(size=30_000))[:24_000])
    assert set(effects_of(model)) == {"postcode", "x"}
    assert len(effects_of(model)["postcode"].groups) < 100
    assert rmse(model, X[24_000:], truth[24_000:]) < 0.36  # twelve rows for a level leave 0.29
    with pytest.warns(UserWarning, match="does not know"):
        assert model.predict(X[:1].assign(postcode="new", x=0.8)) == pytest.approx(truth.mean(), abs=0.25)
    views_agree(model, X[:20])


def test_ordered_levels_stay_in_order():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"grade": pd.Categorical(rng.choice(GRADES, 3000), GRADES, True), "x": rng.normal(size=3000)})
    ranks = X.grade.cat.codes.to_numpy()
    y = np.array([0, 3, 3, 1, 5])[ranks] + np.array([0, 2, 0, 2, 2])[ranks] * X.x + rng.normal(size=3000)
    model = AdditiveR2Regressor().fit(X, y)
    assert [level for group in effects_of(model)["grade"].groups for level in group.levels] == GRADES
    for theory in (model.theory_, R2Regressor().fit(X, y).theory_):
        runs = [test.levels for rule in theory.rules for test in rule.tests if isinstance(test, OneOf)]
        assert runs
        assert all(" ".join(run) in " ".join(GRADES) for run in runs)
        assert np.abs(theory.predict(X) - y).mean() < 0.85


@pytest.mark.parametrize("learner", [AdditiveR2Regressor, R2Regressor])
def test_a_date_offers_its_weekday_season_and_hour(learner, views_agree):
    rng = np.random.default_rng(0)
    seen = pd.DatetimeIndex(pd.Timestamp("2020-01-01") + pd.to_timedelta(np.sort(rng.integers(0, 35_000, 8000)), "h"))
    truth = (
        4 * (seen.day_of_week > 4)
        + 3 * np.cos(seen.day_of_year.to_numpy() / 58.1)
        + (seen.hour.to_numpy() - 9) ** 2 / 40
    )
    X = pd.DataFrame({"seen": seen})
    model = learner().fit(X[:6000], (truth + rng.normal(size=8000))[:6000])
    assert rmse(model, X[6000:], truth[6000:]) < (0.3 if learner is AdditiveR2Regressor else 1.0)
    assert all(word in str(model.theory_) for word in ("Saturday", ":00", "day_of_year(seen)"))
    views_agree(model, X[5980:6020])


def test_detail_trades_length_for_error_in_both_directions():
    X, y = make_friedman1(6000, noise=0.5, random_state=0)
    models = [AdditiveR2Regressor(detail=detail).fit(X[:3000], y[:3000]) for detail in (0.01, 0.3, 1, 2)]
    sizes = [model.theory_.size for model in models]
    errors = [rmse(model, X[:3000], y[:3000]) for model in models]
    assert sizes == sorted(set(sizes))
    assert errors == sorted(errors, reverse=True)
    with pytest.raises(ValueError, match="detail must be"):
        AdditiveR2Regressor(detail=0).fit(X, y)


def test_a_curve_has_no_point_for_a_single_row():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"rooms": rng.integers(2, 9, 2000), "pool": 0.0})
    X.loc[:5, "pool"] = [100, 200, 300, 400, 500, 600]
    y = np.sqrt(X.rooms) + rng.normal(0, 0.1, 2000) + 1.5 * (X.pool == 300)
    model = AdditiveR2Regressor().fit(X, y)
    assert "pool" not in effects_of(model)


def test_a_table_has_no_value_for_a_single_row():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"roof": rng.choice(["slate", "tile", "tin"], 2000), "area": rng.normal(size=2000)})
    X.loc[0, "roof"] = "clay"
    y = X.area + (X.roof == "tin") + rng.normal(size=2000) - 12 * (X.roof == "clay")
    table = effects_of(AdditiveR2Regressor().fit(X, y))["roof"]
    assert min(group.value for group in table.groups) > -1


def test_a_wide_table_gets_no_effects_by_chance():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3000))
    theory = AdditiveR2Regressor().fit(X, 3 * X[:, 17] + 4 * (X[:, 2990] > 0) + rng.normal(0, 0.3, 200)).theory_
    assert {name for rule in theory.rules for name in rule.model.attributes} == {"x17"}
    assert [test.attribute for rule in theory.rules for test in rule.tests] == ["x2990"]
