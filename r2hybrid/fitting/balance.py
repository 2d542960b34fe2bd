"""Make a theory's predictions for its training rows sum to their targets."""

import numpy as np
from msgspec.structs import replace
from scipy.optimize import brentq

from r2hybrid.data.schema import Floats
from r2hybrid.theory.rules import Rule
from r2hybrid.theory.theory import Theory

_CLOSE_ENOUGH = 1e-4
"""A smaller gap, as a share of the total, is left alone, so that an exact theory keeps its round numbers."""


def balancing_shift(unheld: Floats, limits: tuple[float, float] | None, y: Floats, weights: Floats) -> float:
    """What to add to the rules' values `unheld`, so that once held to `limits` their weighted total is that of y.

    Least squares alone falls short of this where limits cut predictions off, or where rules overlap.
    """
    low, high = limits or (-np.inf, np.inf)
    total = weights @ y

    def surplus(shift: float) -> float:
        return float(weights @ np.clip(unheld + shift, low, high) - total)

    if abs(surplus(0.0)) <= _CLOSE_ENOUGH * abs(total) or not np.ptp(y):
        return 0.0
    # At these shifts every prediction lies beyond all targets.
    lowest = y.min() - unheld.max()
    highest = y.max() - unheld.min()
    return float(brentq(surplus, lowest, highest, xtol=1e-15 * (highest - lowest)))


def shifted(theory: Theory, shift: float) -> Theory:
    """The theory whose values, before its limits, are higher by `shift`."""
    if not shift:
        return theory

    def moved(rule: Rule) -> Rule:
        if theory.combination == "sum" and rule is not theory.rules[0]:
            return rule
        return replace(rule, model=replace(rule.model, intercept=rule.model.intercept + shift))

    return replace(theory, rules=tuple(map(moved, theory.rules)), fallback=theory.fallback and moved(theory.fallback))
