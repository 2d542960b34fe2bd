"""The twin asks what Prolog asks, prices included."""

import numpy as np
import pytest

from r2hybrid import R2Regressor
from r2hybrid.bridge.engine import run
from r2hybrid.search.covering import learning, twin_prices


@pytest.mark.parametrize("learner", [R2Regressor, R2Regressor.as_published])
def test_both_engines_ask_the_same_questions(cars, learner, monkeypatch):
    answerer, asked = learning.covering_answerer, []

    def recording(*given):
        answer, questions = answerer(*given), []
        asked.append(questions)
        return lambda question: questions.append(question) or answer(question)

    monkeypatch.setattr(learning, "covering_answerer", recording)
    for engine in ("prolog", "numeric"):
        learner(engine, trace=True).fit(*cars)
    assert asked[0] == asked[1]
    assert asked[0][0][0] == "use_prices" and len(asked[0]) > 20


def test_a_cut_costs_the_same_in_both():
    for rows, columns in np.random.default_rng(0).integers((1, 0), (50_000, 50), (30, 2)).tolist():
        assert run("r2_covering_prices", ("cut_terms", rows, columns)) == twin_prices.cut_terms(rows, columns)
