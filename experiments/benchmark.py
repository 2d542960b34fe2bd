"""Our learners against Cubist, LightGBM and M5 on a folder of CSV tables, whose last column is the target.

Each table is shuffled into five folds with seed 0. All five are used below 3,000 rows, two below 12,000, and one above.
Each result is saved as it comes, and a second run does only what is missing. The peers need the extra "peers".
"""

import argparse
import hashlib
from contextlib import ExitStack
from importlib.util import find_spec
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config
from matplotlib.figure import Figure
from output import PROJECT, argument_parser, chosen_tables, print_markdown, with_progress
from peers import ENTRANTS
from scoring import measure

from r2hybrid.files import replacing

KEY = ["table", "digest", "learner"]
"""The digest is of the file, so that a changed table is measured again."""
MEASURES = ["RMSE", "MAE", "size", "time"]
WARM_UP = PROJECT / "examples" / "auto_mpg.csv"
MARKS = {learner: f"{shape}C{k}" for k, (learner, shape) in enumerate(zip(ENTRANTS, cycle("oDs^vPX")))}
OURS = ("additive", "committee", "r2")


def run(tables: dict[str, Path], learners: list[str], saved: Path, n_jobs: int) -> pd.DataFrame:
    """The results for these tables and learners. Those not yet in `saved`, or that failed, are measured and added."""
    records = {}
    if saved.exists():
        earlier = pd.read_csv(saved, dtype=object, keep_default_na=False)
        records = earlier[earlier["failure"] == ""].set_index(KEY)[MEASURES].map(float).to_dict("index")

    def frame(keys: Any) -> pd.DataFrame:
        rows = [dict(zip(KEY, key, strict=True)) | records[key] for key in keys]
        return pd.DataFrame(rows, columns=[*KEY, *MEASURES, "failure"])

    digests = {name: hashlib.sha256(path.read_bytes()).hexdigest()[:12] for name, path in tables.items()}
    wanted = [(name, digest, learner) for name, digest in digests.items() for learner in learners]
    missing = [key for key in wanted if key not in records]
    jobs = (delayed(measure)(learner, tables[name], WARM_UP) for name, _, learner in missing)
    results = Parallel(n_jobs, return_as="generator")(jobs)
    for key, result in zip(missing, with_progress(results, "Benchmark", len(missing)), strict=True):
        records[key] = result
        with replacing(saved) as stream:
            frame(records).to_csv(stream, index=False)
    return frame(wanted)


def summarise(results: pd.DataFrame, reference: str) -> pd.DataFrame:
    """For each learner, the geometric means over the tables of its ratios to the reference."""
    measured = results.set_index(["learner", "table"])[MEASURES]
    ratios = measured.div(measured.xs(reference), level="table")
    summary = np.exp(np.log(ratios).groupby("learner", sort=False).mean())
    errors = ratios["RMSE"].groupby("learner", sort=False)
    return summary.assign(**{"worst RMSE": errors.max(), "tables with lower RMSE": errors.agg(lambda r: sum(r < 1))})


def plot(summary: pd.DataFrame, reference: str, n_tables: int) -> Figure:
    figure, over = Figure((11, 4), layout="constrained"), f"over {ENTRANTS[reference].title}'s"
    for ax, cost, label in zip(figure.subplots(1, 2, sharey=True), ("size", "time"), ("size", "fit time"), strict=True):
        ax.axhline(1, color="lightgrey", linewidth=1)
        ax.axvline(1, color="lightgrey", linewidth=1)
        for learner, row in summary.iterrows():
            fill, title = "full" if learner in OURS else "none", ENTRANTS[learner].title
            ax.plot(row[cost], row["RMSE"], MARKS[learner], markersize=10, fillstyle=fill, label=title)
        ax.set(xscale="log", xlabel=f"{label} {over}")
        ax.xaxis.set_major_formatter("{x:g}")
        ax.margins(0.1)
    figure.axes[0].set_ylabel(f"RMSE {over}")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside right center", title="filled: our rules", frameon=False)
    figure.suptitle(f"Geometric means over {n_tables} tables. Lower and further left is better.")
    return figure


def parse_options() -> argparse.Namespace:
    parser = argument_parser(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", metavar="TABLE", help="names of tables, without their endings")
    parser.add_argument("--learners", nargs="+", choices=ENTRANTS, default=list(ENTRANTS))
    parser.add_argument("--against", choices=ENTRANTS, default="cubist", help="the learner that ratios refer to")
    parser.add_argument("--fresh", action="store_true", help="forget earlier results")
    parser.add_argument("--jobs", type=int, default=1, help="measurements at once; more than 1 disturbs the times")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="a Dask cluster, whose workers see the same files")
    options = parser.parse_args()
    options.learners = list(dict.fromkeys([*options.learners, options.against]))
    options.tables = chosen_tables(parser, options.folder, options.only)
    if absent := sorted({ENTRANTS[name].package for name in options.learners if not find_spec(ENTRANTS[name].package)}):
        parser.error(f"install {' and '.join(absent)} with pip install '.[peers]', or set --learners and --against")
    return options


def main() -> None:
    options = parse_options()
    saved = options.results / "benchmark.csv"
    if options.fresh:
        saved.unlink(missing_ok=True)
    with ExitStack() as stack:
        if options.scheduler:
            from distributed import Client

            client = stack.enter_context(Client(options.scheduler))
            for module in ("peers.py", "scoring.py"):
                client.upload_file(str(Path(__file__).with_name(module)))
            stack.enter_context(parallel_config("dask"))
        results = run(options.tables, options.learners, saved, -1 if options.scheduler else options.jobs)
    failed = results.dropna(subset="failure")
    for row in failed.itertuples():
        print(f"{row.table} is left out for all learners, since {row.learner} failed: {row.failure}\n")
    results = results[~results["table"].isin(failed["table"])]
    if results.empty:
        raise SystemExit("No table is left.")
    summary, n_tables = summarise(results, options.against), results["table"].nunique()
    summary.to_csv(options.results / "benchmark_summary.csv")
    plot(summary, options.against, n_tables).savefig(options.results / "benchmark.png", dpi=130)
    title = f"Ratios to {ENTRANTS[options.against].title}: geometric means over {n_tables} tables"
    print_markdown(title, summary.rename(index=lambda learner: ENTRANTS[learner].title))


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        raise SystemExit("Interrupted. Run the same command, without --fresh, to resume.") from None
