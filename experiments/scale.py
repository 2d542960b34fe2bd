"""Time and memory on large tables, beside LightGBM in the same run. It needs the extra "peers".

The large table is scikit-learn's make_friedman1 with 20 columns and noise 1. Times are the best of a few runs.
"""

import os
import subprocess
import sys
import tempfile
import time
import timeit
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from output import PROJECT, argument_parser, print_markdown, with_progress
from sklearn.datasets import make_friedman1

from r2hybrid import AdditiveR2Regressor, R2Regressor, metrics

Figure = tuple[str, float]


def seconds(work: Callable[[], object], repeats: int = 3, number: int = 1) -> float:
    return min(timeit.repeat(work, repeat=repeats, number=number)) / number


def peak_bytes(work: Callable[[], object]) -> int:
    """Of arrays and Python objects. Prolog's stacks, a few megabytes, are not seen."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def large_table(rows: int) -> Iterator[Figure]:
    X, y = make_friedman1(rows, 20, noise=1, random_state=0)
    new, truth = make_friedman1(50_000, 20, noise=1, random_state=1)
    ours, threaded, peer = AdditiveR2Regressor(), AdditiveR2Regressor(n_jobs=2), LGBMRegressor(n_jobs=1, verbose=-1)
    alone = seconds(partial(ours.fit, X, y), 5)
    yield "fit time over LightGBM's", alone / seconds(partial(peer.fit, X, y), 1)
    yield "RMSE over LightGBM's", metrics.rmse(truth, ours.predict(new)) / metrics.rmse(truth, peer.predict(new))
    yield "memory of the fit over the table's", peak_bytes(partial(ours.fit, X, y)) / X.nbytes
    yield "speed with n_jobs=2 over one thread's", alone / seconds(partial(threaded.fit, X, y), 5)
    assert threaded.theory_ == ours.theory_
    for label, cases, number in (("50,000 rows", new, 1), ("one row", new[:1], 200)):
        own, other = (seconds(partial(model.predict, cases), 5, number) for model in (ours, peer))
        yield f"predict time over LightGBM's, {label}", own / other


def table(rows: int = 10_000, columns: int = 20, levels: int = 0) -> tuple[pd.DataFrame, np.ndarray]:
    X, y = make_friedman1(rows, columns, noise=1, random_state=0)
    frame, rng = pd.DataFrame(X).add_prefix("x"), np.random.default_rng(0)
    if levels:
        codes = rng.integers(levels, size=rows)
        frame["level"], y = pd.Categorical(codes), y + rng.normal(size=levels)[codes]
    return frame, y


def tenfold() -> Iterator[Figure]:
    for learner in (AdditiveR2Regressor, R2Regressor):
        for what, smallest in (("rows", 10_000), ("columns", 20), ("levels", 20)):
            fits = [partial(learner().fit, *table(**{what: smallest * 10**step})) for step in range(3)]
            for cost, measure in (("time", partial(seconds, repeats=2)), ("memory", peak_bytes)):
                small, medium, large = map(measure, fits)
                label = f"{learner.__name__}: {cost} for 10 times the {what}, from {smallest:,} up"
                yield label, max(medium / small, large / medium)


def first_fit() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as empty_cache:
        command = [sys.executable, "-m", "r2hybrid", "fit", PROJECT / "examples" / "auto_mpg.csv", "--target", "mpg"]
        for label in ("first `r2hybrid fit`, which compiles", "next `r2hybrid fit`"):
            start = time.perf_counter()
            subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": empty_cache}, capture_output=True, check=True)
            yield f"seconds for the {label}", time.perf_counter() - start


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    arguments = parser.parse_args()
    parts = with_progress([large_table(arguments.rows), tenfold(), first_fit()], "Scale")
    figures = pd.DataFrame([figure for part in parts for figure in part], columns=["work", "figure"]).set_index("work")
    figures.to_csv(arguments.results / "scale.csv")
    print_markdown("Scale", figures)


if __name__ == "__main__":
    main()
