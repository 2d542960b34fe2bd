"""Conformal prediction intervals, as plain data."""

import math
from typing import Any

import numpy as np
from msgspec import Struct

from r2hybrid.data.schema import Floats
from r2hybrid.errors import DataError
from r2hybrid.theory.theory import Theory


class Intervals(Struct, frozen=True, forbid_unknown_fields=True):
    """An interval is the prediction, plus or minus a quantile of `scores` times the error that `scale` expects."""

    scale: Theory
    """It predicts the absolute error from the model's inputs, and from its prediction as a last attribute."""
    scores: tuple[float, ...]
    """Absolute errors over their scales, in rising order, on rows that neither the rules nor `scale` were fitted on."""

    def __post_init__(self) -> None:
        if list(self.scores) != sorted(self.scores) or min(self.scores, default=0) < 0:
            raise ValueError("the scores of the intervals are negative or out of order")
        if self.scale.limits is None or self.scale.limits[0] < 0 or not self.scale.attributes:
            raise ValueError("the scale of the intervals may be negative")

    def around(self, theory: Theory, matrix: Floats, level: Any) -> Floats:
        """Shape (rows, 2), for rows that `theory.predictor` encoded. Too few scores for the level give no bounds."""
        if not 0 < level < 1:
            raise DataError(f"The level must lie between 0 and 1, such as 0.9, but it is {level}.")
        predictions = theory.predictor.predict(matrix)
        rank = math.ceil((len(self.scores) + 1) * level - 1e-9)
        half = np.full(len(predictions), np.inf)
        if rank <= len(self.scores):
            half = self.scores[max(rank, 1) - 1] * expected_errors(self.scale, theory, matrix, predictions)
        return np.column_stack([predictions - half, predictions + half])


def expected_errors(scale: Theory, theory: Theory, matrix: Floats, predictions: Floats) -> Floats:
    columns = dict(zip((attribute.name for attribute in theory.inputs), matrix, strict=True))
    inputs = [columns.get(attribute.name, predictions) for attribute in scale.inputs]
    return scale.predictor.predict(np.array(inputs).reshape(len(inputs), len(predictions)))
