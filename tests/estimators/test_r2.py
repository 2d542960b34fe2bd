import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import KFold, cross_val_score

from r2hybrid import R2Regressor, datasets
from r2hybrid.theory.rules import Interval


def mixed_table(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(5, 400))
    X = pd.DataFrame(
        {"a": rng.normal(size=n), "b": rng.integers(0, 6, n), "c": rng.choice(list("pqrstu"), n), "d": rng.random(n)}
    )
    y = np.where(X.c < "r", X.a * X.b, np.abs(X.a) + 3 * (X.d > 0.5)) + rng.normal(0, rng.choice([0, 0.1, 1]), n)
    X.loc[rng.random(n) < 0.1, "d"] = np.nan
    return X, y, rng.choice([0.5, 1, 2], n)


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.sampled_from(["refined", "published"]), st.floats(0.3, 1), st.sampled_from([0.6, 1.0]))
def test_both_engines_learn_the_same_theory(seed, method, weight, coverage):
    X, y, weights = mixed_table(seed)
    hybrid, numeric = (
        R2Regressor(engine, weight=weight, coverage=coverage, method=method).fit(X, y, weights).theory_
        for engine in ("prolog", "numeric")
    )
    assert hybrid == numeric


def test_both_engines_trace_the_same_steps(cars, capsys):
    traces = []
    for engine in ("prolog", "numeric"):
        R2Regressor(engine, trace=True).fit(*cars)
        traces.append(capsys.readouterr().out)
    assert traces[0] == traces[1]
    assert all(word in traces[0] for word in ("region (all rows): 398 rows", "candidate", "Q = "))


@pytest.mark.parametrize(
    ("model", "targets"), [(R2Regressor.as_published(), (0.7, 0.45, 0.5)), (R2Regressor(), (0.65, 0.25, 0.15))]
)
def test_the_papers_sets_are_learned(model, targets):
    for name, target in zip(("L1", "L2", "NL1"), targets, strict=True):
        folds, scoring = KFold(10, shuffle=True, random_state=0), "neg_mean_absolute_error"
        errors = [cross_val_score(model, *datasets.make(name, seed=s), cv=folds, scoring=scoring) for s in range(4)]
        assert -np.mean(errors) <= target


def test_l2_comes_back_as_its_two_rules():
    rules = R2Regressor().fit(*datasets.make("L2", n=400)).theory_.rules
    models = {rule.conditions: (rule.model.intercept, *(t.coefficient for t in rule.model.terms)) for rule in rules}
    assert models == {
        (Interval("a3", None, 1.0),): pytest.approx((10, 3)),
        (Interval("a3", 1.0),): pytest.approx((-5, -0.67)),
    }


def test_each_rule_reports_its_own_coverage_and_mad(cars):
    X, y = cars
    theory = R2Regressor.as_published(conflict="average").fit(X, y).theory_
    applies = theory.predictor.applies(theory.predictor.encode(X))
    filled = X.fillna({"horsepower": theory.by_name["horsepower"].fill})
    for rule, rows in zip(theory.rules, applies, strict=False):
        terms = [t.coefficient * (filled[t.factors[0].attribute] - t.factors[0].centre) for t in rule.model.terms]
        assert rule.coverage == rows.sum() >= max(10, 2 * rule.model.size)
        assert rule.mad == pytest.approx((y - rule.model.intercept - sum(terms))[rows].abs().mean())
    assert applies[:-1].any(axis=0).all()


def test_covering_stops_at_the_share_asked_for(cars):
    X, y = cars
    theory = R2Regressor.as_published(coverage=0.5).fit(X, y).theory_
    applies = theory.predictor.applies(theory.predictor.encode(X))[:-1]
    assert applies[:-1].any(axis=0).mean() < 0.5 <= applies.any(axis=0).mean()
