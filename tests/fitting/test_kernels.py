"""Kernels against naive versions."""

import numpy as np
import pytest

from r2hybrid.fitting.kernels.regression import select
from r2hybrid.fitting.kernels.rowsets import count_rows, pack, rows_of
from r2hybrid.fitting.sample import Sample, Scales
from r2hybrid.search.additive.design import ROOT
from r2hybrid.search.additive.evaluator import AdditiveEvaluator
from r2hybrid.search.additive.layout import Layout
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


def dense_ridge(joint, sample):
    """The coefficients and the penalised error, from an explicit matrix."""
    inputs, covers, owners, factors, centres = joint.design
    slots = np.flatnonzero(owners[: joint.size])
    masks = np.array([np.isin(np.arange(sample.n_rows), rows_of(covers[owners[slot]])) for slot in slots])
    matrix = masks * (inputs[factors[slots]] - centres[slots, :, None]).prod(axis=1)
    ridges, weighted = joint.system.ridges[slots], matrix * sample.weights
    coefficients = np.linalg.solve(weighted @ matrix.T + np.diag(ridges), weighted @ sample.target)
    predictions = coefficients @ matrix
    return (
        slots,
        coefficients,
        predictions,
        sample.weights @ (sample.target - predictions) ** 2 + ridges @ coefficients**2,
    )


@seeds
def test_the_joint_fit_stays_a_ridge_regression_through_edits(seed):
    sample = sample_of(seed)
    evaluator = AdditiveEvaluator(Layout(sample), sample.weights, 10)
    joint = evaluator.joint

    def checked_error():
        slots, coefficients, predictions, error = dense_ridge(joint, sample)
        np.testing.assert_allclose(joint.system.coefficients[slots], coefficients, atol=1e-6)
        np.testing.assert_allclose(joint.predictions(), predictions, atol=1e-6)
        return error

    def adopt(conditions, extended="none", replaced=()):
        evaluator.refresh()
        before = checked_error()
        gain = evaluator.trial(conditions, extended, list(replaced), 1.0)[1]
        rule = evaluator.adopt()
        assert gain == 0 or (gain > 0) == (checked_error() < before)
        return rule

    evaluator.start(3.0)
    wide, other = adopt([(">", 1, 0.0)]), adopt([("=<", 0, 0.5), (">", 3, -1.0)])
    adopt([], ROOT)
    right = adopt([(">", 1, 0.4)], replaced=[wide])
    evaluator.trim(3.0)
    before, (_, _, loss, _) = checked_error(), evaluator.worth([other, right])[1]
    evaluator.drop([right])
    assert checked_error() - before == pytest.approx(loss)


@seeds
def test_screening_and_sliding_find_a_planted_cut(seed):
    sample = sample_of(seed, 3000)
    evaluator = AdditiveEvaluator(Layout(sample), sample.weights, 10)
    evaluator.start(3.0)
    ((_, _, cut), *_) = evaluator.cuts([[]], 2, 0, 3.0)[0]
    assert cut[1:] == (1, 0.4)
    evaluator.trial([(">", 1, 0.1)], "none", [], 3.0)
    (move,) = evaluator.moves([evaluator.adopt()], 4, 1000)
    assert move[3] == (">", 1, pytest.approx(0.45))
