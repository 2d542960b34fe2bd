"""The lattice of models that a region may have. To extend it, add a function to `MODELS` and name it in a lattice."""

import math
from collections.abc import Callable
from functools import cache, cached_property
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np

from r2hybrid.compiling import kernel, reordering_kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.regression import dot, residuals_of, rests_on_handful, select, shortlist, tabulate
from r2hybrid.fitting.kernels.rowsets import Rows
from r2hybrid.fitting.sample import Ints, Sample
from r2hybrid.fitting.terms import NO_INPUT, Fit, Terms, copy_term, joined, slopes, taken
from r2hybrid.theory.rules import MAX_DEGREE

_MAX_TERMS = 24
_ROWS_A_TERM = 2.5
_NEW_IN_SLOPE, _NEW_IN_PRODUCT = 1e-7, 0.02
"""How much of a term's variance must be new. Products that nearly repeat other terms get coefficients that cancel."""
_SHRINKAGE = 3.0
_HANDFUL_SURCHARGE = 10.0
_LEADING = {2: 6, 3: 4}
"""For each degree, how many of the leading inputs are multiplied."""


class Fitted(NamedTuple):
    fit: Fit
    mad: float


@kernel
def _assemble(
    inputs: Floats, rows: Rows, target: Floats, weights: Floats, mean: float, terms: Terms, means: Floats,
    chosen: Ints, slopes: Floats,
) -> tuple[Ints, Floats, Floats, float]:  # fmt: skip
    """The factors, centres and coefficients of the chosen terms behind an intercept, and their MAD."""
    count = len(chosen) + 1
    kept = Terms(np.empty((count, MAX_DEGREE), np.int64), np.empty((count, MAX_DEGREE)))
    coefficients = np.empty(count)
    coefficients[0] = mean
    for f in range(MAX_DEGREE):
        kept.factors[0, f] = NO_INPUT
        kept.centres[0, f] = 0.0
    for position, k in enumerate(chosen):
        copy_term(terms, k, kept, position + 1)
        coefficients[position + 1] = slopes[position]
        coefficients[0] -= slopes[position] * means[k]
    residuals = residuals_of(inputs, rows, target, kept, coefficients)
    error = 0.0
    weight = 0.0
    for i, row in enumerate(rows):
        error += weights[row] * abs(residuals[i])
        weight += weights[row]
    return kept.factors, kept.centres, coefficients, error / weight


@kernel
def _explained(columns: Floats, target: Floats) -> Floats:
    """What each column alone would explain, plus about what its square would; -1 for a constant one."""
    gains, square = np.empty(len(columns)), np.empty(len(target))
    for k in range(len(columns)):
        norm = dot(columns[k], columns[k])
        for i in range(len(target)):
            square[i] = columns[k, i] ** 2
        gain = dot(columns[k], target) ** 2 / norm + dot(square, target) ** 2 / dot(square, square)
        gains[k] = np.float32(gain) if norm > 1e-12 * len(target) else -1.0
    return gains


@reordering_kernel
def _surcharges(columns: Floats) -> Floats:
    factors = np.empty(len(columns))
    for k, column in enumerate(columns):
        squares = fourth_powers = 0.0
        for value in column:
            squares += value**2
            fourth_powers += value**4
        factors[k] = _HANDFUL_SURCHARGE if rests_on_handful(squares, fourth_powers, len(column)) else 1.0
    return factors


@cache
def _slopes(n_inputs: int) -> Terms:
    return slopes(np.arange(n_inputs), np.zeros(n_inputs))


@cache
def _products(count: int, degree: int) -> Ints:
    """Each product of `degree` out of `count` leading inputs, as three places among them. -1 is no factor."""
    products = [(*places, -1)[:3] for places in combinations_with_replacement(range(count), degree)]
    return np.array(products, np.int64).reshape(-1, 3)


def _price(choices: int) -> float:
    """What a term must gain, in units of noise variance, if it is the best of so many."""
    return 2 + math.log(max(choices, 1))


def _centred_target(sample: Sample, rows: Rows) -> tuple[float, Floats, Floats]:
    """The weighted mean, the roots of the weights, and the target less that mean and times those roots."""
    weights, target = sample.weights.take(rows), sample.target.take(rows)
    roots = np.sqrt(weights)
    mean = dot(weights, target) / dot(roots, roots)
    return mean, roots, (target - mean) * roots


def _fitted(sample: Sample, rows: Rows, *solution: Any) -> Fitted:
    factors, centres, coefficients, mad = _assemble(sample.inputs, rows, sample.target, sample.weights, *solution)
    return Fitted(Fit(Terms(factors, centres), coefficients), mad)


class Region:
    """Rows of a sample, with the models fitted to them so far."""

    def __init__(self, sample: Sample, rows: Rows) -> None:
        self.sample, self.rows = sample, rows
        self._mean, self._roots, self._target = _centred_target(sample, rows)
        weights = sample.weights.take(rows)
        self.weight = float(weights.sum())
        self.effective_rows = self.weight**2 / dot(weights, weights)
        """Kish's count: so many rows of equal weight would tell as much."""
        self._dearness = len(rows) / self.effective_rows
        self._most = min(_MAX_TERMS, int(self.effective_rows / _ROWS_A_TERM) - 1)
        self._terms = _slopes(sample.n_inputs)
        self._columns, self._means = tabulate(sample.inputs, rows, self._roots, self._terms)
        self._input_means, gains = self._means, _explained(self._columns, self._target)
        self._ranked = (-gains).argsort(kind="stable")[: np.count_nonzero(gains >= 0)]
        self._pool = shortlist(gains, dot(self._target, self._target) / len(rows))
        # On a wide table chance grows faster: the best of p useless columns gains about 2 ln(p).
        self._slope_price = _price(len(self._ranked) ** 2 // max(len(self._pool), 1))
        self._least_new = np.full(len(self._pool), _NEW_IN_SLOPE)
        if len(self._pool) < len(gains):
            self._terms = taken(self._terms, self._pool)
            self._columns, self._means = self._columns[self._pool], self._means[self._pool]

    def constant(self) -> Fitted:
        return self._fitted(self._terms, self._means, self._pool[:0], self._means[:0])

    def full(self) -> Fitted:
        """Ordinary least squares on all inputs."""
        selection = select(
            self._columns, self._target, np.zeros(len(self._pool)), self._least_new, len(self.rows) - 2, 0.0
        )
        return self._fitted(self._terms, self._means, *selection)

    def linear(self) -> Fitted:
        """The slopes that pay."""
        return self._fitted(self._terms, self._means, *self._linear_selection)

    def products(self) -> Fitted | None:
        """Slopes and products of two centred inputs; where any of those pay, products of three as well."""
        terms, columns, means = self._terms, self._columns, self._means
        prices, fitted = [self._slope_price] * len(columns), None
        for degree, count in _LEADING.items():
            leading = [j for j in self.leading if j not in self.sample.scales.flags][:count]
            places = _products(len(leading), degree)
            new_terms = Terms(
                np.array([*leading, NO_INPUT])[places], np.append(self._input_means[leading], 0.0)[places]
            )
            new_columns, new_means = tabulate(self.sample.inputs, self.rows, self._roots, new_terms)
            first_new = len(columns)
            terms = joined(terms, new_terms)
            columns, means = np.concatenate([columns, new_columns]), np.concatenate([means, new_means])
            prices += [_price(len(places)) * degree * 0.75] * len(places)
            least_new = np.where(terms.factors[:, 1] == NO_INPUT, _NEW_IN_SLOPE, _NEW_IN_PRODUCT)
            chosen, coefficients = self._selected(columns, np.array(prices), least_new)
            if not len(chosen) or chosen.max() < first_new:
                break
            fitted = self._fitted(terms, means, chosen, coefficients)
        return fitted

    @cached_property
    def leading(self) -> list[int]:
        """The inputs that vary here: those of the linear model first, then by what they explain alone."""
        return list(dict.fromkeys([*self._pool[self._linear_selection[0]].tolist(), *self._ranked[:8].tolist()]))

    @cached_property
    def _linear_selection(self) -> tuple[Ints, Floats]:
        return self._selected(self._columns, np.full(len(self._pool), self._slope_price), self._least_new)

    def _selected(self, columns: Floats, prices: Floats, least_new: Floats) -> tuple[Ints, Floats]:
        prices = prices * self._dearness * _surcharges(columns)
        return select(columns, self._target, prices, least_new, self._most, _SHRINKAGE * self._dearness)

    def _fitted(self, terms: Terms, means: Floats, chosen: Ints, slopes: Floats) -> Fitted:
        return _fitted(self.sample, self.rows, self._mean, terms, means, chosen, slopes)


def refitted(sample: Sample, rows: Rows, fit: Fit) -> Fitted:
    """The same terms, fitted to other rows."""
    mean, roots, target = _centred_target(sample, rows)
    terms = taken(fit.terms, slice(1, None))
    count = len(terms.factors)
    columns, means = tabulate(sample.inputs, rows, roots, terms)
    selection = select(columns, target, np.zeros(count), np.full(count, _NEW_IN_SLOPE), count, 0.0)
    return _fitted(sample, rows, mean, terms, means, *selection)


MODELS: dict[str, Callable[[Region], Fitted | None]] = {
    "constant": Region.constant,
    "full": Region.full,
    "linear": Region.linear,
    "products": Region.products,
}
