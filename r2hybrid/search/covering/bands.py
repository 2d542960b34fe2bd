"""Let the covering search see a column with many levels as a few dozen bands, from the lowest effect to the highest.

A level's effect is its mean residual, shrunk by its evidence (Bühlmann's credibility). The search gets a new column of
numbers, which holds each row's band as the rows of the other folds tell it. So no row's own target decides its band,
and a rule gains from the bands only what it will gain on new rows. A finished rule names the levels whose effects on
all rows lie in its bands.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from r2hybrid.data.schema import Floats, Nominal
from r2hybrid.fitting.credibility import folds_by_level, level_effects
from r2hybrid.fitting.kernels.regression import MAX_SLOPES, residuals_of
from r2hybrid.fitting.kernels.rowsets import rows_of
from r2hybrid.fitting.sample import Cut, Ints, Sample
from r2hybrid.fitting.terms import slopes
from r2hybrid.search.covering.lattice import least_squares
from r2hybrid.search.problem import Problem
from r2hybrid.search.questions import Conditions
from r2hybrid.search.training import Source

MANY_LEVELS = 100
"""Up to so many, the search ranks a column's levels afresh in each region, which also finds their interactions."""
_N_BANDS = 64
"""Bands of equally many levels then lose under 1% of the variance of normal effects."""
_SLOPE_ROWS = 20_000
"""Enough to fit the slopes whose residuals the levels explain."""
_ROWS_A_SLOPE = 20
"""With fewer, those slopes would take up much of what the levels do."""


class Banded(NamedTuple):
    problem: Problem
    """With the columns of bands after the table's own, and in the conditions in their stead."""
    bands: dict[int, tuple[int, Ints]]
    """For each column of bands, the column that it stands for and each level's band."""

    def expanded(self, conditions: Conditions) -> Conditions:
        """The same conditions on the table's own columns."""
        plain = [cut for cut in conditions if cut[1] not in self.bands]
        for operator, band_column, threshold in conditions:
            if band_column in self.bands:
                column, bands = self.bands[band_column]
                levels = np.flatnonzero(bands > threshold if operator == ">" else bands <= threshold)
                plain = _restricted(plain, column, levels)
        return plain


def banded(problem: Problem, sources: Sequence[Source]) -> Banded:
    sample = problem.sample
    scales = sample.scales
    columns = [column for column in scales.in_conditions.tolist() if _has_many_levels(sources[column])]
    if not columns:
        return Banded(problem, {})
    residuals = _linear_residuals(sample)
    bands: dict[int, tuple[int, Ints]] = {}
    row_bands = []
    for column in columns:
        levels = sample.values[column].astype(np.intp)
        effects = level_effects(levels, int(scales.n_levels[column]), folds_by_level(levels), residuals, sample.weights)
        if effects is not None:
            of_levels, of_rows = effects
            edges = np.unique(np.quantile(of_levels, np.arange(1, _N_BANDS) / _N_BANDS))
            bands[len(sample.values) + len(bands)] = (column, np.searchsorted(edges, of_levels))
            row_bands.append(np.searchsorted(edges, of_rows))
            residuals = residuals - of_rows
    return Banded(problem._replace(sample=_with_bands(problem, columns, row_bands)), bands)


def _has_many_levels(source: Source) -> bool:
    return isinstance(source, Nominal) and not source.is_ordered and len(source.levels) > MANY_LEVELS


def _linear_residuals(sample: Sample) -> Floats:
    """What a linear model leaves of the target. Of a wide table, it uses the inputs that correlate most."""
    rows = rows_of(sample.everything)
    most = min(MAX_SLOPES, sample.n_rows // _ROWS_A_SLOPE)
    correlations = np.abs(np.einsum("ji,i->j", sample.inputs[:-1], sample.target - sample.target.mean()))
    inputs = np.argsort(-correlations, kind="stable")[:most]
    some_rows = np.ascontiguousarray(rows[:: 1 + len(rows) // _SLOPE_ROWS])
    fit, _ = least_squares(sample, some_rows, slopes(inputs, np.zeros(len(inputs))))
    return residuals_of(sample.inputs, rows, sample.target, *fit)


def _with_bands(problem: Problem, replaced: list[int], row_bands: list[Ints]) -> Sample:
    sample = problem.sample
    scales = sample.scales
    count = len(row_bands)
    n_levels = np.append(scales.n_levels, np.zeros(count, np.int64))
    # The search is told of every level, and long lists are slow to cross the bridge. Only known rules need these.
    in_known_rules = {column for cuts in problem.known for _, column, _ in cuts}
    n_levels[[column for column in replaced if column not in in_known_rules]] = 0
    scales = scales._replace(
        n_levels=n_levels,
        centres=np.append(scales.centres, np.zeros(count)),
        units=np.append(scales.units, np.ones(count)),
        in_conditions=np.append(np.setdiff1d(scales.in_conditions, replaced), len(sample.values) + np.arange(count)),
    )
    return Sample(np.vstack([sample.values, *row_bands]), sample.target, sample.weights, scales)


def _restricted(conditions: Conditions, column: int, levels: Ints) -> Conditions:
    others: list[Cut] = []
    for cut in conditions:
        if cut[1] == column:
            levels = np.intersect1d(levels, cut[2], assume_unique=True)
        else:
            others.append(cut)
    return sorted([*others, ("in", column, levels.tolist())], key=lambda cut: cut[1])
