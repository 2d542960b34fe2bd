"""What a fit minimises. A score is the sum of a row's terms."""

import math
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from r2hybrid.compiling import inlined
from r2hybrid.data.schema import Floats

_CAP = 2.5
"""In mean absolute residuals. That is two standard deviations of normal noise, so ordinary rows count in full."""


class Loss(Protocol):
    """Each method gives a value for each row, before its weight. Derivatives are by the score."""

    def negative_gradients(self, y: Floats, scores: Floats) -> Floats: ...

    def hessians(self, y: Floats, scores: Floats) -> Floats | float:
        """Second derivatives, or a bound above them."""


@dataclass(frozen=True)
class SquaredError:
    """(y - score)² / 2, whose best score is the mean.

    Where rows pile up at a `floor` or `ceiling` of the target, predictions are held there, so overshooting it is free.
    """

    floor: float = -math.inf
    ceiling: float = math.inf
    cap: float = math.inf
    """The size from which a residual pulls no harder."""

    def residuals(self, y: Floats, scores: Floats) -> Floats:
        residuals = y - scores
        if self.floor > -math.inf:
            residuals *= (y > self.floor) | (residuals < 0)
        if self.ceiling < math.inf:
            residuals *= (y < self.ceiling) | (residuals > 0)
        return residuals

    def capped(self, residuals: Floats) -> Floats:
        return residuals

    def negative_gradients(self, y: Floats, scores: Floats) -> Floats:
        return self.capped(self.residuals(y, scores))

    def hessians(self, y: Floats, scores: Floats) -> Floats | float:
        return 1.0

    def rescaled(self, mean_absolute_residual: float) -> "SquaredError":
        """The loss for a fit that has come this close."""
        return self


@dataclass(frozen=True)
class Huber(SquaredError):
    """Squared up to `cap`, and linear beyond. A search uses it, so that a few large values get no rules."""

    def capped(self, residuals: Floats) -> Floats:
        return np.minimum(np.maximum(residuals, -self.cap), self.cap)

    def rescaled(self, mean_absolute_residual: float) -> "Huber":
        return replace(self, cap=_CAP * mean_absolute_residual)


@inlined
def capped_square(residual: float, cap: float) -> float:
    """Twice Huber's loss, for kernels: r² up to the cap, and cap (2 |r| - cap) beyond."""
    capped = min(abs(residual), cap)
    return capped * (2 * abs(residual) - capped)
