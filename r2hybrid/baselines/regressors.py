"""The baselines as scikit-learn estimators."""

from typing import Any, TypeVar

import numpy as np
from msgspec.structs import replace
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

from r2hybrid.baselines.m5 import LEAVES, learn_tree
from r2hybrid.baselines.m5_tree import Input, ModelTree, tabulated
from r2hybrid.data.encoding import encode, learn_schema
from r2hybrid.data.schema import Attribute, Floats, Nominal, Numeric
from r2hybrid.estimators.base import check_choice, check_number
from r2hybrid.estimators.tables import TableRegressor

Rival = TypeVar("Rival", bound="_Baseline")

_MAX_INDICATORS = 250
"""Each level takes a column of numbers, so only a column's commonest levels get one."""


class _Baseline(TableRegressor):
    """A missing number counts as its column's mean. Levels are read as the rule learners read them."""

    attributes_: tuple[Attribute, ...]

    def fit(self: Rival, X: Any, y: Any) -> Rival:
        examples = self._examples(X, y, None)
        attributes, matrix = learn_schema(examples.table)
        attributes = tuple(map(_filled_by_mean, attributes, matrix))
        self._learn(attributes, matrix, examples.name, examples.y)
        self.attributes_ = attributes
        self._remember_columns(examples.table)
        return self

    def predict(self, X: Any) -> Floats:
        table = self._table_like_training(X)
        return self._predict(encode(table, self.attributes_, range(table.n_columns)))

    def _learn(self, attributes: tuple[Attribute, ...], matrix: Floats, name: str, y: Floats) -> None:
        raise NotImplementedError

    def _predict(self, matrix: Floats) -> Floats:
        raise NotImplementedError


class M5Regressor(_Baseline):
    """A pruned model tree. After `fit`, `tree_` prints, and `size_` counts its splits and coefficients.

    Parameters
    ----------
    leaves : "simplified", "full" or "mean"
        A node's model: linear in the attributes tested below it, less the terms that do not pay; linear in all
        attributes; or a constant.
    smoothing : float
        How many rows a parent's model counts for when it is blended with its child's. 0 turns smoothing off.
    """

    tree_: ModelTree

    def __init__(self, leaves: str = "simplified", smoothing: float = 15.0) -> None:
        self.leaves = leaves
        self.smoothing = smoothing

    def _learn(self, attributes: tuple[Attribute, ...], matrix: Floats, name: str, y: Floats) -> None:
        check_choice("leaves", self.leaves, tuple(LEAVES))
        check_number("smoothing", self.smoothing, 0, 1e9, "a number of rows, such as 15")
        self.tree_ = learn_tree(attributes, matrix, name, y, self.leaves, self.smoothing)
        self.size_ = self.tree_.size

    def _predict(self, matrix: Floats) -> Floats:
        return self.tree_.predict(matrix)


class _Borrowed(_Baseline):
    """A learner of scikit-learn's, on columns scaled so that each one's extremes, or any two levels, lie 1 apart."""

    def _learn(self, attributes: tuple[Attribute, ...], matrix: Floats, name: str, y: Floats) -> None:
        self._inputs = [
            Input(position, attribute, levels)
            for position, attribute in enumerate(attributes)
            for levels in (_indicators(matrix[position]) if isinstance(attribute, Nominal) else [()])
        ]
        self.estimator_ = self._estimator().fit(self._scaled(matrix), y)

    def _predict(self, matrix: Floats) -> Floats:
        return self.estimator_.predict(self._scaled(matrix)) if matrix.shape[1] else np.empty(0)

    def _scaled(self, matrix: Floats) -> Floats:
        ranges = [(a.low, a.high - a.low) if isinstance(a, Numeric) else (0.0, 2**0.5) for _, a, _ in self._inputs]
        lows, widths = np.array(ranges).T
        return (tabulated(self._inputs, matrix).T - lows) / np.where(widths > 0, widths, np.inf)

    def _estimator(self) -> Any:
        raise NotImplementedError


class LinearRegressor(_Borrowed):
    """One least-squares model of all attributes."""

    @property
    def size_(self) -> int:
        """Coefficients that the table determines, and the intercept."""
        self._check_fitted()
        return int(self.estimator_.rank_) + 1

    def _estimator(self) -> Any:
        return LinearRegression()


class NearestRegressor(_Borrowed):
    """The target of the nearest training row, as in IB1."""

    def _estimator(self) -> Any:
        return KNeighborsRegressor(n_neighbors=1)


def _indicators(levels: Floats) -> list[tuple[int, ...]]:
    commonest = np.argsort(-np.bincount(levels.astype(np.intp)), kind="stable")[:_MAX_INDICATORS]
    return [(level,) for level in sorted(commonest.tolist())]


def _filled_by_mean(attribute: Attribute, values: Floats) -> Attribute:
    if isinstance(attribute, Nominal) or np.isnan(values).all():
        return attribute
    return replace(attribute, fill=float(np.nanmean(values)))


PAPER: dict[str, _Baseline] = {
    "M5": M5Regressor(),
    "M5a": LinearRegressor(),
    "M5b": M5Regressor(leaves="mean", smoothing=0),
    "M5c": NearestRegressor(),
    "M5d": M5Regressor(leaves="full", smoothing=0),
}
