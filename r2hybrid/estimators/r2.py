"""R²: rules that stand alone, learned by covering."""

import os
from typing import Any

from r2hybrid.errors import BackgroundError
from r2hybrid.estimators.base import RuleRegressor, check_choice, check_number
from r2hybrid.fitting.finishing import Extrapolation
from r2hybrid.fitting.sample import Mapper
from r2hybrid.search.covering.learning import LATTICES, CoveringSettings, learn_covering
from r2hybrid.search.naming import Namer
from r2hybrid.search.problem import Problem
from r2hybrid.search.training import Training
from r2hybrid.theory.theory import Theory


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
    extrapolation : "auto", float or None
        How far beyond the range seen in training a model's inputs and the prediction may go, as a share of that
        range. "auto" allows 0.1, and more along a slope that the outermost rows bear out. None lifts the limits.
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
        extrapolation: Extrapolation = "auto",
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
        check_choice("method", self.method, tuple(LATTICES))
        check_number("coverage", self.coverage, 1e-6, 1, "a share above 0 and up to 1")
        check_number("weight", self.weight, 0, 1, "a number from 0 to 1")
        if self.engine == "numeric" and self.background is not None:
            raise BackgroundError('A background file is a Prolog program, so it needs engine="prolog".')

    def _search(self, problem: Problem, training: Training, namer: Namer, mapper: Mapper) -> Theory:
        conflict: Any = self.conflict
        settings = CoveringSettings(self.engine, conflict, self.coverage, self.weight, self.method, self.extrapolation)
        return learn_covering(problem, training, namer, settings)
