"""The rule without conditions, as a search begins with it: ridge regression on all inputs, less those that do not pay.

Working backward finds inputs that help only together, as neighbouring wavelengths of a spectrum do.
"""

import numpy as np

from r2hybrid.fitting.design import ROOT
from r2hybrid.fitting.joint import NOISE_FLOOR, JointFit
from r2hybrid.fitting.kernels.regression import shortlist
from r2hybrid.fitting.kernels.rowsets import rows_of
from r2hybrid.fitting.residuals import Singles
from r2hybrid.fitting.terms import constants, joined, slopes
from r2hybrid.search.additive.nomination import region_sums
from r2hybrid.search.additive.prices import TermPrices
from r2hybrid.search.additive.pruning import drop_unprofitable_terms

_RIDGE_SHARES = 10.0 ** np.arange(1, -8, -1)
"""The ridges that are tried, as shares of each slope's squared norm."""
_FREEDOM_GUARD = 1.4
"""Generalised cross-validation tends to choose too small a ridge. Each degree of freedom counts more, as usual."""
_CLEAR_GAIN = 0.999
"""A smaller ridge must lower the score to this share."""
_UNRIDGED = 0.05
"""With its degrees of freedom this close to its terms, a fit gains nothing from a smaller ridge."""
_REPEATED = 1e-6
"""An input that adds less than this share of the target's variance to the others' fit only repeats them."""
_LEFT_BY_RULES = 0.7
"""Rules will explain part of what the slopes leave, so the ridges of their terms expect this share of it as noise."""


def fit_root(joint: JointFit, blocks: Singles, prices: TermPrices) -> None:
    sample = joint.sample
    joint.refresh()
    sums = region_sums(rows_of(sample.everything), blocks, joint.residuals.statistics)
    inputs = shortlist(sums.gains[: sample.n_inputs], joint.noise.variance)
    terms = joined(constants(1), slopes(inputs, sums.means[inputs]))
    n_terms = len(terms.factors)
    has_rows_to_spare = joint.effective_rows > 2 * n_terms
    joint.add_terms(ROOT, sample.everything, terms, np.full(n_terms, 0.0 if has_rows_to_spare else 1.0))
    no_fees = np.zeros(sample.n_inputs)
    if has_rows_to_spare:  # inputs that repeat others go first, or the ridge would share the work among them
        drop_unprofitable_terms(joint, np.array([_REPEATED * sample.n_rows]), prices._replace(root_slope=1.0), no_fees)
    _tune_ridge(joint)
    joint.refresh()
    if drop_unprofitable_terms(joint, joint.noise_by_rule(np.array([ROOT])), prices, no_fees):
        _tune_ridge(joint)


def _tune_ridge(joint: JointFit) -> None:
    """Choose one ridge for all slopes, by generalised cross-validation: the least error / (rows - freedom)²."""
    system, size, rows = joint.system, joint.size, joint.effective_rows
    norms = system.gram.diagonal()[:size].copy()
    norms[0] = 0.0  # the baseline is not shrunk
    squares = float(joint.residuals.weights @ joint.residuals.working_target**2)
    best_score = np.inf
    best_share = _RIDGE_SHARES[0]
    best_variance = 1.0
    for share in _RIDGE_SHARES.tolist():
        ridges = share * norms
        joint.set_ridges(ridges)
        coefficients = system.coefficients[:size]
        freedom = joint.n_terms - ridges.dot(system.inverse.diagonal()[:size])
        error = max(squares - coefficients.dot(system.moments[:size] + ridges * coefficients), 1e-12 * rows)
        spare_rows = rows - _FREEDOM_GUARD * freedom
        score = error / spare_rows**2 if spare_rows >= 1 else np.inf
        if score < _CLEAR_GAIN * best_score:
            best_score = score
            best_share = share
            best_variance = error / joint.sample.n_rows * rows / (rows - freedom)
        elif freedom > joint.n_terms - _UNRIDGED:
            break
    joint.set_ridges(best_share * norms)
    joint.ridge_noise = max(best_variance, NOISE_FLOOR) * _LEFT_BY_RULES
