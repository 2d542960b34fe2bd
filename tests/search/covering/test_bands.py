import numpy as np
import pandas as pd
import pytest
from naive import sample_of

from r2hybrid import R2Regressor, baselines
from r2hybrid.data.schema import Nominal
from r2hybrid.fitting.credibility import level_effects
from r2hybrid.search import problem
from r2hybrid.search.covering.bands import banded

pytestmark = pytest.mark.filterwarnings("ignore::r2hybrid.errors.DataWarning")


def postcodes(n_rows, share, seed=0, n_levels=2000):
    """The levels explain this share of the variance."""
    effects = np.random.default_rng(99).normal(size=n_levels)
    rng = np.random.default_rng(seed)
    levels = rng.integers(n_levels, size=n_rows)
    X = pd.DataFrame({"x": rng.normal(size=n_rows), "code": [f"p{level}" for level in levels]})
    return X, share**0.5 * effects[levels] + (1 - share) ** 0.5 * rng.normal(size=n_rows)


def test_effects_are_means_shrunk_by_their_evidence_and_never_see_a_rows_own_fold():
    rng = np.random.default_rng(0)
    levels, folds = rng.integers(3000, size=30_000), rng.integers(10, size=30_000)
    y = 0.5 * rng.normal(size=3000)[levels] + rng.normal(size=30_000)
    y -= y.mean()
    of_levels, of_rows = level_effects(levels, 3000, folds, y, np.ones(30_000))
    ridge = y[levels == 0].sum() / of_levels[0] - np.sum(levels == 0)
    assert ridge == pytest.approx(1 / 0.5**2, rel=0.1)
    for row in range(20):
        others = (levels == levels[row]) & (folds != folds[row])
        assert of_rows[row] == pytest.approx(y[others].sum() / (others.sum() + ridge))


@pytest.mark.parametrize("searched_rows", [50_000, 1500])
def test_postcodes_are_learned_even_if_the_search_sees_few_of_them(monkeypatch, searched_rows):
    monkeypatch.setattr(problem, "_SEARCH_ROWS", searched_rows)
    X, y = postcodes(20_000, 0.9)
    model = R2Regressor().fit(X, y)
    assert model.score(*postcodes(5000, 0.9, seed=1)) > 0.85
    assert model.theory_ == R2Regressor("numeric").fit(X, y).theory_
    predictor = model.theory_.predictor
    applies = predictor.applies(predictor.encode(X))
    assert [rule.coverage for rule in model.theory_.rules] == applies[:-1].sum(axis=1).tolist()


def test_levels_are_found_behind_a_strong_slope():
    (X, y), (new_X, new_y) = postcodes(20_000, 0.9), postcodes(5000, 0.9, seed=1)
    model = R2Regressor().fit(X, y + 30 * X.x)
    assert np.var(new_y + 30 * new_X.x - model.predict(new_X)) < 0.17


def test_a_column_that_tells_nothing_beyond_an_earlier_one_gets_no_bands():
    rng = np.random.default_rng(0)
    codes = rng.integers(2000, size=20_000)
    y = rng.normal(size=2000)[codes] + rng.normal(0, 0.3, 20_000)
    sources = [Nominal(name, tuple(map(str, range(count))), "0") for name, count in (("code", 2000), ("town", 200))]
    sample = sample_of([codes, codes // 10], y, n_levels=[2000, 200])
    view = banded(problem.Problem(sample, [], None, None), sources)
    assert [column for column, _ in view.bands.values()] == [0]


def test_weak_levels_do_no_harm():
    assert R2Regressor().fit(*postcodes(10_000, 0.1)).score(*postcodes(20_000, 0.1, seed=1)) > 0.01


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("n_levels", [300, 2000, 10**6], ids=["hundreds", "thousands", "identifiers"])
def test_useless_levels_are_not_memorised(n_levels, weighted):
    X, y = postcodes(10_000, 0.0, n_levels=n_levels)
    weights = np.random.default_rng(1).lognormal(size=len(y)) if weighted else None
    assert [rule.conditions for rule in R2Regressor().fit(X, y, weights).theory_.rules] == [()]


def test_a_background_file_and_the_trace_speak_of_levels(tmp_path, capsys):
    path = tmp_path / "background.pl"
    path.write_text("known_rule([code in [p1, p2]]).\nforbid(rule(Conditions)) :- member(x > _, Conditions).\n")
    model = R2Regressor(background=path, trace=True).fit(*postcodes(3000, 0.9, n_levels=200))
    assert model.theory_.rules[0].conditions[0].levels == ("p1", "p2")
    assert model.score(*postcodes(3000, 0.9, seed=1, n_levels=200)) > 0.8
    assert "candidate code" in capsys.readouterr().out


def test_the_baselines_take_a_bounded_number_of_columns():
    X, y = postcodes(10_000, 0.9, n_levels=1000)
    tree = baselines.M5Regressor().fit(X, y)
    assert len(tree.tree_.inputs) < 40 and tree.score(*postcodes(2000, 0.9, seed=1, n_levels=1000)) > 0.8
    assert baselines.LinearRegressor().fit(X, y).size_ == 252
