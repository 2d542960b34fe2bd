"""Least squares on the rows of one region, with forward selection of terms."""

import numpy as np

from r2hybrid.compiling import helper, kernel, reordering_kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.rowsets import Rows
from r2hybrid.fitting.sample import Ints
from r2hybrid.fitting.terms import Terms, term_at, value_at

MAX_SLOPES = 128
_EXACT = 1e-14
"""A fit is exact once it leaves this share of the target's variance."""
_LOOK_AHEAD = 2
_HANDFUL, _HANDFUL_SHARE = 10, 0.02
"""A term rests on a handful of rows if on fewer than a rule may, and these are a small share of its rule's."""


def shortlist(gains: Floats, chance: float) -> Ints:
    """Up to `MAX_SLOPES` inputs, in order, of those whose gain is not negative.

    Of more, it takes those whose gain is beyond `chance`, and an even spread of the others. Taking only the best would
    flatter them, and of a spectrum would take one narrow band.
    """
    usable = np.flatnonzero(gains >= 0)
    if len(usable) <= MAX_SLOPES:
        return usable
    best = np.argsort(-gains.astype(np.float32), kind="stable")[: MAX_SLOPES // 2]
    best = best[gains[best] > 2 * np.log(len(usable)) * chance]
    return np.union1d(best, usable[np.linspace(0, len(usable) - 1, MAX_SLOPES - len(best)).astype(int)])


@kernel
def rests_on_handful(squares: float, fourth_powers: float, n_rows: int) -> bool:
    """Whether a term does, given the sums of its second and fourth powers over `n_rows` rows.

    squares² / fourth_powers is the number of rows that it rests on: for a 0/1 column, about the number of ones.
    """
    return squares * squares < min(_HANDFUL, _HANDFUL_SHARE * n_rows) * fourth_powers


@reordering_kernel
def dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@kernel
def tabulate(inputs: Floats, rows: Rows, roots: Floats, terms: Terms) -> tuple[Floats, Floats]:
    """Terms on the rows, less their weighted means and times the `roots` of the weights; and those means."""
    count = len(terms.factors)
    columns = np.empty((count, len(rows)))
    means = np.empty(count)
    weight = dot(roots, roots)
    for t in range(count):
        term = term_at(terms, t)
        column = columns[t]
        for i in range(len(rows)):
            column[i] = roots[i] * value_at(inputs, term, rows[i])
        mean = dot(column, roots) / weight
        for i in range(len(rows)):
            column[i] -= mean * roots[i]
        means[t] = mean
    return columns, means


@helper
def _best_term(novelty: Floats, moments: Floats, needed: Floats, prices: Floats, noise: float) -> int:
    best, best_profit = -1, -np.inf
    for k in range(len(needed)):
        if novelty[k] > needed[k]:
            gain = moments[k] ** 2 / novelty[k]
            if gain * (1 - 1e-9) - prices[k] * noise > best_profit:  # rounding must not decide between equals
                best, best_profit = k, gain - prices[k] * noise
    return best


@kernel
def select(
    columns: Floats, target: Floats, prices: Floats, least_new: Floats, most: int, shrinkage: float
) -> tuple[Ints, Floats]:
    """Forward selection of up to `most` centred columns. Returns those chosen, in order, and their coefficients.

    Column k is passed over unless the share `least_new[k]` of its variance is new.
    A term pays if it lowers rows * log(error) by its price. The path runs a little past its best point, since terms
    may pay only together. Each step is shrunk by `shrinkage` times the share of its gain that noise would give.
    """
    count, n = columns.shape
    most = max(0, min(most, count))
    needed, novelty, moments = np.empty(count), np.empty(count), np.empty(count)
    for k in range(count):
        novelty[k], moments[k] = dot(columns[k], columns[k]), dot(columns[k], target)
        needed[k] = least_new[k] * novelty[k] + 1e-20
    error = dot(target, target)
    floor, chosen, steps, triangle = (
        _EXACT * max(error, n),
        np.empty(most, np.int64),
        np.empty(most),
        np.empty((most, count)),
    )
    profit, best_profit, best_count, best_error = 0.0, 0.0, 0, error
    for step in range(most):
        best = _best_term(novelty, moments, needed, prices, error / n)
        if best < 0 or error <= floor or step > best_count + _LOOK_AHEAD:
            break
        pivot, row = np.sqrt(novelty[best]), triangle[step]
        chosen[step], steps[step] = best, moments[best] / pivot
        for k in range(count):
            product = dot(columns[k], columns[best])
            for earlier in range(step):
                product -= triangle[earlier, k] * triangle[earlier, best]
            row[k] = product / pivot
            novelty[k] -= row[k] ** 2
            moments[k] -= row[k] * steps[step]
        novelty[best], left = 0.0, max(error - steps[step] ** 2, floor)
        profit, error = profit + (n - step - 2) * np.log(error / left) - prices[best], left
        if profit >= best_profit:
            best_profit, best_count, best_error = profit, step + 1, error
    noise, coefficients = best_error / max(n - best_count - 1, 1), np.empty(best_count)
    for step in range(best_count - 1, -1, -1):
        value = steps[step] ** 3 / (steps[step] ** 2 + shrinkage * noise + 1e-300)
        for later in range(step + 1, best_count):
            value -= triangle[step, chosen[later]] * coefficients[later]
        coefficients[step] = value / triangle[step, chosen[step]]
    return chosen[:best_count], coefficients


@kernel
def residuals_of(inputs: Floats, rows: Rows, target: Floats, terms: Terms, coefficients: Floats) -> Floats:
    """The target less a model, on the rows."""
    residuals = np.empty(len(rows))
    for i in range(len(rows)):
        residuals[i] = target[rows[i]]
    for t in range(len(coefficients)):
        term = term_at(terms, t)
        for i in range(len(rows)):
            residuals[i] -= coefficients[t] * value_at(inputs, term, rows[i])
    return residuals
