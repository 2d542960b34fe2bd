import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from scipy import stats
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, LeaveOneGroupOut, TimeSeriesSplit, cross_val_score
from sklearn.pipeline import make_pipeline

from r2hybrid import R2Regressor, baselines, compare, datasets
from r2hybrid.errors import DataError
from r2hybrid.evaluation.comparison import corrected_p_value
from r2hybrid.evaluation.folds import split

X, y = datasets.make("NL1", 60)
RIVALS = {"mean": DummyRegressor(), "linear": LinearRegression()}


class NeedsFirstRow(DummyRegressor):
    def fit(self, X, y):
        if 0 not in X.index:
            raise RuntimeError("no first row\nand more")
        return super().fit(X, y)


class PredictsNan(DummyRegressor):
    def predict(self, X):
        return np.full(len(X), np.nan)


@pytest.mark.parametrize(
    ("cv", "splitter"), [(5, KFold(5, shuffle=True, random_state=0)), (TimeSeriesSplit(3), TimeSeriesSplit(3))]
)
def test_figures_match_scikit_learn(cv, splitter):
    frame = compare(RIVALS, X, y, cv).to_frame()
    expected = -cross_val_score(LinearRegression(), X, y, cv=splitter, scoring="neg_mean_absolute_error")
    assert frame.index.tolist() == ["mean", "linear"]
    assert frame.loc["linear", ["mad", "mad_sd"]].tolist() == pytest.approx([expected.mean(), expected.std(ddof=1)])


@pytest.mark.parametrize(
    "table",
    [
        (X.to_numpy(), y.to_numpy()),
        (X.to_numpy().tolist(), list(y)),
        (pl.DataFrame(X.to_dict("list")), pl.Series(list(y))),
    ],
)
def test_any_kind_of_table(table):
    assert compare(RIVALS, *table, 3).folds["mse"].tolist() == pytest.approx(
        compare(RIVALS, X, y, 3).folds["mse"].tolist()
    )


@pytest.mark.parametrize(("cv", "repeats", "count"), [(3, 2, 6), (LeaveOneGroupOut(), 1, 6)])
def test_groups_stay_together(cv, repeats, count):
    groups = np.array(["a", "b", "c", "d", "e", None] * 10)
    folds = split(X, y, cv, repeats, groups)
    assert len(folds) == count
    assert not any(set(groups[train]) & set(groups[test]) for train, test in folds)


def test_repeats_shuffle_anew_and_report_progress():
    calls = []
    result = compare(RIVALS, X, y, 3, repeats=2, progress=lambda *call: calls.append(call))
    assert calls == [(done, 12) for done in range(1, 13)]
    assert result.folds["mse"].nunique() == 12


def test_sizes_and_untouched_estimators():
    learners = {"r2": make_pipeline(R2Regressor("numeric")), "M5a": baselines.PAPER["M5a"], **RIVALS}
    sizes = compare(learners, X, y, 2).to_frame()["size"]
    assert sizes["r2"] >= 1 and sizes["M5a"] == 6 and np.isnan(sizes["mean"])
    assert not hasattr(baselines.PAPER["M5a"], "n_features_in_")


def test_the_correction_widens_the_plain_paired_test():
    differences = np.array([0.5, 0.1, 0.4, -0.1, 0.3])
    plain = stats.ttest_1samp(differences, 0)
    assert corrected_p_value(differences, 0.0) == pytest.approx(plain.pvalue)
    assert corrected_p_value(differences, 0.25) == pytest.approx(2 * stats.t.sf(plain.statistic / 1.5, 4))
    assert corrected_p_value(np.zeros(5), 0.25) == 1


def test_a_clear_loser_has_a_small_p_value():
    result = compare(RIVALS, *datasets.make("L1"))
    assert result.best == "linear"
    assert result.to_frame().loc["mean", "p_value"] < 0.01
    assert str(result).splitlines()[2].endswith("best")


def test_a_failure_is_shown_and_the_rest_is_kept():
    result = compare({"fussy": NeedsFirstRow(), "nan": PredictsNan(), **RIVALS}, X, y, 4)
    frame = result.to_frame()
    assert frame["failed_folds"].tolist() == [1, 4, 0, 0]
    assert frame["rmse"].isna().tolist() == [True, True, False, False]
    assert "fussy failed on 1 of 4: RuntimeError: no first row\n" in str(result)
    labels = [label.get_text() for label in result.plot(Figure().add_subplot()).get_yticklabels()]
    assert labels == ["fussy (failed)", "nan (failed)", "mean", "linear"]


def test_every_learner_may_fail():
    result = compare({"nan": PredictsNan()}, X, y, 2)
    assert result.best is None and "failed" in str(result)


def test_undefined_metrics_are_shown_so():
    assert str(compare(RIVALS, X[:8], y[:8], 8)).splitlines()[1].count("undefined") >= 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"estimators": [DummyRegressor()]}, "dict of named"),
        ({"cv": 1}, "cv must be"),
        ({"cv": 61}, r"number of rows \(60\)"),
        ({"cv": 3, "groups": [0, 1] * 30}, r"number of groups \(2\)"),
        ({"groups": [0]}, "one label for each"),
        ({"cv": []}, "at least one fold"),
        ({"cv": KFold(), "repeats": 2}, "repeats needs"),
        ({"repeats": 0}, "repeats must be"),
        ({"y": y[:5]}, "one value for each row"),
        ({"y": pd.Series([np.nan] * 60, name="mpg")}, "'mpg', row 0"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(DataError, match=message):
        compare(**{"estimators": RIVALS, "X": X, "y": y, **arguments})
