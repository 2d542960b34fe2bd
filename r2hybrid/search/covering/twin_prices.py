"""The twin of prolog/search/r2_covering_prices.pl, which gives the reason for each number."""

import math
from typing import NamedTuple

EVALUATOR_PRICES = ("prices", 2, 1, 0.75, 10, 3)
WIDTHS = {"both": 3, "own": 6}


class Model(NamedTuple):
    kind: str
    terms: float
    mad: float


def cut_terms(rows: int, columns: int) -> float:
    exact = 2 + math.log(rows * max(1, columns)) / 2
    return math.floor(100 * exact + 0.5) / 100.0


def expected_mad(model: Model, rows: float) -> float:
    return model.mad * (rows + model.terms) / (rows - model.terms)


def best_model(rows: float, models: list[Model]) -> Model:
    best = models[0]
    for model in models[1:]:
        if rows >= 2 * model.terms and expected_mad(model, rows) < expected_mad(best, rows):
            best = model
    return best


def quality(weight: float, mad_share: float, row_share: float) -> float:
    return weight * (1 - mad_share) + (1 - weight) * row_share


def widening_pays(cut_terms: float, rows: int, own_error: float, present_error: float) -> bool:
    allowance = min(cut_terms, rows / 4)
    return own_error * rows <= present_error * (rows + allowance)
