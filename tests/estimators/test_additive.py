import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1

from r2hybrid import AdditiveR2Regressor, parallel
from r2hybrid.search import problem
from r2hybrid.theory.rules import Interval, OneOf


def planted(seed, n=3000, noise=0.5):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(0, 10, (n, 9)), columns=list("abcdefghi")).assign(kind=rng.choice(list("pqrst"), n))
    y = (
        2
        + 1.5 * X.a
        + 6 * (X.b > 6.3)
        + ((X.c <= 4.2) & (X.d > 3.7)) * (2 + X.e)
        - 7 * (X.kind.isin(["p", "s"]) & (X.f > 5.5))
    )
    return X, y + rng.normal(0, noise, n)


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


@pytest.mark.parametrize("seed", range(5))
def test_planted_rules_come_back(seed):
    theory = AdditiveR2Regressor().fit(*planted(seed)).theory_
    found = {tuple(c.attribute for c in rule.conditions): rule.conditions for rule in theory.rules}
    assert len(theory.rules) == 4
    assert found.keys() == {(), ("b",), ("c", "d"), ("f", "kind")}
    (b,), (c, d), (f, kind) = found["b",], found["c", "d"], found["f", "kind"]
    assert [b.above or b.up_to, c.up_to, d.above, f.above] == pytest.approx([6.3, 4.2, 3.7, 5.5], abs=0.05)
    assert kind == OneOf("kind", ("p", "s"))


@pytest.mark.parametrize("seed", range(4))
def test_exact_data_get_exact_coefficients(seed):
    X, y = planted(seed, noise=0)
    assert rmse(AdditiveR2Regressor().fit(X, y), X, y) < 1e-6


def test_pure_noise_is_nearly_always_one_constant():
    rng = np.random.default_rng(0)
    sizes = [
        AdditiveR2Regressor().fit(rng.normal(size=(n, 8)), rng.normal(size=n)).theory_.size for n in [150, 2000] * 20
    ]
    assert sizes.count(1) >= 38


def test_max_rules_caps_the_theory_and_more_rules_do_better():
    X, y = make_friedman1(3000, noise=0.5, random_state=0)
    y += 4 * (X[:, 5] > 0.5) * (X[:, 6] > 0.3)
    free = AdditiveR2Regressor().fit(X, y)
    capped = [AdditiveR2Regressor(max_rules=most).fit(X, y) for most in (1, 2, 4)]
    assert [len(model.theory_.rules) for model in capped] == [1, 2, 4]
    errors = [rmse(model, X, y) for model in (*capped, free)]
    assert errors == sorted(errors, reverse=True)
    assert AdditiveR2Regressor(max_rules=len(free.theory_.rules)).fit(X, y).theory_ == free.theory_


def test_a_committee_is_more_accurate_and_does_not_depend_on_n_jobs(monkeypatch):
    monkeypatch.setattr(parallel, "_ROWS_WORTH_THREADS", 0)
    X, y = make_friedman1(2300, noise=1, random_state=1)
    one = AdditiveR2Regressor().fit(X[:300], y[:300])
    serial, shared = (AdditiveR2Regressor(n_committees=8, n_jobs=n).fit(X[:300], y[:300]) for n in (1, 2))
    assert serial.theory_ == shared.theory_
    assert rmse(serial, X[300:], y[300:]) < rmse(one, X[300:], y[300:])
    conditions = [rule.conditions for rule in serial.theory_.rules[1:]]
    assert len(set(conditions)) == len(conditions)


def test_a_large_table_is_searched_on_a_sample_and_fitted_on_all_rows(monkeypatch):
    monkeypatch.setattr(problem, "_SEARCH_ROWS", 2000)
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 10, (80_000, 3)).round(1)
    truth = 3 * X[:, 0] + (X[:, 1] > 4) * (5 + X[:, 2])
    y = truth + rng.normal(0, 1, len(X))
    serial, parallel = (AdditiveR2Regressor(n_jobs=n).fit(X, y) for n in (1, 2))
    assert serial.theory_ == parallel.theory_
    assert serial.theory_.rules[0].coverage == len(X)
    assert rmse(serial, X, truth) < 0.02  # the sample alone would give about 0.05


def test_rules_are_neither_tiny_nor_near_copies():
    X, y = make_friedman1(2000, noise=0.2, random_state=2)
    theory = AdditiveR2Regressor().fit(X, y).theory_
    applies = theory.predictor.applies(theory.predictor.encode(X)).astype(float)
    shared, rows = applies @ applies.T, applies.sum(axis=1)
    assert len(rows) > 5
    assert rows.tolist() == [rule.coverage for rule in theory.rules]
    assert rows.min() >= 10
    likeness = shared / (rows[:, None] + rows - shared)
    assert np.triu(likeness[1:, 1:], 1).max() <= 0.9  # the second rule has the products, on the first one's rows


def test_a_threshold_is_the_shortest_decimal_in_the_gap():
    x = np.r_[np.linspace(0, 2.87, 50), np.linspace(3.34, 6, 50)]
    rules = AdditiveR2Regressor().fit(x[:, None], 10.0 * (x > 3)).theory_.rules
    assert rules[1].conditions in [(Interval("x0", 3.0),), (Interval("x0", None, 3.0),)]
