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


class Intervals(Struct, frozen=True, forbid_unknown_fields=True):
    """An interval is the prediction, plus or minus a quantile of `scores` times the error that `scale` expects."""

    scale: Theory
    """It predicts the absolute error from the table's columns, and from the prediction as a last attribute."""
    scores: tuple[float, ...]
    """Absolute errors over their scales, in rising order, on rows that neither the rules nor `scale` were fitted on."""

    def __post_init__(self) -> None:
        if list(self.scores) != sorted(self.scores) or min(self.scores, default=0) < 0:
            raise ValueError("the scores of the intervals are negative or out of order")
        if self.scale.limits is None or self.scale.limits[0] < 0 or not self.scale.attributes:
            raise ValueError("the scale of the intervals may be negative")
        if not isinstance(self.scale.attributes[-1], Numeric):
            raise ValueError("the scale of the intervals does not end with the prediction")

    @property
    def inputs(self) -> tuple[Attribute, ...]:
        """The columns that the widths depend on. The rules may use others."""
        return tuple(attribute for attribute in self.scale.inputs if attribute is not self.scale.attributes[-1])

    def around(self, predictions: Floats, table: Table, level: Any) -> Floats:
        """Shape (rows, 2), for the table's predictions. Too few scores for the level give no bounds."""
        if not 0 < level < 1:
            raise DataError(f"The level must lie between 0 and 1, such as 0.9, but it is {level}.")
        rank = math.ceil((len(self.scores) + 1) * level - 1e-9)
        half = np.full(len(predictions), np.inf)
        if rank <= len(self.scores):
            half = self.scores[max(rank, 1) - 1] * self.expected_errors(predictions, table)
        return np.column_stack([predictions - half, predictions + half])

    def expected_errors(self, predictions: Floats, table: Table) -> Floats:
        """Columns are found by name, or by position if the table lacks those names."""
        inputs, names = self.inputs, table.names or []
        if any(attribute.name not in names for attribute in inputs):
            names = [attribute.name for attribute in self.scale.attributes]
        matrix = encode(table, inputs, [names.index(attribute.name) for attribute in inputs])
        return self.scale.predictor.predict(np.vstack([matrix, predictions])[: len(self.scale.inputs)])
