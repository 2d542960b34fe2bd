"""Cross-validate a learner once, for both its honest error and its prediction intervals."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import delayed
from msgspec.structs import replace
from numpy.typing import NDArray

from r2hybrid.data.encoding import describe_numbers, encode
from r2hybrid.data.schema import Floats, Numeric
from r2hybrid.errors import DataError
from r2hybrid.estimators.copies import Positions
from r2hybrid.estimators.examples import Examples
from r2hybrid.parallel import fits_in_order
from r2hybrid.search.covering.learning import learn_plain_rules
from r2hybrid.search.training import Training
from r2hybrid.theory.intervals import Intervals, LaterDates
from r2hybrid.theory.storage import HeldOutError, LatestError
from r2hybrid.theory.theory import Theory
from r2hybrid.theory.totals import total_ratio

_FOLDS = 5
_ENOUGH_ROWS = 20_000
"""Once this many rows have been held out, the remaining folds are skipped."""
_MAX_SCORES = 1999
"""Enough for any level up to 99.9%, and small in a model file."""
_LEAST_SCALE = 0.2
"""No row's expected error is below this share of the mean, so that no interval is narrow by luck."""
_USUAL_ERRORS = 0.98
"""The scale learns from errors capped at this quantile. A few huge ones would get rules of their own."""
_ORIGINS = (0.8, 0.6, 0.4)
"""A table in time is also cut after these shares of its rows, and each time the next fifth is predicted.
One cut alone would show only how one period happened to go."""
_LEAST_DATED_ROWS = 50
"""So that the earliest cut has twenty rows to learn from."""


class Calibration(NamedTuple):
    intervals: Intervals | None = None
    error: HeldOutError | None = None
    predictions: Floats | None = None
    """For each row of the table, its prediction when it was held out, or NaN."""


class _Split(NamedTuple):
    train: Positions
    test: Positions


class _Timeline(NamedTuple):
    attribute: Numeric
    days: Floats
    """For each row of the table."""
    splits: list[_Split]
    """The latest first."""


def calibrate(
    learn: Callable[[Training], Theory],
    theory: Theory,
    examples: Examples,
    groups: Any,
    n_jobs: int | None,
    progress: Callable[[int, int], None] | None,
) -> Calibration:
    """The intervals and the error of `theory`, which `learn` found for all the examples."""
    rows = examples.positions
    ranks = _shuffled_groups(groups, rows, examples.table.n_rows)
    folds = ranks % _FOLDS
    sizes = np.bincount(folds)
    n_folds = min(len(sizes), int(np.searchsorted(sizes.cumsum(), _ENOUGH_ROWS)) + 1)
    splits = [_Split(rows[folds != fold], rows[folds == fold]) for fold in range(n_folds)]
    timeline = _timeline(theory, examples)
    splits += timeline.splits if timeline else []

    predicted = []
    for result in fits_in_order((delayed(_held_out)(learn, examples, split) for split in splits), n_jobs, len(rows)):
        predicted.append(result)
        if progress:
            progress(len(predicted) + 1, len(splits) + 1)
    predictions = np.full(examples.table.n_rows, np.nan)
    for split, result in zip(splits[:n_folds], predicted, strict=False):
        predictions[split.test] = result

    held = rows[folds < n_folds]
    error = _error(examples, held, predictions[held])
    intervals = _intervals(theory, examples, held, predictions[held], learns=ranks[folds < n_folds] % 2 == 0)
    if timeline:
        latest = timeline.splits[0]
        last_known = float(timeline.days[latest.train].max())
        later_error = _error(examples, latest.test, predicted[n_folds])
        error = replace(error, latest=LatestError(timeline.attribute.name, last_known, later_error))
        intervals = replace(intervals, later=_later_dates(intervals.scale, examples, timeline, predicted[n_folds:]))
    return Calibration(intervals, error, predictions if examples.originals is None else predictions[examples.originals])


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


def _timeline(theory: Theory, examples: Examples) -> _Timeline | None:
    """Of several date columns, the one whose dates are latest says when a row arose. Others, such as births, do not."""
    dates = [(j, a) for j, a in enumerate(theory.attributes) if isinstance(a, Numeric) and a.is_date and a.spread]
    for position, attribute in sorted(dates, key=lambda pair: -pair[1].fill):
        (days,) = encode(examples.table, [attribute], [position])
        rows = examples.positions
        rows = rows[~np.isnan(days[rows])]
        if len(rows) < max(_LEAST_DATED_ROWS, len(examples.positions) / 2):
            continue
        # Rows of one date stay together, so a table with few dates has fewer cuts.
        cuts = np.unique(np.quantile(days[rows], [1.0, *_ORIGINS], method="lower"))
        if len(cuts) == 1:
            cuts = np.unique(days[rows])[-2:]
        splits = [
            _Split(rows[days[rows] <= start], rows[(days[rows] > start) & (days[rows] <= end)])
            for start, end in pairwise(cuts)
        ]
        return _Timeline(attribute, days, splits[::-1])
    return None


def _held_out(learn: Callable[[Training], Theory], examples: Examples, split: _Split) -> Floats:
    training = examples.training(split.train)
    training.is_part = True
    theory = learn(training)
    return theory.predictor.predict(encode(examples.table, theory.inputs, theory.predictor.positions, split.test))


def _error(examples: Examples, rows: Positions, predictions: Floats) -> HeldOutError:
    y = examples.y[rows]
    weights = None if examples.weights is None else examples.weights[rows]
    mean = np.average(y, weights=weights)
    mse = np.average((y - predictions) ** 2, weights=weights)
    return HeldOutError(
        rows=len(rows),
        mae=float(np.average(np.abs(y - predictions), weights=weights)),
        rmse=float(np.sqrt(mse)),
        r2=float(1 - mse / np.average((y - mean) ** 2, weights=weights)) if np.ptp(y) else None,
        total_ratio=total_ratio(y, predictions, weights),
    )


def _intervals(
    theory: Theory, examples: Examples, rows: Positions, predictions: Floats, learns: NDArray[np.bool_]
) -> Intervals:
    """The rows in `learns` show where errors are large, and the others score that."""
    name = "prediction"
    while name in theory.by_name:
        name += "_"
    attributes = (*theory.attributes, describe_numbers(name, predictions))
    matrix = encode(examples.table, theory.attributes, range(len(theory.attributes)), rows)
    values = np.vstack([matrix, predictions])
    errors = np.abs(examples.y[rows] - predictions)
    capped = np.minimum(errors[learns], np.quantile(errors[learns], _USUAL_ERRORS))
    training = Training(attributes, values.compress(learns, axis=1), "error", capped, np.ones(len(capped)))
    least = max(_LEAST_SCALE * float(capped.mean()), 1e-12 * theory.target.spread, 1e-200)
    scale = replace(learn_plain_rules(training), limits=(least, max(least, float(capped.max()))))
    scales = scale.predictor.predict(values[scale.predictor.positions])
    # A constant scale has learned nothing about any row, so all may score it.
    return Intervals(scale, _scores((errors / scales)[~learns] if scale.inputs else errors / scales))


def _later_dates(scale: Theory, examples: Examples, timeline: _Timeline, predicted: list[Floats]) -> LaterDates:
    rows = np.concatenate([split.test for split in timeline.splits])
    predictions = np.concatenate(predicted)
    columns = scale.attributes[:-1]
    values = np.vstack([encode(examples.table, columns, range(len(columns)), rows), predictions])
    # The scale knows which periods were hard. For dates to come it will not, so it is asked as it will be then.
    values[columns.index(timeline.attribute)] = timeline.attribute.high
    scales = scale.predictor.predict(values[scale.predictor.positions])
    horizons = [timeline.days[split.test].max() - timeline.days[split.train].max() for split in timeline.splits]
    scores = _scores(np.abs(examples.y[rows] - predictions) / scales)
    return LaterDates(timeline.attribute.name, float(np.mean(horizons)), scores)


def _scores(ratios: Floats) -> tuple[float, ...]:
    """In rising order. Of too many, evenly spaced ones are kept, each rounded up to the next rank."""
    scores = np.sort(ratios)
    if len(scores) > _MAX_SCORES:
        ranks = np.ceil(np.arange(1, _MAX_SCORES + 1) * (len(scores) + 1) / (_MAX_SCORES + 1)).astype(int)
        scores = scores[ranks - 1]
    return tuple(float(f"{score:.6g}") for score in scores.tolist())
