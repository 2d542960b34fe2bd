import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from r2hybrid import datasets

EXPERIMENTS = Path(__file__).parents[2] / "experiments"


@pytest.fixture
def run(monkeypatch, tmp_path, capsys):
    """Run a script as from a shell, and return what it printed."""
    monkeypatch.syspath_prepend(EXPERIMENTS)

    def run(script, *options):
        monkeypatch.setattr(sys, "argv", [script, "--results", str(tmp_path / "results"), *map(str, options)])
        runpy.run_path(str(EXPERIMENTS / script), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_table1_sets_no_published_figure_against_the_stand_in(run, tmp_path):
    assert "| M5a |" in run("table1.py", "--samples", 1)
    table = pd.read_csv(tmp_path / "results" / "table1.csv")
    assert table["mean"].notna().sum() == 3 * 4 * 8
    assert table.groupby("set")["published_mean"].count().to_dict() == {
        "L1": 18,
        "L2": 18,
        "NL1": 18,
        "NL2 (stand-in)": 0,
    }
    assert {path.name for path in (tmp_path / "results").glob("*.png")} == {"table1.png", "table1_l1.png"}


def test_the_parts_of_the_hybrids_time_make_up_the_whole(monkeypatch):
    monkeypatch.syspath_prepend(EXPERIMENTS)
    script = runpy.run_path(str(EXPERIMENTS / "hybrid_vs_numeric.py"))
    result = script["measure"](200, 5)
    shares = [result[part] for part in script["PARTS"]]
    assert result["equal"] and min(shares) > 0 and sum(shares) == pytest.approx(1)


def test_rules_buy_much_on_an_interaction_and_nothing_on_a_sum(run, tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(-1, 1, (300, 2)), columns=["a", "b"])
    noise = rng.normal(0, 0.1, 300)
    X.assign(y=X.a + 2 * X.b + noise).to_csv(tmp_path / "sum.csv", index=False)
    X.assign(y=5 * ((X.a > 0) & (X.b > 0)) + noise).to_csv(tmp_path / "corner.csv", index=False)
    (tmp_path / "words.csv").write_text("x,y\n1,tall\n")

    printed = run("hybrid_vs_numeric.py", tmp_path, "--skip-engines")
    results = pd.read_csv(tmp_path / "results" / "effects_vs_rules.csv", index_col="table")
    assert results.loc["sum", "ratio"] == pytest.approx(1, abs=0.05)
    assert results.loc["corner", "ratio"] < 0.6 and results.loc["corner", "rules"] >= 2
    assert f"| geometric mean | {results['ratio'].prod() ** 0.5:.3f} |" in printed
    assert "words is left out" in printed and "hybrid (s)" not in printed


def test_the_benchmark_resumes_and_outlives_a_bad_table(run, tmp_path):
    def write(name, source):
        pd.concat(datasets.make(source), axis=1).to_csv(tmp_path / f"{name}.csv", index=False)

    options, saved = (tmp_path, "--learners", "r2", "--against", "m5"), tmp_path / "results" / "benchmark.csv"
    write("001", "L1")
    assert "| M5 | 1.000 | 1.000 | 1.000 | 1.000 |" in run("benchmark.py", *options)
    first = saved.read_text()

    write("second", "NL1")
    (tmp_path / "words.csv").write_text("x,y\n1,tall\n")
    printed = run("benchmark.py", *options)
    assert "words is left out" in printed and "over 2 tables" in printed
    assert saved.read_text().startswith(first)

    write("001", "L2")
    run("benchmark.py", *options)
    assert pd.read_csv(saved).query("table == '001'")["RMSE"].nunique() == 4


def test_the_benchmark_needs_tables(run, tmp_path, capsys):
    with pytest.raises(SystemExit):
        run("benchmark.py", tmp_path)
    assert "holds no .csv" in capsys.readouterr().err
