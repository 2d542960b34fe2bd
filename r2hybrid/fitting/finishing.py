"""The last steps of every fit: set how far the theory may extrapolate, and balance its total."""

from typing import Literal

import numpy as np
from msgspec.structs import replace

from r2hybrid.data.schema import Floats
from r2hybrid.fitting.balance import balancing_shift, shifted
from r2hybrid.fitting.limits import USUAL_MARGIN, prediction_limits, trends_of, with_trends
from r2hybrid.theory.theory import Theory

Extrapolation = float | Literal["auto"] | None
"""A share of the training range; or the usual share, and more for trends; or no limits."""


def margin_of(extrapolation: Extrapolation) -> float | None:
    return USUAL_MARGIN if extrapolation == "auto" else extrapolation


def finished(
    theory: Theory, matrix: Floats, y: Floats, weights: Floats, extrapolation: Extrapolation, balance: bool = True
) -> tuple[Theory, Floats]:
    """Finish a theory that has no limits on its prediction yet. Also returns its predictions for the training rows."""
    unheld = theory.predictor.predict(matrix)
    margin = margin_of(extrapolation)
    if margin is not None:
        trends = trends_of(theory, matrix, unheld, y) if extrapolation == "auto" else []
        theory = replace(with_trends(theory, trends), limits=prediction_limits(theory.target, y, margin, trends))
    shift = balancing_shift(unheld, theory.limits, y, weights) if balance else 0.0
    return shifted(theory, shift), np.clip(unheld + shift, *(theory.limits or (-np.inf, np.inf)))
