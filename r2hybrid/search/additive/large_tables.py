"""Effects of columns with too many levels for the joint fit. They are backfitted, in time linear in the rows.

Before the search, a rough fit of every column by itself estimates them on all rows. The search then takes them as fixed
offsets, in which no row has had a say about itself. After it, they and the theory's coefficients are fitted in turn.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from r2hybrid.data.schema import Floats
from r2hybrid.fitting.credibility import folds_by_level, level_effects
from r2hybrid.fitting.effects import MAX_POINTS, Axis, positions_on
from r2hybrid.fitting.losses import SquaredError
from r2hybrid.fitting.refit import Solution, fit_coefficients
from r2hybrid.fitting.sample import Ints, Mapper, Sample
from r2hybrid.fitting.structure import Structure

_ROUNDS = 3
"""Backfitting has nearly settled by then."""
_STEPS_A_ROUND = 3
"""The search's solution is nearly right for all rows, so a few steps finish it."""


class LargeTable(NamedTuple):
    values: Floats
    """For each level."""
    held_out: Floats
    """For each row, its level's value as other rows tell it."""
    gain: float
    """How much that lowers the squared error, in units of noise variance."""


def rough_tables(sample: Sample, axes: Sequence[Axis]) -> dict[int, LargeTable]:
    """By column, for those whose levels differ beyond chance. Here the other columns are step functions."""
    scales = sample.scales
    columns = [column for column in scales.in_effects.tolist() if scales.n_levels[column] > MAX_POINTS]
    if not columns:
        return {}
    codes = positions_on(axes, sample).codes
    steps = [_Backfitted(own.astype(np.intp), len(axis.points)) for own, axis in zip(codes, axes, strict=True)]
    large = {column: _of_column(sample, column) for column in columns}
    residuals = sample.target - np.average(sample.target, weights=sample.weights)
    for _ in range(_ROUNDS):
        for table in (*steps, *large.values()):
            table.refit(residuals, sample.weights)
    rated = {column: table.rated(residuals, sample.weights) for column, table in large.items()}
    return {column: table for column, table in rated.items() if table}


def fit_on_all_rows(
    structure: Structure,
    loss: SquaredError,
    sample: Sample,
    start: Solution,
    tables: dict[int, LargeTable],
    mapper: Mapper,
) -> tuple[Floats, dict[int, Floats]]:
    """The structure's coefficients, and each table's values."""
    large = {column: _of_column(sample, column, table.values) for column, table in tables.items()}
    solution = start
    for _ in range(_ROUNDS if large else 1):
        offsets = sum((table.values[table.levels] for table in large.values()), np.zeros(sample.n_rows))
        batches = sample.with_offsets(offsets).batches()
        solution, fitted = fit_coefficients(structure, loss, batches, solution, _STEPS_A_ROUND, mapper)
        residuals = loss.residuals(sample.target, fitted + offsets)
        for table in large.values():
            table.refit(residuals, sample.weights)
    return solution.coefficients, {column: table.values for column, table in large.items()}


class _Backfitted:
    """A value for each level, which is refitted to what all else leaves."""

    def __init__(self, levels: Ints, n_levels: int, values: Floats | None = None) -> None:
        self.levels = levels
        self.values = np.zeros(n_levels) if values is None else values

    def refit(self, residuals: Floats, weights: Floats) -> None:
        """This changes the residuals too."""
        residuals += self.values[self.levels]
        found = level_effects(self.levels, len(self.values), None, residuals, weights)
        self.values, of_rows = found or (np.zeros(len(self.values)), 0.0)
        residuals -= of_rows

    def rated(self, residuals: Floats, weights: Floats) -> LargeTable | None:
        without = residuals + self.values[self.levels]
        found = level_effects(self.levels, len(self.values), folds_by_level(self.levels), without, weights)
        if found is None:
            return None
        values, held_out = found
        error = float(weights @ (without - held_out) ** 2)
        gain = (weights @ without**2 - error) / max(error / len(weights), 1e-12)
        return LargeTable(values, held_out, float(gain))


def _of_column(sample: Sample, column: int, values: Floats | None = None) -> _Backfitted:
    return _Backfitted(sample.values[column].astype(np.intp), sample.scales.n_levels.item(column), values)
