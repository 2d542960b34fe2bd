"""Run the covering search on a problem, and name what it finds."""

from typing import NamedTuple

from msgspec.structs import replace

from r2hybrid.bridge.terms import Term
from r2hybrid.fitting.finishing import Extrapolation, finished
from r2hybrid.fitting.kernels.rowsets import count_rows, rows_of
from r2hybrid.fitting.sample import Sample
from r2hybrid.fitting.terms import taken
from r2hybrid.search.covering import twin
from r2hybrid.search.covering.bands import Banded, banded
from r2hybrid.search.covering.evaluator import CoveringEvaluator
from r2hybrid.search.covering.lattice import least_squares
from r2hybrid.search.covering.orderings import Sorter
from r2hybrid.search.naming import Namer
from r2hybrid.search.problem import MIN_ROWS, Problem
from r2hybrid.search.questions import Conditions, covering_answerer
from r2hybrid.search.training import Training
from r2hybrid.theory.rules import Rule
from r2hybrid.theory.ruleset import Combination
from r2hybrid.theory.theory import Theory

LATTICES = {"refined": ("constant", "linear", "products"), "published": ("constant", "full")}
_MEASURES = {"refined": "both", "published": "own"}


class CoveringSettings(NamedTuple):
    """See `R2Regressor`."""

    engine: str = "numeric"
    conflict: Combination = "best"
    coverage: float = 1.0
    weight: float = 0.99
    method: str = "refined"
    extrapolation: Extrapolation = None


def learn_covering(problem: Problem, training: Training, namer: Namer, settings: CoveringSettings) -> Theory:
    view = banded(problem, training.sources)
    sample = view.problem.sample
    searched = view.problem.taken(view.problem.searched_rows(seed=0))
    evaluator = CoveringEvaluator(searched, LATTICES[settings.method], MIN_ROWS, Sorter(searched, training.sources))
    found, fallback_kind = _search(view, searched, evaluator, settings)

    def rule(cuts: Conditions, kind: str) -> Rule:
        rows = rows_of(sample.bits(cuts))
        fit, mad = evaluator.fitted(cuts, kind)
        if searched is not sample:
            fit, mad = least_squares(sample, rows, taken(fit.terms, slice(1, None)))
        scales = sample.scales
        plain = view.expanded(cuts)
        named = namer.rule(namer.conditions(plain), rows, fit, scales.target_centre, mad * scales.target_unit)
        # Bands that other folds told chose the rows of the fit. The levels that the rule names cover slightly others.
        return replace(named, coverage=count_rows(problem.sample.bits(plain))) if view.bands else named

    if view.bands:
        found = [kept for kept in found if problem.sample.bits(view.expanded(kept[1])).any()]
    rules = tuple(rule(cuts, kind) for _, cuts, kind in found)
    fallback = rule([], fallback_kind) if all(rule.conditions for rule in rules) else None
    theory = training.theory(rules, settings.conflict, fallback)
    matrix = training.matrix_for(theory)
    is_refined = settings.method == "refined"
    return finished(theory, matrix, training.y, training.weights, settings.extrapolation, balance=is_refined)[0]


def learn_plain_rules(training: Training) -> Theory:
    """Rules that never extrapolate, found without Prolog."""
    settings = CoveringSettings(extrapolation=0.0)
    problem = Problem(training.sample(), [], None, None)
    namer = Namer(training.sources, problem.sample, settings.extrapolation, [])
    return learn_covering(problem, training, namer, settings)


def _search(
    view: Banded, searched: Sample, evaluator: CoveringEvaluator, settings: CoveringSettings
) -> tuple[list[twin.Rule], str]:
    """The rules, and the kind of model for the rows that none covers."""
    problem = view.problem
    options = problem.options(searched) | {
        "weight": float(settings.weight),
        "coverage": float(settings.coverage),
        "measure": _MEASURES[settings.method],
    }
    with problem.answering() as common:

        def otherwise(question: Term) -> Term:
            match question:
                case ("forbidden", conditions):
                    return common(("forbidden", view.expanded(conditions)))
                case ("trace", event):
                    parts = (view.expanded(part) if isinstance(part, list) else part for part in event)
                    return common(("trace", tuple(parts)))
            return common(question)

        answer = covering_answerer(evaluator, otherwise)
        if settings.engine == "prolog":
            _, found, fallback_kind = problem.search_in_prolog("r2_covering", answer, options)
        else:
            _, found, fallback_kind = twin.learn(answer, options)
    return found, fallback_kind
