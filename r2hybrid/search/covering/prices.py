"""The prices that the covering search sends first. They are set in prolog/search/r2_covering_prices.pl."""

import math
from typing import NamedTuple


class CoveringPrices(NamedTuple):
    """What a term must gain is in units of noise variance."""

    term: float
    choice: float
    """A term that is the best of N pays this times ln(N) as well."""
    factor: float
    """A product pays this share of that price for each of its factors."""
    surcharge: float
    """A term that rests on a handful of rows pays this many times its price."""
    levels_a_term: int
    """Ordering so many levels by their residuals uses up the freedom of one term."""

    def best_of(self, choices: int) -> float:
        return self.term + self.choice * math.log(max(choices, 1))
