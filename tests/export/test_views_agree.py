"""Python, JSON, explain, Prolog and SQL are views of one theory, so they predict the same."""

import msgspec
import numpy as np
import pandas as pd
import pytest
from databases import ENGINES
from hypothesis import given, settings
from hypothesis import strategies as st
from theories import AWKWARD_LEVELS, AWKWARD_NAMES, COMBINATIONS, random_rows, random_theory

from r2hybrid import AdditiveR2Regressor, R2Regressor, load
from r2hybrid.query.session import query
from r2hybrid.theory.explanation import explain
from r2hybrid.theory.theory import Theory

pytestmark = pytest.mark.filterwarnings("ignore::r2hybrid.errors.DataWarning")


def in_prolog(theory, rows):
    solutions = query(theory, "example(Row, _Case, _), predict(_Case, Y)", rows, np.zeros(len(rows)), None)
    return [solution["Y"] for solution in solutions]


def assert_views_agree(theory, rows):
    expected, slack = theory.predict(rows), 1e-9 * theory.target.spread
    # Far outside its limits a rule's part is huge and the column "limit" cancels it, so rounding is relative to it.
    parts = explain(theory, theory.predictor.encode(rows))
    np.testing.assert_array_less(abs(parts.sum(axis=1) - expected), slack + 1e-14 * parts.abs().sum(axis=1))
    views = {
        "JSON": msgspec.json.decode(msgspec.json.encode(theory), type=Theory).predict(rows),
        "Prolog": in_prolog(theory, rows),
        **{run.__name__: run(theory, rows)["prediction"] for run in ENGINES},
    }
    for view, predicted in views.items():
        np.testing.assert_allclose(predicted, expected, rtol=1e-9, atol=slack, err_msg=view)


@pytest.mark.parametrize("combination", COMBINATIONS)
@settings(max_examples=20, deadline=None, derandomize=True)
@given(seed=st.integers(0, 2**32), n_rules=st.integers(1, 8))
def test_random_theories(combination, seed, n_rules):
    rng = np.random.default_rng(seed)
    theory = random_theory(rng, combination=combination, n_rules=n_rules, awkward=True)
    assert_views_agree(theory, random_rows(theory, rng, 40))


@pytest.mark.parametrize("combination", ["sum", "best"])
@settings(max_examples=20, deadline=None, derandomize=True)
@given(seed=st.integers(0, 2**32), n_rules=st.integers(1, 4))
def test_random_theories_with_effects_and_the_calendar(combination, seed, n_rules):
    rng = np.random.default_rng(seed)
    theory = random_theory(rng, combination=combination, n_rules=n_rules, awkward=True, effects=True, calendar=True)
    assert_views_agree(theory, random_rows(theory, rng, 40))


@pytest.mark.parametrize("target_scale", [1.0, 1e-9, 1e12])
@pytest.mark.parametrize(
    "learner",
    [AdditiveR2Regressor(), AdditiveR2Regressor(n_committees=3), R2Regressor(), R2Regressor(conflict="weighted")],
    ids=repr,
)
def test_fitted_models(learner, target_scale, tmp_path):
    rng, n = np.random.default_rng(0), 400
    number, stamp, day = rng.normal(size=n), rng.uniform(0, 100, n), rng.integers(18_000, 18_400, n)
    level, flag, count = rng.integers(len(AWKWARD_LEVELS), size=n), rng.random(n) < 0.5, rng.integers(9, size=n)
    gaps = rng.random(n) < 0.15
    y = np.where(flag, 3 * number, stamp / 20) + 8 * gaps + 6 * (level % 2) + 7 * (day > 18_200) + count
    columns = [
        np.where(gaps, np.nan, number),
        stamp + 1.7e9,
        day.astype("M8[D]").astype("M8[us]"),
        np.array(AWKWARD_LEVELS, object)[level],
        flag,
        pd.Series(count, dtype="Int64").mask(rng.random(n) < 0.05),
    ]
    X = pd.DataFrame(dict(zip(AWKWARD_NAMES[3:], columns, strict=False)))
    learner.fit(X, target_scale * (y + rng.normal(0, 0.2, n))).save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").theory_ == learner.theory_
    assert_views_agree(learner.theory_, X[:60])
    assert_views_agree(learner.theory_, random_rows(learner.theory_, rng, 60))
