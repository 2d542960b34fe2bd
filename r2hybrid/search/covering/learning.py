"""Run the covering search on a problem, and name what it finds."""

import math
from typing import NamedTuple

from r2hybrid.fitting.finishing import Extrapolation, finished, margin_of
from r2hybrid.fitting.kernels.rowsets import rows_of
from r2hybrid.fitting.sample import Cut
from r2hybrid.search.covering import twin
from r2hybrid.search.covering.evaluator import CoveringEvaluator
from r2hybrid.search.covering.lattice import refitted
from r2hybrid.search.naming import Namer
from r2hybrid.search.problem import MIN_ROWS, Problem
from r2hybrid.search.questions import covering_answerer
from r2hybrid.search.training import Training
from r2hybrid.theory.rules import Rule
from r2hybrid.theory.ruleset import Combination
from r2hybrid.theory.theory import Theory

LATTICES = {"refined": ("constant", "linear", "products"), "published": ("constant", "full")}


class CoveringSettings(NamedTuple):
    """See `R2Regressor`."""

    engine: str = "numeric"
    conflict: Combination = "best"
    coverage: float = 1.0
    weight: float = 0.99
    method: str = "refined"
    extrapolation: Extrapolation = None


def learn_covering(problem: Problem, training: Training, namer: Namer, settings: CoveringSettings) -> Theory:
    sample = problem.sample
    searched = problem.searched(seed=0)
    is_refined = settings.method == "refined"
    evaluator = CoveringEvaluator(searched, LATTICES[settings.method], MIN_ROWS)
    options = problem.options(searched) | {
        "weight": float(settings.weight),
        "coverage": float(settings.coverage),
        "measure": "both" if is_refined else "own",
        "width": 3 if is_refined else 6,
        "cut_terms": round(2 + math.log(searched.n_rows * max(1, len(sample.scales.in_conditions))) / 2, 2),
    }
    with problem.answering() as otherwise:
        answer = covering_answerer(evaluator, otherwise)
        if settings.engine == "prolog":
            _, found, fallback_kind = problem.search_in_prolog("r2_covering", answer, options)
        else:
            _, found, fallback_kind = twin.learn(answer, options)

    def rule(cuts: list[Cut], kind: str) -> Rule:
        rows = rows_of(sample.bits(cuts))
        fit, mad = evaluator.fitted(cuts, kind)
        if searched is not sample:
            fit, mad = refitted(sample, rows, fit)
        scales = sample.scales
        return namer.rule(namer.conditions(cuts), rows, fit, scales.target_centre, mad * scales.target_unit)

    rules = tuple(rule(cuts, kind) for _, cuts, kind in found)
    fallback = rule([], fallback_kind) if all(rule.conditions for rule in rules) else None
    theory = training.theory(rules, settings.conflict, fallback)
    matrix = training.matrix_for(theory)
    return finished(theory, matrix, training.y, training.weights, settings.extrapolation, balance=is_refined)[0]


def learn_plain_rules(training: Training) -> Theory:
    """Rules that never extrapolate, found without Prolog."""
    settings = CoveringSettings(extrapolation=0.0)
    problem = Problem(training.sample(), [], None, None)
    namer = Namer(training.sources, problem.sample, margin_of(settings.extrapolation), [])
    return learn_covering(problem, training, namer, settings)
