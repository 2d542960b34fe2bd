"""Training rows as the searches see them: numbered columns without gaps, and conditions on those numbers."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.rowsets import Bits, pack

Cut = tuple[str, int, Any]
"""A condition as Prolog has it: (">", column, threshold), ("=<", column, threshold) or ("in", column, [level, ...])."""
Ints = NDArray[np.int64]
Mapper = Callable[..., Iterable[Any]]
"""Like `map`, and perhaps in threads."""

_MAX_CACHED_WORDS = 2**21
"""16 MB of remembered row sets."""
_BATCH_ROWS = 16_384
"""Few enough that a batch's inputs stay in the processor's cache."""


class Scales(NamedTuple):
    """Kernels work on (value - centre) / unit, so that no column's offset or scale matters."""

    n_levels: Ints
    """For each column; 0 where it is numeric."""
    centres: Floats
    units: Floats
    target_centre: float
    target_unit: float
    in_conditions: Ints
    """The columns that conditions may test."""
    in_terms: Ints
    """The columns that models may use."""
    not_in_products: frozenset[int] = frozenset()
    """The places in `in_terms` of the columns that may have only a slope."""
    in_effects: Ints = np.zeros(0, np.int64)
    """The columns that may have a curve or a table."""
    ordered: frozenset[int] = frozenset()
    """The nominal columns whose levels are numbered in an order of their own."""


class Sample:
    """`values` has shape (columns, rows). `target` is standardised, and `weights` are positive with a mean near 1."""

    def __init__(self, values: Floats, target: Floats, weights: Floats, scales: Scales, offsets: Any = 0.0) -> None:
        self.values, self.target, self.weights, self.scales = values, target, weights, scales
        self.offsets = offsets
        """A part of each row's score that is given, and not fitted."""
        self.n_rows = len(target)
        self.everything = pack(np.ones(self.n_rows, bool))
        self._bits: dict[Cut, Bits] = {}

    def take(self, rows: Ints) -> "Sample":
        return Sample(self.values.take(rows, axis=1), self.target[rows], self.weights[rows], self.scales)

    def with_offsets(self, offsets: Floats) -> "Sample":
        return Sample(self.values, self.target, self.weights, self.scales, offsets)

    def batches(self) -> list["Sample"]:
        offsets = np.broadcast_to(self.offsets, self.n_rows)
        parts = (slice(start, start + _BATCH_ROWS) for start in range(0, self.n_rows, _BATCH_ROWS))
        return [
            Sample(self.values[:, rows], self.target[rows], self.weights[rows], self.scales, offsets[rows])
            for rows in parts
        ]

    @property
    def n_inputs(self) -> int:
        return len(self.scales.in_terms)

    @cached_property
    def inputs(self) -> Floats:
        """The standardised `in_terms` columns, of which terms are products, and then a row of ones."""
        return self.some_inputs(slice(None))

    def some_inputs(self, positions: Any) -> Floats:
        """Like `inputs`, with only the columns at these positions in `in_terms`."""
        columns = self.scales.in_terms[positions]
        inputs = np.empty((len(columns) + 1, self.n_rows))
        np.subtract(self.values[columns], self.scales.centres[columns, None], out=inputs[:-1])
        inputs[:-1] /= self.scales.units[columns, None]
        inputs[-1] = 1.0
        return inputs

    def bits(self, conditions: Iterable[Cut]) -> Bits:
        """The rows that meet all conditions. The caller must not change the result."""
        bits = self.everything
        for condition in conditions:
            key = ("in", condition[1], tuple(condition[2])) if condition[0] == "in" else condition
            known = self._bits.get(key)
            if known is None:
                if len(self._bits) * len(bits) > _MAX_CACHED_WORDS:
                    self._bits.clear()
                known = self._bits[key] = pack(self._holds(*condition))
            bits = known if bits is self.everything else bits & known
        return bits

    def _holds(self, operator: str, column: int, operand: Any) -> NDArray[np.bool_]:
        values = self.values[column]
        if operator == "in":
            wanted = np.zeros(self.scales.n_levels[column], bool)
            wanted[operand] = True
            return wanted.take(values.astype(np.intp))
        return values > operand if operator == ">" else values <= operand
