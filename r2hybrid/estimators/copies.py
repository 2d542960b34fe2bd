"""Find rows that are copies of others, as a join or a repeated export makes them.

A copy is no new evidence: a search would take its noise for a pattern, and cross-validation would test on it. But rows
also repeat by nature, where columns have few values. Those are evidence, and stay apart.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from r2hybrid.data.schema import Attribute, Floats, Numeric

Positions = NDArray[np.intp]

_LEAST_COPIED_ROWS = 20
"""With fewer different rows that repeat, a table is a list of cases to look up, or the repeats change little."""
_LEAST_COPIED_SHARE = 0.01
"""Fewer repeats than this share of the rows move no figure."""
_BEYOND_CHANCE = 10
"""Copies make two rows alike at least this many times as often as their columns' own values would."""
_SAME_TARGET = 0.75
"""Of the cases that repeat, at least this share, beyond chance, repeat their target too."""
_FAR_COMMONER = 3
"""A row may have this many times the copies of the other much-copied rows."""
_MIXER = np.uint64(0x9E3779B97F4A7C15)
"""An odd multiplier that spreads each bit over the higher ones: 2^64 over the golden ratio."""


def originals(attributes: Sequence[Attribute], values: Floats, y: Floats) -> Positions | None:
    """For each row, the row that it is a copy of, or itself. None if the table has no copies.

    `values` has shape (attributes, rows).
    """
    least_repeats = max(_LEAST_COPIED_ROWS, _LEAST_COPIED_SHARE * len(y))
    if _count_repeats(y) < least_repeats:
        return None
    compared = [j for j, attribute in enumerate(attributes) if not _numbers_the_rows(attribute, values[j])]
    cases = np.zeros(len(y), np.uint64)
    for j in compared:
        _mix_in(cases, values[j])
    rows = cases.copy()
    _mix_in(rows, y)
    if _count_repeats(rows) < least_repeats:
        return None
    _, firsts, groups, counts = np.unique(rows, return_index=True, return_inverse=True, return_counts=True)
    if np.count_nonzero(counts > 1) < _LEAST_COPIED_ROWS or not _targets_repeat(cases, y):
        return None
    by_chance = np.prod([_chance_of_equal(attributes[j], values[j, firsts]) for j in compared])
    if _share_of_equal_pairs(counts) < _BEYOND_CHANCE * by_chance:
        return None
    return _originals(groups, most_copies=_FAR_COMMONER * int(np.sort(counts)[-_LEAST_COPIED_ROWS]))


def _originals(groups: Positions, most_copies: int) -> Positions:
    """A row far commoner than the others, such as one of all zeros, repeats by nature. It has several originals."""
    order = np.argsort(groups, kind="stable")
    ordered = groups[order]
    places = np.arange(len(groups))
    copy_numbers = (places - np.searchsorted(ordered, ordered)) % most_copies
    found = np.empty_like(order)
    found[order] = order[places - copy_numbers]
    return found


def _count_repeats(values: NDArray[np.number]) -> int:
    ordered = np.sort(values)
    return int(np.count_nonzero(ordered[1:] == ordered[:-1]))


def _numbers_the_rows(attribute: Attribute, values: Floats) -> bool:
    """A copy may have got a serial number of its own."""
    if not isinstance(attribute, Numeric) or not attribute.is_whole or attribute.is_date:
        return False
    return attribute.high - attribute.low + 1 >= len(values) and not _count_repeats(values)


def _mix_in(hashes: NDArray[np.uint64], values: Floats) -> None:
    hashes ^= (values + 0.0).view(np.uint64)  # adding 0 turns -0.0 into 0.0
    hashes ^= hashes >> np.uint64(32)
    hashes *= _MIXER


def _targets_repeat(cases: NDArray[np.uint64], y: Floats) -> bool:
    """Whether the first and the last row of a repeated case mostly have the same target."""
    targets = pd.Series(y).groupby(cases, sort=False).agg(["first", "last", "size"])
    repeated = targets[targets["size"] > 1]
    observed = (repeated["first"] == repeated["last"]).mean()
    by_chance = _share_of_equal_pairs(np.unique(targets["first"], return_counts=True)[1])
    return bool(observed - by_chance > _SAME_TARGET * (1 - by_chance))


def _share_of_equal_pairs(counts: Positions) -> float:
    """The chance that two different rows are equal, given how many rows have each value."""
    total = float(counts.sum())
    return float((counts * (counts - 1.0)).sum() / max(total * (total - 1), 1))


def _chance_of_equal(attribute: Attribute, values: Floats) -> float:
    """The chance that two unrelated rows share their value. It is at least one over the values that could occur."""
    distinct, counts = np.unique(values, return_counts=True)
    possible = float(len(distinct))
    if isinstance(attribute, Numeric) and len(distinct) > 1:
        possible = 1 + np.ptp(distinct) / np.diff(distinct).min()
    return max(_share_of_equal_pairs(counts), 1 / possible)
