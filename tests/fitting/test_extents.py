import numpy as np
import pytest

from r2hybrid.fitting.kernels.extents import gap_around, mean_over, piled_ends, range_over, threshold_between

VALUES = np.random.default_rng(0).normal(size=200)
ROWS = np.arange(3, 200, 7, dtype=np.uint32)


def test_a_mean_and_a_range_over_some_rows():
    weights = np.abs(VALUES[::-1])
    assert mean_over(VALUES, weights, ROWS) == pytest.approx(np.average(VALUES[ROWS], weights=weights[ROWS]))
    assert range_over(VALUES, ROWS) == (VALUES[ROWS].min(), VALUES[ROWS].max())


@pytest.mark.parametrize("threshold", [-9, 0.1, VALUES[5], 9])
def test_the_gap_around_a_threshold(threshold):
    is_low = np.less_equal(VALUES, threshold)
    expected = VALUES[is_low].max(initial=-np.inf), VALUES[~is_low].min(initial=np.inf)
    assert gap_around(VALUES, float(threshold)) == expected


def test_a_threshold_parts_even_neighbouring_floats():
    assert threshold_between(1.0, 2.0) == 1.5
    low = np.nextafter(1.0, 2)
    assert threshold_between(low, np.nextafter(low, 2)) == low


def test_only_a_pile_at_an_end_of_many_values_is_a_limit():
    assert piled_ends(VALUES) == (-np.inf, np.inf)
    assert piled_ends(np.maximum(VALUES, -1)) == (-1, np.inf)
    assert piled_ends(np.minimum(VALUES, 1)) == (-np.inf, 1)
    assert piled_ends(np.sign(VALUES)) == (-np.inf, np.inf)
