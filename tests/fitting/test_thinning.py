"""Shortening an effect changes it as little as refitting every choice would."""

import numpy as np
import pytest
from naive import hats

from r2hybrid.fitting.thinning import fused, thinned


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("tolerance", [0.5, 5, 1e9])
def test_thinning_is_backward_elimination_by_least_squares(seed, tolerance):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 10, 300)
    points = np.r_[0, np.sort(rng.uniform(1, 9, 7)), 10]
    values = np.abs(points - 5) + rng.normal(0, 0.2, 9)
    curve = np.interp(x, points, values)

    def refitted(kept):
        basis = hats(x, kept).T
        solution = np.linalg.lstsq(basis, curve)[0]
        return np.sum((basis @ solution - curve) ** 2), solution

    kept = points
    while len(kept) > 2:
        fewer = min((np.delete(kept, k) for k in range(1, len(kept) - 1)), key=lambda rest: refitted(rest)[0])
        if refitted(fewer)[0] - refitted(kept)[0] >= tolerance:
            break
        kept = fewer
    found, found_values = thinned(points, values, hats(x, points) @ hats(x, points).T, tolerance)
    np.testing.assert_array_equal(found, kept)
    np.testing.assert_allclose(found_values, refitted(kept)[1], atol=1e-4)


def test_neighbours_fuse_while_that_costs_less_than_the_tolerance():
    values, weights = np.array([0.0, 0.1, 1.0, 1.3, 0.0]), np.array([30.0, 10, 10, 20, 5])
    starts, means = fused(values, weights, tolerance=0.5)  # the pairs cost 0.075 and 0.6
    assert starts.tolist() == [0, 2, 3, 4]
    starts, means = fused(values, weights, tolerance=0.7)
    assert starts.tolist() == [0, 2, 4]
    np.testing.assert_allclose(means, [0.025, 1.2, 0], atol=1e-6)


def test_very_many_levels_fuse_into_their_clusters():
    rng = np.random.default_rng(0)
    values = np.sort(rng.choice([-1.0, 0, 2], 30_000) + rng.normal(0, 1e-3, 30_000))
    starts, means = fused(values, np.ones(30_000), tolerance=1.0)
    assert starts.tolist() == [0, np.sum(values < -0.5), np.sum(values < 1)]
    np.testing.assert_allclose(means, [-1, 0, 2], atol=1e-4)
