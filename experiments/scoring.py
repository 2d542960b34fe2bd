"""Measure one learner of the benchmark on one table."""

import time
from functools import cache
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd
from peers import ENTRANTS, Entrant
from sklearn.model_selection import KFold

from r2hybrid import metrics


def read(path: Path) -> tuple[pd.DataFrame, np.ndarray]:
    X = pd.read_csv(path, keep_default_na=False, na_values=[""])
    y = X.pop(X.columns[-1]).to_numpy(float)
    return X.astype(dict.fromkeys(X.select_dtypes(exclude=["number", "bool"]), "category")), y


def cross_validate(entrant: Entrant, X: pd.DataFrame, y: np.ndarray) -> dict[str, float]:
    """Errors over all tested rows, and the mean size and seconds of a fit. Preparing the table is not timed."""
    n_folds = 1 if len(y) >= 12_000 else 2 if len(y) >= 3000 else 5
    predicted, sizes, seconds = np.full(len(y), np.nan), [], []
    folds = list(islice(KFold(5, shuffle=True, random_state=0).split(X), n_folds))
    for train, test in folds:
        model, prepared = entrant.make(), entrant.prepare(X.iloc[train], X.iloc[test], y[train])
        start = time.perf_counter()
        model.fit(prepared.train, y[train] * prepared.target_scale)
        seconds.append(time.perf_counter() - start)
        predicted[test] = model.predict(prepared.test) / prepared.target_scale
        sizes.append(entrant.size(model))
    tested = np.concatenate([test for _, test in folds])
    pair = y[tested], predicted[tested]
    return {"RMSE": metrics.rmse(*pair), "MAE": metrics.mae(*pair), "size": fmean(sizes), "time": fmean(seconds)}


@cache
def _warm_up(learner: str, path: Path) -> None:
    """Once in each process, so that no timed fit waits for a library to load."""
    cross_validate(ENTRANTS[learner], *read(path))


def measure(learner: str, path: Path, warm_up: Path) -> dict[str, Any]:
    try:
        _warm_up(learner, warm_up)
        return cross_validate(ENTRANTS[learner], *read(path))
    except Exception as error:  # one bad table or learner must not end a long run
        return {"failure": f"{type(error).__name__}: {error}"}
