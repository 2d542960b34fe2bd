"""scikit-learn's conventions for the input of `fit` and `predict`, without its conversion of every table to floats."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from r2hybrid.data.columns import Table, in_memory
from r2hybrid.errors import DataError
from r2hybrid.estimators.examples import Examples


class TableRegressor(RegressorMixin, BaseEstimator):
    """A regressor that takes numbers, categories, dates and missing values, in arrays or frames."""

    n_features_in_: int
    feature_names_in_: Any

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _examples(self, X: Any, y: Any, sample_weight: Any) -> Examples:
        if y is None:
            raise DataError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        table = _table(X)
        table.reports_unseen = False  # a fold may well lack a level that its held-out rows have
        if not table.n_columns:
            raise DataError(
                f"The table has 0 feature(s) (shape={table.source.shape}) while a minimum of 1 is required."
            )
        if len(getattr(y, "shape", ())) != 1:
            name = next(iter(getattr(y, "columns", ())), None)
            y = column_or_1d(np.asarray(y), warn=True)
            y = pd.Series(y, name=name) if isinstance(name, str) else y
        return Examples(table, y, sample_weight)

    def _remember_columns(self, table: Table) -> None:
        self.n_features_in_ = table.n_columns
        if table.names is not None:
            self.feature_names_in_ = np.array(table.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def _check_fitted(self) -> None:
        if "n_features_in_" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} instance is not fitted yet. Call 'fit' first.")

    def _table_like_training(self, X: Any) -> Table:
        self._check_fitted()
        table, names = _table(X), vars(self).get("feature_names_in_")
        if table.n_columns != self.n_features_in_ or table.names != (None if names is None else names.tolist()):
            validate_data(self, table.source, reset=False, skip_check_array=True)  # it words the error or warning
        return table


def _table(X: Any) -> Table:
    X = in_memory(X)
    if not hasattr(X, "columns") and not (type(X) is np.ndarray and X.ndim == 2):
        rows = np.array(X, dtype=object) if isinstance(X, list | tuple) else X
        if np.ma.isMaskedArray(rows):
            rows = np.ma.filled(rows.astype(np.float64), np.nan)
        X = check_array(rows, dtype=None, ensure_all_finite=False, ensure_min_samples=0, ensure_min_features=0)
    return Table(X)
