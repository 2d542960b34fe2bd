"""The tutorial's queries give the answers that it shows, and its benchmark runs."""

import re
import runpy
import sys
from pathlib import Path

import pandas as pd
import pytest

from r2hybrid import load
from r2hybrid.errors import PrologError
from r2hybrid.query.session import query, solution_text

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "prolog.md").read_text(encoding="utf-8")
DECIMAL = re.compile(r"\d+\.\d+(?:e[-+]?\d+)?")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)\n```", PAGE, re.DOTALL)


EXCHANGES = [exchange.split(".\n", 1) for block in blocks("prolog") for exchange in block.split("\n\n")]


@pytest.fixture(scope="module")
def cars():
    table = pd.read_csv(ROOT / "examples" / "auto_mpg.csv")
    return load(ROOT / "docs" / "cars.json").theory_, table.drop(columns="mpg"), table["mpg"]


@pytest.mark.parametrize(("goal", "shown"), EXCHANGES, ids=[re.search(r"\w+", goal)[0] for goal, _ in EXCHANGES])
def test_a_query_prints_what_the_page_shows(goal, shown, cars, capsys):
    theory, X, y = cars
    try:
        for solution in query(theory, goal, X, y):
            print(solution_text(solution))
    except PrologError as error:
        print(f"ERROR: {error}")
    printed = capsys.readouterr().out.rstrip()
    assert DECIMAL.sub("#", printed) == DECIMAL.sub("#", shown)
    assert [*map(float, DECIMAL.findall(printed))] == pytest.approx([*map(float, DECIMAL.findall(shown))])


def test_the_python_example_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    (example,) = blocks("python")
    names = {}
    exec(example, names)
    assert len(names["rules"]) == 3


def test_the_benchmark_reports_each_kind_for_both_learners(cars, tmp_path, monkeypatch, capsys):
    _, X, y = cars
    X.assign(mpg=y).to_csv(tmp_path / "cars.csv.gz", index=False)
    monkeypatch.setattr(sys, "argv", ["query_speed.py", str(tmp_path), "--tables", "cars", "--queries", "3"])
    runpy.run_path(str(ROOT / "experiments" / "query_speed.py"), run_name="__main__")
    printed = capsys.readouterr().out
    assert printed.count("predictions a second") == 5
    assert "100,000 levels: loaded" in printed
    assert printed.count(" of 3 within a second") == 8
