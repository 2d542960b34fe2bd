"""Cross-validate a learner once, for both its honest error and its prediction intervals."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from joblib import delayed
from msgspec.structs import replace
from numpy.typing import NDArray

from r2hybrid.data.encoding import describe_numbers, encode
from r2hybrid.data.schema import Floats
from r2hybrid.errors import DataError
from r2hybrid.estimators.base import RuleRegressor
from r2hybrid.estimators.r2 import R2Regressor
from r2hybrid.search.problem import parallel_fits
from r2hybrid.search.training import Examples, Training
from r2hybrid.theory.intervals import Intervals
from r2hybrid.theory.storage import HeldOutError
from r2hybrid.theory.theory import Theory

_FOLDS = 5
_ENOUGH_ROWS = 20_000
"""Once this many rows have been held out, the remaining folds are skipped."""
_MAX_SCORES = 1999
_LEAST_SCALE = 0.2
"""No row's expected error is below this share of the mean, so that no interval is narrow by luck."""

Positions = NDArray[np.intp]


def calibrate(
    learner: RuleRegressor, theory: Theory, examples: Examples, groups: Any, progress: Callable[[int, int], None] | None
) -> tuple[Intervals, HeldOutError, Floats]:
    """The intervals for `theory`, the held-out error, and each row's held-out prediction (NaN if it has none)."""
    rows = np.arange(examples.table.n_rows)[examples.rows]
    ranks = _shuffled_groups(groups, rows, examples.table.n_rows)
    folds = ranks % _FOLDS
    sizes = np.bincount(folds)
    n_folds = min(len(sizes), int(np.searchsorted(sizes.cumsum(), _ENOUGH_ROWS)) + 1)
    fits = (delayed(_held_out)(learner, examples, rows[folds != k], rows[folds == k]) for k in range(n_folds))
    predictions = np.full(examples.table.n_rows, np.nan)
    parallel = parallel_fits(getattr(learner, "n_jobs", None), len(rows))
    for fold, predicted in enumerate(parallel(fits)):
        predictions[rows[folds == fold]] = predicted
        if progress:
            progress(fold + 2, n_folds + 1)
    held, ranks = rows[folds < n_folds], ranks[folds < n_folds]
    y, weights = examples.y[held], None if examples.weights is None else examples.weights[held]
    errors = np.abs(y - predictions[held])
    matrix = encode(examples.table, theory.attributes, range(len(theory.attributes)), held)
    mse, variance = (np.average(d**2, weights=weights) for d in (errors, y - np.average(y, weights=weights)))
    r2 = float(1 - mse / variance) if np.ptp(y) else None
    error = HeldOutError(len(held), float(np.average(errors, weights=weights)), float(mse**0.5), r2)
    return _intervals(theory, matrix, predictions[held], errors, ranks % 2 == 0), error, predictions


def _shuffled_groups(groups: Any, rows: Positions, n_rows: int) -> Positions:
    """For each row, its group's place in a fixed random order. Without groups, each row is one."""
    if groups is not None and np.shape(groups) != (n_rows,):
        raise DataError(f"groups has shape {np.shape(groups)}, but needs one label for each of {n_rows} rows.")
    codes = np.arange(len(rows)) if groups is None else pd.factorize(np.asarray(groups)[rows], use_na_sentinel=False)[0]
    if not codes.any():
        raise DataError(
            f"Measuring the error needs at least 2 {'rows' if groups is None else 'groups'}, but there is only one."
        )
    return np.random.default_rng(0).permutation(codes.max() + 1)[codes]


def _held_out(learner: RuleRegressor, examples: Examples, train: Positions, test: Positions) -> Floats:
    training = examples.training(train)
    training.is_part = True
    theory = learner.learn(training)
    return theory.predictor.predict(encode(examples.table, theory.inputs, theory.predictor.positions, test))


def _intervals(
    theory: Theory, matrix: Floats, predictions: Floats, errors: Floats, learns: NDArray[np.bool_]
) -> Intervals:
    """Half of the rows learn where errors are large, and the other half scores that."""
    name = "prediction"
    while name in theory.by_name:
        name += "_"
    attributes = (*theory.attributes, describe_numbers(name, predictions))
    values = np.vstack([matrix, predictions])
    # A few huge errors would otherwise get rules of their own.
    capped = np.minimum(errors[learns], np.quantile(errors[learns], 0.98))
    training = Training(attributes, values.compress(learns, axis=1), "error", capped, np.ones(len(capped)))
    scale = R2Regressor(engine="numeric", extrapolation=0.0).learn(training)
    least = max(_LEAST_SCALE * float(capped.mean()), 1e-12 * theory.target.spread, 1e-200)
    scale = replace(scale, limits=(least, max(least, float(capped.max()))))
    used = [attribute in scale.inputs for attribute in attributes]
    scores = np.sort((errors / scale.predictor.predict(values[used]))[~learns])
    if len(scores) > _MAX_SCORES:
        scores = scores[np.ceil(np.arange(1, _MAX_SCORES + 1) * (len(scores) + 1) / (_MAX_SCORES + 1)).astype(int) - 1]
    return Intervals(scale, tuple(float(f"{score:.6g}") for score in scores.tolist()))
