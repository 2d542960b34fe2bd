"""Kernels against naive versions."""

import numpy as np
import pytest

from r2hybrid.fitting.kernels.regression import select
from r2hybrid.fitting.kernels.rowsets import count_rows, pack, rows_of
from r2hybrid.fitting.sample import Sample, Scales
from r2hybrid.search.covering.cuts import best_cuts

seeds = pytest.mark.parametrize("seed", range(4))


def sample_of(seed, n=300, p=4):
    rng = np.random.default_rng(seed)
    values, columns = rng.normal(size=(p, n)).round(1), np.arange(p)
    y = values[0] + 3 * (values[1] > 0.4) * (1 + values[2]) + rng.normal(0, 0.3, n)
    scales = Scales(np.zeros(p, int), np.zeros(p), np.ones(p), 0.0, 1.0, columns, columns)
    return Sample(values, y, rng.uniform(0.5, 1.5, n), scales)


def squared_error(columns, y, weights):
    roots = np.sqrt(weights)
    design = np.column_stack([roots, columns.T * roots[:, None]])
    solution, _, rank, _ = np.linalg.lstsq(design, y * roots)
    return np.sum((design @ solution - y * roots) ** 2), rank


@pytest.mark.parametrize("n", [0, 1, 63, 64, 65, 1000])
def test_row_sets(n):
    flags = np.random.default_rng(n).random(n) < 0.4
    assert rows_of(pack(flags)).tolist() == np.flatnonzero(flags).tolist()
    assert count_rows(pack(flags)) == flags.sum()


@seeds
def test_forward_selection_matches_refitting_every_choice(seed):
    rng = np.random.default_rng(seed)
    columns = rng.normal(size=(8, 60)) + rng.normal(size=60)
    columns -= columns.mean(axis=1, keepdims=True)
    y = rng.normal(size=8) @ columns + rng.normal(size=60)
    y -= y.mean()
    naive = []
    for _ in range(4):
        others = [k for k in range(8) if k not in naive]
        naive.append(min(others, key=lambda k: squared_error(columns[[*naive, k]], y, np.ones(60))[0]))
    chosen, coefficients = select(columns, y, np.zeros(8), np.full(8, 1e-7), 4, 0.0)
    assert chosen.tolist() == naive
    np.testing.assert_allclose(coefficients, np.linalg.lstsq(columns[naive].T, y)[0])


@seeds
@pytest.mark.parametrize("n", [100, 900])
def test_one_pass_finds_the_cut_that_refitting_both_sides_finds(seed, n):
    sample = sample_of(seed, n)
    values, y, weights, columns = sample.values, sample.target, sample.weights, np.arange(4)

    def raised_error(rows):
        error, terms = squared_error(values[:, rows], y[rows], weights[rows])
        return error * (rows.sum() + terms) / (rows.sum() - terms)

    scores, places = best_cuts(
        sample.inputs, rows_of(sample.everything), weights, y, np.ones(n), columns, columns, values,
        values.argsort(axis=1), 12, False, 0.0,
    )  # fmt: skip
    for column in columns if n == 100 else [1]:  # on many rows the pass is exact only where a cut stands out
        sides = [values[column] <= threshold for threshold in np.unique(values[column])]
        errors = {
            below.sum(): raised_error(below) + raised_error(~below) for below in sides if 12 <= below.sum() <= n - 12
        }
        assert places[column, 0] == min(errors, key=errors.get)
        assert scores[column, 0] == pytest.approx(-np.sqrt(min(errors.values()) / raised_error(np.ones(n, bool))))
