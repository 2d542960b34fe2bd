"""A sample's columns in the forms that the additive search reads fastest. They are made once, and never changed."""

import numpy as np
from numpy.typing import NDArray

from r2hybrid.compiling import kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.lanes import WIDTH, aligned
from r2hybrid.fitting.residuals import Singles
from r2hybrid.fitting.sample import Ints, Sample
from r2hybrid.search.additive.screening import GROUP, Bins

_MIN_BINS, _MAX_BINS = 16, 64
"""Screening only has to come near a cut, since its threshold then slides to the best raw value."""
_MAX_LEVELS = 255
"""A condition on more could not be read, and its code would not fit in a byte. Such a column only has an effect."""
_ROWS_A_BIN = 8
"""Between those two, a small table gets a further bin for so many rows."""


class BinnedSample:
    """Columns are known by their position in `columns`, which are those that conditions may test."""

    def __init__(self, sample: Sample) -> None:
        scales = sample.scales
        # An ordered category is cut as its levels' numbers are, so it stays in order.
        n_levels = {c: 0 if c in scales.ordered else scales.n_levels.item(c) for c in scales.in_conditions.tolist()}
        self.columns = [column for column, count in n_levels.items() if count <= _MAX_LEVELS]
        counts = np.array([n_levels[column] for column in self.columns], np.int64)
        codes = np.zeros((_groups(len(counts), GROUP), sample.n_rows, GROUP), np.uint8)
        self.bins = Bins(codes, counts, is_nominal=counts > 0)
        self.edges = np.empty((len(counts), min(_MAX_BINS, _MIN_BINS + sample.n_rows // _ROWS_A_BIN)))
        """For each numeric column, the highest value in each bin."""
        self.orders: dict[int, Ints] = {}
        """For each numeric column, by its number in the sample: the rows in order of value."""
        for position, column in enumerate(self.columns):
            values = sample.values[column]
            group, place = divmod(position, GROUP)
            if counts[position]:
                codes[group, :, place] = values
            else:
                self.orders[column] = values.argsort()
                counts[position] = _bin(values, self.orders[column], codes[group], place, self.edges[position])
        self.blocks = _blocks(sample.inputs[:-1])
        """The inputs eight at a time, shape (blocks, rows, 8)."""


def _groups(count: int, size: int) -> int:
    return (count + size - 1) // size


def _blocks(inputs: Floats) -> Singles:
    n_inputs, n_rows = inputs.shape
    blocks = aligned((max(1, _groups(n_inputs, WIDTH)), n_rows, WIDTH), np.float32)
    for block, start in zip(blocks, range(0, n_inputs, WIDTH), strict=False):
        block[:, : n_inputs - start] = inputs[start : start + WIDTH].T
    return blocks


@kernel
def _bin(values: Floats, order: Ints, codes: NDArray[np.uint8], place: int, edges: Floats) -> int:
    """Fill `codes[:, place]` and `edges` with bins of about equal counts that never part equal values. Counts them."""
    n_rows = len(order)
    n_distinct = 1
    for i in range(1, n_rows):
        n_distinct += values[order[i]] > values[order[i - 1]]
    current = 0
    start = 0
    for i in range(n_rows):
        codes[order[i], place] = current
        edges[current] = values[order[i]]
        has_its_share = (i + 1 - start) * (len(edges) - current) >= n_rows - start
        is_full = n_distinct <= len(edges) or has_its_share
        if is_full and i + 1 < n_rows and values[order[i + 1]] > values[order[i]]:
            current += 1
            start = i + 1
    return current + 1
