"""How fast Prolog predicts, and decides bounds, counterfactuals and monotonicity, on learned theories.

    python experiments/query_speed.py FOLDER [--tables concrete california]

FOLDER holds NAME.csv.gz, with the target in the last column. Times are wall-clock, around `model.query`.
Last comes a planted table of levels, to show how loading and predicting grow with the levels.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from r2hybrid import AdditiveR2Regressor, R2Regressor
from r2hybrid.bridge.terms import atom, number
from r2hybrid.data.schema import Nominal, Numeric
from r2hybrid.errors import PrologError
from r2hybrid.query.session import query
from r2hybrid.theory.rules import LevelGroup, LevelTable, Model, Rule
from r2hybrid.theory.theory import Theory

PREDICTIONS = """
findall(_Case, example(_, _Case, _), _Cases), get_time(_Start),
forall((between(1, 10, _), member(_One, _Cases)), predict(_One, _)),
get_time(_End), length(_Cases, _Count), Rate is 10 * _Count / (_End - _Start)
"""


def value_text(value: Any) -> str:
    return atom(value) if isinstance(value, str) else number(value)


def case_text(row: pd.Series) -> str:
    return f"[{', '.join(f'{atom(name)} = {value_text(value)}' for name, value in row.dropna().items())}]"


def some_columns(X: pd.DataFrame, rng: np.random.Generator) -> list[str]:
    return list(rng.choice(X.columns, rng.integers(1, 4), replace=False))


def one_sided_regions(X: pd.DataFrame, y: pd.Series, rng: np.random.Generator) -> Iterator[str]:
    """One to three columns on one side of a row's value, or at its level."""
    while True:
        row = X.iloc[rng.integers(len(X))].dropna()
        conditions = (
            f"{atom(name)} {'=' if isinstance(row[name], str) else rng.choice(['>=', '=<'])} {value_text(row[name])}"
            for name in some_columns(X[row.index], rng)
        )
        yield f"bounds([{', '.join(conditions)}], Low, High)"


def neighbourhoods(X: pd.DataFrame, y: pd.Series, rng: np.random.Generator) -> Iterator[str]:
    """Every number within half a standard deviation of a row's, where the prediction seldom meets its limits."""
    numbers = X.select_dtypes("number").dropna()
    while True:
        row = numbers.iloc[rng.integers(len(numbers))]
        lows, highs = (
            np.maximum(row - numbers.std() / 2, numbers.min()),
            np.minimum(row + numbers.std() / 2, numbers.max()),
        )
        conditions = (f"{atom(n)} >= {number(lows[n])}, {atom(n)} =< {number(highs[n])}" for n in numbers)
        yield f"bounds([{', '.join(conditions)}], Low, High)"


def counterfactuals(X: pd.DataFrame, y: pd.Series, rng: np.random.Generator) -> Iterator[str]:
    """Move a row's prediction by up to one standard deviation, with one to three columns or with all."""
    while True:
        allowed = X.columns if rng.random() < 0.25 else some_columns(X, rng)
        shift = rng.uniform(0.25, 1) * y.std()
        goal, sign = ("at_least", "+") if rng.integers(2) else ("at_most", "-")
        yield (
            f"_Case = {case_text(X.iloc[rng.integers(len(X))])}, predict(_Case, _Y), "
            f"_Aim is _Y {sign} {number(shift)}, "
            f"counterfactual(_Case, {goal}(_Aim), [{', '.join(map(atom, allowed))}], NewCase)"
        )


def monotonicity(X: pd.DataFrame, y: pd.Series, rng: np.random.Generator) -> Iterator[str]:
    for name in X.select_dtypes("number"):
        for direction in ("increasing", "decreasing"):
            yield f"monotonicity_violation({atom(name)}, {direction}, Case1, Case2)"


def seconds_to_decide(model: Any, text: str) -> float:
    """Infinite if the search runs out of its budget."""
    start = time.perf_counter()
    try:
        model.query(text, limit=1)
    except PrologError as error:
        if "budget" not in str(error):
            raise
        return np.inf
    return time.perf_counter() - start


def time_many_levels(n_levels: int, n_groups: int = 100) -> None:
    levels = tuple(f"P{number}" for number in range(n_levels))
    table = LevelTable("code", tuple(LevelGroup(levels[group::n_groups], float(group)) for group in range(n_groups)))
    rule = Rule((), Model(0.0, effects=(table,)), n_levels, 1.0)
    theory = Theory(Numeric("y", 50.0, 0.0, 99.0, 29.0), (Nominal("code", levels, levels[0]),), (rule,), "sum")
    start = time.perf_counter()
    list(query(theory, "true"))
    loading = time.perf_counter() - start
    rows = pd.DataFrame({"code": np.random.default_rng(0).choice(levels, 1000)})
    list(query(theory, "predict([code='P1'], _)"))  # Prolog builds its index on first use
    (timed,) = query(theory, PREDICTIONS, rows)
    print(f"{n_levels:,} levels: loaded in {loading:.2f} s, {timed['Rate']:,.0f} predictions a second")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", nargs="+", default=["concrete", "california"])
    parser.add_argument("--queries", type=int, default=40, help="of each kind, for each theory")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for name in arguments.tables:
        table = pd.read_csv(arguments.folder / f"{name}.csv.gz")
        X, y = table.iloc[:, :-1], table.iloc[:, -1]
        for learner in (AdditiveR2Regressor, R2Regressor):
            model = learner().fit(X, y)
            rate = model.query(PREDICTIONS, X[:1000])[0]["Rate"]
            rules = model.theory_.rules
            size = f"{len(rules)} rules, {len(rules[0].model.effects)} curves and tables"
            print(f"{name}, {learner.__name__}, {size}: {rate:,.0f} predictions a second")
            for kind in (one_sided_regions, neighbourhoods, counterfactuals, monotonicity):
                texts = kind(X, y, np.random.default_rng(arguments.seed))
                times = np.array(
                    [seconds_to_decide(model, t) for _, t in zip(range(arguments.queries), texts, strict=False)]
                )
                median, slow = np.quantile(times, [0.5, 0.9], method="higher") * 1000
                print(
                    f"  {kind.__name__:18} {np.sum(times <= 1):3} of {len(times)} within a second,"
                    f" median {median:4.0f} ms, 90% within {slow:4.0f} ms, {np.isinf(times).sum()} out of budget",
                    flush=True,
                )
    for n_levels in (1_000, 10_000, 100_000):
        time_many_levels(n_levels)


if __name__ == "__main__":
    main()
