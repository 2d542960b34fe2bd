import numpy as np
import pytest
from naive import sample_of

from r2hybrid.search.covering.evaluator import CoveringEvaluator
from r2hybrid.search.covering.orderings import Sorter
from r2hybrid.search.covering.prices import CoveringPrices

PRICES = CoveringPrices(term=2, choice=1, factor=0.75, surcharge=10, levels_a_term=3)
RNG = np.random.default_rng(0)
A = RNG.integers(0, 10, 2000).astype(float)
LEVELS = RNG.integers(0, 11, 2000)
Y = 5 * (A > 6) + 2 * np.isin(LEVELS, [2, 7]) + RNG.normal(0, 0.3, 2000)
WEIGHTS = RNG.uniform(0.5, 1.5, 2000)


def evaluator_of(values=(A, LEVELS), n_levels=(0, 11), y=Y, lattice=("constant",), prices=PRICES):
    sample = sample_of(values, y, WEIGHTS, n_levels)
    evaluator = CoveringEvaluator(sample, lattice, 10, Sorter(sample, []))
    evaluator.use_prices(prices)
    return evaluator


def errors(rows, fitted_to, y=Y):
    return np.abs(y[rows] - np.average(y[fitted_to], weights=WEIGHTS[fitted_to])) * WEIGHTS[rows]


def test_rows_are_described_and_counted_as_rules_cover_them():
    evaluator, rows = evaluator_of(), A > 3
    assert evaluator.cover([("in", 1, [0, 1])], "constant") == np.sum(LEVELS > 1)
    assert evaluator.uncovered([(">", 0, 3.5)]) == np.sum(rows & (LEVELS > 1))
    _, count, uncovered, (_, weight, _), [(_, kind, terms, mad)] = evaluator.models([(">", 0, 3.5)])
    assert (count, uncovered, kind, terms) == (rows.sum(), np.sum(rows & (LEVELS > 1)), "constant", 1)
    assert (weight, mad) == pytest.approx((WEIGHTS[rows].sum(), errors(rows, rows).sum() / weight))


def test_cuts_come_best_first_with_their_freedom_and_both_sides():
    evaluator = evaluator_of()
    first, second = evaluator.cuts([], "constant", 3, "both", 0)
    assert first[1:3] == (("=<", 0, 6.5), 0)
    assert second[1:3] == (("in", 1, [2, 7]), (11 - 2) // 3)
    assert first[3:] == (evaluator.models([("=<", 0, 6.5)]), evaluator.models([(">", 0, 6.5)]))
    assert evaluator.cuts([], "constant", 1, "both", 0) == [first]


def test_a_cut_that_parts_the_rows_as_a_better_one_does_is_left_out():
    assert len(evaluator_of((A, -A, A), (0, 0, 0)).cuts([], "constant", 3, "both", 0)) == 1


def test_levels_that_were_ranked_by_their_noise_do_not_outrank_a_weak_true_cut():
    rng = np.random.default_rng(1)
    values, y = (A > 4, rng.integers(0, 90, 2000)), 0.25 * (A > 4) + rng.normal(size=2000)

    def best_column(levels_a_term):
        evaluator = evaluator_of(values, (2, 90), y, prices=PRICES._replace(levels_a_term=levels_a_term))
        return evaluator.cuts([], "constant", 1, "both", 0)[0][1][1]

    assert (best_column(3), best_column(1000)) == (0, 1)


@pytest.mark.parametrize("threshold", [0.5, 2.5], ids=["few rows", "many rows"])
def test_a_widening_compares_a_rules_errors_with_those_of_the_first_rule_there(threshold):
    evaluator, rule = evaluator_of(), [(">", 0, threshold), ("=<", 0, 6.5)]
    evaluator.cover([], "constant")
    evaluator.cover(rule, "constant")
    inside, added = (threshold < A) & (A <= 6), threshold > A
    expected = added.sum(), errors(added, inside).sum(), errors(added, A >= 0).sum()
    assert evaluator.widenings(rule, "constant")[0][1:] == pytest.approx(expected)


def test_a_side_that_is_rated_alone_must_reach_an_uncovered_row():
    evaluator = evaluator_of([A], [0], y=(Y - 5 * (A > 6)) * (A > 2))
    assert evaluator.cuts([], "constant", 1, "own", 0.1)[0][1] == ("=<", 0, 2.5)
    evaluator.cover([("=<", 0, 2.5)], "constant")
    assert evaluator.cuts([], "constant", 1, "own", 0.1)[0][1] == ("=<", 0, 3.5)


def test_new_prices_hold_for_rows_that_were_fitted_before():
    evaluator = evaluator_of(lattice=("linear",))
    assert evaluator.models([])[4][0][2] == 2
    evaluator.use_prices(PRICES._replace(term=1e6))
    assert evaluator.models([])[4][0][2] == 1
