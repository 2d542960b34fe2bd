"""Inputs that break other rule learners. Each fitted model is checked through every view of its theory."""

import numpy as np
import pandas as pd
import pytest
from printed import worked_by_hand

from r2hybrid import AdditiveR2Regressor, R2Regressor
from r2hybrid.errors import DataError, DataWarning
from r2hybrid.theory.rules import Interval

pytestmark = [
    pytest.mark.filterwarnings("error"),
    pytest.mark.parametrize("learner", [AdditiveR2Regressor, R2Regressor]),
]

NAMES = ["y", "sample", "Error", "mod", "select", "2nd", "Größe (m²)", "it's", 'a"b']
LEVELS = ["", "a,b", "c:d;", "it's", "back\\slash", "50%", "line\nbreak", "<script>", "=1+1"]


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.uniform(0, 10, 600), "b": rng.normal(size=600), "k": rng.choice(list("pqqr"), 600)})
    return X, 2 * X.a + 8 * (X.b > 0.3) + 5 * (X.k == "p") + rng.normal(0, 0.5, 600)


def test_awkward_names(learner, views_agree):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, len(NAMES)))
    y = X.sum(axis=1) + 5 * (X[:, 3] > 0)
    named = pd.DataFrame(X, columns=NAMES)
    np.testing.assert_array_equal(views_agree(learner().fit(named, y), named), learner().fit(X, y).predict(X))


def test_awkward_levels(learner, views_agree):
    X = pd.DataFrame({"k": LEVELS * 30})
    y = np.tile(np.arange(len(LEVELS)) % 3 * 10.0, 30)
    model = learner().fit(X, y)
    np.testing.assert_allclose(views_agree(model, X), y, atol=1e-6)
    assert "line\nbreak" not in str(model.theory_)


def test_unseen_levels_and_new_gaps(learner, table, views_agree):
    X, y = table
    model = learner().fit(X, y)
    rows = pd.DataFrame({"a": [1, 1, 1, 1, np.nan], "b": 0.0, "k": ["new", None, "q", "p", "p"]})
    with pytest.warns(DataWarning, match="does not know 'new'"):
        unseen, missing, commonest, other, gap = views_agree(model, rows)
    assert unseen == missing == commonest == pytest.approx(2, abs=0.3)
    assert (other, gap) == pytest.approx((7, 5 + 2 * X.a.median()), abs=0.3)


def test_missing_values_are_learned_from(learner, table, views_agree):
    X, y = table
    X = X.assign(a=X.a.mask(X.index % 5 == 0), k=X.k.mask(X.index % 7 == 0))
    y = 30 * X.a.isna() - 20 * X.k.isna() + y % 0.1
    model = learner().fit(X, y)
    np.testing.assert_allclose(views_agree(model, X), y, atol=0.1)
    assert "a is " in str(model.theory_)


def test_unnamed_and_reordered_columns(learner, table):
    X, y = table
    assert "x0" in str(learner().fit(X[["a", "b"]].to_numpy(), y).theory_)
    model = learner().fit(X, y)
    with pytest.raises(ValueError, match="same order"):
        model.predict(X[["k", "b", "a"]])
    np.testing.assert_array_equal(model.theory_.predict(X[["k", "b", "a"]]), model.predict(X))


@pytest.mark.parametrize(("factor", "offset", "unit"), [(1e-9, 0, 1), (1e12, 0, 1), (1, 1.7e9, 1), (1, 0, 1e-12)])
def test_scales_and_offsets(learner, cars, factor, offset, unit, views_agree):
    X, y = cars
    expected = learner().fit(X[::2], y[::2]).score(X[1::2], y[1::2])
    X, y = X.assign(model_year=X.model_year + offset, weight=X.weight * unit), y * factor
    model = learner().fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) == pytest.approx(expected, abs=0.005)
    views_agree(model, X)


def test_printed_rules_can_be_worked_by_hand(learner, cars):
    X, y = cars
    X = X.assign(weight=X.weight * 2000, model_year=X.model_year + 1.7e9)
    y = y * 1e-2
    model = learner().fit(X, y)
    X.loc[:5, "weight"] *= 1000
    np.testing.assert_allclose(
        worked_by_hand(model.theory_.to_text(), X), model.predict(X), rtol=0, atol=1e-3 * y.std()
    )


@pytest.mark.parametrize(("rows", "columns", "slope"), [(50, 2, 0), (1, 1, 1), (2, 3, 1), (8, 40, 1), (30, 300, 1)])
def test_tiny_tables_and_constant_targets(learner, rows, columns, slope, views_agree):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, columns))).add_prefix("c")
    y = 7 + slope * X.c0
    predictions = views_agree(learner().fit(X, y), X)
    assert np.abs(predictions - y).max() <= np.abs(y.mean() - y).max() + 1e-6


def test_degenerate_columns(learner, table, views_agree):
    X, y = table
    X = X.assign(constant=3.0, empty=np.nan, none=None, twin=X.a, near=X.a + 1e-9 * X.b, sum=X.a + X.b, one="x")
    model = learner().fit(X, y)
    assert np.abs(views_agree(model, X) - y).mean() < 0.5
    assert max(abs(term.coefficient) for rule in model.theory_.all_rules for term in rule.model.terms) < 10
    assert learner().fit(X[["constant", "empty"]], y).theory_.size == 1


def test_identifiers_and_thousands_of_levels(learner, views_agree):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=20_000), "id": [f"c{i}" for i in range(20_000)]})
    X["shop"] = [f"s{i}" for i in rng.integers(0, 5000, len(X))]
    model = learner().fit(X, X.x + rng.normal(size=len(X)))
    assert [attribute.name for attribute in model.theory_.inputs] == ["x"]
    assert np.abs(views_agree(model, X[:50]) - X.x[:50]).max() < 0.1


def test_booleans_nullable_integers_and_dates(learner, views_agree):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"flag": rng.random(900) < 0.5, "count": pd.array(rng.integers(0, 9, 900), "Int64")})
    X["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 90, 900), unit="D")
    y = 3.0 * X.flag + X["count"].astype(float) + 20 * (X.day > "2020-02-14") + 0.1 * X.day.dt.day_of_year
    X.loc[:3, "count"] = pd.NA
    model = learner().fit(X, y)
    assert np.abs(views_agree(model, X) - y).mean() < 0.1
    assert "2020-02-14" in str(model.theory_)


def test_two_bounds_are_one_interval_and_thresholds_are_exact(learner, views_agree):
    X = pd.DataFrame({"x": np.tile(np.arange(30) / 10, 10)})
    y = 5.0 * X.x.between(1.05, 2.05)
    model = learner().fit(X, y)
    assert (Interval("x", 1.05, 2.05),) in [rule.conditions for rule in model.theory_.rules]
    np.testing.assert_allclose(
        views_agree(model, pd.DataFrame({"x": [1.05, np.nextafter(1.05, 2), 2.05]})), [0, 5, 5], atol=1e-6
    )


def test_far_values_are_limited(learner, table, views_agree):
    X, y = table
    far = X[:3].assign(a=1e4)
    model = learner().fit(X, y)
    assert (views_agree(model, far) <= y.max() + 0.2 * np.ptp(y)).all()
    assert (model.explain(far)["limit"] < -1e4).all()
    assert (learner(extrapolation=None).fit(X, y).predict(far) > 1e4).all()


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("target", np.nan, "'target', row 7: the value is missing"),
        ("target", np.inf, "'target', row 7: the value is infinite"),
        ("target", "many", "'target', row 7: 'many' is not a number"),
        ("a", -np.inf, "'a', row 7: the value is infinite"),
        ("a", "lots", "'a', row 7: 'lots' is not a number"),
        ("w", -1.0, "'w', row 7: the weight is negative"),
    ],
)
def test_a_bad_cell_is_named(learner, table, column, value, message):
    frame = table[0].assign(target=table[1], w=1.0).astype({column: object})
    frame.loc[7, column] = value
    with pytest.raises(DataError, match=message):
        learner().fit(frame[["a", "b", "k"]], frame.target, frame.w)


def test_no_rows_and_too_many_columns(learner, table):
    with pytest.raises(DataError, match="no rows"):
        learner().fit(table[0][:0], table[1][:0])
    with pytest.raises(DataError, match="limit is 50,000"):
        learner().fit(np.zeros((2, 50_001)), [0, 1])


def test_limits_leave_cancelling_slopes_alone(learner):
    rng = np.random.default_rng(0)
    baseline, signal = rng.normal(0, 20, 200), rng.random(200)
    model = learner().fit(np.column_stack([baseline, baseline + signal]), signal + rng.normal(0, 0.01, 200))
    assert model.predict(np.array([[90, 90.5]])) == pytest.approx(0.5, abs=0.05)


def test_thousands_of_useless_columns_are_left_out(learner):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(700, 3000))
    y = 3 * X[:, 17] + 4 * (X[:, 2990] > 0) + rng.normal(0, 0.3, 700)
    model = learner().fit(X[:200], y[:200])
    assert np.abs(model.predict(X[200:]) - y[200:]).mean() < 0.35
