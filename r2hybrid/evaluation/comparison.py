"""Any estimators side by side, on the same folds."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from joblib import delayed
from scipy import stats

from r2hybrid.data.encoding import encode_vector
from r2hybrid.data.schema import Floats
from r2hybrid.errors import DataError
from r2hybrid.evaluation.folds import METRICS, score, split
from r2hybrid.parallel import results_in_order

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TITLES = dict(zip(METRICS, ("MAD", "MSE", "RMSE", "NMSE", "R²", "adjusted R²"), strict=True))


def compare(
    estimators: Mapping[str, Any],
    X: Any,
    y: Any,
    cv: Any = 10,
    repeats: int = 1,
    groups: Any = None,
    n_jobs: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> "Comparison":
    """Cross-validate clones of the named estimators.

    `cv` is a number of shuffled folds, a scikit-learn splitter, or pairs of training and test positions. With a number,
    rows that share a label in `groups` are held out together, and each of the `repeats` shuffles anew. The fits run
    through joblib, and `progress(fits done, fits in all)` follows them.
    """
    if not isinstance(estimators, Mapping) or not estimators:
        raise DataError('compare needs a dict of named estimators, such as {"rules": AdditiveR2Regressor()}.')
    X, y = (cells if hasattr(cells, "shape") else np.array(cells, dtype=object) for cells in (X, y))
    if y.shape != X.shape[:1] or not y.shape:
        raise DataError(f"X has shape {X.shape} and y has shape {y.shape}, but y needs one value for each row.")
    y = encode_vector(y, getattr(y, "name", None) or "y", "row {}".format)
    folds = split(X, y, cv, repeats, groups)
    fits = [(name, number) for number in range(len(folds)) for name in estimators]
    scores = results_in_order((delayed(score)(estimators[n], X, y, folds[k]) for n, k in fits), n_jobs)
    records = []
    for (name, number), scored in zip(fits, scores, strict=True):
        records.append({"learner": name, "fold": number, **scored})
        if progress:
            progress(len(records), len(fits))
    frame = pd.DataFrame(records, columns=["learner", "fold", *METRICS, "size", "seconds", "failure"])
    return Comparison(frame, float(np.mean([len(test) / len(train) for train, test in folds])))


def corrected_p_value(differences: Floats, test_to_train: float) -> float:
    """Two-sided, by Nadeau and Bengio's paired t-test, which allows for the rows that training sets share."""
    count = len(differences)
    if count < 2 or np.isnan(differences).any():
        return math.nan
    error = math.sqrt((1 / count + test_to_train) * differences.var(ddof=1))
    if not error:
        return float(not differences.any())
    return float(2 * stats.t.sf(abs(differences.mean()) / error, count - 1))


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """The result of `compare`. Print it."""

    folds: pd.DataFrame
    """A row for each learner and fold."""
    test_to_train: float
    """The rows that a fold tests on, over those that it trains on."""

    @property
    def best(self) -> str | None:
        """The learner with the lowest mean RMSE, among those that never failed."""
        means = self._by_fold("rmse").mean(skipna=False).dropna()
        return means.idxmin() if len(means) else None

    def to_frame(self) -> pd.DataFrame:
        """A row for each learner: each metric's mean and `_sd` over the folds, which are NaN if any fold lacks it."""
        columns = {}
        for metric in METRICS:
            values = self._by_fold(metric)
            columns[metric], columns[f"{metric}_sd"] = values.mean(skipna=False), values.std(skipna=False)
        columns["size"] = self._by_fold("size").mean(skipna=False)
        # The median ignores a first fit that loads its libraries.
        columns["seconds"] = self._by_fold("seconds").median(skipna=False)
        rmse, best = self._by_fold("rmse"), self.best
        columns["p_value"] = pd.Series(math.nan, rmse.columns)
        for name in rmse.columns.drop(best) if best is not None else ():
            columns["p_value"][name] = corrected_p_value((rmse[name] - rmse[best]).to_numpy(), self.test_to_train)
        failures = self.folds.groupby("learner", sort=False)["failure"]
        return pd.DataFrame({**columns, "failed_folds": failures.count(), "failure": failures.first()})

    def plot(self, ax: "Axes | None" = None, metric: str = "rmse") -> "Axes":
        """Each learner's folds as dots, with their mean and standard deviation."""
        from r2hybrid.evaluation.plots import fold_scores

        if metric not in METRICS:
            raise DataError(f"The metric must be one of {', '.join(METRICS)}, but it is {metric!r}.")
        failed = self.to_frame()["failed_folds"]
        values = self._by_fold(metric).rename(columns=lambda name: f"{name} (failed)" if failed[name] else name)
        return fold_scores(values, _TITLES[metric], ax)

    def __repr__(self) -> str:
        frame, best, count = self.to_frame(), self.best, self.folds["fold"].nunique()
        rows = [["learner", *_TITLES.values(), "size", "fit (s)", "p"]]
        rows += [[str(name), *_cells(row, name == best)] for name, row in frame.iterrows()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in rows]
        lines += [
            "",
            f"Mean ± standard deviation over {count} fold{'s' * (count > 1)}. "
            "p: a corrected paired t-test of RMSE against the best.",
        ]
        for name, row in frame[frame["failed_folds"] > 0].iterrows():
            lines.append(f"{name} failed on {row['failed_folds']} of {count}: {row['failure'].splitlines()[0]}")
        return "\n".join(lines)

    def _by_fold(self, column: str) -> pd.DataFrame:
        """Shape (folds, learners), in the order in which the learners were given."""
        return self.folds.pivot(index="fold", columns="learner", values=column)[self.folds["learner"].unique()]


def _cells(row: pd.Series, is_best: bool) -> list[str]:
    if row["failed_folds"]:
        return ["failed"] * len(METRICS) + [""] * 3
    return [
        *(_figure(row[metric], 4) + _figure(row[f"{metric}_sd"], 2, " ± ", "") for metric in METRICS),
        "-" if math.isnan(row["size"]) else f"{row['size']:.0f}",
        f"{row['seconds']:.3f}",
        "best" if is_best else _figure(row["p_value"], 2),
    ]


def _figure(value: float, digits: int, lead: str = "", undefined: str = "undefined") -> str:
    if math.isnan(value):
        return undefined
    return lead + (f"{value:.0f}" if 10 ** (digits - 1) <= abs(value) < 1e6 else f"{value:.{digits}g}")
