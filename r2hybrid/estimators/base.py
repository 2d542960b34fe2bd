"""What both rule learners offer, around the search that each brings."""

import numbers
import os
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, ClassVar, TypeVar

import numpy as np
import pandas as pd
from joblib import effective_n_jobs

from r2hybrid.data.columns import Table
from r2hybrid.data.schema import Floats
from r2hybrid.errors import DataError, DataWarning
from r2hybrid.estimators.calibration import Calibration, calibrate
from r2hybrid.estimators.tables import TableRegressor
from r2hybrid.fitting.finishing import Extrapolation
from r2hybrid.fitting.sample import Mapper
from r2hybrid.interrupts import interruptible
from r2hybrid.search.naming import Namer
from r2hybrid.search.problem import Problem
from r2hybrid.search.tracing import Tracer
from r2hybrid.search.training import Training
from r2hybrid.theory import explanation, storage
from r2hybrid.theory.intervals import Intervals
from r2hybrid.theory.theory import Theory

Learner = TypeVar("Learner", bound="RuleRegressor")

_ROWS_WORTH_SHARING = 50_000


class RuleRegressor(TableRegressor):
    """Attributes after `fit`:

    theory_ : Theory
        The rules. Print it.
    feature_importances_ : array of shape (columns,)
        Each column's share of how far predictions move when columns are shuffled in turn.
    intervals_, held_out_error_, held_out_predictions_
        With `intervals=True`: the calibration, the error of cross-validation, and its prediction for each row.
    set_aside_ : tuple
        The `row` and `target` of each row that was left out because its target seems mistyped.
    n_copies_ : int
        How many rows were copies of others. They add to their original's weight, but are no further evidence.
    """

    # Only intervals use groups. So a splitter may be given them without this being asked whether it wants them.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": False}

    background: str | os.PathLike[str] | None
    extrapolation: Extrapolation
    intervals: bool
    trace: bool
    theory_: Theory
    intervals_: Intervals | None
    held_out_error_: storage.HeldOutError | None
    held_out_predictions_: Floats | None
    set_aside_: tuple[storage.SetAside, ...]
    n_copies_: int
    _adds_up: ClassVar[bool] = False
    _target_digest: str
    _importances: Floats | None
    _glimpse: Floats | None

    def fit(self: Learner, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Learner:
        """Learn a theory. With `intervals=True`, rows that share a label in `groups` are held out together."""
        return self.fit_with_progress(X, y, sample_weight, groups)

    def fit_with_progress(
        self: Learner,
        X: Any,
        y: Any,
        sample_weight: Any,
        groups: Any,
        progress: Callable[[int, int], None] | None = None,
    ) -> Learner:
        """`fit`, which calls `progress(fits done, fits in all)` as it goes."""
        self._check_settings()
        examples = self._examples(X, y, sample_weight)
        digest = storage.digest_of(examples.y[examples.rows])
        with self._mapper(examples.table.n_rows) as mapper:
            examples, training = examples.screened(mapper)
            for row in examples.set_aside:
                warnings.warn(row.sentence(), DataWarning, stacklevel=3)
            theory = self.learn(training, mapper, self.trace)
        glimpse = training.glimpse[theory.predictor.positions]
        del training
        calibration = Calibration()
        if self.intervals:
            calibration = calibrate(self.learn, theory, examples, groups, getattr(self, "n_jobs", None), progress)
        self.theory_ = theory
        self.intervals_, self.held_out_error_, self.held_out_predictions_ = calibration
        self.set_aside_ = examples.set_aside
        self.n_copies_ = examples.n_copies
        self._target_digest = digest
        self._glimpse = glimpse
        self._importances = None
        self._remember_columns(examples.table)
        return self

    @interruptible()
    def learn(self, training: Training, mapper: Mapper = map, trace: bool = False) -> Theory:
        """The theory for a prepared table. This leaves the estimator as it is."""
        training.add_calendar()
        if self.background is None:
            problem = Problem(training.sample(), [], None, None)
        else:
            from r2hybrid.search.background.knowledge import apply_background

            problem = apply_background(self.background, training)
        namer = Namer(training.sources, problem.sample, self.extrapolation, problem.known, self._adds_up)
        if trace:
            problem = problem._replace(trace=Tracer(namer, problem.sample.scales.target_unit))
        return self._search(problem, training, namer, mapper)

    def predict(self, X: Any) -> Floats:
        matrix = self._encoded(X)
        return self.theory_.predictor.predict(matrix)

    def explain(self, X: Any) -> pd.DataFrame:
        """A frame with a column for each rule and one for the limits on extrapolation. Its rows sum to `predict`."""
        matrix = self._encoded(X)
        return explanation.explain(self.theory_, matrix, X.index if isinstance(X, pd.DataFrame) else None)

    def predict_interval(self, X: Any, level: float = 0.9) -> Floats:
        """Conformal intervals, shape (rows, 2), that hold about the share `level` of new rows' targets."""
        predictions = self.predict(X)
        if self.intervals_ is None:
            raise DataError("This model has no intervals. Fit it with intervals=True.")
        return self.intervals_.around(predictions, Table(X, reports_unseen=False), level, self.theory_.target)

    @property
    def feature_importances_(self) -> Floats:
        self._check_fitted()
        if self._importances is None:
            assert self._glimpse is not None
            self._importances = explanation.importances(self.theory_, self._glimpse)
        return self._importances

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write versioned JSON, which `r2hybrid.load` reads. A save that fails leaves the old file whole."""
        storage.write_model(self.saved(), path)

    def saved(self) -> storage.SavedModel:
        """The content of the model file."""
        importances = tuple(self.feature_importances_.tolist())
        settings = {name: _plain(value) for name, value in self.get_params().items()}
        has_names = hasattr(self, "feature_names_in_")
        return storage.SavedModel(
            storage.FORMAT, storage.VERSION, self._saved_name, settings, has_names, importances,
            self._target_digest, self.theory_, self.intervals_, self.held_out_error_, self.set_aside_, self.n_copies_,
        )  # fmt: skip

    def to_prolog(self) -> str:
        """One Prolog file that holds the rules and the predicates that question them."""
        from r2hybrid.export.prolog import to_prolog

        self._check_fitted()
        return to_prolog(self.theory_)

    def to_sql(self, table: str, dialect: str = "standard") -> str:
        """One SELECT that adds a column `prediction`. Only dates and times need the dialect "sqlite"."""
        from r2hybrid.export.sql import to_sql

        self._check_fitted()
        return to_sql(self.theory_, table, dialect)

    def query(self, text: str, X: Any = None, y: Any = None, limit: int | None = None) -> list[dict[str, Any]]:
        """Run a Prolog goal on the theory, and return the bindings of each solution. X and y become `example/3`."""
        from r2hybrid.query.session import query

        self._check_fitted()
        return list(query(self.theory_, text, X, y, limit))

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the importances, and not the training rows that they come from."""
        state = dict(super().__getstate__())
        if state.get("_glimpse") is not None:
            state.update(_importances=self.feature_importances_, _glimpse=None)
        return state

    @property
    def _saved_name(self) -> Any:
        raise NotImplementedError

    def _search(self, problem: Problem, training: Training, namer: Namer, mapper: Mapper) -> Theory:
        raise NotImplementedError

    def _check_settings(self) -> None:
        if self.extrapolation not in (None, "auto"):
            check_number("extrapolation", self.extrapolation, 0, 1e6, '"auto", None or a share of the range')

    def _encoded(self, X: Any) -> Floats:
        table = self._table_like_training(X)
        return self.theory_.predictor.encode_by_position(table)

    @contextmanager
    def _mapper(self, n_rows: int) -> Iterator[Mapper]:
        n_jobs = getattr(self, "n_jobs", None)
        if n_jobs in (None, 1) or n_rows < _ROWS_WORTH_SHARING:
            yield map
        else:
            with ThreadPoolExecutor(min(effective_n_jobs(n_jobs), os.cpu_count() or 1)) as pool:
                yield pool.map


def check_number(name: str, value: Any, low: float, high: float, meaning: str, whole: bool = False) -> None:
    is_number = isinstance(value, numbers.Integral if whole else numbers.Real) and not isinstance(value, bool)
    if not (is_number and low <= value <= high):
        raise DataError(f"{name} must be {meaning}, but it is {value!r}.")


def check_choice(name: str, value: Any, choices: tuple[str, ...]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise DataError(f"{name} must be one of {', '.join(map(repr, choices))}, but it is {value!r}.")


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, bool | int | float | str) else None
