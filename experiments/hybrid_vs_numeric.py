"""What the Prolog search costs, and what it buys.

The cost: both engines of R2Regressor on the same tables. Are the theories equal, and where does the hybrid's time go?
The gain: AdditiveR2Regressor's effects alone against its effects with rules, on the benchmark's folds. This part needs
a folder of CSV tables, whose last column is the target.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from output import argument_parser, chosen_tables, print_markdown, with_progress
from peers import Entrant
from scoring import cross_validate, read

from r2hybrid import AdditiveR2Regressor, R2Regressor
from r2hybrid.bridge.runtime import Runtime
from r2hybrid.errors import R2Error
from r2hybrid.search.covering import learning
from r2hybrid.search.problem import Problem

SWEEPS = {
    "rows": [(rows, 10) for rows in (100, 1000, 10_000, 100_000)],
    "columns": [(2000, columns) for columns in (5, 20, 50, 200)],
}
PARTS = ["Prolog", "bridge", "numbers", "preparation"]
REPEATS = 5


def planted(n_rows: int, n_columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Four linear regions in the first five columns, with noise. Further columns are irrelevant."""
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (n_rows, n_columns))
    a, b, c, d, e = X.T[:5]
    y = np.where(a > 0, np.where(b > 0.3, 4 + 2 * c, -3 * d), np.where(c > -0.2, 2 * e - 4, 8 + b))
    return X, y + rng.normal(0, 0.3, n_rows)


@contextmanager
def stopwatches() -> Iterator[dict[str, float]]:
    """Seconds in the whole search, inside Prolog, and in the evaluator that answers Prolog's questions."""
    seconds: dict[str, float] = defaultdict(float)

    def timed(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*given: Any, **named: Any) -> Any:
            start = time.perf_counter()
            result = function(*given, **named)
            seconds[name] += time.perf_counter() - start
            return result

        return call

    answerer = learning.covering_answerer
    with (
        patch.object(Problem, "search_in_prolog", timed("search", Problem.search_in_prolog)),
        patch.object(Runtime, "step", timed("Prolog", Runtime.step)),
        patch.object(learning, "covering_answerer", lambda *given: timed("numbers", answerer(*given))),
    ):
        yield seconds


def timed_fit(engine: str, X: np.ndarray, y: np.ndarray) -> tuple[float, dict[str, float], R2Regressor]:
    with stopwatches() as seconds:
        start = time.perf_counter()
        model = R2Regressor(engine).fit(X, y)
        return time.perf_counter() - start, seconds, model


def measure(n_rows: int, n_columns: int) -> dict[str, Any]:
    """Each engine's fastest fit. They take turns, so that a busy moment hits both alike."""
    X, y = planted(n_rows, n_columns)
    turns = [(timed_fit("prolog", X, y), timed_fit("numeric", X, y)) for _ in range(REPEATS)]
    (total, seconds, hybrid), (numeric_total, _, numeric) = (
        min(fits, key=lambda fit: fit[0]) for fits in zip(*turns, strict=True)
    )
    seconds["bridge"] = seconds["search"] - seconds["Prolog"] - seconds["numbers"]
    seconds["preparation"] = total - seconds["search"]
    return {
        "rows": n_rows,
        "columns": n_columns,
        "rules": len(hybrid.theory_.rules),
        "equal": hybrid.theory_ == numeric.theory_,
        "hybrid (s)": total,
        "numeric (s)": numeric_total,
        "ratio": total / numeric_total,
        **{part: seconds[part] / total for part in PARTS},
    }


def plot(results: pd.DataFrame) -> Figure:
    figure = Figure((10, 6.5), layout="constrained")
    for (times, shares), sweep in zip(figure.subplots(2, 2).T, SWEEPS, strict=True):
        runs, fixed = results.loc[[sweep]], "columns" if sweep == "rows" else "rows"
        times.loglog(runs[sweep], runs["hybrid (s)"], "o-", color="black", label="hybrid")
        times.loglog(runs[sweep], runs["numeric (s)"], "s--", color="grey", label="pure numeric")
        times.set(title=f"{runs[fixed].iloc[0]:,} {fixed}", xlabel=sweep, ylabel="fit (s)")
        times.legend(frameon=False)
        runs.set_index(sweep)[PARTS].plot.bar(stacked=True, ax=shares, rot=0, legend=False)
        shares.set(ylabel="share of the hybrid's time", ylim=(0, 1))
    figure.legend(*shares.get_legend_handles_labels(), loc="outside lower center", ncols=len(PARTS), frameon=False)
    return figure


def compare_engines(results_folder: Path) -> None:
    measure(200, 5)  # boots Prolog and loads the kernels
    runs = [(sweep, shape) for sweep, shapes in SWEEPS.items() for shape in shapes]
    records = [{"sweep": sweep, **measure(*shape)} for sweep, shape in with_progress(runs, "Hybrid against numeric")]
    results = pd.DataFrame(records).set_index("sweep")
    results.to_csv(results_folder / "hybrid_vs_numeric.csv")
    plot(results).savefig(results_folder / "hybrid_vs_numeric.png", dpi=130)
    shown = results.assign(**{part: results[part].map("{:.0%}".format) for part in PARTS}).set_index("rows")
    print_markdown(f"The fastest of {REPEATS} fits, and the parts of the hybrid's time", shown)
    if not results["equal"].all():
        raise SystemExit("The engines learned different theories.")


def count_rules(model: AdditiveR2Regressor) -> int:
    return len(model.theory_.rules)


def gain_of_rules(path: Path) -> dict[str, float]:
    """The held-out errors without and with rules, and the mean number of rules, the first included."""
    X, y = read(path)
    alone = cross_validate(Entrant("effects alone", partial(AdditiveR2Regressor, max_rules=1)), X, y)
    with_rules = cross_validate(Entrant("effects with rules", AdditiveR2Regressor, size=count_rules), X, y)
    return {"RMSE of effects alone": alone["RMSE"], "RMSE with rules": with_rules["RMSE"], "rules": with_rules["size"]}


def compare_effects_with_rules(tables: dict[str, Path], results_folder: Path) -> None:
    records = {}
    for name, path in with_progress(tables.items(), "Effects against rules"):
        try:
            records[name] = gain_of_rules(path)
        except (R2Error, ValueError) as error:  # one bad table must not end a long run
            print(f"{name} is left out: {error}\n")
    if not records:
        raise SystemExit("No table is left.")
    results = pd.DataFrame.from_dict(records, orient="index").rename_axis("table")
    results.insert(2, "ratio", results["RMSE with rules"] / results["RMSE of effects alone"])
    results.to_csv(results_folder / "effects_vs_rules.csv")
    shown = results[["ratio", "rules"]]
    means = np.exp(np.log(shown).mean()).to_frame("geometric mean").T
    print_markdown(
        "Held-out RMSE with rules, over that of effects alone", pd.concat([shown, means]).rename_axis("table")
    )


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="tables on which to set effects alone against rules")
    parser.add_argument("--only", nargs="+", metavar="TABLE", help="names of tables, without their endings")
    parser.add_argument("--skip-engines", action="store_true", help="do not compare the engines of R2Regressor")
    options = parser.parse_args()
    if not options.folder and (options.only or options.skip_engines):
        parser.error("--only and --skip-engines need a folder of tables")
    tables = chosen_tables(parser, options.folder, options.only) if options.folder else {}
    if not options.skip_engines:
        compare_engines(options.results)
    if tables:
        compare_effects_with_rules(tables, options.results)


if __name__ == "__main__":
    main()
