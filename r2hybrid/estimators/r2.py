"""R²: rules that stand alone, learned by covering."""

import math
import os
from typing import Any

from r2hybrid.errors import BackgroundError
from r2hybrid.estimators.base import RuleRegressor, check_choice, check_number
from r2hybrid.fitting.kernels.extents import piled_ends
from r2hybrid.fitting.kernels.rowsets import rows_of
from r2hybrid.fitting.sample import Cut, Mapper
from r2hybrid.search.covering import twin
from r2hybrid.search.covering.evaluator import CoveringEvaluator
from r2hybrid.search.covering.lattice import refitted
from r2hybrid.search.naming import Namer
from r2hybrid.search.problem import MIN_ROWS, Problem
from r2hybrid.search.training import Training
from r2hybrid.theory.rules import Rule
from r2hybrid.theory.theory import Theory

_LATTICES = {"refined": ("constant", "linear", "products"), "published": ("constant", "full")}


class R2Regressor(RuleRegressor):
    """Torgo's R² (1995): each rule has its own model of the target, and rules may overlap.

    Parameters
    ----------
    engine : "prolog" or "numeric"
        Where the search runs. Both learn the same rules; "numeric" needs no Prolog, and takes no background file.
    conflict : "best", "average" or "weighted"
        Where rules overlap: the one with the lowest MAD predicts, or their mean, or their mean weighted by 1 / MAD.
    coverage : float
        Stop once this share of the rows is covered. The others get the model fitted to all rows.
    weight : float
        In Q = weight * GainMAD + (1 - weight) * (1 - LossCOV). Lower values give fewer, broader rules.
    background : path or None
        A Prolog file of features, concepts, constraints and known rules.
    method : "refined" or "published"
        "published" has only a constant and a full linear model, and never revises a rule. See `as_published`.
    extrapolation : float or None
        How far beyond the range seen in training a model's inputs and the prediction may go, as a share of that
        range. None lifts the limits.
    intervals : bool
        Cross-validate as well, for `predict_interval`.
    trace : bool
        Print the regions, the candidates and their Q.
    """

    _saved_name = "R2Regressor"

    def __init__(
        self,
        engine: str = "prolog",
        conflict: str = "best",
        coverage: float = 1.0,
        weight: float = 0.99,
        background: str | os.PathLike[str] | None = None,
        *,
        method: str = "refined",
        extrapolation: float | None = 0.1,
        intervals: bool = False,
        trace: bool = False,
    ) -> None:
        self.engine = engine
        self.conflict = conflict
        self.coverage = coverage
        self.weight = weight
        self.background = background
        self.method = method
        self.extrapolation = extrapolation
        self.intervals = intervals
        self.trace = trace

    @classmethod
    def as_published(cls, engine: str = "prolog", **settings: Any) -> "R2Regressor":
        """The learner of the 1995 paper, as far as its text allows."""
        return cls(engine, **{"weight": 0.65, "method": "published", "extrapolation": None, **settings})

    def _check_settings(self) -> None:
        super()._check_settings()
        check_choice("engine", self.engine, ("prolog", "numeric"))
        check_choice("conflict", self.conflict, ("best", "average", "weighted"))
        check_choice("method", self.method, tuple(_LATTICES))
        check_number("coverage", self.coverage, 1e-6, 1, "a share above 0 and up to 1")
        check_number("weight", self.weight, 0, 1, "a number from 0 to 1")
        if self.engine == "numeric" and self.background is not None:
            raise BackgroundError('A background file is a Prolog program, so it needs engine="prolog".')

    def _search(self, problem: Problem, training: Training, namer: Namer, mapper: Mapper) -> Theory:
        sample, searched = problem.sample, problem.searched(seed=0)
        evaluator = CoveringEvaluator(searched, _LATTICES[self.method], MIN_ROWS)
        options = problem.options(searched) | {
            "weight": float(self.weight),
            "coverage": float(self.coverage),
            "measure": "both" if self.method == "refined" else "own",
            "width": 3 if self.method == "refined" else 6,
            "cut_terms": round(2 + math.log(searched.n_rows * max(1, len(sample.scales.in_conditions))) / 2, 2),
        }
        if self.engine == "prolog":
            _, found, fallback_kind = problem.search_in_prolog("r2_covering", evaluator, options)
        else:
            _, found, fallback_kind = twin.learn(problem.asking(evaluator), options)

        def rule(cuts: list[Cut], kind: str) -> Rule:
            rows, conditions = rows_of(sample.bits(cuts)), namer.conditions(cuts)
            fit, mad = evaluator.fitted(cuts, kind)
            if searched is not sample:
                fit, mad = refitted(sample, rows, fit)
            return namer.rule(conditions, rows, fit, sample.scales.target_centre, mad * sample.scales.target_unit)

        rules = tuple(rule(cuts, kind) for _, cuts, kind in found)
        fallback = rule([], fallback_kind) if all(rule.conditions for rule in rules) else None
        limits = namer.prediction_limits(training.target, piled_ends(sample.target))
        conflict: Any = self.conflict
        return Theory(training.target, training.attributes, rules, conflict, fallback, limits, training.features)
