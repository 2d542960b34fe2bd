"""Plain versions of what the kernels compute, and small samples to try them on."""

import numpy as np

from r2hybrid.fitting.design import FREE, ROOT, owner_of_effect
from r2hybrid.fitting.kernels.rowsets import rows_of
from r2hybrid.fitting.sample import Sample, Scales


def sample_of(values, y, weights=None, n_levels=None):
    """Columns without levels are inputs, taken as they are."""
    values = np.array(values, float)
    count = len(values)
    n_levels = np.zeros(count, np.int64) if n_levels is None else np.array(n_levels)
    scales = Scales(
        n_levels, np.zeros(count), np.ones(count), 0.0, 1.0, np.arange(count), np.flatnonzero(n_levels == 0)
    )._replace(in_effects=np.arange(count))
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


def hats(values, points):
    """Shape (points, rows): each point's share in each row, by linear interpolation."""
    return np.array([np.interp(values, points, unit) for unit in np.eye(len(points))])


def design_matrix(joint, axes=()):
    """A joint fit's slots in use, and their columns, shape (slots, rows)."""
    design, sample = joint.design, joint.sample
    slots = np.flatnonzero(design.owners != FREE)
    matrix = term_values(design.inputs, design.terms)[slots]
    for column, slot in zip(matrix, slots, strict=True):
        owner = design.owners[slot]
        if owner >= ROOT:
            column *= np.isin(np.arange(sample.n_rows), rows_of(design.covers[owner]))
        else:
            (axis,) = (axis for number, axis in enumerate(axes) if owner_of_effect(number) == owner)
            column[:] = design.shapes[slot, : len(axis.points)] @ hats(sample.values[axis.column], axis.points)
    return slots, matrix


def ridge_regression(matrix, y, weights, ridges):
    """The coefficients of columns of shape (terms, rows), and the penalised squared error."""
    coefficients = np.linalg.solve(matrix * weights @ matrix.T + np.diag(ridges), matrix * weights @ y)
    return coefficients, weights @ (y - coefficients @ matrix) ** 2 + ridges @ coefficients**2


def planted_sample(seed, n=300):
    """Four numbers and a column of five levels, with a slope, a bend, a rule, a table, noise and uneven weights."""
    rng = np.random.default_rng(seed)
    values = np.vstack([rng.normal(size=(4, n)).round(1), rng.integers(0, 5, n)])
    y = values[0] + np.abs(values[3]) + 3 * (values[1] > 0.4) * (1 + values[2]) + values[4] % 2 + rng.normal(0, 0.3, n)
    weights = rng.uniform(0.5, 1.5, n)
    return sample_of(values, y, weights / weights.mean(), [0, 0, 0, 0, 5])
