import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

from r2hybrid import datasets, metrics
from r2hybrid.baselines import kernels
from r2hybrid.baselines.regressors import PAPER, M5Regressor
from r2hybrid.errors import DataError, DataWarning

each_rival = pytest.mark.parametrize("name", PAPER)


def mixed_table(n=300):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "size": rng.uniform(0, 10, n),
            "colour": rng.choice(["red", "green", "blue"], n),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 300, n), "D"),
            "constant": 1.0,
            "empty": np.nan,
        }
    )
    y = X["size"] + 20 * (X["colour"] == "green") + rng.normal(0, 0.1, n)
    X.loc[::25, "size"] = X.loc[5::50, "colour"] = None
    return X.assign(twin=X["size"]), y.rename("price")


@each_rival
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_follows_scikit_learn(name):
    assert {check["status"] for check in check_estimator(clone(PAPER[name]))} <= {"passed", "skipped"}


@each_rival
@pytest.mark.filterwarnings("error")
def test_takes_levels_dates_and_gaps(name):
    X, y = mixed_table()
    model = clone(PAPER[name]).fit(X[:200], y[:200])
    assert metrics.r2(y[200:], model.predict(X[200:])) > 0.8
    with pytest.warns(DataWarning, match="does not know 'mauve'"):
        np.testing.assert_array_equal(model.predict(X.assign(colour="mauve")), model.predict(X.assign(colour=None)))
    assert model.predict(X[:0]).shape == (0,)


@each_rival
@pytest.mark.parametrize("X", [np.eye(2), np.eye(5, 40), np.ones((6, 1)), pd.DataFrame({"only": ["a"] * 6})])
def test_a_constant_target_on_a_degenerate_table(name, X):
    np.testing.assert_allclose(clone(PAPER[name]).fit(X, np.full(len(X), 0.1)).predict(X), 0.1)


@each_rival
@pytest.mark.parametrize("scale", [1e-9, 1e12])
def test_units_do_not_matter(name, scale):
    X, y = datasets.make("L1", 200)
    plain = clone(PAPER[name]).fit(X, y).score(X, y)
    assert clone(PAPER[name]).fit(X + 1.7e9, y * scale).score(X + 1.7e9, y * scale) == pytest.approx(plain, abs=1e-3)


def test_the_root_split_reduces_the_deviation_most():
    rng = np.random.default_rng(1)
    values, target = rng.integers(0, 12, (4, 60)).astype(float), rng.normal(size=60)
    nodes, gaps = kernels.grow(values, target, np.argsort(values, axis=1), np.zeros(4, np.int64))
    left_over = {
        (column, cut): sum(side.sum() * target[side].std() for side in (x <= cut, x > cut))
        for column, x in enumerate(values)
        for cut in np.unique(x)
        if 2 <= (x <= cut).sum() <= len(x) - 2
    }
    assert (nodes[0, kernels.COLUMN], gaps[0, 0]) == min(left_over, key=left_over.get)


def test_a_planted_tree_comes_back_and_prints():
    x = np.arange(100.0)
    y = pd.Series(np.where(x < 50, 2 * x + 1, 900 - 5 * x), name="cost")
    model = M5Regressor(smoothing=0).fit(pd.DataFrame({"x": x, "noise": np.sin(x)}), y)
    assert str(model.tree_).splitlines() == [
        "A model tree with 2 leaves, size 5.",
        "x <= 49.5: cost = 1 + 2 * x  (50 rows)",
        "x > 49.5: cost = 900 - 5 * x  (50 rows)",
    ]


def test_smoothing_blends_a_leaf_with_its_parent():
    x = np.arange(100.0)
    y = np.where(x < 50, 2 * x + 1, 900 - 5 * x)
    parent = np.polyval(np.polyfit(x, y, 1), x)
    np.testing.assert_allclose(M5Regressor().fit(x[:, None], y).predict(x[:, None]), (50 * y + 15 * parent) / 65)


def test_levels_are_grouped_by_their_targets():
    X = pd.DataFrame({"c": list("abcd") * 10})
    model = M5Regressor("mean", 0).fit(X, 10.0 * X["c"].isin(["a", "c"]).to_numpy())
    assert str(model.tree_).splitlines()[1:] == ["c in {b, d}: y = 0  (20 rows)", "c in {a, c}: y = 10  (20 rows)"]


def test_the_kinds_of_leaves():
    X, y = datasets.make("NL1", 300)
    terms = {
        leaves: np.mean([np.count_nonzero(leaf.slopes) for leaf in M5Regressor(leaves, 0).fit(X, y).tree_.leaves])
        for leaves in ("mean", "simplified", "full")
    }
    assert 0 == terms["mean"] < terms["simplified"] < terms["full"]


def test_a_pickled_tree_is_the_same():
    model = M5Regressor().fit(*mixed_table())
    assert str(pickle.loads(pickle.dumps(model)).tree_) == str(model.tree_)


@pytest.mark.parametrize("settings", [{"leaves": "cubic"}, {"smoothing": -1}])
def test_bad_settings_are_named(settings):
    with pytest.raises(DataError, match=next(iter(settings))):
        M5Regressor(**settings).fit(*datasets.make("L1"))
