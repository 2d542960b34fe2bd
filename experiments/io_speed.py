"""Reading speed, the memory of a streaming `predict`, and start-up times, each beside its peer.

python experiments/io_speed.py [--rows 1000000]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from sklearn.datasets import make_friedman1

from r2hybrid import read_table

EXAMPLE = Path(__file__).parents[1] / "examples" / "auto_mpg.csv"
COMMAND = (sys.executable, "-m", "r2hybrid")
# A child's peak memory starts from its parent's, so a small process in between does the measuring.
PEAK_OF_CHILD = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def run(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stdout


def race(label: str, ours: Callable[[], object], peer: Callable[[], object], target: float, rounds: int) -> None:
    """The two take turns, and each one's best time counts."""
    best = [float("inf")] * 2
    for _ in range(rounds):
        for side, work in enumerate((ours, peer)):
            start = time.perf_counter()
            work()
            best[side] = min(best[side], time.perf_counter() - start)
    print(f"{label:<44} {best[0]:6.3f} s / {best[1]:6.3f} s = {best[0] / best[1]:4.2f}   target {target:g}", flush=True)


def peak_megabytes(*command: object) -> float:
    return int(run(sys.executable, "-c", PEAK_OF_CHILD, *command)) / (2**20 if sys.platform == "darwin" else 2**10)


def write_csv(frame: pd.DataFrame, path: Path) -> Path:
    pyarrow.csv.write_csv(pa.Table.from_pandas(frame), path)
    return path


def main(rows: int, folder: Path) -> None:
    print(f"pandas {pd.__version__}, pyarrow {pa.__version__}, {os.cpu_count()} cores")
    model = folder / "model.json"
    run(*COMMAND, "fit", EXAMPLE, "--target", "mpg", "-o", model)
    import_pandas = partial(run, sys.executable, "-c", "import pandas")
    race("--help / import pandas", partial(run, *COMMAND, "--help"), import_pandas, 1, 9)
    race("predict, 398 rows / import pandas", partial(run, *COMMAND, "predict", model, EXAMPLE), import_pandas, 2, 9)

    X, y = make_friedman1(rows, 20, noise=1, random_state=0)
    frame = pd.DataFrame(X).add_prefix("x")
    for digits in (6, 17):
        table = write_csv(frame.round(digits), folder / "large.csv")
        label = f"read {rows:,} x 20, {digits} digits / read_csv"
        race(label, partial(read_table, table), partial(pd.read_csv, table), 1, 5)

    run(*COMMAND, "fit", write_csv(frame.assign(y=y)[:2000], folder / "small.csv"), "--target", "y", "-o", model)
    frame.to_parquet(folder / "large.parquet")
    for path in (table, folder / "large.parquet"):
        peak = peak_megabytes(*COMMAND, "predict", model, path, "--interval", 0.9, "--id", "x0", "-o", os.devnull)
        print(f"{f'predict, {path.stat().st_size / 2**20:.0f} MB of {path.suffix}':<44} {peak:6.0f} MB   target 500")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args().rows, Path(scratch))
