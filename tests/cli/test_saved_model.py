"""The commands that take a saved model."""

import csv
import io
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from r2hybrid import AdditiveR2Regressor, load
from r2hybrid.data.reading import delimited


@pytest.fixture(scope="module")
def expected(model, cars):
    return load(model).predict(cars.drop(columns="mpg"))


def test_predict_matches_python_across_batches(run, model, table, cars, expected, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 700)
    frame = run("predict", model, table, "--interval", 0.8).frame
    assert list(frame) == ["prediction", "lower", "upper"]
    np.testing.assert_allclose(frame.prediction, expected)
    np.testing.assert_allclose(frame[["lower", "upper"]], load(model).predict_interval(cars.drop(columns="mpg"), 0.8))


def test_predict_needs_only_the_inputs_in_any_order_and_case(run, model, cars, expected, write):
    path = write(cars[["origin", "weight"]].rename(columns=str.upper).assign(other="?"))
    np.testing.assert_allclose(run("predict", model, "--data", path).frame.prediction, expected)


def test_ids_pass_through_and_formulas_stay_text(run, model, write):
    ids = ["007", "12345678901234567890", "1.50", "NA", "", " a ", "-5", 'a,"b"', "a\rb", "=1+1", "@x", "-2+3", "+a"]
    text = io.StringIO()
    csv.writer(text).writerows([["id", "weight", "origin"], *([name, 2000, "usa"] for name in ids)])
    rows = list(csv.reader(io.StringIO(run("predict", model, write(text.getvalue()), "--id", "id").out, newline="")))
    assert [row[0] for row in rows] == ["id", *ids[:-4], *(f"'{name}" for name in ids[-4:])]


def test_an_unseen_level_counts_as_missing_and_is_reported(run, model, write):
    outcome = run("predict", model, write("weight,origin\n2000,\n2000,mars\n2000,venus\n"))
    assert outcome.frame.prediction.nunique() == 1
    assert outcome.err.count("\n") == 1 and "line 3: the model does not know 'mars'" in outcome.err


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("wieght,origin\n1,usa\n", [], "no column 'weight'. Did you mean 'wieght'?"),
        ("weight,origin\n1,usa\nheavy,usa\n", [], "Column 'weight', line 3: 'heavy' is not a number"),
        ("weight,origin\n1,usa\n", ["--interval", 90], "between 0 and 1"),
        ("weight,origin\n1,usa\n", ["--data", "other.csv"], "Name the table once"),
    ],
)
def test_predict_names_bad_input(run, model, write, text, options, cause):
    assert cause in run("predict", model, write(text), *options).error


def test_a_model_fitted_on_arrays(run, write, tmp_path):
    X = np.arange(40.0).reshape(-1, 1)
    AdditiveR2Regressor().fit(X, 2 * X[:, 0]).save(tmp_path / "m")
    assert run("predict", tmp_path / "m", write("10\n"), "--no-header").frame.prediction[0] == pytest.approx(20, 0.01)
    assert "rows  2" in run("evaluate", tmp_path / "m", write("x0,true\n1,2\n2,4\n"), "--target", "true").out
    assert "no intervals" in run("predict", tmp_path / "m", write("x0\n1\n"), "--interval", 0.9).error


def test_explain_as_csv_sums_to_the_prediction(run, model, table, expected):
    frame = run("explain", model, table, "--format", "csv").frame
    np.testing.assert_allclose(frame.pop("prediction"), expected)
    np.testing.assert_allclose(frame.sum(axis=1), expected)


def test_explain_as_sentences(run, model, table, cars, expected):
    paragraphs = run("explain", model, table, "--id", "colour").out.strip().split("\n\n")
    assert len(paragraphs) == len(cars)
    assert paragraphs[1].startswith(f"Line 3, colour red: mpg is predicted as {expected[1]:.6g}.\n  rule 1")


def test_evaluate(run, model, table, cars, expected, write):
    outcome = run("evaluate", model, write(cars.assign(mpg=cars.mpg.mask(cars.index >= 50))))
    assert f"rows  50\nMAE   {np.abs(cars.mpg - expected)[:50].mean():.6g}\n" in outcome.out
    assert "intervals hold" in outcome.out
    assert outcome.err == "Left out 150 rows without a value for mpg.\n"
    assert "training table" in run("evaluate", model, table).err


def test_only_intervals_need_the_columns_that_set_their_width(run, write, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.uniform(0, 100, 1000), "noisy": rng.choice(["no", "yes"], 1000)})
    frame["y"] = frame.x + rng.choice([-1, 1], 1000) * np.where(frame.noisy == "yes", 3, 0.1)
    run("fit", write(frame), "-t", "y", "--max-rules", 1, "-o", tmp_path / "m")
    assert "intervals hold" in run("evaluate", tmp_path / "m", write(frame)).out
    path = write(frame.drop(columns="noisy"))
    assert "intervals" not in run("evaluate", tmp_path / "m", path).out
    assert "no column 'noisy'" in run("predict", tmp_path / "m", path, "--interval", 0.9).error


def test_exported_sql_predicts_the_same(run, model, cars, expected, tmp_path):
    run("export", model, "--table", "cars", "--dialect", "sqlite", "-o", tmp_path / "m.sql")
    with closing(sqlite3.connect(":memory:")) as database:
        cars.to_sql("cars", database, index=False)
        rows = database.execute((tmp_path / "m.sql").read_text()).fetchall()
    np.testing.assert_allclose([row[-1] for row in rows], expected)


def test_export_prolog(run, model):
    assert run("export", model, "--format", "prolog").out.strip() == load(model).to_prolog().strip()


def test_query(run, model, table, cars, expected):
    answer = run("query", model, f"predict([weight={cars.weight[0]}, origin='{cars.origin[0]}'], Y)").out
    assert float(answer.removeprefix("Y = ").rstrip(".\n")) == pytest.approx(expected[0])
    assert run("query", model, table, "example(Row, _, _)", "--limit", 3).out.count("Row = ") == 3
    assert run("query", model, "fail").out == "false\n"
    assert "no_such_goal" in run("query", model, "no_such_goal").error


def test_report(run, model, cars, write, tmp_path):
    outcome = run("report", model, write(cars.drop(columns="colour")[:100]), "-o", tmp_path / "report.html")
    assert outcome.status == 0, outcome.err
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.startswith("<!DOCTYPE html>") and "weight" in page
