"""Table 1 of Torgo (1995): six systems on four sets beside the published figures, then our two default learners.

A set has 100 rows and 10 folds, as in the paper. One sample decides little, so means over several are given too.
"""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from output import argument_parser, print_markdown, with_progress

from r2hybrid import AdditiveR2Regressor, R2Regressor, baselines, compare, datasets
from r2hybrid.theory.wording import Wording

SYSTEMS = {
    "R2": R2Regressor.as_published(),
    **baselines.PAPER,
    "R2Regressor()": R2Regressor(),
    "AdditiveR2Regressor()": AdditiveR2Regressor(),
}
SETS = {"L1": "L1", "L2": "L2", "NL1": "NL1", "NL2": "NL2 (stand-in)"}
METRICS = ["MAD", "MSE", "NMSE"]
PUBLISHED_M5_ON_LARGE_L2 = 0.279
KEY = ["metric", "set", "system"]


def measure(name: str, seed: int, n_rows: int = 100) -> pd.DataFrame:
    """A row for each system and metric: the mean and standard deviation over the folds."""
    result = compare(SYSTEMS, *datasets.make(name, n_rows, seed), cv=10)
    frame = result.to_frame()
    if frame["failed_folds"].any():
        raise SystemExit(str(result))
    return pd.DataFrame(
        [
            (metric, SETS[name], system, seed, row[metric.lower()], row[f"{metric.lower()}_sd"])
            for metric, (system, row) in product(METRICS, frame.iterrows())
        ],
        columns=[*KEY, "seed", "mean", "sd"],
    )


def beside_the_paper(samples: pd.DataFrame) -> pd.DataFrame:
    """The first sample, the mean and range over all samples, and what was published."""
    published = pd.read_csv(Path(__file__).with_name("torgo_1995.csv"), comment="#", index_col=KEY)
    first = samples[samples["seed"] == 0].set_index(KEY)[["mean", "sd"]]
    over_samples = samples.groupby(KEY)["mean"].agg(["mean", "min", "max"]).add_prefix("samples_")
    return first.join(over_samples).join(published.add_prefix("published_"))


def plot_table(table: pd.DataFrame) -> Figure:
    figure = Figure((12, 3.8), layout="constrained")
    for ax, name in zip(figure.subplots(1, len(SETS), sharey=True), SETS.values(), strict=True):
        mad = table.xs("MAD").xs(name)
        ax.hlines(mad.index, mad["samples_min"], mad["samples_max"], label="ours: range over samples")
        ax.plot(mad["samples_mean"], mad.index, "o", label="ours: mean")
        ax.plot(mad["published_mean"], mad.index, "D", color="C1", fillstyle="none", label="Torgo (1995)")
        ax.set(title=name, xlabel="MAD", xlim=(0, None), ylim=(len(SYSTEMS) - 0.5, -0.5))
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure


def plot_l1() -> Figure:
    X, y = datasets.make("L1")
    theory = R2Regressor.as_published().fit(X, y).theory_
    wording, grid = Wording(theory), pd.DataFrame({"a1": np.linspace(-10, 10, 801)})
    applies, predictions = theory.predictor.applies(theory.predictor.encode(grid)), theory.predict(grid)
    figure = Figure((7, 4.5), layout="constrained")
    ax = figure.add_subplot(title="L1 and the rules that R² learns, as published", xlabel="a1", ylabel="y")
    ax.plot(X["a1"], y, ".", color="grey")
    unclaimed = np.ones(len(grid), bool)
    for rule, holds in sorted(zip(theory.rules, applies, strict=False), key=lambda pair: pair[0].mad):
        label = " ".join(["IF", *wording.conditions(rule.conditions), "THEN y =", *wording.model(rule.model)])
        ax.plot(grid["a1"], np.where(holds & unclaimed, predictions, np.nan), linewidth=2, label=label)
        unclaimed &= ~holds
    ax.legend(loc="lower left", frameon=False)
    return figure


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--samples", type=int, default=10, choices=range(1, 101), metavar="N", help="default: 10")
    options = parser.parse_args()
    runs = list(product(SETS, range(options.samples)))
    table = beside_the_paper(pd.concat(measure(*run) for run in with_progress(runs, "Table 1")))
    large = measure("L2", 0, n_rows=1000).set_index(KEY).xs("MAD").xs("L2")[["mean", "sd"]]
    large.loc["M5", "published"] = PUBLISHED_M5_ON_LARGE_L2
    table.to_csv(options.results / "table1.csv")
    large.to_csv(options.results / "table1_large_l2.csv")
    plot_table(table).savefig(options.results / "table1.png", dpi=130)
    plot_l1().savefig(options.results / "table1_l1.png", dpi=130)

    def print_grid(title: str, cells: pd.Series) -> None:
        print_markdown(title, cells.unstack("set").loc[list(SYSTEMS), list(SETS.values())].rename_axis("system"))

    for metric in METRICS:
        cells = table.xs(metric).apply(_first_sample, axis=1)
        print_grid(f"{metric} on the first sample: mean ± sd over the folds (published)", cells)
    print_markdown("MAD on 1,000 rows of L2", large)
    print_grid(f"MAD: the mean over {options.samples} samples (published)", table.xs("MAD").apply(_all_samples, axis=1))


def _first_sample(row: pd.Series) -> str:
    published = f" ({row['published_mean']:g} ± {row['published_sd']:g})" if pd.notna(row["published_mean"]) else ""
    return f"{row['mean']:.2f} ± {row['sd']:.2f}{published}"


def _all_samples(row: pd.Series) -> str:
    return f"{row['samples_mean']:.2f}" + (f" ({row['published_mean']:g})" if pd.notna(row["published_mean"]) else "")


if __name__ == "__main__":
    main()
