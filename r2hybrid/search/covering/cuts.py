"""Rate the cuts of a column in one pass over its sorted rows, with a linear model refitted on each side.

A row of the design is eight numbers, z = sqrt(weight) * (1, six inputs, residual). The Gram matrix sum(z z') of the
rows below a cut holds their normal equations, and grows by a row at a time. That of the rows above is the whole
region's less that. Each row of a Gram matrix is one vector of `lanes`.
"""

from typing import NamedTuple

import numpy as np

from r2hybrid.compiling import helper, inlined, kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.lanes import WIDTH, lane, load, spread, store
from r2hybrid.fitting.kernels.rowsets import Rows
from r2hybrid.fitting.sample import Ints
from r2hybrid.fitting.terms import NO_INPUT

N_SLOPES = WIDTH - 2
_TARGET = WIDTH - 1
_BELOW, _BOTH, _ABOVE = -1, 0, 1
"""Which side of a cut is rated."""

_EVERY_CUT_UP_TO = 128
"""With more rows than this, a pass rates a grid of cuts, and the next pass looks around the best of them."""
_GRID = 16
_COLLINEAR = 1e-9
"""An input is left out of a side's model if less than this share of its squared norm in the region is new there."""
_EXACT = 1e-12
"""A smaller share of the region's squared residuals is rounding."""
_TIE = 1e-9
"""Of cuts whose scores are this close, the first wins, so that rounding does not decide."""
_LEVEL_APART = 1e-12
"""Keeps levels with equal means apart, in the order of their numbers."""


class RegionRows(NamedTuple):
    """The first three have an entry for each of the region's rows."""

    weights: Floats
    residuals: Floats
    is_uncovered: Floats
    rows: Rows
    leading: Ints
    """Up to `N_SLOPES` inputs, which the models on both sides use."""


class Orderings(NamedTuple):
    """Ways to sort a region's rows, each by one column."""

    keys: Floats
    """Shape (orderings, rows). No cut falls between equal keys."""
    orders: Ints
    """What sorts each row of `keys`."""
    own_inputs: Ints
    """The column as an input, which takes the last slope's place unless it is leading; or `NO_INPUT`."""


class Scoring(NamedTuple):
    """score = slope * (share of the rows kept) - sqrt(share of the squared error kept)"""

    slope: float
    min_rows: int
    one_sided: bool
    """Rate each side by its own mean error, if it has an uncovered row. If not, keep the larger, at both's error."""


@kernel
def sort_keys(values: Floats, columns: Ints, n_levels: Ints, rows: Rows, residuals: Floats) -> tuple[Floats, Ints]:
    """What to sort the rows by, shape (columns, rows), and how many levels of each column they have.

    Where `n_levels[k]` is 0 the key is the value. Otherwise it is the level's sum(residuals) / (rows + 1).
    """
    keys = np.empty((len(columns), len(rows)))
    n_present = np.zeros(len(columns), np.int64)
    for k, column in enumerate(columns):
        for i, row in enumerate(rows):
            keys[k, i] = values[column, row]
        if n_levels[k]:
            n_present[k] = _replace_by_means(keys[k], n_levels[k], residuals)
    return keys, n_present


@helper
def _replace_by_means(levels: Floats, n_levels: int, residuals: Floats) -> int:
    sums = np.zeros(n_levels)
    counts = np.zeros(n_levels)
    n_present = 0
    for i in range(len(levels)):
        level = int(levels[i])
        n_present += counts[level] == 0
        sums[level] += residuals[i]
        counts[level] += 1
    for i in range(len(levels)):
        level = int(levels[i])
        mean = np.float32(sums[level] / (counts[level] + 1))  # without the digits that rounding decides
        levels[i] = mean + _LEVEL_APART * level
    return n_present


@kernel
def best_cuts(inputs: Floats, region: RegionRows, orderings: Orderings, scoring: Scoring) -> tuple[Floats, Ints]:
    """Each ordering's best score, and how many rows lie below that cut, which is 0 if there is none.

    Both have shape (orderings, 2) for the sides below and above if `scoring.one_sided`, and otherwise (orderings, 1).
    """
    n_rows = len(region.rows)
    shape = (len(orderings.keys), 2 if scoring.one_sided else 1)
    scores = np.empty(shape)
    places = np.empty(shape, np.int64)
    design = np.zeros((n_rows, WIDTH))
    unsorted = np.empty(n_rows, np.int64)
    for i in range(n_rows):
        unsorted[i] = i
        design[i, 0] = np.sqrt(region.weights[i])
        design[i, _TARGET] = design[i, 0] * region.residuals[i]
    in_design = np.full(N_SLOPES, NO_INPUT)
    whole = np.empty((WIDTH, WIDTH))
    for k in range(len(orderings.keys)):
        has_changed = _fill_slopes(design, in_design, inputs, region, orderings.own_inputs[k])
        if has_changed or k == 0:
            whole[:] = 0.0
            _add_rows(whole, design, unsorted, 0, n_rows)
        sorted_rows = _Sorted(design, whole, orderings.keys[k], orderings.orders[k], region.is_uncovered)
        for position in range(shape[1]):
            side = _BOTH if not scoring.one_sided else _ABOVE if position else _BELOW
            scores[k, position], places[k, position] = _best_place(sorted_rows, scoring, side)
    return scores, places


class _Sorted(NamedTuple):
    design: Floats
    whole: Floats
    """The Gram matrix of all rows."""
    keys: Floats
    order: Ints
    is_uncovered: Floats


@helper
def _fill_slopes(design: Floats, in_design: Ints, inputs: Floats, region: RegionRows, own: int) -> bool:
    """Put the inputs for one ordering into the design, and say whether any differs from those `in_design`."""
    needs_own = own != NO_INPUT
    for j in region.leading:
        needs_own &= j != own
    has_changed = False
    for slot in range(N_SLOPES):
        j = region.leading[slot] if slot < len(region.leading) else NO_INPUT
        if needs_own and slot == N_SLOPES - 1:
            j = own
        if j != in_design[slot]:
            in_design[slot] = j
            has_changed = True
            values = inputs[j]  # NO_INPUT finds the row of ones, which the origin turns into zeros
            origin = values[region.rows[0]]  # near the region, so that its sums do not cancel
            for i, row in enumerate(region.rows):
                design[i, slot + 1] = design[i, 0] * (values[row] - origin)
    return has_changed


@helper
def _best_place(rows: _Sorted, scoring: Scoring, side: int) -> tuple[float, int]:
    """The best score, and how many rows lie below that cut. Each pass narrows the span from `start` to `stop`."""
    design, whole, keys, order, _ = rows
    n_rows = len(order)
    below, above, at_start, at_previous, work = _grams()
    whole_error = max(_expected_error(whole, n_rows, whole, work), 1e-300)
    lowest, highest = _allowed_places(rows, scoring.min_rows, side)
    best_score = -np.inf
    best_place = 0
    start = 0
    stop = n_rows
    while True:
        stride = 1 if n_rows <= _EVERY_CUT_UP_TO else max(1, (stop - start) // _GRID)
        next_start = start
        next_stop = start
        _copy(at_start, below)
        previous = start
        place = max(start + 1, lowest)
        while place <= min(stop, highest):
            if keys[order[place - 1]] == keys[order[place]]:
                place += 1
                continue
            _copy(below, at_previous)
            _add_rows(below, design, order, previous, place)
            _subtract(whole, below, above)
            if side == _BOTH:
                kept = max(place, n_rows - place)
                error = _expected_error(below, place, whole, work) + _expected_error(above, n_rows - place, whole, work)
            elif side == _BELOW:
                kept = place
                error = _expected_error(below, kept, whole, work) / below[0, 0] * whole[0, 0]
            else:
                kept = n_rows - place
                error = _expected_error(above, kept, whole, work) / above[0, 0] * whole[0, 0]
            score = scoring.slope * kept / n_rows - np.sqrt(error / whole_error)
            if score > best_score + _TIE or place == best_place:
                best_score = score
                best_place = place
                next_start = previous
                next_stop = place + stride - 1
                _copy(at_previous, at_start)
            previous = place
            place += stride
        if stride == 1 or not 0 < next_stop - next_start < stop - start:
            return best_score, best_place
        start = next_start
        stop = next_stop


@helper
def _allowed_places(rows: _Sorted, min_rows: int, side: int) -> tuple[int, int]:
    """The fewest and the most rows that may lie below a cut. A side that is rated alone needs an uncovered row."""
    n_rows = len(rows.order)
    lowest = min_rows
    highest = n_rows - min_rows
    if side == _BELOW:
        first_uncovered = 0
        while first_uncovered < n_rows and not rows.is_uncovered[rows.order[first_uncovered]]:
            first_uncovered += 1
        lowest = max(lowest, first_uncovered + 1)
    elif side == _ABOVE:
        last_uncovered = n_rows - 1
        while last_uncovered >= 0 and not rows.is_uncovered[rows.order[last_uncovered]]:
            last_uncovered -= 1
        highest = min(highest, last_uncovered)
    return lowest, highest


@inlined
def _expected_error(gram: Floats, n_rows: int, whole: Floats, work: Floats) -> float:
    """The squared error of the regression with this Gram matrix, times (rows + terms) / (rows - terms).

    This is Gaussian elimination of the rows below each pivot, a vector at a time. `sweep` would also work out the
    coefficients and the inverse, which nobody needs here, and takes five times as long.
    """
    _copy(gram, work)
    n_terms = 0
    for pivot in range(_TARGET):
        if work[pivot, pivot] > _COLLINEAR * whole[pivot, pivot] and 2 * (n_terms + 1) < n_rows:
            n_terms += 1
            row = load(work, pivot * WIDTH) / spread(work[pivot, pivot])
            for k in range(pivot + 1, WIDTH):
                store(work, k * WIDTH, load(work, k * WIDTH) - row * spread(work[k, pivot]))
    error = work[_TARGET, _TARGET]
    if error <= _EXACT * whole[_TARGET, _TARGET]:
        return 0.0
    return error * (n_rows + n_terms) / (n_rows - n_terms)


@helper
def _grams() -> tuple[Floats, Floats, Floats, Floats, Floats]:
    zeros = np.zeros((5, WIDTH, WIDTH))
    return zeros[0], zeros[1], zeros[2], zeros[3], zeros[4]


@inlined
def _add_rows(gram: Floats, design: Floats, order: Ints, start: int, stop: int) -> None:
    """gram += z z', for the rows z of the design from `start` to `stop` in this order."""
    for i in range(start, stop):
        row = load(design, order[i] * WIDTH)
        for k in range(WIDTH):
            store(gram, k * WIDTH, load(gram, k * WIDTH) + row * spread(lane(row, k)))


@inlined
def _copy(gram: Floats, out: Floats) -> None:
    for k in range(WIDTH):
        store(out, k * WIDTH, load(gram, k * WIDTH))


@inlined
def _subtract(whole: Floats, part: Floats, out: Floats) -> None:
    for k in range(WIDTH):
        store(out, k * WIDTH, load(whole, k * WIDTH) - load(part, k * WIDTH))
