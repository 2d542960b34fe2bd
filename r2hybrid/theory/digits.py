"""How many digits a theory's printed numbers need."""

import math
from collections.abc import Sequence

import numpy as np

from r2hybrid.theory.ruleset import RuleSet
from r2hybrid.theory.text import number_text

_FULL_COST = 2e-4
"""The share of the target's spread that rounding may cost a prediction from the full text."""
_SCREEN_COST, _SCREEN_SHARE_OF_ERROR = 4e-3, 0.02
"""On screen it may cost this share of the spread, as long as that is small beside the theory's own error."""
_TINY = 1e-7
"""Below this a number has too many zeros to count, and gets an exponent."""


class Rounding:
    """Errors of rounding add up like noise, so the numbers of one prediction share the cost by their root."""

    def __init__(self, theory: RuleSet, full: bool) -> None:
        counts = [1 + len(rule.model.terms) + len(rule.model.effects) for rule in theory.all_rules]
        count = sum(counts) if theory.combination == "sum" else max(counts)
        cost = _FULL_COST * theory.target.spread
        if not full:
            error = min(rule.mad for rule in theory.all_rules if theory.combination != "sum" or rule is theory.rules[0])
            cost = max(cost, min(_SCREEN_COST * theory.target.spread, _SCREEN_SHARE_OF_ERROR * error))
        self._tolerance = cost / math.sqrt(count)

    def coefficient(self, value: float, reach: float = 1.0) -> str:
        """For a number that is multiplied by at most `reach`."""
        if abs(value) * reach < 1e-6 * self._tolerance:  # only rounding keeps it from 0
            return "0"
        for digits in range(2, 18):
            rounded = float(f"{value:.{digits}g}")
            if abs(rounded - value) * reach <= self._tolerance:
                break
        return np.format_float_positional(rounded) if _TINY <= abs(rounded) < 1 else number_text(rounded)

    def amounts(self, values: Sequence[float]) -> list[str]:
        """Signed, and with the same decimals, as befits a table."""
        largest = max(map(abs, values))
        coarsest = -math.floor(math.log10(largest)) if largest else 0
        for decimals in range(coarsest, coarsest + 17):
            if all(abs(round(value, decimals) - value) <= self._tolerance for value in values):
                break
        rounded = [round(value, decimals) for value in values]
        if not _TINY <= largest < 1e15:
            return [f"{'+' * (value > 0)}{number_text(value)}" for value in rounded]
        return [f"{value:+.{max(decimals, 0)}f}" if value else "0" for value in rounded]
