"""The numbers of M5 (Quinlan 1992; Wang and Witten 1997): grow a tree, then fit and prune it from the leaves up.

`values` has shape (columns, rows). Nodes are numbered so that children follow their parent, side by side.
"""

import numpy as np
from numpy.typing import NDArray

from r2hybrid.compiling import helper, kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.regression import dot
from r2hybrid.fitting.kernels.sweep import sweep
from r2hybrid.fitting.sample import Ints

START, END, COLUMN, LOWER = range(4)
"""A node's fields: its span of the ordered rows, the column that it tests (-1 in a leaf), and its first child."""
SIMPLIFIED, FULL, MEAN = range(3)

_MIN_SIDE = 2
_PURE = 0.05
"""A node is not split once its target varies by less than this share of the whole table's standard deviation."""
_COLLINEAR = 1e-6
_EXACT = 1e-7
"""Errors below this, on a standardised target, are rounding. Among exact models the smallest then wins."""


@helper
def _deviation(total: float, squares: float, count: int) -> float:
    """The standard deviation times the count."""
    return np.sqrt(max(squares * count - total * total, 0.0))


@helper
def _best_split(values: Floats, target: Floats, order: Ints, n_levels: Ints, start: int, end: int) -> tuple[int, int]:
    """The column, and the place in its order, that reduce the standard deviation most."""
    count, total, squares = end - start, 0.0, 0.0
    for i in range(start, end):
        total += target[order[0, i]]
        squares += target[order[0, i]] ** 2
    whole = _deviation(total, squares, count)
    best_column, best_place, best_gain = -1, 0, 0.0
    if whole < _PURE * count:
        return best_column, best_place
    for column in range(len(values)):
        rows, x, below, below_squares = order[column], values[column], 0.0, 0.0
        # Levels were ordered by their targets, so a column with many of them looks better than it is.
        trust = np.exp(7 * (2 - max(n_levels[column], 2)) / count)
        for place in range(start + 1, end - _MIN_SIDE + 1 if x[rows[start]] < x[rows[end - 1]] else 0):
            below += target[rows[place - 1]]
            below_squares += target[rows[place - 1]] ** 2
            if place - start >= _MIN_SIDE and x[rows[place - 1]] < x[rows[place]]:
                left = _deviation(below, below_squares, place - start)
                gain = trust * (whole - left - _deviation(total - below, squares - below_squares, end - place))
                if gain > best_gain + _EXACT:
                    best_column, best_place, best_gain = column, place, gain
    return best_column, best_place


@kernel
def grow(values: Floats, target: Floats, order: Ints, n_levels: Ints) -> tuple[Ints, Floats]:
    """The nodes, and the two values that each one's split falls between.

    `order` sorts the rows by each column. It is rearranged so that each node's rows lie side by side.
    """
    n_rows = len(target)
    nodes, gaps = np.empty((n_rows + 1, 4), np.int64), np.zeros((n_rows + 1, 2))
    goes_low, high_rows = np.empty(n_rows, np.bool_), np.empty(n_rows, np.int64)
    nodes[0, START], nodes[0, END] = 0, n_rows
    node, n_nodes = 0, 1
    while node < n_nodes:
        start, end = nodes[node, START], nodes[node, END]
        column, place = _best_split(values, target, order, n_levels, start, end)
        nodes[node, COLUMN], nodes[node, LOWER] = column, n_nodes
        if column >= 0:
            gaps[node, 0], gaps[node, 1] = (
                values[column, order[column, place - 1]],
                values[column, order[column, place]],
            )
            for i in range(start, end):
                goes_low[order[column, i]] = i < place
            for rows in order:
                low, high = start, 0
                for i in range(start, end):
                    rows[low] = high_rows[high] = row = rows[i]
                    low += goes_low[row]
                    high += 1 - goes_low[row]
                for i in range(high):
                    rows[place + i] = high_rows[i]
            nodes[n_nodes, START], nodes[n_nodes, END] = start, place
            nodes[n_nodes + 1, START], nodes[n_nodes + 1, END] = place, end
            n_nodes += 2
        node += 1
    return nodes[:n_nodes], gaps[:n_nodes]


@helper
def _expected(error: float, count: int, parameters: int) -> float:
    """The error to expect on new rows, given that on `count` training rows."""
    return max(error, _EXACT) * (count + parameters) / (count - parameters) if parameters < count else np.inf


@helper
def _regress(
    values: Floats, target: Floats, rows: Ints, terms: Ints, simplify: bool, model: Floats
) -> tuple[float, int]:
    """Least squares into `model`, whose last place is the intercept. Returns its absolute errors' sum, and its size."""
    count, last = len(rows), len(terms)
    centred, means, norms = np.empty((last + 1, count)), np.empty(last + 1), np.empty(last + 1)
    products = np.empty((last + 1, last + 1))
    for k in range(last + 1):
        source, total = values[terms[k]] if k < last else target, 0.0
        for i in range(count):
            centred[k, i] = source[rows[i]] - source[rows[0]]
            total += centred[k, i]
        means[k] = source[rows[0]] + total / count
        for i in range(count):
            centred[k, i] -= total / count
        for j in range(k + 1):
            products[k, j] = products[j, k] = dot(centred[k], centred[j])
        norms[k] = products[k, k]
    is_in, size = np.zeros(last, np.bool_), 1
    for k in range(last):
        if products[k, k] > _COLLINEAR * norms[k] and size < count - 1:
            sweep(products, k, 1.0)
            is_in[k], size = True, size + 1
    while simplify and size > 1:
        weakest, loss, error = 0, np.inf, max(products[last, last], 0.0)
        for k in range(last):
            if is_in[k] and -(products[k, last] ** 2) / products[k, k] < loss:
                weakest, loss = k, -(products[k, last] ** 2) / products[k, k]
        without = _expected(np.sqrt((error + loss) / count), count, size - 1)
        if without > _expected(np.sqrt(error / count), count, size):
            break
        sweep(products, weakest, -1.0)
        is_in[weakest], size = False, size - 1
    residuals, model[-1], error = centred[last], means[last], 0.0
    for k in range(last):
        if is_in[k]:
            model[terms[k]] = slope = products[k, last]
            model[-1] -= slope * means[k]
            for i in range(count):
                residuals[i] -= slope * centred[k, i]
    for residual in residuals:
        error += abs(residual)
    return error, size


@kernel
def fit_and_prune(
    values: Floats, target: Floats, rows: Ints, nodes: Ints, kind: int
) -> tuple[Floats, NDArray[np.bool_]]:
    """Each node's model, shape (nodes, columns + 1), and whether it should stand in for the node's subtree."""
    n_nodes, n_columns = len(nodes), len(values)
    models, is_leaf = np.zeros((n_nodes, n_columns + 1)), np.ones(n_nodes, np.bool_)
    errors, sizes = np.empty(n_nodes), np.empty(n_nodes, np.int64)
    tested_below, terms = np.zeros((n_nodes, n_columns), np.bool_), np.empty(n_columns, np.int64)
    for node in range(n_nodes - 1, -1, -1):
        own_rows, column, lower = rows[nodes[node, START] : nodes[node, END]], nodes[node, COLUMN], nodes[node, LOWER]
        count, n_terms = len(own_rows), 0
        for k in range(n_columns if column >= 0 and kind != MEAN else 0):
            tested_below[node, k] = k == column or tested_below[lower, k] or tested_below[lower + 1, k]
            if kind == FULL or tested_below[node, k]:
                terms[n_terms], n_terms = k, n_terms + 1
        errors[node], sizes[node] = _regress(
            values, target, own_rows, terms[:n_terms], kind == SIMPLIFIED, models[node]
        )
        if column >= 0:
            error, size = errors[lower] + errors[lower + 1], sizes[lower] + sizes[lower + 1] + 1
            if _expected(error / count, count, size) < _expected(errors[node] / count, count, sizes[node]):
                is_leaf[node], errors[node], sizes[node] = False, error, size
    return models, is_leaf
