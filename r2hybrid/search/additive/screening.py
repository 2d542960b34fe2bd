"""Rate every cut of a region cheaply, from histograms of the residuals.

These sums only nominate candidates, and are kept in single precision for speed. Each nominee is then rated exactly.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from r2hybrid.compiling import helper, inlined, kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.lanes import WIDTH, lane, largest, load, maximum, spread, store, total
from r2hybrid.fitting.kernels.rowsets import Bits, common_rows, row_buffer
from r2hybrid.fitting.sample import Ints
from r2hybrid.search.additive.residuals import Singles, local_noise

CELL = 4 * WIDTH
"""A bin's sums: the rows' heads, then w z, w z² and w z r for each of the eight inputs z in focus."""
GROUP = 4
"""Columns whose histograms are filled together: enough to overlap their additions, few enough for the cache."""
_CHANCE_A_LEVEL = 0.7
"""Levels are ordered by the very residuals that rate their cuts. By chance alone, each adds about this much gain."""
_FURTHER_SLOPES = 0.5
"""Inputs are correlated, so all slopes but the best count only by this share."""
_f32 = np.float32


class Binned(NamedTuple):
    codes: NDArray[np.uint8]
    """Shape (groups, rows, GROUP)."""
    counts: Ints
    is_nominal: NDArray[np.bool_]


@inlined
def _side_gain(head: Any, z: Any, zz: Any, zr: Any, noise: float, price: float, ridge: float) -> tuple[float, float]:
    """What a constant and the slopes that pay their price explain on one side of a cut, and the noise left there."""
    weight: Any = max(lane(head, 0), _f32(1e-6))
    residual = lane(head, 1)
    inverse = _f32(1) / weight
    mean = z * spread(inverse)
    covariance = zr - mean * spread(residual)
    slopes = covariance * covariance / (maximum(zz - mean * z, zz * spread(_f32(1e-4))) + spread(_f32(ridge)))
    constant = residual * residual * inverse
    local = local_noise(lane(head, 2) - constant - largest(slopes), weight, noise)
    paying = maximum(slopes - spread(_f32(price * local)), spread(_f32(0)))
    return constant + (1 - _FURTHER_SLOPES) * largest(paying) + _FURTHER_SLOPES * total(paying), local


@helper
def _order_bins(histogram: Singles, n_bins: int, by_residual: bool, order: Ints, keys: Floats) -> int:
    """Put the bins that hold rows into `order`, and return how many there are. Small levels are drawn to the middle."""
    count = 0
    for b in range(n_bins):
        if histogram[b * CELL + 3] > 0:
            key, place = histogram[b * CELL + 1] / (histogram[b * CELL] + 5.0) if by_residual else 0.0, count
            while place > 0 and keys[place - 1] > key:
                keys[place], order[place] = keys[place - 1], order[place - 1]
                place -= 1
            keys[place], order[place] = key, b
            count += 1
    return count


@helper
def _best_cut(
    histogram: Singles, order: Ints, min_rows: int, noise: float, price: float, ridge: float
) -> tuple[float, int, bool]:
    """The best gain, the place in `order` of the last bin below that cut, and whether the side above gains more.

    Both sides count: the theory already fits the region as a whole, so a rule for one side frees the other too.
    """
    head = z = zz = zr = all_head = all_z = all_zz = all_zr = spread(_f32(0))
    for b in order:
        all_head, all_z = all_head + load(histogram, b * CELL), all_z + load(histogram, b * CELL + WIDTH)
        all_zz, all_zr = all_zz + load(histogram, b * CELL + 2 * WIDTH), all_zr + load(histogram, b * CELL + 3 * WIDTH)
    best, best_place, best_above = 0.0, -1, False
    for place in range(len(order) - 1):
        cell = order[place] * CELL
        head, z = head + load(histogram, cell), z + load(histogram, cell + WIDTH)
        zz, zr = zz + load(histogram, cell + 2 * WIDTH), zr + load(histogram, cell + 3 * WIDTH)
        if min(lane(head, 3), lane(all_head - head, 3)) >= min_rows:
            low, low_noise = _side_gain(head, z, zz, zr, noise, price, ridge)
            high, high_noise = _side_gain(all_head - head, all_z - z, all_zz - zz, all_zr - zr, noise, price, ridge)
            above = high > low * (1 + 1e-4)  # here and below, rounding must not decide between equals
            gain = (low + high) / (high_noise if above else low_noise)
            if gain > best * (1 + 1e-4):
                best, best_place, best_above = gain, place, above
    return best, best_place, best_above


@kernel
def screen(
    binned: Binned, bits: Bits, heads: Singles, focus: Singles, min_rows: int, noise: float, price: float, ridge: float,
    histograms: Singles, inside: NDArray[np.bool_], found: Floats,
) -> None:  # fmt: skip
    """Write the best cut of each of the best columns into a row of `found`, best first: (gain, column, bin, above).

    A number is cut after that bin. For levels, `inside[column]` says which are meant. Unused rows have a gain of 0.
    """
    codes, counts, is_nominal = binned
    all_rows, stride = row_buffer(len(heads)), len(histograms) // GROUP
    rows = all_rows[: common_rows(bits, bits, all_rows)]
    order, keys = np.empty(stride // CELL, np.int64), np.empty(stride // CELL)
    for rank in range(len(found)):
        found[rank, 0] = 0.0
    for first in range(0, len(counts) if len(rows) >= 2 * min_rows else 0, GROUP):
        group, width = codes[first // GROUP], min(GROUP, len(counts) - first)
        for k in range(width):
            for i in range(k * stride, k * stride + counts[first + k] * CELL, WIDTH):
                store(histograms, i, spread(_f32(0)))
        for row in rows:
            head, z = load(heads, row * WIDTH), load(focus, row * WIDTH)
            weighted = z * spread(lane(head, 0))
            zz, zr = weighted * z, z * spread(lane(head, 1))
            for k in range(GROUP):
                if k < width:
                    cell = k * stride + group[row, k] * CELL
                    store(histograms, cell, load(histograms, cell) + head)
                    store(histograms, cell + WIDTH, load(histograms, cell + WIDTH) + weighted)
                    store(histograms, cell + 2 * WIDTH, load(histograms, cell + 2 * WIDTH) + zz)
                    store(histograms, cell + 3 * WIDTH, load(histograms, cell + 3 * WIDTH) + zr)
        for column in range(first, first + width):
            histogram = histograms[(column - first) * stride :]
            count = _order_bins(histogram, counts[column], is_nominal[column], order, keys)
            gain, place, above = _best_cut(histogram, order[:count], min_rows, noise, price, ridge)
            if is_nominal[column] and place >= 0:
                gain -= _CHANCE_A_LEVEL * (count - 2)
                for b in range(counts[column]):
                    inside[column, b] = False
                for i in range(count):
                    inside[column, order[i]] = (i > place) == above
            rank = len(found)
            while rank > 0 and gain > found[rank - 1, 0] * (1 + 1e-4):
                rank -= 1
                for field in range(4 if rank + 1 < len(found) else 0):
                    found[rank + 1, field] = found[rank, field]
            if rank < len(found):
                found[rank, 0], found[rank, 1], found[rank, 3] = gain, column, above
                found[rank, 2] = (order[place] + order[place + 1] - 1) // 2  # midway across any empty bins
