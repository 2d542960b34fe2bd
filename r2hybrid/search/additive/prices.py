"""The prices that Prolog sends with its questions. They are set in prolog/search/r2_prices.pl."""

from typing import NamedTuple

from r2hybrid.compiling import inlined
from r2hybrid.fitting.kernels.regression import rests_on_handful


class TermPrices(NamedTuple):
    """What each must gain, in units of noise variance."""

    slope: float
    """A constant costs the same."""
    root_slope: float
    """A slope that the rule without conditions already has."""
    product: float
    root_product: float
    """A product in the rule without conditions."""
    level: float
    """Each level beyond two that a cut of a nominal column chooses among."""
    surcharge: float
    """A term that rests on a handful of rows pays this many times its price."""


@inlined
def surcharged(price: float, prices: TermPrices, squares: float, fourth_powers: float, n_rows: int) -> float:
    return price * prices.surcharge if rests_on_handful(squares, fourth_powers, n_rows) else price
