"""Rate every cut of a region cheaply, from histograms of the residuals.

These sums only nominate candidates, and are kept in single precision for speed. Each nominee is then rated exactly.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from r2hybrid.compiling import helper, inlined, kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.lanes import WIDTH, aligned, lane, largest, load, maximum, spread, store, total
from r2hybrid.fitting.kernels.rowsets import Bits, Rows, common_rows, row_buffer
from r2hybrid.fitting.residuals import COUNT, RESIDUAL, SQUARE, WEIGHT, Noise, Singles, local_noise
from r2hybrid.fitting.sample import Ints
from r2hybrid.search.additive.prices import TermPrices

GROUP = 4
"""Columns whose histograms are filled together: enough to overlap their additions, few enough for the cache."""
_CELL = 4 * WIDTH
"""A bin's sums: the rows' statistics, then w z, w z² and w z r for each of the eight inputs z in focus."""
_FURTHER_SLOPES = 0.5
"""Inputs are correlated, so all slopes but the best count only by this share."""
_PRIOR_ROWS = 5.0
"""Levels are ordered by their mean residual as if each had so many more rows at 0. Small ones fall in the middle."""
_TIE = 1 + 1e-4
"""A gain must be this many times another to beat it, so that rounding does not decide between equals."""
_LEAST_SCATTER = 1e-4
"""Below this share of an input's squares, single precision has lost its variance."""
_f32 = np.float32


class Bins(NamedTuple):
    codes: NDArray[np.uint8]
    """Shape (groups, rows, GROUP): each row's bin or level in each column."""
    counts: Ints
    """Each column's number of bins."""
    is_nominal: NDArray[np.bool_]


class CutCosts(NamedTuple):
    """What a side of a cut may be fitted with, and at what cost."""

    prices: TermPrices
    noise: Noise
    ridge: float
    min_rows: int


class BestCuts(NamedTuple):
    """Each column's best cut of a region."""

    gains: Floats
    """In units of the local noise variance; 0 where a column has no cut."""
    last_bins: Ints
    """For a number: it is cut after this bin."""
    is_above: NDArray[np.bool_]
    """For a number: whether the side above the cut gains more."""
    levels: NDArray[np.bool_]
    """Shape (columns, bins). For levels: those on the side that gains more."""
    histograms: Singles
    """Room to work in."""


def empty_cuts(bins: Bins) -> BestCuts:
    n_columns = len(bins.counts)
    most_bins = int(bins.counts.max(initial=1)) | 1  # odd, so that a group's histograms share no cache sets
    return BestCuts(
        gains=np.zeros(n_columns),
        last_bins=np.zeros(n_columns, np.int64),
        is_above=np.zeros(n_columns, bool),
        levels=np.zeros((n_columns, most_bins), bool),
        histograms=aligned((GROUP * most_bins * _CELL,), np.float32),
    )


@kernel
def screen(
    bins: Bins, region: Bits, statistics: Singles, focus: Singles, costs: CutCosts, cuts: BestCuts, ranking: Ints
) -> None:
    """Fill in `cuts` for the rows of a region, and write the best columns into `ranking`, best first.

    `focus`, shape (rows, 8), has the inputs whose slopes are tried on each side.
    """
    all_rows = row_buffer(len(statistics))
    rows = all_rows[: common_rows(region, region, all_rows)]
    stride = len(cuts.histograms) // GROUP
    for first in range(0, len(bins.counts), GROUP):
        _fill_histograms(bins, first, rows, statistics, focus, cuts.histograms)
        for column in range(first, min(first + GROUP, len(bins.counts))):
            _cut_column(bins, column, cuts.histograms[(column - first) * stride :], costs, cuts)
    for rank in range(len(ranking)):
        ranking[rank] = _best_unranked(cuts.gains, ranking[:rank])


@helper
def _fill_histograms(bins: Bins, first: int, rows: Rows, statistics: Singles, focus: Singles, out: Singles) -> None:
    """The histograms of the group of columns from `first` on, one after the other."""
    codes = bins.codes[first // GROUP]
    width = min(GROUP, len(bins.counts) - first)
    stride = len(out) // GROUP
    for k in range(width):
        for position in range(k * stride, k * stride + bins.counts[first + k] * _CELL, WIDTH):
            store(out, position, spread(_f32(0)))
    for row in rows:
        own = load(statistics, row * WIDTH)
        z = load(focus, row * WIDTH)
        wz = z * spread(lane(own, WEIGHT))
        sums = own, wz, wz * z, z * spread(lane(own, RESIDUAL))
        for k in range(GROUP):  # a fixed count, so that the loop is unrolled
            if k < width:
                cell = k * stride + codes[row, k] * _CELL
                _store_sums(out, cell, _plus(_sums_at(out, cell), sums))


@inlined
def _sums_at(histogram: Singles, cell: int) -> Any:
    return (
        load(histogram, cell),
        load(histogram, cell + WIDTH),
        load(histogram, cell + 2 * WIDTH),
        load(histogram, cell + 3 * WIDTH),
    )


@inlined
def _store_sums(histogram: Singles, cell: int, sums: Any) -> None:
    store(histogram, cell, sums[0])
    store(histogram, cell + WIDTH, sums[1])
    store(histogram, cell + 2 * WIDTH, sums[2])
    store(histogram, cell + 3 * WIDTH, sums[3])


@inlined
def _plus(first: Any, second: Any) -> Any:
    return first[0] + second[0], first[1] + second[1], first[2] + second[2], first[3] + second[3]


@inlined
def _minus(first: Any, second: Any) -> Any:
    return first[0] - second[0], first[1] - second[1], first[2] - second[2], first[3] - second[3]


@helper
def _cut_column(bins: Bins, column: int, histogram: Singles, costs: CutCosts, cuts: BestCuts) -> None:
    order = _ordered_bins(histogram, bins.counts[column], bins.is_nominal[column])
    gain, place, is_above = _best_cut(histogram, order, costs)
    if place >= 0 and bins.is_nominal[column]:
        gain -= costs.prices.level * (len(order) - 2)
        for level in range(bins.counts[column]):
            cuts.levels[column, level] = False
        for position, level in enumerate(order):
            cuts.levels[column, level] = (position > place) == is_above
    elif place >= 0:
        cuts.last_bins[column] = (order[place] + order[place + 1] - 1) // 2  # midway across any empty bins
        cuts.is_above[column] = is_above
    cuts.gains[column] = gain


@helper
def _ordered_bins(histogram: Singles, n_bins: int, by_residual: bool) -> Ints:
    """The bins that hold rows, by insertion sort."""
    order = np.empty(n_bins, np.int64)
    keys = np.empty(n_bins)
    count = 0
    for new in range(n_bins):
        cell = new * _CELL
        if histogram[cell + COUNT] > 0:
            key = histogram[cell + RESIDUAL] / (histogram[cell + WEIGHT] + _PRIOR_ROWS) if by_residual else 0.0
            place = count
            while place > 0 and keys[place - 1] > key:
                keys[place] = keys[place - 1]
                order[place] = order[place - 1]
                place -= 1
            keys[place] = key
            order[place] = new
            count += 1
    return order[:count]


@helper
def _best_cut(histogram: Singles, order: Ints, costs: CutCosts) -> tuple[float, int, bool]:
    """The best gain, the place in `order` of the last bin below that cut (or -1), and whether above it gains more.

    Both sides count: the theory already fits the region as a whole, so a rule for one side frees the other too.
    """
    zero = spread(_f32(0))
    below = zero, zero, zero, zero
    whole = below
    for current in order:
        whole = _plus(whole, _sums_at(histogram, current * _CELL))
    best = 0.0, -1, False
    for place in range(len(order) - 1):
        below = _plus(below, _sums_at(histogram, order[place] * _CELL))
        above = _minus(whole, below)
        if min(lane(below[0], COUNT), lane(above[0], COUNT)) >= costs.min_rows:
            gain_below, noise_below = _side_gain(below, costs)
            gain_above, noise_above = _side_gain(above, costs)
            is_above = gain_above > gain_below * _TIE
            gain = (gain_below + gain_above) / (noise_above if is_above else noise_below)
            if gain > best[0] * _TIE:
                best = gain, place, is_above
    return best


@inlined
def _side_gain(sums: Any, costs: CutCosts) -> tuple[float, float]:
    """What a constant and the slopes that pay their price explain on one side of a cut, and the noise left there.

    A constant explains (sum w r)² / sum w. A slope explains cov(z, r)² / (scatter(z) + ridge).
    """
    own, wz, wzz, wzr = sums
    weight: Any = max(lane(own, WEIGHT), _f32(1e-6))
    residual = lane(own, RESIDUAL)
    inverse = _f32(1) / weight
    means = wz * spread(inverse)
    covariances = wzr - means * spread(residual)
    scatters = maximum(wzz - means * wz, wzz * spread(_f32(_LEAST_SCATTER)))
    slopes = covariances * covariances / (scatters + spread(_f32(costs.ridge)))
    constant = residual * residual * inverse
    noise = local_noise(lane(own, SQUARE) - constant - largest(slopes), weight, costs.noise)
    profits = maximum(slopes - spread(_f32(costs.prices.slope * noise)), spread(_f32(0)))
    return constant + (1 - _FURTHER_SLOPES) * largest(profits) + _FURTHER_SLOPES * total(profits), noise


@helper
def _best_unranked(gains: Floats, ranked: Ints) -> int:
    """The column with the highest positive gain that is not yet ranked, or -1."""
    best = -1
    bar = 0.0
    for column in range(len(gains)):
        if gains[column] > bar:
            is_ranked = False
            for other in ranked:
                is_ranked |= other == column
            if not is_ranked:
                best = column
                bar = gains[column] * _TIE
    return best
