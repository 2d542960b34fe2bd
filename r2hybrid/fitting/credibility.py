"""The effects of many levels, each shrunk by its evidence: Bühlmann's credibility. Time is linear in the rows."""

import numpy as np

from r2hybrid.data.schema import Floats
from r2hybrid.fitting.sample import Ints

_N_FOLDS = 10
"""A row's held-out effect rests on nine tenths of its level's other rows."""
_STANDARD_ERRORS = 3
"""A column is of use if its levels differ by so much more than noise would make them."""


def level_effects(
    levels: Ints, n_levels: int, folds: Ints | None, residuals: Floats, weights: Floats
) -> tuple[Floats, Floats] | None:
    """Each level's effect, and each row's as the other folds tell it. None if the levels differ only by chance.

    effect = sum(w residual) / (sum(w) + ridge), where the ridge is the variance within levels over that between them.
    Without `folds`, a row's effect is its level's.
    """
    residuals = residuals - np.average(residuals, weights=weights)
    sums = np.bincount(levels, weights * residuals, n_levels).astype(np.float64)
    totals = np.bincount(levels, weights, n_levels).astype(np.float64)
    ridge = _credibility_ridge(levels, sums, totals, residuals, weights)
    if ridge is None:
        return None
    effects = sums / (totals + ridge)
    if folds is None:
        return effects, effects[levels]
    cells = levels * _N_FOLDS + folds
    own_sums = np.bincount(cells, weights * residuals)[cells]
    own_totals = np.bincount(cells, weights)[cells]
    return effects, (sums[levels] - own_sums) / (np.maximum(totals[levels] - own_totals, 0.0) + ridge)


def _credibility_ridge(levels: Ints, sums: Floats, totals: Floats, residuals: Floats, weights: Floats) -> float | None:
    """From a one-way analysis of variance, in which a row's weight says how much it counts and not how noisy it is."""
    is_present = totals > 0
    squared_weights = np.bincount(levels, weights**2, len(totals))[is_present]
    sums = sums[is_present]
    totals = totals[is_present]
    # Over the noise variance, these are what the sums of squares between and within levels come to by chance.
    chance_between = (squared_weights / totals).sum()
    chance_within = totals.sum() - chance_between
    if len(totals) < 2 or chance_within < 1:
        return None
    between = (sums**2 / totals).sum()
    noise = max((weights * residuals**2).sum() - between, 0.0) / chance_within
    standard_error = np.sqrt(2 / len(totals) + 2 / (len(levels) - len(totals)))
    if between <= noise * chance_between * (1 + _STANDARD_ERRORS * standard_error):
        return None
    variance = (between - noise * chance_between) / (totals.sum() - (totals**2).sum() / totals.sum())
    design_effect = chance_between / len(totals)
    return max(float(design_effect * noise / variance), 1e-6)  # never 0 / 0 for a level of one row


def folds_by_level(levels: Ints) -> Ints:
    """Deal the rows out level by level, so that each level is spread evenly over the folds."""
    folds = np.empty(len(levels), np.int64)
    folds[np.argsort(levels, kind="stable")] = np.arange(len(levels)) % _N_FOLDS
    return folds
