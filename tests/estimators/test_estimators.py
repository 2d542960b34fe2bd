"""What holds for both learners."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

from r2hybrid import AdditiveR2Regressor, R2Regressor, load
from r2hybrid.errors import DataError

pytestmark = pytest.mark.parametrize("learner", [AdditiveR2Regressor, R2Regressor])


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks(learner):
    excuse = "A weight is not a count of rows: a rule needs ten rows, whatever they weigh."
    check_estimator(learner(), expected_failed_checks={"check_sample_weight_equivalence_on_dense_data": excuse})
    check_dataframe_column_names_consistency(learner.__name__, learner())


def test_a_zero_weight_drops_its_row_and_the_scale_of_weights_changes_nothing(learner, cars):
    X, y = cars
    weights = np.random.default_rng(0).choice([0, 0.3, 1, 2.7], len(y))
    kept = weights > 0
    expected = learner().fit(X[kept], y[kept], weights[kept]).theory_
    assert learner().fit(X, y.where(kept, 1e6), weights).theory_ == expected
    assert learner().fit(X, y, weights * 1e-7 / 3).theory_ == expected
    assert learner().fit(X, y, np.full(len(y), 7.0)).theory_ == learner().fit(X, y).theory_


def test_weights_pull_the_fit(learner):
    X, y = np.zeros((100, 1)), np.tile([0.0, 1.0], 50)
    assert learner().fit(X, y, 1 + 2 * y).predict(X[:1]) == pytest.approx(0.75)


def test_polars_and_pandas_give_the_same_theory(learner, cars):
    X, y = cars
    X = X.assign(new=X.model_year > 76, built=pd.to_datetime("19" + X.model_year.astype(str)))
    frame = pl.DataFrame({name: [None if pd.isna(cell) else cell for cell in X[name].tolist()] for name in X})
    model = learner().fit(frame, pl.Series("mpg", y.to_numpy()))
    assert model.theory_ == learner().fit(X.astype({"origin": "category"}), y).theory_
    np.testing.assert_array_equal(model.predict(frame), model.predict(X))


def test_pickles_and_files_keep_the_model_and_hold_no_rows(learner, cars, tmp_path):
    X, y = cars
    model = learner(intervals=True).fit(X, y)
    model.save(tmp_path / "model.json")
    for copy in (pickle.loads(pickle.dumps(model)), load(tmp_path / "model.json")):
        assert (type(copy), copy.get_params(), copy.theory_) == (learner, model.get_params(), model.theory_)
        np.testing.assert_array_equal(copy.predict_interval(X), model.predict_interval(X))
        np.testing.assert_array_equal(copy.feature_importances_, model.feature_importances_)
    assert X.weight.to_numpy(float)[:8].tobytes() not in pickle.dumps(model)


def test_fits_in_threads_and_processes_agree(learner, cars):
    expected = learner().fit(*cars).theory_
    with ThreadPoolExecutor(4) as pool:
        assert all(model.theory_ == expected for model in pool.map(lambda _: learner().fit(*cars), range(12)))
    searches = [GridSearchCV(learner(), {"extrapolation": [0.0, None]}, cv=2, n_jobs=n).fit(*cars) for n in (1, 2)]
    np.testing.assert_array_equal(*(search.cv_results_["mean_test_score"] for search in searches))


def test_explanations_sum_to_predictions_and_importances_find_the_cause(learner):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"noise": rng.random(500), "small": rng.random(500), "big": rng.choice(["u", "v"], 500)})
    model = learner().fit(X, 10 * (X.big == "u") + 4 * X.small + rng.normal(0, 0.1, 500))
    np.testing.assert_allclose(model.explain(X).sum(axis=1), model.predict(X))
    assert model.feature_importances_ == pytest.approx([0, 0.21, 0.79], abs=0.04)


def test_intervals_cover_new_rows_and_widen_with_the_noise(learner):
    def table(n, seed):
        rng = np.random.default_rng(seed)
        X = rng.random((n, 3))
        return X, 5 * X[:, 0] + rng.normal(size=n) * (0.2 + 2 * X[:, 1])

    def intervals(n, seed):
        return learner(intervals=True).fit(*table(n, seed)).predict_interval(X, level=0.9).T

    X, y = table(4000, 99)
    low, high = intervals(4000, 0)
    assert 0.87 <= np.mean((low <= y) & (y <= high)) <= 0.93
    assert (high - low)[X[:, 1] > 0.8].mean() > 2.5 * (high - low)[X[:, 1] < 0.2].mean()
    assert np.mean([(low <= y) & (y <= high) for low, high in (intervals(200, seed) for seed in range(15))]) >= 0.87


def test_groups_keep_the_error_honest(learner):
    rng = np.random.default_rng(0)
    customer = np.repeat(np.arange(25), 20)
    X, y = pd.DataFrame({"customer": customer.astype(str)}).astype("category"), rng.normal(size=25)[customer]
    assert learner(intervals=True).fit(X, y).held_out_error_.r2 > 0.8
    assert learner(intervals=True).fit(X, y, groups=customer).held_out_error_.r2 < 0.1


def test_a_failed_fit_leaves_the_model_as_it_was(learner, cars):
    X, y = cars
    model = learner().fit(X, y)
    expected = model.predict(X)
    with pytest.raises(DataError):
        model.fit(X[["weight"]].replace(3504, np.inf), y)
    np.testing.assert_array_equal(model.predict(X), expected)


@pytest.mark.parametrize("value", [-1, "far", np.nan])
def test_a_bad_setting_is_named(learner, value, cars):
    with pytest.raises(ValueError, match="extrapolation must be"):
        learner(extrapolation=value).fit(*cars)
