import math

import numpy as np
import pytest
from naive import regression, term_values

from r2hybrid.fitting.kernels.regression import (
    MAX_SLOPES,
    dot,
    residuals_of,
    rests_on_handful,
    select,
    shortlist,
    tabulate,
)
from r2hybrid.fitting.terms import Terms

seeds = pytest.mark.parametrize("seed", range(4))
N = 60


def centred(seed):
    rng = np.random.default_rng(seed)
    columns = rng.normal(size=(8, N)) + rng.normal(size=N)
    y = rng.normal(size=8) @ columns + rng.normal(size=N)
    return columns - columns.mean(axis=1, keepdims=True), y - y.mean()


def selected(columns, y, price=0.0, most=8, shrinkage=0.0, least_new=1e-7):
    chosen, coefficients = select(
        columns, y, np.full(len(columns), price), np.full(len(columns), least_new), most, shrinkage
    )
    return chosen.tolist(), coefficients


@pytest.mark.parametrize("n", [0, 1, 7, 8, 9, 1001])
def test_dot(n):
    first, second = np.random.default_rng(n).normal(size=(2, n))
    assert dot(first, second) == pytest.approx(math.fsum(first * second))


def test_terms_are_tabulated_and_subtracted_on_the_rows():
    rng = np.random.default_rng(0)
    inputs, y = rng.normal(size=(3, 50)), rng.normal(size=50)
    rows, weights = np.arange(1, 50, 2, dtype=np.uint32), rng.uniform(0.5, 2, 25)
    terms = Terms(np.array([[1, -1, -1], [0, 2, -1], [1, 1, 2]]), rng.normal(size=(3, 3)))
    values = term_values(inputs, terms)[:, rows]
    columns, means = tabulate(inputs, rows, np.sqrt(weights), terms)
    np.testing.assert_allclose(means, np.average(values, axis=1, weights=weights))
    np.testing.assert_allclose(columns, (values - means[:, None]) * np.sqrt(weights))
    np.testing.assert_allclose(residuals_of(inputs, rows, y, terms, means), y[rows] - means @ values)


@seeds
def test_forward_selection_matches_refitting_every_choice(seed):
    columns, y = centred(seed)
    naive = []
    for _ in range(4):
        others = [k for k in range(8) if k not in naive]
        naive.append(min(others, key=lambda k: regression(columns[[*naive, k]], y)[1]))
    chosen, coefficients = selected(columns, y, most=4)
    assert chosen == naive
    np.testing.assert_allclose(coefficients, regression(columns[naive], y)[0][1:])


@seeds
def test_a_term_is_taken_exactly_when_it_pays(seed):
    columns, y = centred(seed)
    worth = (N - 2) * np.log(y @ y / regression(columns[:1], y)[1])
    assert selected(columns[:1], y, worth * 0.999)[0] == [0]
    assert selected(columns[:1], y, worth * 1.001)[0] == []


def test_terms_that_pay_only_together_are_found():
    shared, y = centred(0)[0][:2]
    columns = np.array([10 * shared + y, 10 * shared])
    assert [selected(columns[[k]], y, 40.0)[0] for k in (0, 1)] == [[], []]
    assert sorted(selected(columns, y, 40.0)[0]) == [0, 1]


@seeds
def test_a_step_is_shrunk_by_what_noise_would_gain(seed):
    columns, y = centred(seed)
    (_, slope), error, _ = regression(columns[:1], y)
    gain = y @ y - error
    assert selected(columns[:1], y, shrinkage=3.0)[1] == pytest.approx([slope * gain / (gain + 3 * error / (N - 2))])


def test_a_column_that_nearly_repeats_another_is_passed_over():
    columns, y = centred(0)
    near = np.array([columns[0], columns[0] + 0.01 * columns[1]])
    assert len(selected(near, y)[0]) == 2
    assert len(selected(near, y, least_new=0.02)[0]) == 1


@pytest.mark.parametrize(("ones", "n", "expected"), [(9, 1000, True), (11, 1000, False), (5, 100, False)])
def test_a_handful_is_few_rows_and_a_small_share(ones, n, expected):
    assert rests_on_handful(float(ones), float(ones), n) == expected


def test_a_shortlist_keeps_the_strong_and_spreads_the_rest():
    assert shortlist(np.array([1.0, -1.0, 0.0]), 1.0).tolist() == [0, 2]
    gains = np.ones(1000)
    gains[501:505] = 50
    kept = shortlist(gains, 1.0)
    assert {501, 502, 503, 504} <= set(kept) and len(kept) <= MAX_SLOPES and np.diff(kept).max() <= 9
