import datetime
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest
from databases import ENGINES, in_duckdb, in_sqlite
from msgspec.structs import replace
from theories import random_rows, random_theory

from r2hybrid.data.schema import Nominal, Numeric
from r2hybrid.errors import DataError
from r2hybrid.export.sql import to_sql
from r2hybrid.export.sql_values import number
from r2hybrid.theory.calendar import WEEKDAYS, calendar_features
from r2hybrid.theory.features import MAX_DEPTH, OPERATORS, Feature, Operation
from r2hybrid.theory.rules import Concept, Factor, Interval, LevelGroup, LevelTable, Missing, Model, OneOf, Rule, Term
from r2hybrid.theory.theory import Theory

RUSSIAN = "".join(map(chr, range(ord("а"), ord("я") + 1)))
pytestmark = pytest.mark.filterwarnings("ignore::r2hybrid.errors.DataWarning")
each_engine = pytest.mark.parametrize("run", ENGINES)


def numeric(name, is_date=False):
    return Numeric(name, 0.25, -9.0, 9.0, 1.0, True, is_date)


def when(condition, amount):
    return Rule((condition,), Model(amount), 1, 0.0)


def value_of(name):
    return Rule((), Model(0.0, (Term(1.0, (Factor(name),)),)), 1, 0.0)


def sum_of(attributes, *rules, features=()):
    return Theory(numeric("y"), tuple(attributes), rules, "sum", features=tuple(features))


def assert_agrees(run, theory, frame):
    np.testing.assert_allclose(run(theory, frame)["prediction"], theory.predict(frame), rtol=1e-11, atol=1e-11)


@each_engine
@pytest.mark.parametrize("table", ["select", 'my "cars"; --', "step0", "t"])
def test_rows_and_columns_are_kept(run, table):
    frame = pd.DataFrame({"t": np.arange(5000), "total": np.random.default_rng(0).random(5000).round(3)})
    result = run(sum_of([numeric("total")], value_of("total")), frame, table)
    pd.testing.assert_frame_equal(result, frame.assign(prediction=frame["total"]))


@each_engine
def test_a_theory_that_reads_no_column(run):
    constant = Feature(numeric("f"), Operation("-", (2.5,)))
    for theory in (sum_of([], Rule((), Model(-2.5), 1, 0.0)), sum_of([], value_of("f"), features=[constant])):
        assert run(theory, pd.DataFrame({"id": [1, 1]}))["prediction"].tolist() == [-2.5, -2.5]


@pytest.mark.parametrize("connect", [sqlite3.connect, duckdb.connect])
def test_literals_are_exact(connect):
    rng = np.random.default_rng(0)
    digits, exponents = rng.integers(-(10**9), 10**9, 20_000), rng.integers(-30, 20, 20_000)
    values = [float(f"{whole}e{exponent}") for whole, exponent in zip(digits, exponents, strict=True)]
    with closing(connect(":memory:")) as connection:
        rows = connection.execute("VALUES " + ", ".join(f"({number(value)})" for value in values)).fetchall()
    assert [value for (value,) in rows] == values


@each_engine
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_neighbours_of_a_threshold_fall_on_their_own_sides(run, dtype):
    thresholds = [0.1, 0.3, 0.1 + 0.2, 1.7e9 + 0.1, 3e-8]
    theory = sum_of([numeric("x")], *(when(Interval("x", above=threshold), 1.0) for threshold in thresholds))
    on = np.array(thresholds, dtype)
    assert_agrees(run, theory, pd.DataFrame({"x": np.r_[on, np.nextafter(on, np.inf), np.nextafter(on, -np.inf)]}))


@each_engine
@pytest.mark.parametrize(("operator", "arity"), OPERATORS)
def test_a_feature_is_missing_where_it_is_undefined(run, operator, arity):
    values = [0.0, -1.0, 0.5, 2.0, -3.0, 800.0, 1e90, 1e-300, np.nan]
    frame = pd.DataFrame([(a, b) for a in values for b in values], columns=["a", "b"])
    direct = Operation(operator, ("a", "b")[:arity])
    on_undefined = Operation(operator, (Operation("sqrt", ("a",)), "b")[:arity])
    for expression in (direct, on_undefined):
        rules = value_of("A"), when(Missing("A"), 1000.0)
        theory = sum_of([numeric("a"), numeric("b")], *rules, features=[Feature(numeric("A"), expression)])
        assert_agrees(run, theory, frame)


@each_engine
def test_integers_neither_divide_wholly_nor_overflow(run):
    features = [Feature(numeric(name), Operation(sign, ("a", "b"))) for name, sign in (("q", "/"), ("p", "*"))]
    theory = sum_of([numeric("a"), numeric("b")], value_of("q"), value_of("p"), features=features)
    assert_agrees(run, theory, pd.DataFrame({"a": pd.array([1, 2**62, None], "Int64"), "b": [2, 2**40, 3]}))


@each_engine
def test_the_deepest_feature(run):
    expression = "x"
    for _ in range(MAX_DEPTH):
        expression = Operation("-", (expression, -1.5))
    theory = sum_of([numeric("x")], value_of("f"), features=[Feature(numeric("f"), expression)])
    assert_agrees(run, theory, pd.DataFrame({"x": [1.0, None]}))


@each_engine
def test_a_column_is_kept_for_the_last_step_that_reads_it(run):
    deep = Feature(numeric("deep"), Operation("+", (Operation("-", (Operation("abs", ("x",)),)), "x")))
    shallow = Feature(numeric("shallow"), Operation("-", ("x",)))
    theory = sum_of([numeric("x")], value_of("deep"), value_of("shallow"), features=[deep, shallow])
    assert run(theory, pd.DataFrame({"x": [-3.0, 2.0, None]}))["prediction"].tolist() == [-3, -2, -0.25]


@each_engine
@pytest.mark.parametrize(
    ("levels", "cells"),
    [
        (("false", "true", None), [True, False]),
        (("false", "true", None), pd.array([True, False, None], "boolean")),
        (("false", "true", None), [1.0, 0.0, np.nan, 2.0]),
        (("false", "true", None), ["True", "FALSE", "true", "yes"]),
        (("4", "4.5", "007", "x"), [4.0, 4.5, 7.0, np.nan]),
        (("4", "4.5", "007", "x"), [4, 7]),
        (("4", "4.5", "007", "x"), ["4", "4.0", "007", "7", "X", None]),
        (("", "a", None), pd.Categorical(["", "a", "b", None])),
        ((None,), ["a", None]),
    ],
)
def test_cells_of_any_type_find_their_levels(run, levels, cells):
    assert_agrees(run, level_numbers(levels), pd.DataFrame({"c": cells}))


def level_numbers(levels):
    """A theory that predicts the position of the level, of which the last is the stand-in."""
    rules = (when(OneOf("c", (level,)), float(position)) for position, level in enumerate(levels))
    return sum_of([Nominal("c", levels, levels[-1])], *rules)


@each_engine
@pytest.mark.parametrize(
    ("levels", "cells", "expected"),
    [
        (("USA", " japan", None), ["usa", " Usa\t", "JAPAN\r\n", "\xa0japan\u3000", "u sa", "us"], [0, 0, 1, 1, 2, 2]),
        (("ab", "AB", "ab ", "c"), ["ab", "AB", "ab ", "Ab", " ab", " C"], [0, 1, 2, 3, 3, 3]),
        (("Öl", "οδός", "İzmir", "k", None), ["öL", "ΟΔΌΣ", "İZMIR", "izmir", "\u212a", "ol"], [0, 1, 2, 4, 3, 4]),
        (("izmir", "", None), ["İzmir", "IZMIR", "  ", None], [2, 0, 1, 2]),
        ((RUSSIAN, None), [RUSSIAN.upper(), RUSSIAN[1:]], [0, 1]),
        (("false", "true", None), [" tRuE ", "False", "1", " 1"], [1, 0, 1, 2]),
        ((" 4", "x"), [4.0, 5.0], [0, 1]),
    ],
)
def test_case_and_padding_are_ignored_where_one_level_matches(run, levels, cells, expected):
    theory, frame = level_numbers(levels), pd.DataFrame({"c": cells})
    assert run(theory, frame)["prediction"].tolist() == theory.predict(frame).tolist() == expected


def test_writing_sql_warns_of_nothing(recwarn):
    to_sql(level_numbers(("a", "A", "b")), "cases")
    assert not recwarn


@each_engine
def test_durations_are_days(run):
    lengths = pd.to_timedelta(["0s", "7h 1min 1s", "7h 1min 1.000001s", "400 days 1:00:00.5", "-2h", "45 days", None])
    attribute = replace(numeric("d"), time_kind="duration")
    theory = sum_of([attribute], value_of("d"), when(Interval("d", 25_261 / 86_400), 1e3), when(Missing("d"), 7.0))
    assert_agrees(run, theory, pd.DataFrame({"d": lengths}))


@each_engine
@pytest.mark.parametrize(
    ("kind", "cells", "expected"),
    [
        ("duration", ["36:00", "-6:00:00", "-1 day, 18:00:00", "2 days", ""], [1.5, -0.25, -0.25, 2, 0.25]),
        ("duration", [1.5, -2.0, np.nan], [1.5, -2, 0.25]),
        ("time_of_day", ["9:30", "23:00:36", " 00:00:01.8 ", None], [9.5, 23.01, 0.0005, 0.25]),
        ("time_of_day", [datetime.time(9, 30), datetime.time(0, 0, 1, 800_000)], [9.5, 0.0005]),
    ],
)
def test_clock_readings_are_in_the_columns_unit(run, kind, cells, expected):
    theory = sum_of([replace(numeric("d"), time_kind=kind)], value_of("d"))
    frame = pd.DataFrame({"d": cells})
    assert run(theory, frame)["prediction"].tolist() == theory.predict(frame).tolist() == expected


@pytest.mark.parametrize("connect", [sqlite3.connect, duckdb.connect])
def test_a_collation_does_not_merge_levels(connect):
    with closing(connect(":memory:")) as connection:
        connection.execute("CREATE TABLE cases (c VARCHAR COLLATE NOCASE)")
        connection.execute("INSERT INTO cases VALUES ('ab'), ('AB'), ('Ab'), ('AB')")
        rows = connection.execute(to_sql(level_numbers(("AB", "ab", None)), "cases")).fetchall()
    assert rows == [("ab", 1), ("AB", 0), ("Ab", 2), ("AB", 0)]


@each_engine
@pytest.mark.parametrize("n_listed", [0, 4, 5, 9])
def test_lists_of_levels_match_whole_levels_only(run, n_listed):
    levels = ("a", "b", "c|d", None, "'", "}", "%", "ef", "(missing)", "", "c", "a|b", "e", "|", "a}b")
    listed = OneOf("c", levels[:n_listed])
    rules = when(listed, 1.0), when(Concept("listed", (listed,), negated=True), 2.0)
    predictions = run(sum_of([Nominal("c", levels, None)], *rules), pd.DataFrame({"c": levels}))["prediction"]
    assert predictions.tolist() == [1] * n_listed + [2] * (len(levels) - n_listed)


def with_many_levels(name, levels):
    groups = tuple(LevelGroup(levels[start::50], start / 7) for start in range(50))
    first = Rule((), Model(0.0, effects=(LevelTable(name, groups),)), 1, 0.0)
    return sum_of([Nominal(name, levels, levels[7])], first, when(OneOf(name, levels[::3]), 100.0))


@each_engine
@pytest.mark.parametrize("name", ["code", "entry_key", "entry_value"])
def test_thousands_of_levels(run, name):
    levels = (*(f"{case}'{i}" for i in range(500) for case in "aA"), *(f"É{i}" for i in range(500)), None)
    cells = [*levels, " é12 ", " a'3", "unseen"]
    assert_agrees(run, with_many_levels(name, levels), pd.DataFrame({name: cells}))
    codes = with_many_levels(name, (*map(str, range(1000)), "x"))
    for cells in ([4.0, 999.0, 4.5, None], [4, 999, 1000], ["4", "x", "y"]):
        assert_agrees(run, codes, pd.DataFrame({name: cells}))


def test_sqlite_takes_few_steps_for_a_row_among_thousands_of_levels():
    def steps(n_rows):
        counted = []
        with closing(sqlite3.connect(":memory:")) as connection:
            pd.DataFrame({"c": levels[:n_rows]}).to_sql("cases", connection)
            connection.set_progress_handler(lambda: counted.append(100), 100)
            connection.execute(to_sql(with_many_levels("c", levels), "cases")).fetchall()
        return sum(counted)

    levels = tuple(map(str, range(3000)))
    assert (steps(400) - steps(200)) / 200 < 500


@each_engine
@pytest.mark.parametrize("part", range(3))
def test_the_parts_of_a_date(run, part):
    date = numeric("d", is_date=True)
    feature = calendar_features(date)[part]
    name = feature.attribute.name
    rules = [when(OneOf(name, (day,)), i) for i, day in enumerate(WEEKDAYS)] if part == 0 else [value_of(name)]
    dates = pd.date_range("1895-01-01", "2105-01-01", freq="1013h", unit="us")
    dates = dates.append([dates - pd.Timedelta("1ms"), pd.DatetimeIndex(["2024-02-29", "2023-03-01", None])])
    assert_agrees(run, sum_of([date], *rules, features=[feature]), pd.DataFrame({"d": dates}))


def test_duckdb_plans_no_join_for_a_list_of_levels():
    levels = tuple("abcdefghijkl")

    def joins(*lengths):
        rules = (when(OneOf("c", levels[:length]), 1.0) for length in lengths)
        with duckdb.connect() as connection:
            connection.execute("CREATE TABLE cases AS SELECT 'a' AS c")
            query = to_sql(sum_of([Nominal("c", levels, "a")], *rules), "cases")
            return connection.execute(f"EXPLAIN {query}").fetchall()[0][1].lower().count("join")

    assert joins(*range(1, 12)) == joins(1)


@each_engine
@pytest.mark.parametrize("frequency", ["Q", "M", "W", "D", "h"])
def test_a_period_counts_as_its_start(run, frequency):
    periods = pd.period_range("2023-01-01", periods=5, freq=frequency)
    theory = sum_of([numeric("d", is_date=True)], value_of("d"))
    expected = (periods.start_time - pd.Timestamp(0)) / pd.Timedelta(days=1)
    as_text = pd.DataFrame({"d": periods.astype(str)})
    np.testing.assert_allclose(run(theory, as_text)["prediction"], expected, rtol=1e-13)
    np.testing.assert_allclose(theory.predict(pd.DataFrame({"d": periods})), expected, rtol=1e-13)


def test_a_time_from_before_standard_zones_keeps_its_seconds():
    frame = pd.DataFrame({"d": pd.to_datetime(["1880-01-01 00:00:00"], utc=True)})  # Tokyo was 9:18:59 ahead
    assert_agrees(in_duckdb, sum_of([numeric("d", is_date=True)], value_of("d")), frame)


@each_engine
def test_every_form_of_offset(run):
    offsets = {"": 0, "Z": 0, " Z": 0, "+0000": 0, " +05:00": 5, "+0530": 5.5, " -0330": -3.5, "-08": -8, " +01": 1}
    cells = [f"1970-01-02{time}{offset}" for time in (" 00:00:00", "T00:00:00.000", " 00:00") for offset in offsets]
    theory, frame = sum_of([numeric("d", is_date=True)], value_of("d")), pd.DataFrame({"d": [*cells, "1970-01-02"]})
    expected = [1 - hours / 24 for hours in offsets.values()] * 3 + [1]
    np.testing.assert_allclose(run(theory, frame)["prediction"], expected, rtol=1e-12)
    assert_agrees(run, theory, frame)


@each_engine
def test_blank_text_and_nan_are_missing(run):
    theory = sum_of([numeric("x")], value_of("x"), when(Missing("x"), 100.0))
    assert_agrees(run, theory, pd.DataFrame({"x": ["1.5", "", " ", "NaN", None]}))


@each_engine
@pytest.mark.parametrize("zone", [None, "America/Lima"])
@pytest.mark.parametrize("as_text", [False, True])
def test_dates_on_a_threshold(run, zone, as_text):
    stamps = pd.Series(pd.to_datetime([1_600_000_007_000, 1_600_000_007_001, -86_400_000, None], unit="ms"))
    stamps = stamps.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else stamps
    theory = sum_of([numeric("d", is_date=True)], value_of("d"), when(Interval("d", 1_600_000_007 / 86_400), 1e6))
    assert_agrees(run, theory, pd.DataFrame({"d": stamps.map(str, na_action="ignore") if as_text else stamps}))


@each_engine
@pytest.mark.parametrize("combination", ["sum", "best"])
def test_thousands_of_rules(run, combination):
    rng = np.random.default_rng(0)
    theory = random_theory(rng, combination=combination, n_rules=2100, max_degree=1, n_features=0)
    assert_agrees(run, theory, random_rows(theory, rng, 20))


def test_an_absent_column_is_an_error():
    theory, frame = sum_of([numeric("x")], value_of("x")), pd.DataFrame({"z": [1.0]})
    with pytest.raises(pd.errors.DatabaseError, match="no such column"):
        in_sqlite(theory, frame)
    with pytest.raises(duckdb.BinderException):
        in_duckdb(theory, frame)


@pytest.mark.parametrize(
    ("names", "arguments", "message"),
    [
        (["x"], ("cars", "oracle"), "dialect must be one of"),
        (["x"], ("",), "needs a name"),
        (["x"], ("a\0b",), "NUL"),
        (["x", "X"], ("cars",), "ignores case"),
    ],
)
def test_what_sql_cannot_say_is_refused(names, arguments, message):
    with pytest.raises(DataError, match=message):
        to_sql(sum_of(map(numeric, names), value_of("x")), *arguments)
