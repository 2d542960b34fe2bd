"""Rows beyond what training saw: between its values, past its range, and later in time."""

import numpy as np
import pandas as pd
import pytest

from r2hybrid import AdditiveR2Regressor, R2Regressor, load

pytestmark = pytest.mark.parametrize("learner", [AdditiveR2Regressor, R2Regressor])

DAYS = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=1460)})


@pytest.mark.parametrize("step", [0.7, 1.0, 1.1, 1.9])
def test_thresholds_part_neighbours_in_either_precision(learner, step):
    double = np.tile(np.arange(30) / 10, 12)[:, None]
    single = double.astype(np.float32)
    y = 10.0 * (double[:, 0] > step + 0.01)
    for trained, asked in ((single, double), (double, single)):
        model = learner().fit(trained, y)
        np.testing.assert_allclose(model.predict(asked), y, atol=1e-6)
        (condition,) = model.theory_.rules[1].conditions
        assert (condition.above or condition.up_to) == pytest.approx(step + 0.05)


@pytest.mark.parametrize("slope", [0.06, -0.06])
@pytest.mark.parametrize("X", [DAYS, np.arange(1460.0)[:, None]], ids=["dates", "numbers"])
def test_a_straight_trend_continues_but_not_for_ever(learner, X, slope):
    y = 200 + slope * np.arange(1460) + np.random.default_rng(0).normal(size=1460)
    model = learner().fit(X[:1095], y[:1095])
    assert np.sqrt(np.mean((y[1095:] - model.predict(X[1095:])) ** 2)) < 1.1
    absurd = X[:1] + (pd.Timedelta(days=70_000) if X is DAYS else 1e9)
    assert abs(model.predict(absurd)[0] - y[1094]) < 1.2 * np.ptp(y[:1095])
    held = learner(extrapolation=0.1).fit(X[:1095], y[:1095])
    assert abs(held.predict(X[-1:])[0] - y[1094]) < 0.15 * np.ptp(y[:1095])


def test_a_slope_that_fades_at_its_end_is_held(learner):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, (400, 1))
    model = learner().fit(x, np.minimum(x[:, 0], 8) + rng.normal(0, 1.5, 400))
    assert model.predict(np.array([[15.0]])) == model.predict(np.array([[11.0]]))


def test_a_table_in_time_is_also_judged_on_its_latest_rows(learner, tmp_path):
    held, ratios = [], []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        y = 500 + rng.normal(size=1460).cumsum() + rng.normal(size=1460)
        rows = rng.permutation(1170)
        learner(intervals=True).fit(DAYS.iloc[rows], y[rows]).save(tmp_path / "model.json")
        model = load(tmp_path / "model.json")
        low, high = model.predict_interval(DAYS[1170:]).T
        held.append(np.mean((low <= y[1170:]) & (y[1170:] <= high)))
        latest = model.held_out_error_.latest
        ratios.append(latest.error.rmse / model.held_out_error_.rmse)
        assert np.ptp(model.predict_interval(DAYS[500:501])) < np.mean(high - low) / 1.5
    assert np.mean(held) > 0.75
    assert np.median(ratios) > 3
    earlier = learner().fit(DAYS[:936], y[:936])
    assert latest.error.rows == 234
    assert latest.error.mae == pytest.approx(np.abs(earlier.predict(DAYS[936:1170]) - y[936:1170]).mean(), rel=0.01)


@pytest.mark.parametrize("sign", [1, -1])
def test_intervals_stay_on_the_targets_side_of_zero(learner, sign):
    rng = np.random.default_rng(0)
    X = rng.random((500, 2))
    y = sign * (rng.random(500) < 0.3) * rng.lognormal(3 * X[:, 0])
    bounds = sign * learner(intervals=True).fit(X, y).predict_interval(X)
    assert bounds.min() == 0 < bounds.max()
