"""Predictions are means: totals balance, rare segments get their full value, and only typos are left out."""

import numpy as np
import pandas as pd
import pytest

from r2hybrid import AdditiveR2Regressor, R2Regressor, load
from r2hybrid.errors import DataWarning

pytestmark = [
    pytest.mark.filterwarnings("error"),
    pytest.mark.parametrize("learner", [AdditiveR2Regressor, R2Regressor]),
]


def skewed_target(kind, X, rng):
    risk = np.exp(0.6 * X[:, 0] + 0.8 * (X[:, 1] > 0.5))
    n = len(X)
    return {
        "rare events": (rng.random(n) < 0.02 * risk).astype(float),
        "mostly zeros": (rng.random(n) < 0.1 * risk) * rng.lognormal(7, 1.5, n),
        "heavy tail": risk * (1 + rng.pareto(1.3, n)),
        "losses": -risk * rng.lognormal(0, 1.5, n),
        "cut off": np.maximum(X[:, 0] + X[:, 1] - 1.5 + rng.normal(size=n), 0),
        "nearly cancels": risk * (rng.exponential(size=n) - 0.97),
    }[kind]


@pytest.mark.parametrize("kind", ["rare events", "mostly zeros", "heavy tail", "losses", "cut off", "nearly cancels"])
@pytest.mark.parametrize("n", [300, 6000])
def test_training_totals_balance(learner, kind, n):
    rng = np.random.default_rng(n)
    X = rng.normal(size=(n, 4))
    y = skewed_target(kind, X, rng)
    assert learner().fit(X, y).predict(X).sum() == pytest.approx(y.sum(), rel=1e-3)
    weights = rng.uniform(0.2, 3, n)
    assert weights @ learner().fit(X, y, weights).predict(X) == pytest.approx(weights @ y, rel=1e-3)


def test_the_mean_of_a_yes_or_no_is_a_chance(learner):
    x = np.linspace(0, 1, 200)[:, None]
    assert learner().fit(x, 1.0 * (np.random.default_rng(0).random(200) < x[:, 0])).theory_.limits == (0, 1)


@pytest.mark.parametrize("noise", [0, 1])
def test_a_rare_segment_gets_its_full_value(learner, noise):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"plan": ["enterprise"] * 20 + ["free"] * 1980})
    y = 100.0 * (X.plan == "enterprise") + rng.normal(0, noise, 2000)
    assert learner().fit(X, y).predict(X[19:21]) == pytest.approx([100, 0], abs=0.01 + 0.6 * noise)


def test_a_segment_that_differs_only_in_its_large_values_gets_its_mean(learner):
    if learner is R2Regressor:
        pytest.skip("R² rates a cut by the MAD, which such a segment leaves as it is")
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"zone": rng.choice(list("abcd"), 8000), "x": rng.normal(size=8000)})
    large = rng.random(8000) < 0.05
    y = rng.normal(size=8000) + large * np.where(X.zone == "a", 400, 20)
    predictions = learner().fit(X, y).predict(X)
    for zone in ("a", "b"):
        assert predictions[X.zone == zone].mean() == pytest.approx(y[X.zone == zone].mean(), rel=0.1, abs=0.3)


@pytest.mark.parametrize("typo", [999_999, -9999, 2600])
def test_a_mistyped_target_is_set_aside_and_named(learner, cars, typo, tmp_path):
    X, y = cars
    with pytest.warns(DataWarning, match=f"row 17: its target, {typo},"):
        model = learner(intervals=True).fit(X, y.mask(y.index == 17, typo))
    expected = learner(intervals=True).fit(X.drop(index=17), y.drop(index=17))
    assert (model.theory_, model.held_out_error_) == (expected.theory_, expected.held_out_error_)
    model.save(tmp_path / "model.json")
    assert [(row.row, row.target) for row in load(tmp_path / "model.json").set_aside_] == [("row 17", typo)]


def test_real_heavy_tails_keep_every_row(learner):
    rng = np.random.default_rng(0)
    X = rng.random((1000, 1))
    for _ in range(20):
        for y in (rng.pareto(0.8, 1000), rng.lognormal(0, 3, 1000), rng.standard_cauchy(1000)):
            assert learner().fit(X, y).set_aside_ == ()


def test_a_far_target_that_its_row_explains_is_kept(learner):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"people": np.r_[2000.0, rng.uniform(1, 10, 299)], "plan": ["basic"] * 298 + ["fleet"] * 2})
    assert learner().fit(X, 3 * X.people + rng.normal(size=300)).set_aside_ == ()
    assert learner().fit(X, 5000 * (X.plan == "fleet") + rng.normal(size=300)).set_aside_ == ()
