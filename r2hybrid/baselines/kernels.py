"""The numbers of M5 (Quinlan 1992; Wang and Witten 1997): grow a tree, then fit and prune it from the leaves up.

`values` has shape (columns, rows), and `target` is standardised. Nodes are numbered so that children follow their
parent, side by side.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from r2hybrid.compiling import helper, kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.regression import dot
from r2hybrid.fitting.kernels.sweep import sweep
from r2hybrid.fitting.sample import Ints

Flags = NDArray[np.bool_]

START, END, COLUMN, LOWER = range(4)
"""A node's fields: its span of the ordered rows, the column that it tests (-1 in a leaf), and its first child."""
SIMPLIFIED, FULL, MEAN = range(3)
"""A node's model: the columns tested below it that pay, all columns, or none."""

_MIN_SIDE = 2
"""Wang and Witten split no node of fewer than four rows."""
_PURE = 0.05
"""A node is not split once its target varies by less than this share of the whole table's standard deviation."""
_DISTRUST = 7
"""Wang and Witten multiply the gain of a column with k levels by exp(7 (2 - k) / rows), since the levels were ordered
by their targets."""
_COLLINEAR = 1e-6
"""A column is left out of a model if less than this share of its variance is new."""
_EXACT = 1e-7
"""Errors below this are rounding. Among exact models the smallest then wins."""


class _Split(NamedTuple):
    column: int
    place: int
    """Where the upper child starts in that column's order."""
    gain: float


@kernel
def grow(values: Floats, target: Floats, order: Ints, n_levels: Ints) -> tuple[Ints, Floats]:
    """The nodes, shape (nodes, 4), and the two values that each one's split falls between, shape (nodes, 2).

    `order` sorts the rows by each column. It is rearranged so that each node's rows lie side by side.
    """
    n_rows = len(target)
    nodes = np.empty((n_rows + 1, 4), np.int64)
    gaps = np.zeros((n_rows + 1, 2))
    goes_low = np.empty(n_rows, np.bool_)
    spare = np.empty(n_rows, np.int64)
    nodes[0, START] = 0
    nodes[0, END] = n_rows
    n_nodes = 1
    node = 0
    while node < n_nodes:
        start = nodes[node, START]
        end = nodes[node, END]
        column, place, _ = _best_split(values, target, order, n_levels, start, end)
        nodes[node, COLUMN] = column
        nodes[node, LOWER] = n_nodes
        if column >= 0:
            gaps[node, 0] = values[column, order[column, place - 1]]
            gaps[node, 1] = values[column, order[column, place]]
            for i in range(start, end):
                goes_low[order[column, i]] = i < place
            for k in range(len(order)):
                _partition(order[k, start:end], goes_low, spare)
            nodes[n_nodes, START] = start
            nodes[n_nodes, END] = place
            nodes[n_nodes + 1, START] = place
            nodes[n_nodes + 1, END] = end
            n_nodes += 2
        node += 1
    return nodes[:n_nodes], gaps[:n_nodes]


@helper
def _best_split(values: Floats, target: Floats, order: Ints, n_levels: Ints, start: int, end: int) -> _Split:
    """The split with the highest gain = rows * sd - rows below * sd below - rows above * sd above."""
    count = end - start
    total = 0.0
    squares = 0.0
    for i in range(start, end):
        total += target[order[0, i]]
        squares += target[order[0, i]] ** 2
    whole = _deviation(total, squares, count)
    best = _Split(-1, 0, 0.0)
    if whole < _PURE * count:
        return best
    for column in range(len(values)):
        rows = order[column]
        x = values[column]
        if x[rows[start]] == x[rows[end - 1]]:
            continue
        trust = np.exp(_DISTRUST * (2 - max(n_levels[column], 2)) / count)
        total_below = 0.0
        squares_below = 0.0
        for place in range(start + 1, end - _MIN_SIDE + 1):
            total_below += target[rows[place - 1]]
            squares_below += target[rows[place - 1]] ** 2
            if place - start >= _MIN_SIDE and x[rows[place - 1]] < x[rows[place]]:
                below = _deviation(total_below, squares_below, place - start)
                above = _deviation(total - total_below, squares - squares_below, end - place)
                gain = trust * (whole - below - above)
                if gain > best.gain + _EXACT:
                    best = _Split(column, place, gain)
    return best


@helper
def _deviation(total: float, squares: float, count: int) -> float:
    """The standard deviation times the count."""
    return np.sqrt(max(squares * count - total * total, 0.0))


@helper
def _partition(rows: Ints, goes_low: Flags, high_rows: Ints) -> None:
    """Move the rows that go low to the front. Both parts keep their order."""
    n_low = 0
    n_high = 0
    for i in range(len(rows)):
        # Writing to both spares a branch that would be mispredicted.
        row = rows[i]
        rows[n_low] = row
        high_rows[n_high] = row
        n_low += goes_low[row]
        n_high += 1 - goes_low[row]
    for i in range(n_high):
        rows[n_low + i] = high_rows[i]


@kernel
def fit_and_prune(values: Floats, target: Floats, rows: Ints, nodes: Ints, kind: int) -> tuple[Floats, Flags]:
    """Each node's model, shape (nodes, columns + 1), and whether it should stand in for the node's subtree.

    It should unless the subtree's expected error is lower. A subtree's size counts its splits and coefficients.
    """
    n_nodes = len(nodes)
    n_columns = len(values)
    models = np.zeros((n_nodes, n_columns + 1))
    is_leaf = np.ones(n_nodes, np.bool_)
    errors = np.empty(n_nodes)
    sizes = np.empty(n_nodes, np.int64)
    is_offered = np.zeros((n_nodes, n_columns), np.bool_)
    for node in range(n_nodes - 1, -1, -1):
        start, end, column, lower = nodes[node]
        upper = lower + 1
        if column >= 0 and kind != MEAN:
            for k in range(n_columns):
                is_offered[node, k] = kind == FULL or k == column or is_offered[lower, k] or is_offered[upper, k]
        terms = np.flatnonzero(is_offered[node])
        errors[node], sizes[node] = _regress(values, target, rows[start:end], terms, kind == SIMPLIFIED, models[node])
        if column >= 0:
            count = end - start
            error = errors[lower] + errors[upper]
            size = sizes[lower] + sizes[upper] + 1
            if _expected(error / count, count, size) < _expected(errors[node] / count, count, sizes[node]):
                is_leaf[node] = False
                errors[node] = error
                sizes[node] = size
    return models, is_leaf


@helper
def _expected(error: float, count: int, size: int) -> float:
    """The error to expect on new rows, given that on `count` training rows: error * (count + size) / (count - size)."""
    return max(error, _EXACT) * (count + size) / (count - size) if size < count else np.inf


@helper
def _regress(
    values: Floats, target: Floats, rows: Ints, terms: Ints, simplify: bool, model: Floats
) -> tuple[float, int]:
    """Least squares into `model`, whose last place is the intercept. Returns its absolute errors' sum, and its size."""
    y = len(terms)  # the target's place, after the terms
    centred = np.empty((y + 1, len(rows)))
    means = np.empty(y + 1)
    gram = np.empty((y + 1, y + 1))
    for k in range(y + 1):
        means[k] = _centre(values[terms[k]] if k < y else target, rows, centred[k])
        for j in range(k + 1):
            gram[k, j] = dot(centred[k], centred[j])
            gram[j, k] = gram[k, j]
    is_in = np.zeros(y, np.bool_)
    size = 1
    for k in range(y):
        if gram[k, k] > _COLLINEAR * dot(centred[k], centred[k]) and size < len(rows) - 1:
            sweep(gram, k, 1.0)
            is_in[k] = True
            size += 1
    if simplify:
        size = _drop_weak_terms(gram, is_in, size, len(rows))
    residuals = centred[y]
    model[-1] = means[y]
    for k in range(y):
        if is_in[k]:
            slope = gram[k, y]
            model[terms[k]] = slope
            model[-1] -= slope * means[k]
            for i in range(len(rows)):
                residuals[i] -= slope * centred[k, i]
    error = 0.0
    for residual in residuals:
        error += abs(residual)
    return error, size


@helper
def _centre(column: Floats, rows: Ints, out: Floats) -> float:
    """Write the column's values on the rows, less their mean, and return that mean."""
    origin = column[rows[0]]  # so that a constant column gives exact zeros
    total = 0.0
    for i in range(len(rows)):
        out[i] = column[rows[i]] - origin
        total += out[i]
    offset = total / len(rows)
    for i in range(len(rows)):
        out[i] -= offset
    return origin + offset


@helper
def _drop_weak_terms(swept: Floats, is_in: Flags, size: int, count: int) -> int:
    """Backward elimination, for as long as the expected error does not rise. Returns the size that is left."""
    y = len(is_in)
    while size > 1:
        weakest = 0
        least_loss = np.inf
        for k in range(y):
            loss = -(swept[k, y] ** 2) / swept[k, k]
            if is_in[k] and loss < least_loss:
                weakest = k
                least_loss = loss
        error = max(swept[y, y], 0.0)
        with_it = _expected(np.sqrt(error / count), count, size)
        without = _expected(np.sqrt((error + least_loss) / count), count, size - 1)
        if without > with_it:
            break
        sweep(swept, weakest, -1.0)
        is_in[weakest] = False
        size -= 1
    return size
