"""Plain versions of what the kernels compute, and small samples to try them on."""

import numpy as np

from r2hybrid.fitting.sample import Sample, Scales


def sample_of(values, y, weights=None, n_levels=None):
    """Columns without levels are inputs, taken as they are."""
    values = np.array(values, float)
    count = len(values)
    n_levels = np.zeros(count, np.int64) if n_levels is None else np.array(n_levels)
    scales = Scales(
        n_levels, np.zeros(count), np.ones(count), 0.0, 1.0, np.arange(count), np.flatnonzero(n_levels == 0)
    )
    return Sample(values, np.array(y, float), np.ones(len(y)) if weights is None else weights, scales)


def regression(columns, y, weights=None):
    """Weighted least squares behind an intercept: the coefficients, the squared error and the rank."""
    roots = np.ones(len(y)) if weights is None else np.sqrt(weights)
    design = np.column_stack([np.ones(len(y)), *columns]) * roots[:, None]
    coefficients, _, rank, _ = np.linalg.lstsq(design, y * roots)
    return coefficients, np.sum((design @ coefficients - y * roots) ** 2), rank


def term_values(inputs, terms):
    """Shape (terms, rows)."""
    values = np.ones((len(terms.factors), inputs.shape[1]))
    for value, factors, centres in zip(values, *terms, strict=True):
        for factor, centre in zip(factors, centres, strict=True):
            if factor >= 0:
                value *= inputs[factor] - centre
    return values
