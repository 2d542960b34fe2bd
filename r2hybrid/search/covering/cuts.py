"""Rate the cuts of a column in one pass over its sorted rows, with a linear model refitted on each side.

A row is eight numbers: the root of its weight, six inputs and the target, each times that root. Running sums of
their products are the normal equations for the rows so far; the rest follow by subtraction.
"""

import numpy as np

from r2hybrid.compiling import helper, inlined, kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.lanes import WIDTH, lane, load, spread, store
from r2hybrid.fitting.kernels.rowsets import Rows
from r2hybrid.fitting.sample import Ints

N_SLOPES = WIDTH - 2
_EVERY_CUT_UP_TO = 128
"""With more rows than this, a pass rates a grid of cuts, and the next pass looks around the best of them."""
_GRID = 16


@kernel
def sort_keys(values: Floats, columns: Ints, n_levels: Ints, rows: Rows, residuals: Floats) -> tuple[Floats, Ints]:
    """What to sort the rows by, for each column: its numbers, or its levels' mean residuals. And its levels here."""
    keys, present = np.empty((len(columns), len(rows))), np.empty(len(columns), np.int64)
    for k, column in enumerate(columns):
        sums, counts, present[k] = np.zeros(n_levels[column]), np.zeros(n_levels[column]), 0
        for i, row in enumerate(rows):
            keys[k, i] = values[column, row]
        for i in range(len(rows) if len(sums) else 0):
            level = int(keys[k, i])
            present[k] += counts[level] == 0
            sums[level], counts[level] = sums[level] + residuals[i], counts[level] + 1
        for i in range(len(rows) if len(sums) else 0):
            level = int(keys[k, i])
            keys[k, i] = np.float32(sums[level] / (counts[level] + 1)) + 1e-12 * level
    return keys, present


@inlined
def _add_rows(sums: Floats, table: Floats, order: Ints, start: int, stop: int) -> None:
    for i in range(start, stop):
        row = load(table, order[i] * WIDTH)
        for k in range(WIDTH):
            store(sums, k * WIDTH, load(sums, k * WIDTH) + row * spread(lane(row, k)))


@helper
def _error(sums: Floats, n: int, scale: Floats, work: Floats) -> float:
    """The squared error of the regression with these normal equations, raised for the terms it uses."""
    terms = 0
    for k in range(WIDTH):
        store(work, k * WIDTH, load(sums, k * WIDTH))
    for pivot in range(WIDTH - 1):
        if work[pivot, pivot] > 1e-9 * scale[pivot, pivot] and 2 * terms < n - 2:
            terms += 1
            row = load(work, pivot * WIDTH) / spread(work[pivot, pivot])
            for k in range(pivot + 1, WIDTH):
                store(work, k * WIDTH, load(work, k * WIDTH) - row * spread(work[k, pivot]))
    error = work[WIDTH - 1, WIDTH - 1]
    return (error if error > 1e-12 * scale[WIDTH - 1, WIDTH - 1] else 0.0) * (n + terms) / (n - terms)


@helper
def _best_place(
    table: Floats, whole: Floats, keys: Floats, order: Ints, is_new: Floats, min_rows: int, side: int, slope: float
) -> tuple[float, int]:
    """The best score and how many rows lie below that cut (0 if there is none). See `best_cuts`."""
    n, work, above = len(order), np.empty((WIDTH, WIDTH)), np.empty((WIDTH, WIDTH))
    below, at_start, at_previous = np.zeros((WIDTH, WIDTH)), np.zeros((WIDTH, WIDTH)), np.empty((WIDTH, WIDTH))
    error = max(_error(whole, n, whole, work), 1e-300)
    lowest, highest = min_rows, n - min_rows
    for i in range(n if side else 0):
        if is_new[order[i if side < 0 else n - 1 - i]]:
            lowest, highest = (max(lowest, i + 1), highest) if side < 0 else (lowest, min(highest, n - 1 - i))
            break
    best, best_place, start, stop = -np.inf, 0, 0, n
    while True:
        stride = 1 if n <= _EVERY_CUT_UP_TO else max(1, (stop - start) // _GRID)
        previous, next_start, next_stop = start, start, start
        for k in range(WIDTH):
            store(below, k * WIDTH, load(at_start, k * WIDTH))
        place = max(start + 1, lowest)
        while place <= min(stop, highest):
            if keys[order[place - 1]] == keys[order[place]]:
                place += 1
                continue
            for k in range(WIDTH):
                store(at_previous, k * WIDTH, load(below, k * WIDTH))
            _add_rows(below, table, order, previous, place)
            for k in range(WIDTH):
                store(above, k * WIDTH, load(whole, k * WIDTH) - load(below, k * WIDTH))
            if side:
                sums, rows = (below, place) if side < 0 else (above, n - place)
                score = slope * rows / n - np.sqrt(_error(sums, rows, whole, work) / sums[0, 0] * whole[0, 0] / error)
            else:
                ratio = (_error(below, place, whole, work) + _error(above, n - place, whole, work)) / error
                score = slope * max(place, n - place) / n - np.sqrt(ratio)
            if score > best + 1e-9 or place == best_place:
                best, best_place, next_start, next_stop = score, place, previous, place + stride - 1
                for k in range(WIDTH):
                    store(at_start, k * WIDTH, load(at_previous, k * WIDTH))
            previous, place = place, place + stride
        if stride == 1 or next_stop - next_start >= stop - start or next_stop == next_start:
            return best, best_place
        start, stop = next_start, next_stop


@kernel
def best_cuts(
    inputs: Floats, rows: Rows, weights: Floats, residuals: Floats, is_new: Floats, leading: Ints, own: Ints,
    keys: Floats, orders: Ints, min_rows: int, one_sided: bool, slope: float,
) -> tuple[Floats, Ints]:  # fmt: skip
    """Each column's best scores, and how many rows lie below those cuts. Both have shape (columns, sides).

    A score is `slope` times the share of rows kept, less the root of the share of error kept. If `one_sided`, the rows
    below and the rows above a cut are rated apart, and must include a new row. If not, the error is that of both.
    The models use the `leading` inputs and the column's `own` (-1 if it has none).
    """
    n, ones, sides = len(rows), len(inputs) - 1, 2 if one_sided else 1
    table, whole, identity = np.empty((n, WIDTH)), np.empty((WIDTH, WIDTH)), np.empty(n, np.int64)
    scores, places, in_lane = (
        np.empty((len(keys), sides)),
        np.empty((len(keys), sides), np.int64),
        np.empty(N_SLOPES, np.int64),
    )
    for i, row in enumerate(rows):
        table[i, 0], identity[i] = np.sqrt(weights[row]), i
        table[i, WIDTH - 1] = table[i, 0] * residuals[i]
    for column in range(len(keys)):
        is_leading, has_changed = own[column] < 0, False
        for j in leading:
            is_leading |= j == own[column]
        for k in range(N_SLOPES):
            j = own[column] if k == N_SLOPES - 1 and not is_leading else leading[k] if k < len(leading) else ones
            if column == 0 or in_lane[k] != j:
                in_lane[k], has_changed, origin = j, True, inputs[j, rows[0]]
                for i, row in enumerate(rows):
                    table[i, k + 1] = table[i, 0] * (inputs[j, row] - origin)
        if has_changed:
            for k in range(WIDTH):
                store(whole, k * WIDTH, spread(0.0))
            _add_rows(whole, table, identity, 0, n)
        for s in range(sides):
            side = 2 * s - 1 if one_sided else 0
            scores[column, s], places[column, s] = _best_place(
                table, whole, keys[column], orders[column], is_new, min_rows, side, slope
            )
    return scores, places
