from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from databases import ENGINES
from hypothesis import settings

from r2hybrid import load

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture
def cars():
    table = pd.read_csv(ROOT / "examples" / "auto_mpg.csv")
    return table.drop(columns="mpg"), table["mpg"]


@pytest.fixture
def views_agree(tmp_path):
    """Check that every view of a fitted model predicts the same for a frame, and return those predictions."""

    def check(model, X):
        expected, theory = model.predict(X), model.theory_
        model.save(tmp_path / "model.json")
        solutions = model.query("example(_, _Case, _), predict(_Case, Y)", X, expected)
        views = [
            load(tmp_path / "model.json").predict(X),
            model.explain(X).sum(axis=1),
            [solution["Y"] for solution in solutions],
            *(engine(theory, X)["prediction"] for engine in ENGINES),
        ]
        for view in views:
            np.testing.assert_allclose(view, expected, rtol=1e-12, atol=1e-9 * theory.target.spread)
        assert str(theory).replace("\n", "").isprintable()
        assert "<script" not in theory._repr_html_()
        return expected

    return check
