"""The lattice of models that a region may have. To extend it, add a function to `MODELS` and name it in a lattice."""

from collections.abc import Callable
from functools import cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from r2hybrid.compiling import helper, inlined, kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.regression import (
    Selection,
    dot,
    residuals_of,
    rests_on_handful,
    select,
    shortlist,
    tabulate,
)
from r2hybrid.fitting.kernels.rowsets import Rows
from r2hybrid.fitting.sample import Ints, Sample
from r2hybrid.fitting.terms import NO_INPUT, Fit, Terms, copy_term, joined, slopes, taken
from r2hybrid.search.covering.prices import CoveringPrices
from r2hybrid.theory.rules import MAX_DEGREE

_MAX_TERMS = 24
"""Nobody reads a longer model."""
_ROWS_A_TERM = 2.5
"""The search refuses a model with fewer than two rows a term, so selection stops a little short of that."""
_NEW_IN_SLOPE, _NEW_IN_PRODUCT = 1e-7, 0.02
"""How much of a term's variance must be new. Products that nearly repeat other terms get coefficients that cancel."""
_SHRINKAGE = 3.0
"""A term was picked for its gain, so it is shrunk as if noise gained this much and not 1."""
_MULTIPLIED = {2: 6, 3: 4}
"""For each degree, how many of the leading inputs are multiplied. Either gives about twenty products."""
_RUNNERS_UP = 8
"""So many inputs lead by what they explain alone: enough for the products and the cuts, should no slope pay."""
_CONSTANT = 1e-12
"""A standardised input with less variance than this in a region does not vary there."""

_Table = tuple[Floats, Floats, Floats]
"""A sample's inputs, target and weights."""


class Fitted(NamedTuple):
    fit: Fit
    mad: float


class _Target(NamedTuple):
    """The target on some rows."""

    mean: float
    roots: Floats
    """Of the weights."""
    centred: Floats
    """roots * (target - mean)"""


class _Candidates(NamedTuple):
    """Terms, and what `tabulate` makes of them."""

    terms: Terms
    columns: Floats
    means: Floats


class Region:
    """Rows of a sample, and the models that can be fitted to them."""

    def __init__(self, sample: Sample, rows: Rows, prices: CoveringPrices) -> None:
        self.sample = sample
        self.rows = rows
        self._prices = prices
        weights = sample.weights.take(rows)
        self.weight = float(weights.sum())
        self.effective_rows = self.weight**2 / dot(weights, weights)
        """Kish's count: so many rows of equal weight would tell as much."""
        self._target = _target_on(sample, rows, weights)
        every = _tabulated(sample, rows, self._target, _slopes(sample.n_inputs))
        self._input_means = every.means.tolist()
        gains = _gains_alone(every.columns, self._target.centred)
        ranked = (-gains).argsort(kind="stable")[: np.count_nonzero(gains >= 0)]
        self._pool = shortlist(gains, dot(self._target.centred, self._target.centred) / len(rows))
        self._slopes = every if len(self._pool) == len(gains) else _some_of(every, self._pool)
        # On a wide table chance grows faster: the best of p useless columns gains about 2 ln(p).
        self._slope_price = prices.best_of(len(ranked) ** 2 // max(len(self._pool), 1))
        count = len(self._pool)
        self._paying_slopes = self._paying(self._slopes, [self._slope_price] * count, [_NEW_IN_SLOPE] * count)
        chosen, _ = self._paying_slopes
        self.leading = list(dict.fromkeys([*self._pool[chosen].tolist(), *ranked[:_RUNNERS_UP].tolist()]))
        """The inputs that vary here: those of the linear model first, then by what they explain alone."""

    def constant(self) -> Fitted:
        return self._fitted(self._slopes, _NO_TERMS)

    def full(self) -> Fitted:
        """Ordinary least squares on all inputs."""
        return self._fitted(self._slopes, _least_squares(self._slopes, self._target, len(self.rows) - 2))

    def linear(self) -> Fitted:
        """The slopes that pay."""
        return self._fitted(self._slopes, self._paying_slopes)

    def products(self) -> Fitted | None:
        """Slopes and products of two centred inputs; where any of those pay, products of three as well."""
        candidates = self._slopes
        prices = [self._slope_price] * len(self._pool)
        least_new = [_NEW_IN_SLOPE] * len(self._pool)
        fitted = None
        for degree in _MULTIPLIED:
            first_new = len(prices)
            products = self._products_of(degree)
            count = len(products.means)
            candidates = _both(candidates, products)
            prices += [self._prices.best_of(count) * degree * self._prices.factor] * count
            least_new += [_NEW_IN_PRODUCT] * count
            chosen, coefficients = self._paying(candidates, prices, least_new)
            if not len(chosen) or chosen.max() < first_new:
                break
            fitted = self._fitted(candidates, (chosen, coefficients))
        return fitted

    def _products_of(self, degree: int) -> _Candidates:
        inputs = [j for j in self.leading if j not in self.sample.scales.not_in_products][: _MULTIPLIED[degree]]
        places = _products(len(inputs), degree)
        factors = np.array([*inputs, NO_INPUT]).take(places)
        centres = np.array([*(self._input_means[j] for j in inputs), 0.0]).take(places)
        return _tabulated(self.sample, self.rows, self._target, Terms(factors, centres))

    def _paying(self, candidates: _Candidates, prices: list[float], least_new: list[float]) -> Selection:
        design_effect = len(self.rows) / self.effective_rows  # uneven weights let noise gain so much more
        raised = _surcharged(np.array(prices), candidates.columns, design_effect, self._prices.surcharge)
        most = min(_MAX_TERMS, int(self.effective_rows / _ROWS_A_TERM) - 1)
        shrinkage = _SHRINKAGE * design_effect
        return select(candidates.columns, self._target.centred, raised, np.array(least_new), most, shrinkage)

    def _fitted(self, candidates: _Candidates, selection: Selection) -> Fitted:
        return _fitted(self.sample, self.rows, self._target, candidates, selection)


MODELS: dict[str, Callable[[Region], Fitted | None]] = {
    "constant": Region.constant,
    "full": Region.full,
    "linear": Region.linear,
    "products": Region.products,
}

_NO_TERMS: Selection = (np.empty(0, np.int64), np.empty(0))


def least_squares(sample: Sample, rows: Rows, terms: Terms) -> Fitted:
    """A constant and these terms, fitted to the rows without shrinkage."""
    target = _target_on(sample, rows, sample.weights.take(rows))
    candidates = _tabulated(sample, rows, target, terms)
    return _fitted(sample, rows, target, candidates, _least_squares(candidates, target, len(terms.factors)))


def _least_squares(candidates: _Candidates, target: _Target, most: int) -> Selection:
    """Terms that cost nothing are all taken, unless they repeat others."""
    count = len(candidates.means)
    return select(candidates.columns, target.centred, np.zeros(count), np.full(count, _NEW_IN_SLOPE), most, 0.0)


def _target_on(sample: Sample, rows: Rows, weights: Floats) -> _Target:
    values = sample.target.take(rows)
    roots = np.sqrt(weights)
    mean = dot(weights, values) / dot(roots, roots)
    return _Target(mean, roots, (values - mean) * roots)


def _tabulated(sample: Sample, rows: Rows, target: _Target, terms: Terms) -> _Candidates:
    return _Candidates(terms, *tabulate(sample.inputs, rows, target.roots, terms))


def _some_of(candidates: _Candidates, positions: Ints) -> _Candidates:
    return _Candidates(taken(candidates.terms, positions), candidates.columns[positions], candidates.means[positions])


def _both(first: _Candidates, second: _Candidates) -> _Candidates:
    columns = np.concatenate([first.columns, second.columns])
    return _Candidates(joined(first.terms, second.terms), columns, np.concatenate([first.means, second.means]))


def _fitted(sample: Sample, rows: Rows, target: _Target, candidates: _Candidates, selection: Selection) -> Fitted:
    table = (sample.inputs, sample.target, sample.weights)
    terms, _, means = candidates
    factors, centres, coefficients, mad = _model(table, rows, terms, means, target.mean, selection)
    return Fitted(Fit(Terms(factors, centres), coefficients), mad)


@cache
def _slopes(n_inputs: int) -> Terms:
    return slopes(np.arange(n_inputs), np.zeros(n_inputs))


@cache
def _products(count: int, degree: int) -> Ints:
    """Each product of `degree` out of `count` inputs, as `MAX_DEGREE` places among them. -1 is no factor."""
    padding = (-1,) * (MAX_DEGREE - degree)
    products = [places + padding for places in combinations_with_replacement(range(count), degree)]
    return np.array(products, np.int64).reshape(-1, MAX_DEGREE)


@kernel
def _model(
    table: _Table, rows: Rows, terms: Terms, means: Floats, target_mean: float, selection: Selection
) -> tuple[Ints, Floats, Floats, float]:
    """The factors, centres and coefficients of the chosen terms behind an intercept, and their MAD.

    intercept = target_mean - sum(coefficient * mean of its term)
    """
    chosen, chosen_coefficients = selection
    count = len(chosen) + 1
    kept = Terms(np.full((count, MAX_DEGREE), NO_INPUT), np.zeros((count, MAX_DEGREE)))
    coefficients = np.empty(count)
    coefficients[0] = target_mean
    for position, k in enumerate(chosen):
        copy_term(terms, k, kept, position + 1)
        coefficients[position + 1] = chosen_coefficients[position]
        coefficients[0] -= chosen_coefficients[position] * means[k]
    return kept.factors, kept.centres, coefficients, _mad(table, rows, kept, coefficients)


@helper
def _mad(table: _Table, rows: Rows, terms: Terms, coefficients: Floats) -> float:
    """sum(w |residual|) / sum(w) over the rows."""
    inputs, target, weights = table
    residuals = residuals_of(inputs, rows, target, terms, coefficients)
    error = 0.0
    weight = 0.0
    for i, row in enumerate(rows):
        error += weights[row] * abs(residuals[i])
        weight += weights[row]
    return error / weight


@kernel
def _gains_alone(columns: Floats, target: Floats) -> Floats:
    """For each centred column x, (x'y)² / x'x plus the same for x², which finds a U. A constant column gets -1."""
    gains = np.empty(len(columns))
    square = np.empty(len(target))
    for k in range(len(columns)):
        column = columns[k]
        _square(column, square)
        norm = dot(column, column)
        gain = dot(column, target) ** 2 / norm + dot(square, target) ** 2 / dot(square, square)
        gains[k] = np.float32(gain) if norm > _CONSTANT * len(target) else -1.0  # rounding must not order equals
    return gains


@kernel
def _surcharged(prices: Floats, columns: Floats, markup: float, surcharge: float) -> Floats:
    """prices * markup, and that times `surcharge` for a column that rests on a handful of rows."""
    raised = prices * markup
    square = np.empty(columns.shape[1])
    for k in range(len(columns)):
        column = columns[k]
        _square(column, square)
        if rests_on_handful(dot(column, column), dot(square, square), len(column)):
            raised[k] *= surcharge
    return raised


@inlined
def _square(column: Floats, out: Floats) -> None:
    for i in range(len(column)):
        out[i] = column[i] ** 2
