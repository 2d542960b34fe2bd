"""Rules that add up."""

import os
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from r2hybrid.errors import BackgroundError
from r2hybrid.estimators.base import RuleRegressor, check_number
from r2hybrid.fitting.finishing import Extrapolation
from r2hybrid.fitting.sample import Mapper
from r2hybrid.search.additive.learning import AdditiveSettings, learn_additive
from r2hybrid.search.naming import Namer
from r2hybrid.search.problem import Problem
from r2hybrid.search.training import Training
from r2hybrid.theory.theory import Theory


class AdditiveR2Regressor(RuleRegressor):
    """Every rule that applies adds its model. The first holds each column's effect, and the rest are exceptions.

    Parameters
    ----------
    max_rules : int or None
        At most this many rules, the first included. In a committee it holds for each member.
    n_committees : int
        Average this many theories, learned on reweighted rows. The result is one longer theory with lower error.
    background : path or None
        A Prolog file of features, concepts, constraints and known rules.
    n_jobs : int or None
        How many members are learned at once, or how many threads share the work on a large table.
        The theory does not depend on it.
    random_state : int, RandomState or None
        Seeds a committee's weights, and the sample on which a large table is searched.
    detail : float
        Above 1, the theory is longer and its error lower; below 1, it is shorter. It divides every price.
    extrapolation : "auto", float or None
        How far beyond the range seen in training a model's inputs and the prediction may go, as a share of that
        range. "auto" allows 0.1, and more along a slope that the outermost rows bear out. None lifts the limits.
    intervals : bool
        Cross-validate as well, for `predict_interval`.
    trace : bool
        Print the regions, the candidates and their Q: the gain less the price, in units of noise variance.
    """

    _saved_name = "AdditiveR2Regressor"
    _adds_up = True

    def __init__(
        self,
        max_rules: int | None = None,
        n_committees: int = 1,
        background: str | os.PathLike[str] | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
        *,
        detail: float = 1.0,
        extrapolation: Extrapolation = "auto",
        intervals: bool = False,
        trace: bool = False,
    ) -> None:
        self.max_rules = max_rules
        self.n_committees = n_committees
        self.background = background
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.detail = detail
        self.extrapolation = extrapolation
        self.intervals = intervals
        self.trace = trace

    def _check_settings(self) -> None:
        super()._check_settings()
        check_number("n_committees", self.n_committees, 1, 1000, "a whole number from 1 to 1000", whole=True)
        check_number("detail", self.detail, 1e-3, 1e3, "a number from 0.001 to 1000, such as 0.5 or 2")
        if self.max_rules is not None:
            check_number("max_rules", self.max_rules, 1, np.inf, "None or a whole number from 1", whole=True)

    def _search(self, problem: Problem, training: Training, namer: Namer, mapper: Mapper) -> Theory:
        if self.max_rules is not None and self.max_rules <= len(problem.known):
            raise BackgroundError(f"max_rules={self.max_rules} leaves no room for the first rule and the known ones.")
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        settings = AdditiveSettings(
            self.max_rules, self.detail, self.n_committees, self.n_jobs, seed, self.extrapolation
        )
        return learn_additive(problem, training, namer, settings, mapper)
