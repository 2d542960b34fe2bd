"""Conformal prediction intervals, as plain data."""

import math
from typing import Any

import numpy as np
from msgspec import Struct

from r2hybrid.data.columns import Table
from r2hybrid.data.encoding import encode
from r2hybrid.data.schema import Attribute, Floats, Numeric
from r2hybrid.errors import DataError
from r2hybrid.theory.theory import Theory


class LaterDates(Struct, frozen=True, forbid_unknown_fields=True):
    """How rules did on rows that came after all those they were learned from."""

    attribute: str
    horizon: float
    """How many days ahead that was tested."""
    scores: tuple[float, ...]

    def __post_init__(self) -> None:
        _check_scores(self.scores)
        if not self.horizon > 0:
            raise ValueError("the horizon of the intervals is not positive")


class Intervals(Struct, frozen=True, forbid_unknown_fields=True):
    """An interval is the prediction, plus or minus a quantile of `scores` times the error that `scale` expects."""

    scale: Theory
    """It predicts the absolute error from the table's columns, and from the prediction as a last attribute."""
    scores: tuple[float, ...]
    """Absolute errors over their scales, in rising order, on rows that neither the rules nor `scale` were fitted on."""
    later: LaterDates | None = None
    """For a table in time: the scores of rows dated after all training rows."""

    def __post_init__(self) -> None:
        _check_scores(self.scores)
        if self.scale.limits is None or self.scale.limits[0] < 0 or not self.scale.attributes:
            raise ValueError("the scale of the intervals may be negative")
        if not isinstance(self.scale.attributes[-1], Numeric):
            raise ValueError("the scale of the intervals does not end with the prediction")
        if self.later and not any(isinstance(a, Numeric) and a.name == self.later.attribute for a in self.inputs):
            raise ValueError("the intervals name a date that the table lacks")

    @property
    def inputs(self) -> tuple[Attribute, ...]:
        """The columns that the widths depend on. The rules may use others."""
        used = {attribute.name for attribute in self.scale.inputs}
        if self.later:
            used.add(self.later.attribute)
        return tuple(attribute for attribute in self.scale.attributes[:-1] if attribute.name in used)

    def around(self, predictions: Floats, table: Table, level: Any, target: Numeric) -> Floats:
        """Shape (rows, 2), for the table's predictions. Too few scores for the level give no bounds.

        A target that never crossed zero has its bounds on its side, unless a prediction without limits is not.
        """
        if not 0 < level < 1:
            raise DataError(f"The level must lie between 0 and 1, such as 0.9, but it is {level}.")
        columns = self._columns(table)
        columns[self.scale.attributes[-1].name] = predictions
        scores = np.full(len(predictions), _quantile(self.scores, level))
        if self.later:
            scores = self._for_dates(self.later, columns[self.later.attribute], scores, level)
        matrix = np.array([columns[attribute.name] for attribute in self.scale.inputs])
        half = scores * self.scale.predictor.predict(matrix.reshape(len(matrix), len(predictions)))
        floor = np.minimum(predictions, 0.0) if target.low >= 0 else -np.inf
        ceiling = np.maximum(predictions, 0.0) if target.high <= 0 else np.inf
        return np.column_stack([np.maximum(predictions - half, floor), np.minimum(predictions + half, ceiling)])

    def _for_dates(self, later: LaterDates, days: Floats, scores: Floats, level: float) -> Floats:
        """Beyond the tested horizon, errors are taken to grow as those of a random walk: with the root of the time."""
        attribute = self.scale.by_name[later.attribute]
        assert isinstance(attribute, Numeric)
        ahead = days - attribute.high
        growth = np.sqrt(np.maximum(ahead / later.horizon, 1.0))
        return np.where(ahead > 0, np.maximum(scores, _quantile(later.scores, level) * growth), scores)

    def _columns(self, table: Table) -> dict[str, Floats]:
        """Columns are found by name, or by position if the table lacks those names."""
        inputs = self.inputs
        names = table.names or []
        if any(attribute.name not in names for attribute in inputs):
            names = [attribute.name for attribute in self.scale.attributes]
        matrix = encode(table, inputs, [names.index(attribute.name) for attribute in inputs])
        return {attribute.name: column for attribute, column in zip(inputs, matrix, strict=True)}


def _quantile(scores: tuple[float, ...], level: float) -> float:
    """The score that a new one stays within with a chance of at least `level`."""
    rank = math.ceil((len(scores) + 1) * level - 1e-9)
    return scores[max(rank, 1) - 1] if max(rank, 1) <= len(scores) else math.inf


def _check_scores(scores: tuple[float, ...]) -> None:
    if list(scores) != sorted(scores) or min(scores, default=0) < 0:
        raise ValueError("the scores of the intervals are negative or out of order")
