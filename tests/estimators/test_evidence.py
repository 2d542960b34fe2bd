"""What counts as evidence: copies do not, uneven weights count for less, and a handful of rows for little."""

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.model_selection import GroupKFold, cross_validate

from r2hybrid import AdditiveR2Regressor, R2Regressor, compare

pytestmark = pytest.mark.parametrize("learner", [AdditiveR2Regressor, R2Regressor])


@pytest.mark.parametrize("extra", ["nothing", "serial number", "name", "uneven"])
def test_copied_noise_is_one_constant_with_honest_errors(learner, extra):
    rng = np.random.default_rng(1)
    fresh = pd.DataFrame(rng.normal(size=(2100, 4)).round(3), columns=list("abcy"))
    rows = rng.permutation(np.repeat(np.arange(100), rng.integers(1, 12, 100) if extra == "uneven" else 8))
    X = fresh.iloc[rows]
    if extra == "serial number":
        X, fresh = X.assign(id=np.arange(len(X))), fresh.assign(id=400)
    if extra == "name":
        X, fresh = X.assign(name=[f"n{row}" for row in rows]), fresh.assign(name=None)
    model = learner(intervals=True).fit(X.drop(columns="y"), X.y)
    assert model.n_copies_ == len(X) - 100
    assert model.theory_.size <= 2
    assert model.held_out_error_.r2 < 0.05
    low, high = model.predict_interval(fresh.drop(columns="y")[100:]).T
    assert fresh.y[100:].between(low, high).mean() > 0.8
    assert compare({"rules": learner()}, X.drop(columns="y"), X.y, cv=3).to_frame().r2["rules"] < 0.05


def test_a_table_copied_whole_gives_the_same_theory(learner, cars):
    X, y = cars
    assert learner().fit(pd.concat([X] * 3), pd.concat([y] * 3)).theory_ == learner().fit(X, y).theory_


def test_rows_that_repeat_by_nature_all_count(learner):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.integers(1, 7, 5000), "zone": rng.choice(list("abcdefgh"), 5000)})
    X = X.assign(premium=X.age * 13.37 + (X.zone < "c") * 0.011, band=X.age // 2, area=X.zone.str.upper())
    events = (rng.random(5000) < 0.03 * X.age).astype(float)
    assert learner().fit(X, events).n_copies_ == 0
    assert learner().fit(X[["age", "zone"]], X.premium).n_copies_ == 0
    idle = rng.normal(size=(1000, 6)) * (np.arange(1000) < 600)[:, None]
    assert learner().fit(idle[:, 1:], idle[:, 0]).n_copies_ == 0


def test_uneven_weights_do_not_breed_rules(learner):
    rules, errors = [], []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        X = rng.uniform(-1, 1, (3000, 5))
        truth = np.where(X[:, 0] > 0.2, 3 + 2 * X[:, 1], -X[:, 2])
        model = learner().fit(X, truth + rng.normal(0, 0.5, 3000), rng.lognormal(0, 2, 3000))
        rules.append(len(model.theory_.rules))
        errors.append(np.median(np.abs(model.predict(X) - truth)))
    assert np.mean(rules) < 3
    assert np.mean(errors) < 0.1


def test_no_term_rests_on_a_handful_of_rows_unless_they_leave_no_doubt(learner):
    def flags_used(seed, effect):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame({f"flag{k}": rng.permutation(2500) < 8 for k in range(6)}).astype(float)
        X["x"] = rng.random(2500)
        y = 1000 * X.x + effect * X.flag0 + rng.lognormal(5, 1, 2500)
        rules = learner().fit(X, y).theory_.rules
        return {name for rule in rules for name in rule.model.attributes} - {"x"}

    assert sum(len(flags_used(seed, 0)) for seed in range(15)) == 0
    assert flags_used(0, 4000) == {"flag0"}


def test_intervals_and_committees_work_on_the_multiprocessing_back_end(learner, cars):
    model = learner(intervals=True, **({"n_committees": 2, "n_jobs": 2} if learner is AdditiveR2Regressor else {}))
    expected = model.fit(*cars).held_out_error_
    with joblib.parallel_config("multiprocessing", n_jobs=2):
        assert model.fit(*cars).held_out_error_ == expected
        assert not compare({"rules": learner()}, *cars, cv=2).to_frame().failed_folds.any()


def test_groups_may_be_routed_to_a_splitter_or_to_the_intervals_too(learner):
    groups = np.repeat(np.arange(24), 10)
    X, y = pd.DataFrame({"customer": groups}).astype("category"), np.random.default_rng(0).normal(size=24)[groups]

    def inner_r2(model):
        results = cross_validate(model, X, y, cv=GroupKFold(2), params={"groups": groups}, return_estimator=True)
        return results["estimator"][0].held_out_error_.r2

    with sklearn.config_context(enable_metadata_routing=True):
        assert inner_r2(learner(intervals=True)) > 0.5
        assert inner_r2(learner(intervals=True).set_fit_request(groups=True)) < 0.1
