"""Least squares on the rows of one region, with forward selection of terms."""

from typing import NamedTuple

import numpy as np

from r2hybrid.compiling import helper, kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.lanes import WIDTH, load, spread, total
from r2hybrid.fitting.kernels.rowsets import Rows
from r2hybrid.fitting.sample import Ints
from r2hybrid.fitting.terms import Terms, term_at, value_at

Selection = tuple[Ints, Floats]
"""The positions of the terms chosen, in order, and their coefficients."""

MAX_SLOPES = 128
"""A model chooses among so many inputs at most, so that a wide table costs little more than a narrow one."""
_EXACT = 1e-14
"""A fit is exact once it leaves this share of the target's variance."""
_LOOK_AHEAD = 2
"""Selection runs so many steps past its best point, since terms may pay only together."""
_TIE = 1e-9
"""Of terms whose gains differ by less than this share, the first wins, so that rounding does not decide."""
_ZERO = 1e-20
"""A smaller squared norm is what centring left of a constant."""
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


@kernel
def dot(first: Floats, second: Floats) -> float:
    """sum(first * second) of contiguous vectors, added up in the same order on every processor and in every run."""
    in_lanes = len(first) - len(first) % WIDTH
    sums = spread(0.0)
    for i in range(0, in_lanes, WIDTH):
        sums = sums + load(first, i) * load(second, i)
    result = total(sums)
    for i in range(in_lanes, len(first)):
        result += first[i] * second[i]
    return result


@kernel
def tabulate(inputs: Floats, rows: Rows, roots: Floats, terms: Terms) -> tuple[Floats, Floats]:
    """columns[t] = roots * (term t - its weighted mean), shape (terms, rows); and those means.

    `roots` are the square roots of the rows' weights, so plain least squares on these columns is weighted.
    """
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


class _Path(NamedTuple):
    """A Cholesky factorisation of the Gram matrix X'X, which grows by one chosen column at each step."""

    chosen: Ints
    factor: Floats
    """Shape (steps, columns): each column's part along the unit vector that a step added."""
    target_parts: Floats
    """The target's part along that vector. Its square is the step's gain."""
    new_norms: Floats
    """For each column, the squared norm of what the chosen ones leave of it."""
    new_moments: Floats
    """For each column, the product of that remainder and the target."""


@kernel
def select(
    columns: Floats, target: Floats, prices: Floats, least_new: Floats, most: int, shrinkage: float
) -> Selection:
    """Forward selection of up to `most` centred columns, shape (columns, rows), for a centred target.

    Column k is passed over unless the share `least_new[k]` of its variance is new. It pays if

        (rows - terms) * ln(squared error before / squared error after) >= prices[k]

    `sweep` would need the whole Gram matrix. This computes only the rows of the few columns that it chooses, and
    so is twice as fast on 40 columns and six times on 128.
    """
    count, n_rows = columns.shape
    most = max(0, min(most, count))
    path = _Path(np.empty(most, np.int64), np.empty((most, count)), np.empty(most), np.empty(count), np.empty(count))
    least_norms = np.empty(count)
    for k in range(count):
        path.new_norms[k] = dot(columns[k], columns[k])
        path.new_moments[k] = dot(columns[k], target)
        least_norms[k] = least_new[k] * path.new_norms[k] + _ZERO
    error = dot(target, target)
    least_error = _EXACT * max(error, n_rows)
    profit = 0.0
    best_profit = 0.0
    best_size = 0
    best_error = error
    for step in range(most):
        k = _most_profitable(path, least_norms, prices, error / n_rows)
        if k < 0 or error <= least_error or step > best_size + _LOOK_AHEAD:
            break
        _take(path, step, columns, k)
        error_after = max(error - path.target_parts[step] ** 2, least_error)
        n_terms = step + 2  # with the intercept
        profit = profit + (n_rows - n_terms) * np.log(error / error_after) - prices[k]
        error = error_after
        if profit >= best_profit:
            best_profit = profit
            best_size = step + 1
            best_error = error
    noise = best_error / max(n_rows - best_size - 1, 1)
    return path.chosen[:best_size], _coefficients(path, best_size, shrinkage * noise)


@helper
def _most_profitable(path: _Path, least_norms: Floats, prices: Floats, noise: float) -> int:
    """The column with the highest moment² / norm - price * noise, or -1 if none is new enough."""
    best = -1
    best_profit = -np.inf
    for k in range(len(prices)):
        if path.new_norms[k] > least_norms[k]:
            gain = path.new_moments[k] ** 2 / path.new_norms[k]
            if gain * (1 - _TIE) - prices[k] * noise > best_profit:
                best = k
                best_profit = gain - prices[k] * noise
    return best


@helper
def _take(path: _Path, step: int, columns: Floats, chosen: int) -> None:
    """Add the factor's row for the chosen column, and take its direction out of every other column."""
    chosen_columns, factor, target_parts, new_norms, new_moments = path
    length = np.sqrt(new_norms[chosen])
    chosen_columns[step] = chosen
    target_parts[step] = new_moments[chosen] / length
    for k in range(len(columns)):
        product = dot(columns[k], columns[chosen])
        for earlier in range(step):
            product -= factor[earlier, k] * factor[earlier, chosen]
        part = product / length
        factor[step, k] = part
        new_norms[k] -= part**2
        new_moments[k] -= part * target_parts[step]
    new_norms[chosen] = 0.0


@helper
def _coefficients(path: _Path, size: int, chance_gain: float) -> Floats:
    """Back substitution over the first `size` steps, each shrunk by gain / (gain + chance_gain)."""
    coefficients = np.empty(size)
    for step in range(size - 1, -1, -1):
        part = path.target_parts[step]
        value = part**3 / (part**2 + chance_gain) if part else 0.0
        for later in range(step + 1, size):
            value -= path.factor[step, path.chosen[later]] * coefficients[later]
        coefficients[step] = value / path.factor[step, path.chosen[step]]
    return coefficients


@kernel
def residuals_of(inputs: Floats, rows: Rows, target: Floats, terms: Terms, coefficients: Floats) -> Floats:
    """target - sum(coefficients[t] * term t), with an entry for each of the rows."""
    residuals = np.empty(len(rows))
    for i in range(len(rows)):
        residuals[i] = target[rows[i]]
    for t in range(len(coefficients)):
        term = term_at(terms, t)
        for i in range(len(rows)):
            residuals[i] -= coefficients[t] * value_at(inputs, term, rows[i])
    return residuals
