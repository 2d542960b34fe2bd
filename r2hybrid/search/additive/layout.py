"""A sample laid out for the kernels. The members of a committee share it, and none changes it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from r2hybrid.compiling import kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.lanes import WIDTH
from r2hybrid.fitting.sample import Ints, Sample
from r2hybrid.search.additive.screening import GROUP, Binned

_MAX_BINS = 64
_ROWS_A_BIN = 8


def aligned(shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = int(np.multiply.reduce(shape))
    spare = np.zeros(size + 16, dtype)
    offset = -spare.__array_interface__["data"][0] % 64 // spare.itemsize
    return spare[offset : offset + size].reshape(shape)


@kernel
def _bin(values: Floats, order: Ints, codes: NDArray[np.uint8], place: int, edges: Floats) -> int:
    """Bins of about equal counts that never part equal values. `edges[b]` is the highest value in bin b."""
    n, n_distinct, current, start = len(order), 1, 0, 0
    for i in range(1, n):
        n_distinct += values[order[i]] > values[order[i - 1]]
    for i in range(n):
        codes[order[i], place], edges[current] = current, values[order[i]]
        is_full = n_distinct <= len(edges) or (i + 1 - start) * (len(edges) - current) >= n - start
        if is_full and i + 1 < n and values[order[i + 1]] > values[order[i]]:
            current, start = current + 1, i + 1
    return current + 1


class Layout:
    def __init__(self, sample: Sample) -> None:
        self.sample, scales = sample, sample.scales
        self.columns: list[int] = scales.in_conditions.tolist()
        counts = scales.n_levels[scales.in_conditions]
        codes = np.zeros((-(-len(counts) // GROUP), sample.n_rows, GROUP), np.uint8)
        self.binned = Binned(codes, counts, counts > 0)
        self.edges = np.empty((len(counts), min(_MAX_BINS, 16 + sample.n_rows // _ROWS_A_BIN)))
        self.orders: dict[int, Ints] = {}
        """The rows in order of value, for each numeric column."""
        for position, column in enumerate(self.columns):
            values, (group, place) = sample.values[column], divmod(position, GROUP)
            if counts[position]:
                codes[group, :, place] = values
            else:
                order = self.orders[column] = values.argsort()
                counts[position] = _bin(values, order, codes[group], place, self.edges[position])
        inputs = sample.inputs[:-1]
        self.blocks = aligned((max(1, -(-len(inputs) // WIDTH)), sample.n_rows, WIDTH), np.float32)
        for block, start in zip(self.blocks, range(0, len(inputs), WIDTH), strict=False):
            block[:, : len(inputs) - start] = inputs[start : start + WIDTH].T
        self.input_of = {
            column: (j, scales.centres.item(column), scales.units.item(column))
            for j, column in enumerate(scales.in_terms.tolist())
        }
        """For a column that models may use: its place among the inputs, its centre and its unit."""
