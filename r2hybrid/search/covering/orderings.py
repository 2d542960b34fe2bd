"""The orders in which a region's rows may be cut, and the condition that a place in one of them stands for.

A number is cut in its own order, and a category in the order of its levels' mean residuals. An ordered category keeps
its own order. If it has the level "missing", it is tried with that level last and with it first.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from r2hybrid.data.schema import Floats, Nominal
from r2hybrid.fitting.kernels.extents import threshold_between
from r2hybrid.fitting.kernels.rowsets import Rows
from r2hybrid.fitting.sample import Cut, Ints, Sample
from r2hybrid.fitting.terms import NO_INPUT
from r2hybrid.search.covering.cuts import Orderings, sort_keys
from r2hybrid.search.training import Source


class _Way(NamedTuple):
    column: int
    level_keys: Floats | None = None
    """For an ordered category, each level's place."""


class Sorter:
    """`sources` describe the sample's first columns. Any further ones hold numbers."""

    def __init__(self, sample: Sample, sources: Sequence[Source]) -> None:
        self._sample = sample
        scales = sample.scales
        self._ways = [way for column in scales.in_conditions.tolist() for way in _ways(column, sources)]
        self._columns = np.array([way.column for way in self._ways], np.int64)
        self._in_own_order = {k: way.level_keys for k, way in enumerate(self._ways) if way.level_keys is not None}
        self._levels_to_rank = scales.n_levels[self._columns]
        self._levels_to_rank[list(self._in_own_order)] = 0
        input_of = {column: j for j, column in enumerate(scales.in_terms.tolist())}
        self._own_inputs = np.array([input_of.get(way.column, NO_INPUT) for way in self._ways], np.int64)

    def orderings(self, rows: Rows, residuals: Floats) -> tuple[Orderings, Ints]:
        """The orderings of these rows, and how many levels each one ranked by their residuals."""
        keys, n_ranked = sort_keys(self._sample.values, self._columns, self._levels_to_rank, rows, residuals)
        for k, level_keys in self._in_own_order.items():
            keys[k] = level_keys[keys[k].astype(np.intp)]
        return Orderings(keys, keys.argsort(axis=1), self._own_inputs), n_ranked

    def cut(self, k: int, rows: Rows, orderings: Orderings, place: int) -> Cut:
        """A condition that parts the first `place` rows of ordering k from the others."""
        column, level_keys = self._ways[k]
        order = orderings.orders[k]
        if self._levels_to_rank[k]:
            fewer = order[:place] if 2 * place <= len(order) else order[place:]  # absent levels join the larger side
            return "in", column, np.unique(self._sample.values[column, rows[fewer]]).astype(int).tolist()
        keys = orderings.keys[k]
        threshold = threshold_between(keys.item(order[place - 1]), keys.item(order[place]))
        if level_keys is None:
            return "=<", column, threshold
        return "in", column, np.flatnonzero(level_keys <= threshold).tolist()


def _ways(column: int, sources: Sequence[Source]) -> list[_Way]:
    source = sources[column] if column < len(sources) else None
    if not (isinstance(source, Nominal) and source.is_ordered):
        return [_Way(column)]
    places = np.arange(len(source.levels), dtype=np.float64)
    if source.levels[-1] is not None:
        return [_Way(column, places)]
    return [_Way(column, places), _Way(column, np.append(places[:-1], -1.0))]
