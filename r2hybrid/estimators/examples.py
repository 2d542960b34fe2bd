"""A user's table, target and weights: checked, and screened for copied rows and mistyped targets."""

import copy
from typing import Any

import numpy as np

from r2hybrid.data.columns import Table
from r2hybrid.data.encoding import encode_vector, learn_schema, spelling_of_vector, with_spelling
from r2hybrid.data.schema import Floats
from r2hybrid.errors import DataError
from r2hybrid.estimators.copies import Positions, originals
from r2hybrid.estimators.typos import mistyped_rows
from r2hybrid.fitting.sample import Mapper
from r2hybrid.search.training import Training
from r2hybrid.theory.storage import SetAside

_LEAST_WEIGHT = 1e-12
"""As a share of the largest. Sums of squares would lose a smaller one altogether."""


class Examples:
    """`y` and `weights` have a value for each row of the table. Only `rows` are learned from."""

    def __init__(self, table: Table, y: Any, sample_weight: Any) -> None:
        if not table.n_rows:
            raise DataError("The table has no rows.")
        self.table = table
        self.name = _name_of(y, "y")
        self.y = _per_row(table, y, self.name)
        self._spelling = spelling_of_vector(y, self.name)
        self.weights = None if sample_weight is None else _checked_weights(table, sample_weight)
        self.rows: Any = slice(None) if self.weights is None or self.weights.all() else self.weights.nonzero()[0]
        self.originals: Positions | None = None
        """If the table has copies: for each row, the row that is learned from in its place."""
        self.n_copies = 0
        self.set_aside: tuple[SetAside, ...] = ()

    @property
    def positions(self) -> Positions:
        """`rows`, always as an array."""
        positions: Positions = np.arange(self.table.n_rows)[self.rows]
        return positions

    def training(self, rows: Any, mapper: Mapper = map) -> Training:
        y = self.y[rows]
        weights = np.ones(len(y))
        if self.weights is not None:
            # Single precision hides the rounding in a rescaling, which could otherwise tip a close decision.
            weights[:] = np.maximum(self.weights[rows] / self.weights[rows].max(), _LEAST_WEIGHT).astype(np.float32)
            weights /= weights.mean()
        training = Training(*learn_schema(self.table, rows, mapper), self.name, y, weights)
        training.target = with_spelling(training.target, self._spelling)
        return training

    def screened(self, mapper: Mapper = map) -> tuple["Examples", Training]:
        """These examples without mistyped targets, and with each copy's weight moved to its original."""
        examples = self
        training = self.training(self.rows, mapper)
        found = originals(training.attributes, training.values, training.y)
        if found is not None:
            examples = examples._without_copies(found)
            training = examples.training(examples.rows, mapper)
        mistyped = mistyped_rows(training.attributes, training.values, training.y)
        if len(mistyped):
            examples = examples._without(mistyped)
            training = examples.training(examples.rows, mapper)
        return examples, training

    def _without_copies(self, found: Positions) -> "Examples":
        rows = self.positions
        merged = copy.copy(self)
        merged.originals = np.arange(self.table.n_rows)
        merged.originals[rows] = rows[found]
        merged.weights = np.bincount(merged.originals, self.weights, self.table.n_rows).astype(np.float64)
        merged.rows = merged.weights.nonzero()[0]
        merged.n_copies = len(rows) - len(merged.rows)
        return merged

    def _without(self, mistyped: Positions) -> "Examples":
        rows = self.positions
        rest = copy.copy(self)
        rest.rows = np.delete(rows, mistyped)
        rest.set_aside = tuple(SetAside(self.table.row(row), float(self.y[row])) for row in rows[mistyped].tolist())
        return rest


def _name_of(cells: Any, default: str) -> str:
    name = getattr(cells, "name", None)
    return name if isinstance(name, str) and name else default


def _per_row(table: Table, cells: Any, name: str) -> Floats:
    cells = cells if hasattr(cells, "to_numpy") else np.asarray(cells)
    if cells.shape != (table.n_rows,):
        raise DataError(f"{name!r} has shape {cells.shape}, but needs one value for each of {table.n_rows} rows.")
    return encode_vector(cells, name, table.row)


def _checked_weights(table: Table, cells: Any) -> Floats:
    name = _name_of(cells, "sample_weight")
    weights = _per_row(table, np.full(table.n_rows, cells) if np.isscalar(cells) else cells, name)
    if weights.min() < 0:
        raise DataError(f"Column {name!r}, {table.row(int((weights < 0).argmax()))}: the weight is negative.")
    if not weights.any():
        raise DataError(f"Column {name!r}: every weight is zero.")
    return weights
