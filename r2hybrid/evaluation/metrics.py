"""Errors of predictions. A figure that is undefined is NaN. Importing this does not import scikit-learn."""

import math
import numbers

import numpy as np
from numpy.typing import ArrayLike

from r2hybrid.data.schema import Floats
from r2hybrid.errors import DataError

__all__ = ["adjusted_r2", "mae", "mse", "nmse", "r2", "rmse"]


def mae(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """The mean absolute error, which Torgo (1995) calls MAD."""
    actual, predicted = paired(y_true, y_pred)
    return float(np.abs(actual - predicted).mean())


def mse(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """The mean squared error."""
    actual, predicted = paired(y_true, y_pred)
    return float(np.square(actual - predicted).mean())


def rmse(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """The root of the mean squared error."""
    return math.sqrt(mse(y_true, y_pred))


def nmse(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """The mean squared error over the variance of `y_true`. Undefined if all its values are equal."""
    actual, predicted = paired(y_true, y_pred)
    span = np.ptp(actual)  # unlike the variance, this is exactly 0 for a constant
    if not span:
        return math.nan
    return float(np.square((actual - predicted) / span).mean() / np.var((actual - actual[0]) / span))


def r2(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """1 - NMSE. It is negative for predictions worse than the mean."""
    return 1 - nmse(y_true, y_pred)


def adjusted_r2(y_true: ArrayLike, y_pred: ArrayLike, n_predictors: int) -> float:
    """1 - (1 - R²)(n - 1) / (n - n_predictors - 1) on n rows. Undefined unless n > n_predictors + 1."""
    if not isinstance(n_predictors, numbers.Integral) or n_predictors < 0:
        raise DataError(f"n_predictors must be a whole number from 0, but it is {n_predictors!r}.")
    actual, predicted = paired(y_true, y_pred)
    freedom = len(actual) - n_predictors - 1
    return 1 - nmse(actual, predicted) * (len(actual) - 1) / freedom if freedom > 0 else math.nan


def paired(y_true: ArrayLike, y_pred: ArrayLike) -> tuple[Floats, Floats]:
    """Both as finite vectors of the same length."""
    actual, predicted = _vector(y_true, "y_true"), _vector(y_pred, "y_pred")
    if len(actual) != len(predicted):
        raise DataError(f"y_true has {len(actual)} values, but y_pred has {len(predicted)}.")
    return actual, predicted


def _vector(cells: ArrayLike, name: str) -> Floats:
    try:
        values = np.asarray(cells, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise DataError(f"{name} must hold numbers: {error}.") from None
    if values.shape[1:] not in ((), (1,)) or not values.ndim or not values.size:
        raise DataError(f"{name} must be one column with at least one value, but it has shape {values.shape}.")
    for row in np.flatnonzero(~np.isfinite(values))[:1]:
        raise DataError(f"{name}, row {row}: the value is {'missing' if np.isnan(values[row]) else 'infinite'}.")
    return values.ravel()
