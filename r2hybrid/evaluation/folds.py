"""Split a table into folds, and score one estimator on one of them."""

import math
import time
import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, KFold, check_cv
from sklearn.utils import _safe_indexing as rows_of

from r2hybrid.data.columns import Table
from r2hybrid.data.encoding import learn_schema
from r2hybrid.errors import DataError, DataWarning
from r2hybrid.estimators.base import check_number
from r2hybrid.estimators.copies import Positions, originals
from r2hybrid.evaluation import metrics

_ERRORS = {"mad": metrics.mae, "mse": metrics.mse, "rmse": metrics.rmse, "nmse": metrics.nmse, "r2": metrics.r2}
METRICS = (*_ERRORS, "adjusted_r2")


class Fold(NamedTuple):
    train: NDArray[np.intp]
    test: NDArray[np.intp]


def split(X: Any, y: Any, cv: Any, repeats: int, groups: Any) -> list[Fold]:
    """A number of folds shuffles with a fixed seed for each repeat, and keeps groups or copied rows together."""
    check_number("repeats", repeats, 1, math.inf, "a whole number from 1", whole=True)
    if groups is not None:
        if np.shape(groups) != (len(y),):
            raise DataError(f"groups has shape {np.shape(groups)}, but needs one label for each of {len(y)} rows.")
        groups = pd.factorize(np.asarray(groups), sort=True, use_na_sentinel=False)[0]
    if cv is None or np.isscalar(cv):
        groups = _copy_groups(X, y) if groups is None else groups
        count, unit, kind = (len(y), "rows", KFold) if groups is None else (len(set(groups)), "groups", GroupKFold)
        check_number("cv", cv, 2, count, f"a number of folds from 2 to the number of {unit} ({count})", whole=True)
        splitters = [kind(cv, shuffle=True, random_state=seed) for seed in range(repeats)]
    elif repeats > 1:
        raise DataError("repeats needs a number of folds as cv. A splitter such as RepeatedKFold does its own repeats.")
    else:
        splitters = [check_cv(cv)]
    positions = np.arange(len(y))
    folds = [Fold(positions[a], positions[b]) for splitter in splitters for a, b in splitter.split(X, y, groups)]
    if not folds or not all(len(rows) for fold in folds for rows in fold):
        raise DataError("cv must give at least one fold, and each fold needs rows to train on and rows to test on.")
    return folds


def _copy_groups(X: Any, y: Any) -> Positions | None:
    try:
        attributes, values = learn_schema(Table(X))
    except (DataError, AttributeError):  # other estimators may take tables that ours do not
        return None
    return originals(attributes, values, np.asarray(y, np.float64))


def score(estimator: Any, X: Any, y: Any, fold: Fold) -> dict[str, Any]:
    """The metrics, the size and the time of the fit; or, under "failure", what went wrong."""
    table, target, actual = rows_of(X, fold.train), rows_of(y, fold.train), rows_of(y, fold.test)
    try:
        model = clone(estimator, safe=False)
        start = time.perf_counter()
        model.fit(table, target)
        seconds = time.perf_counter() - start
        with warnings.catch_warnings(action="ignore", category=DataWarning):  # a fold may well lack a level
            predicted = model.predict(rows_of(X, fold.test))
        errors = {name: metric(actual, predicted) for name, metric in _ERRORS.items()}
    except Exception as error:  # any learner may be compared, so any error may come
        return {"failure": f"{type(error).__name__}: {error}"}
    adjusted = metrics.adjusted_r2(actual, predicted, X.shape[1] if len(X.shape) > 1 else 1)
    return {**errors, "adjusted_r2": adjusted, "size": size_of(model), "seconds": seconds}


def size_of(model: Any) -> float:
    """The size of a fitted theory, or the model's `size_`. For a pipeline it is that of the last step."""
    model = model.steps[-1][1] if hasattr(model, "steps") else model
    return float(model.theory_.size if hasattr(model, "theory_") else getattr(model, "size_", math.nan))
