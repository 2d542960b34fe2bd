import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as reference

from r2hybrid import metrics
from r2hybrid.errors import DataError

ACTUAL, NOISE = np.random.default_rng(0).normal(size=(2, 50))


@pytest.mark.parametrize("scale", [1e-9, 1.0, 1e12])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (metrics.mae, reference.mean_absolute_error),
        (metrics.mse, reference.mean_squared_error),
        (metrics.rmse, reference.root_mean_squared_error),
        (metrics.r2, reference.r2_score),
        (metrics.nmse, lambda actual, predicted: 1 - reference.r2_score(actual, predicted)),
    ],
)
def test_agrees_with_scikit_learn(ours, theirs, scale):
    actual, predicted = scale * ACTUAL, scale * (ACTUAL + 2 * NOISE)
    assert ours(actual, predicted) == pytest.approx(theirs(actual, predicted), rel=1e-12, abs=0)


def test_adjusted_r2_worked_by_hand():
    assert metrics.adjusted_r2([1, 2, 3, 4, 5], [1, 2, 3, 4, 6], 2) == pytest.approx(1 - 0.1 * 4 / 2)


def test_undefined_figures_are_nan():
    assert math.isnan(metrics.nmse([0.1] * 3, [0.1, 0.2, 0.3]))
    assert math.isnan(metrics.r2([4], [4]))
    assert math.isnan(metrics.adjusted_r2([1, 2, 3], [1, 2, 4], 2))


def test_a_column_is_matched_row_by_row():
    assert metrics.mae(pd.DataFrame({"y": [1, 2, 3]}), pd.Series([1, 2, 6], index=[2, 1, 0])) == 1


@pytest.mark.parametrize(
    ("actual", "predicted", "message"),
    [
        ([1, 2], [1], "2 values, but y_pred has 1"),
        ([], [], "at least one value"),
        (1, 1, "one column"),
        ([[1, 2]], [[1, 2]], "one column"),
        ([1, None], [1, 2], "y_true, row 1: the value is missing"),
        ([1, 2], [np.inf, 2], "y_pred, row 0: the value is infinite"),
        (["tall"], [1], "must hold numbers"),
    ],
)
def test_bad_input_is_named(actual, predicted, message):
    with pytest.raises(DataError, match=message):
        metrics.rmse(actual, predicted)


@pytest.mark.parametrize("count", [-1, 1.5])
def test_the_number_of_predictors_is_checked(count):
    with pytest.raises(DataError, match="n_predictors"):
        metrics.adjusted_r2(ACTUAL, NOISE, count)


def test_scikit_learn_stays_unloaded():
    code = "import sys; from r2hybrid import metrics; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
