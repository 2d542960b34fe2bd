import numpy as np
import pytest
from naive import regression, sample_of

from r2hybrid.fitting.kernels.rowsets import rows_of
from r2hybrid.search.covering.cuts import Orderings, RegionRows, Scoring, best_cuts, sort_keys

seeds = pytest.mark.parametrize("seed", range(4))
MIN_ROWS = 12


def stepped(seed, n):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(4, n)).round(1)
    y = values[0] + 3 * (values[1] > 0.4) * (1 + values[2]) + rng.normal(0, 0.3, n)
    return sample_of(values, y, rng.uniform(0.5, 1.5, n))


def rated(sample, leading, scoring, is_uncovered=None):
    is_uncovered = np.ones(sample.n_rows) if is_uncovered is None else is_uncovered.astype(float)
    region = RegionRows(sample.weights, sample.target, is_uncovered, rows_of(sample.everything), np.array(leading))
    orderings = Orderings(sample.values, sample.values.argsort(axis=1), np.arange(4))
    return best_cuts(sample.inputs, region, orderings, scoring)


def expected_error(sample, inputs, rows):
    _, error, terms = regression(sample.values[inputs][:, rows], sample.target[rows], sample.weights[rows])
    return error * (rows.sum() + terms) / (rows.sum() - terms)


def lower_sides(values):
    sides = [values <= threshold for threshold in np.unique(values)]
    return [below for below in sides if MIN_ROWS <= below.sum() <= len(values) - MIN_ROWS]


@seeds
@pytest.mark.parametrize(("n", "leading", "slope"), [(100, [0, 1, 2, 3], 0.0), (100, [2], 0.3), (900, [0, 2], 0.0)])
def test_one_pass_finds_the_cut_that_refitting_both_sides_finds(seed, n, leading, slope):
    sample = stepped(seed, n)
    scores, places = rated(sample, leading, Scoring(slope, MIN_ROWS, False))
    for column in range(4) if n == 100 else [1]:  # on many rows the pass is exact only where a cut stands out
        inputs = sorted({*leading, column})
        whole = expected_error(sample, inputs, np.ones(n, bool))
        naive = {}
        for below in lower_sides(sample.values[column]):
            error = expected_error(sample, inputs, below) + expected_error(sample, inputs, ~below)
            naive[below.sum()] = slope * max(below.mean(), 1 - below.mean()) - np.sqrt(error / whole)
        assert places[column, 0] == max(naive, key=naive.get)
        assert scores[column, 0] == pytest.approx(max(naive.values()))


@seeds
def test_a_side_alone_is_rated_by_its_mean_error_and_needs_an_uncovered_row(seed):
    sample = stepped(seed, 100)
    values, weights = sample.values[1], sample.weights
    is_uncovered = np.abs(values - 0.45) < 0.2
    scores, places = rated(sample, [0], Scoring(0.2, MIN_ROWS, True), is_uncovered)
    whole = expected_error(sample, [0, 1], np.ones(100, bool)) / weights.sum()
    for side in (0, 1):
        naive = {}
        for below in lower_sides(values):
            kept = ~below if side else below
            if is_uncovered[kept].any():
                error = expected_error(sample, [0, 1], kept) / weights[kept].sum()
                naive[below.sum()] = 0.2 * kept.mean() - np.sqrt(error / whole)
        assert places[1, side] == max(naive, key=naive.get)
        assert scores[1, side] == pytest.approx(max(naive.values()))


def test_too_few_rows_have_no_cut():
    assert not rated(stepped(0, 2 * MIN_ROWS - 1), [0], Scoring(0.0, MIN_ROWS, False))[1].any()


def test_levels_sort_by_their_shrunk_means_and_numbers_by_themselves():
    values = np.array([[9.0, 5, 6, 7, 8], [1, 0, 2, 2, 3]])
    rows = np.arange(1, 5, dtype=np.uint32)
    keys, n_present = sort_keys(values, np.arange(2), np.array([0, 4]), rows, np.array([4.0, -1, -2, 4]))
    np.testing.assert_allclose(keys, [[5, 6, 7, 8], [2, -1, -1, 2]])
    assert keys[1, 0] < keys[1, 3] and n_present.tolist() == [0, 3]
