"""M5's kernels against naive versions."""

import numpy as np
import pytest
from naive import regression

from r2hybrid.baselines import kernels
from r2hybrid.baselines.kernels import COLUMN, END, LOWER, START

seeds = pytest.mark.parametrize("seed", range(3))


def grown(seed, n_levels=(0, 0, 0)):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(3, 80)).round(1)
    y = np.where(values[0] > 0, 2 * values[1], -1) + rng.normal(0, 0.3, 80)
    y = (y - y.mean()) / y.std()
    order = values.argsort(axis=1)
    nodes, gaps = kernels.grow(values, y, order, np.array(n_levels))
    return values, y, order[0], nodes, gaps


def expected(error, count, size):
    return max(error, 1e-7) * (count + size) / (count - size) if size < count else np.inf


@seeds
@pytest.mark.parametrize("n_levels", [(0, 0, 0), (4, 0, 0)])
def test_each_split_lowers_the_standard_deviation_most(seed, n_levels):
    values, y, order, nodes, gaps = grown(seed, n_levels)

    def gain(rows, column, threshold):
        is_low = values[column, rows] <= threshold
        if not 2 <= is_low.sum() <= len(rows) - 2:
            return 0.0
        fall = len(rows) * y[rows].std() - sum(len(side) * y[side].std() for side in (rows[is_low], rows[~is_low]))
        return fall * np.exp(7 * (2 - max(n_levels[column], 2)) / len(rows))

    for node, (below, above) in zip(nodes, gaps, strict=True):
        rows, column = order[node[START] : node[END]], node[COLUMN]
        best = max(gain(rows, k, threshold) for k in range(3) for threshold in values[k, rows])
        if column < 0:
            assert best < 1e-6 or y[rows].std() < 0.05
            continue
        assert gain(rows, column, below) == pytest.approx(best, abs=1e-6)
        lower, upper = (order[child[START] : child[END]] for child in nodes[node[LOWER] : node[LOWER] + 2])
        assert (values[column, lower].max(), values[column, upper].min()) == (below, above)


@seeds
def test_a_full_model_is_least_squares(seed):
    values, y, order, nodes, _ = grown(seed)
    models, _ = kernels.fit_and_prune(values, y, order, nodes, kernels.FULL)
    for node, model in zip(nodes, models, strict=True):
        rows = order[node[START] : node[END]]
        if len(rows) > 10:
            np.testing.assert_allclose(np.roll(model, 1), regression(values[:, rows], y[rows])[0], atol=1e-9)


@seeds
def test_a_simplified_model_drops_terms_while_its_expected_error_does_not_rise(seed):
    values, y, order, nodes, _ = grown(seed)
    model = kernels.fit_and_prune(values, y, order, nodes, kernels.SIMPLIFIED)[0][0]

    def error(terms):
        return expected(np.sqrt(regression(values[terms], y)[1] / 80), 80, len(terms) + 1)

    terms = [0, 1, 2]
    while error(fewer := min(([k for k in terms if k != out] for out in terms), key=error)) <= error(terms):
        terms = fewer
    assert np.flatnonzero(model[:-1]).tolist() == terms
    np.testing.assert_allclose(model[[-1, *terms]], regression(values[terms], y)[0], atol=1e-9)


@seeds
def test_a_subtree_stays_only_if_its_expected_error_is_lower(seed):
    values, y, order, nodes, _ = grown(seed)
    _, is_leaf = kernels.fit_and_prune(values, y, order, nodes, kernels.MEAN)

    def pruned(number):
        start, end, column, lower = nodes[number]
        targets = y[order[start:end]]
        own, count = np.abs(targets - targets.mean()).sum(), end - start
        if column < 0:
            return own, 1
        error, size = np.add(pruned(lower), pruned(lower + 1)) + np.array([0, 1])
        stays = expected(error / count, count, size) < expected(own / count, count, 1)
        assert is_leaf[number] != stays
        return (error, size) if stays else (own, 1)

    assert 1 < pruned(0)[1] < len(nodes)
