"""The same data gives the same theory in any container, and a saved model reads new data as it read its own."""

import datetime
import sqlite3

import msgspec
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from r2hybrid import R2Regressor, load, read_table
from r2hybrid.cli import main
from r2hybrid.data.schema import Numeric
from r2hybrid.errors import DataError, DataWarning

STEPS = np.arange(60)
MOMENTS = pd.Timestamp("2024-01-01") + pd.to_timedelta(STEPS * 7, "h")
COLUMNS = {
    "durations": (pd.to_timedelta(STEPS * 90, "min"), "a is in days."),
    "times of day": ([datetime.time(n // 3, n % 3 * 20) for n in STEPS], "a is in hours since midnight."),
    "quarters": (pd.period_range("2000Q1", periods=60, freq="Q"), "A difference of dates"),
    "months": (pd.period_range("2000-01", periods=60, freq="M"), "A difference of dates"),
    "years": (pd.period_range("2000", periods=20, freq="Y").repeat(3), "* "),
    "dates as text": (MOMENTS.strftime("%Y-%m-%d %H:%M:%S UTC"), "A difference of dates"),
    "local dates": (MOMENTS.strftime("%d/%m/%Y %H:%M"), "A difference of dates"),
    "units": ([f"{800 + n} CC" for n in STEPS], "a is in CC."),
    "few numbers with gaps": ([str(n // 10) if n % 7 else "?" for n in STEPS], "* a"),
    "decimal commas": ([f"1.{n:03},5" for n in STEPS], "* "),
    "padded levels": ([" low"] * 10 + ["low"] * 10 + ["NA"] * 20 + ["high "] * 20, "(missing)"),
}


def fitted(X, y=STEPS * 2.0):
    return R2Regressor(engine="numeric").fit(X, np.asarray(y))


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_frame_and_its_files_give_one_theory(kind, tmp_path):
    cells, sign = COLUMNS[kind]
    frame = pd.DataFrame({"a": cells, "b": 1})
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.to_parquet(tmp_path / "a.parquet")
    model = fitted(frame)
    assert sign in str(model.theory_)
    assert model.score(frame, STEPS * 2.0) > 0.75
    for table in (read_table(tmp_path / "a.csv"), read_table(tmp_path / "a.parquet"), pd.read_csv(tmp_path / "a.csv")):
        assert str(fitted(table).theory_) == str(model.theory_)
        np.testing.assert_array_equal(model.predict(table), model.predict(frame))


def test_durations_and_times_in_a_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["stay", "start"])
    book.active.append([datetime.timedelta(hours=6), datetime.time(8, 30)])
    book.save(tmp_path / "a.xlsx")
    stay, start = fitted(read_table(tmp_path / "a.xlsx"), [1]).theory_.attributes
    assert (stay.time_kind, stay.low, start.time_kind, start.low) == ("duration", 0.25, "time_of_day", 8.5)


def test_a_model_without_a_unit_takes_durations_in_days():
    frame = pd.DataFrame({"a": COLUMNS["durations"][0]})
    theory = fitted(frame).theory_
    as_format_1 = Numeric(*msgspec.structs.astuple(theory.attributes[0])[:5])
    predictions = msgspec.structs.replace(theory, attributes=(as_format_1,)).predict(frame)
    assert predictions == pytest.approx(STEPS * 2.0)


@pytest.mark.parametrize("wrap", [pa.table, pa.record_batch, pl.LazyFrame])
@pytest.mark.filterwarnings("error")
def test_arrow_tables_and_lazy_frames(wrap):
    columns = {"a": STEPS.tolist(), "b": ["x", "y"] * 30}
    model = fitted(wrap(columns))
    assert model.theory_ == fitted(pd.DataFrame(columns)).theory_
    assert model.predict(wrap(columns)) == pytest.approx(STEPS * 2.0)


def test_a_frame_has_all_its_faults_named():
    cells = [*map(str, STEPS[:-1]), "lots"]
    with pytest.raises(DataError, match=r"(?s)'a', row 59: 'lots'.*'b', row 59.*categorical"):
        fitted(pd.DataFrame({"a": cells, "b": cells}))


def test_few_numbers_with_a_stray_are_levels_but_not_unnoticed():
    with pytest.warns(DataWarning, match=r"'4\+' is not a number.*taken as levels"):
        theory = fitted(pd.DataFrame({"a": ["1", "2", "3", "4+"] * 15})).theory_
    assert theory.attributes[0].levels == ("1", "2", "3", "4+")


@pytest.fixture
def command(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(*arguments, cells, y=None):
        pd.DataFrame({"a": cells, "y": 0 if y is None else y}).to_csv("t.csv", sep=";", index=False)
        with pytest.raises(SystemExit):
            main([*arguments, "t.csv"])
        return capsys.readouterr()

    return command


@pytest.mark.parametrize(
    ("cells", "new", "same_as"),
    [
        ([f"1.{n:03},0" for n in STEPS], "1.030", 30),
        (pd.date_range("2024-01-01", periods=60).strftime("%d/%m/%Y"), "01/02/2024", 31),
        ([f"3/14/{n + 28}" for n in STEPS], "3/14/30", 2),
        ([f"{n} kg" for n in STEPS], "7", 7),
        ([f"{n}:00:00" for n in STEPS], "08:00", 8),
    ],
)
def test_a_saved_model_settles_what_new_data_leaves_open(command, cells, new, same_as):
    command("fit", "--target", "y", "-o", "model.json", cells=cells, y=STEPS)
    assert float(command("predict", "model.json", cells=[new]).out.split()[1]) == pytest.approx(same_as, abs=0.01)
    assert load("model.json").predict(pd.DataFrame({"a": [new]})) == pytest.approx([same_as], abs=0.01)


def test_another_unit_is_refused(command):
    command("fit", "--target", "y", "-o", "model.json", cells=[f"{n} kg" for n in STEPS], y=STEPS)
    assert "'7 lb' is not a number of kg" in command("predict", "model.json", cells=["7 lb"]).err
    with pytest.raises(DataError, match="held kg in training, but holds lb"):
        load("model.json").predict(read_table("t.csv")[["a"]])


def test_a_column_that_was_rescaled_loses_its_unit(tmp_path):
    pd.DataFrame({"a": [f"{n + 900} kg" for n in STEPS]}).to_csv(tmp_path / "t.csv", index=False)
    frame = read_table(tmp_path / "t.csv", separator=",")
    assert fitted(frame).theory_.attributes[0].unit == "kg"
    assert fitted(frame / 1000).theory_.attributes[0].unit == ""


def test_a_stand_in_is_pointed_at_and_then_remembered(command):
    cells = [f"{n},5" if n % 10 else "-200,0" for n in STEPS]
    fit = "fit", "--target", "y", "-o", "model.json"
    assert "a is -200 on 6 rows, far from its other values" in command(*fit, cells=cells, y=STEPS).err
    assert "far from" not in command(*fit, "--missing", "-200", cells=cells, y=STEPS).err
    marked, empty = command("predict", "model.json", cells=["-200.0", ""]).out.split()[1:]
    assert marked == empty
    assert load("model.json").theory_.predict(np.array([[-200.0]])) == [float(empty)]
    sql = load("model.json").to_sql("t", "sqlite")
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE t AS SELECT -200.0 AS a")
    assert database.execute(sql).fetchone()[-1] == pytest.approx(float(empty))
