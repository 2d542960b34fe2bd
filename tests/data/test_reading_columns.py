"""What cells mean: numbers, dates, levels and missing values."""

import datetime

import numpy as np
import pandas as pd
import pytest

from r2hybrid import read_table
from r2hybrid.data.reading import delimited, open_table
from r2hybrid.data.reading.options import Options
from r2hybrid.data.schema import Nominal, Numeric
from r2hybrid.errors import DataError

NUMBER, DATE = Numeric("a", 0, 0, 1, 1), Numeric("a", 0, 0, 1, 1, is_date=True)


@pytest.fixture
def saved(tmp_path):
    def saved(cells, separator=",", beside="1"):
        rows = [f"a{separator}b", *(f'"{cell}"{separator}"{beside}"' for cell in cells)]
        (tmp_path / "table.csv").write_text("\n".join(rows), encoding="utf-8")
        return tmp_path / "table.csv"

    return saved


def streamed(path, attribute):
    with open_table(path, Options(), print) as file:
        return [cell for frame, _ in file.stream_as([attribute]) for cell in frame[attribute.name]]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "1,000"], [1234.5, 1000]),
        (["1.234,5", "1.000"], [1234.5, 1000]),
        (["1,234", "1,5"], [1.234, 1.5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1\u00a0234,5", "2 000"], [1234.5, 2000]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["−1.5", "(2.5)", "3.5-", "+4", "1E3", "5."], [-1.5, -2.5, -3.5, 4, 1000, 5]),
        (["$1,200.50", "-$3"], [1200.5, -3]),
        (["861 CC", "1,200.5 CC", "0"], [861, 1200.5, 0]),
        (["1 year", "2 years"], [1, 2]),
        (["-3.5°C", "1e2°C"], [-3.5, 100]),
        (["5,5 l/100km", "7 l/100km"], [5.5, 7]),
        (["12.5%", "7 %"], [0.125, 0.07]),
        (["1", "", "NA", "?", "n/a", "#DIV/0!", "-", "None", " 2 "], [1, *[np.nan] * 7, 2]),
    ],
)
def test_spellings_of_numbers(saved, cells, values, separator):
    np.testing.assert_array_equal(read_table(saved(cells, separator)).a, values)


@pytest.mark.parametrize(("cell", "separator"), [("1,234", ","), ("1,234", ";"), ("1.234", ";")])
def test_an_ambiguous_number_needs_an_option(saved, cell, separator):
    path = saved(["12", cell], separator)
    with pytest.raises(DataError, match=rf"'a', line 3: '{cell}' may be .*--decimal"):
        read_table(path)
    assert {read_table(path, decimal=mark).a[3] for mark in ".,"} == {1.234, 1234}


@pytest.mark.parametrize(
    ("cell", "separator", "beside", "value"),
    [
        ("1.234", ",", "1", 1.234),
        ("1.234", "\t", "0,5", 1234),
        ("1,234", ";", "0,5", 1.234),
        ("1,234", ",", "0.5", 1234),
    ],
)
def test_the_rest_of_the_table_settles_the_decimal_mark(saved, cell, separator, beside, value):
    assert read_table(saved([cell], separator, beside)).a.tolist() == [value]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "about 3"], "line 4: 'about 3' is not a number.*--missing.*--nominal"),
        (["1.5", "2.5", "3,5"], "line 4: '3,5' is written in another way"),
        (["$1", "$2", "€3"], "line 4: '€3' is not a number"),
        ([f"{n} kg" for n in range(40)] + ["3 lb"], "line 42: '3 lb' is not a number of kg.*--nominal"),
        ([f"{n} kg" for n in range(40)] + ["300"], "line 42: '300' is not a number of kg"),
        ([f"USD {n}.50" for n in range(40)], "line 2: 'USD 0.50' has other signs.*--nominal"),
        ([f"2024-01-31 09:{n:02} EST" for n in range(40)], "line 2: .* is a date or time in an unknown spelling"),
        ([f"3. März {1980 + n}" for n in range(40)], "line 2: .* is a date or time in an unknown spelling"),
        (["891 kg", "1307 kg", "1394 kg", "heavy"], "line 5: 'heavy' is not a number of kg"),
        (["1", "2", "3", "lost", "n.d."], "'lost' is not a number, nor is 'n.d.'"),
        (["2024-01-31", "2024-02-01", "2024-02-30"], "line 4: '2024-02-30' is not a date"),
        (["31/01/2024", "30/01/2024", "01/29/2024"], "line 4: '01/29/2024' is written in another way"),
    ],
)
def test_a_column_of_mostly_values_is_never_taken_for_levels(saved, cells, message):
    with pytest.raises(DataError, match=message):
        read_table(saved(cells))
    assert read_table(saved(cells), nominal=["a"]).a.tolist() == cells
    assert list(read_table(saved(cells), ignore=["a"])) == ["b"]


def test_further_marks_for_missing(saved):
    assert read_table(saved(["1", "-999", "lost"]), missing=["-999", "lost"]).a.isna().tolist() == [False, True, True]


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-31", "2024-02-01"],
        ["2024/01/31", "2024/2/1"],
        ["31/01/2024", "01/02/2024"],
        ["1/31/2024", "2/1/2024"],
        ["1/31/24", "2/1/24"],
        ["31.01.2024", "1.2.2024"],
        ["31 Jan 2024", "01-Feb-24"],
        ["January 31, 2024", "Feb 1, 2024"],
        ["2024-01-31 00:00:00 UTC", "2024-01-31 19:00:00.000 -0500"],
        ["2024-01-31T05:30:00+05:30", "2024-02-01T00:00:00"],
        ["Wed, 31 Jan 2024 00:00:00 GMT", "Thursday, February 1st, 2024"],
        ["Wed Jan 31 00:00:00 2024", "Thu Feb  1 00:00:00 UTC 2024"],
        ["31JAN2024", "01FEB2024:00:00:00"],
        ["31/01/2024 01:00 +01:00", "01/02/2024 12:00 AM"],
        ["2024-01-31T02:00:00+02:00", "2024-02-01T00:00:00Z"],
    ],
)
def test_spellings_of_dates(saved, cells):
    assert read_table(saved(cells)).a.tolist() == [pd.Timestamp("2024-01-31"), pd.Timestamp("2024-02-01")]


@pytest.mark.parametrize("cell", ["2024-01-31 15:04", "31/01/2024 15:04:00", "1/31/2024 3:04 PM"])
def test_times_of_day(saved, cell):
    assert read_table(saved([cell])).a.tolist() == [pd.Timestamp("2024-01-31 15:04")]


def test_an_ambiguous_date_needs_an_option(saved):
    path = saved(["01/01/2024", "01/02/2024"])
    with pytest.raises(DataError, match=r"line 3: '01/02/2024' may be 2024-02-01 \(--date-order dmy\) or 2024-01-02"):
        read_table(path)
    assert read_table(path, date_order="mdy").a[3] == pd.Timestamp("2024-01-02")


def test_a_late_cell_settles_an_early_batch(saved, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 500)
    assert streamed(saved(["01/02/2024"] * 200 + ["13/02/2024"]), DATE)[0] == pd.Timestamp("2024-02-01")
    assert streamed(saved(["1,234"] * 200 + ["1,5"], ";"), NUMBER)[0] == 1.234


def test_a_late_cell_may_overturn_early_numbers(saved, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 500)
    assert read_table(saved(["1.000"] * 200 + ["NA", "1.234,5"])).a[2] == 1000
    assert read_table(saved(["007"] * 200 + ["abc"] * 300)).a[2] == "007"


def test_a_stream_keeps_to_one_notation(saved, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 500)
    with pytest.raises(DataError, match="is not a date"):
        streamed(saved(["13/02/2024"] * 100 + [""] * 200 + ["02/13/2024"]), DATE)


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["yes", "no"], ["yes", "no"]),
        (["TRUE", "true", "False"], ["true", "true", "false"]),
        ([" a ", "e\u0301", "None", "NA", "?"], ["a", "é", "None", None, None]),
        (["1Story", "2Story"], ["1Story", "2Story"]),
        (["2WD", "4WD"], ["2WD", "4WD"]),
        (["4th", "5th"], ["4th", "5th"]),
        (["4 cyl", "6 cyl", "rotary"], ["4 cyl", "6 cyl", "rotary"]),
    ],
)
def test_levels(saved, cells, levels):
    assert [None if pd.isna(level) else level for level in read_table(saved(cells)).a] == levels


def test_a_level_that_the_model_knows_stays_that_level(saved):
    attribute = Nominal("a", ("NA", "None", "", " padded", "007", "4", "true"), "4")
    cells = ["NA", "None", "", " padded", "007", "4.0", "TRUE", "new", "NONE"]
    assert streamed(saved(cells), attribute) == ["NA", "None", "", " padded", "007", "4", "true", "new", "None"]


def test_letter_case_never_takes_another_of_the_models_columns(saved):
    upper = Numeric("A", 0, 0, 1, 1)
    assert streamed(saved(["5"]), upper) == [5]
    with open_table(saved(["5"]), Options(), print) as file, pytest.raises(DataError, match="no column 'A'"):
        file.read_as([upper], others=["a"])


@pytest.mark.parametrize(
    ("cell", "day"),
    [
        *(
            (cell, "2024-04-01")
            for cell in ("2024Q2", "2024-Q2", "Q2 2024", "2024-04", "04/2024", "Apr 2024", "Apr-24")
        ),
        ("2024-W14", "2024-04-01"),
        ("2024-04-01/2024-04-07", "2024-04-01"),
        ("9999-12-31", "9999-12-31"),
        ("31/12/1599", "1599-12-31"),
    ],
)
def test_periods_and_distant_days(saved, cell, day):
    assert read_table(saved([cell])).a.to_numpy()[0] == np.datetime64(day)


@pytest.mark.parametrize(
    ("cells", "minutes"),
    [
        (["08:30", "23:59:30", "12:15 AM", "12:15 pm", "3 PM"], [510, 1439.5, 15, 735, 900]),
        (["29:12:00", "-0:30", "1:30.0"], [1752, -30, 1.5]),
        (["1 days 05:12:00", "1 day, 5:12:00", "-1 day, 23:00:00", "2 days"], [1752, 1752, -60, 2880]),
        (["PT1H30M", "P1DT2H", "1h 30m", "2 hrs", "90 mins", "1d 2h"], [90, 1560, 90, 120, 90, 1560]),
    ],
)
def test_spellings_of_durations(saved, cells, minutes):
    assert (read_table(saved(cells)).a / pd.Timedelta(minutes=1)).tolist() == minutes


@pytest.mark.parametrize(
    "years_from_now", [range(-87, -24, 2), range(-102, -20), range(-107, -66), range(-3, 18), [-87, -3], [-3, 5]]
)
def test_the_century_of_short_years(saved, years_from_now):
    years = [datetime.date.today().year + offset for offset in years_from_now]
    for form in ("3/14/{:02}", "14-Mar-{:02}"):
        assert (
            read_table(saved([form.format(year % 100) for year in years]), date_order="mdy").a.dt.year.tolist() == years
        )


@pytest.mark.parametrize(
    ("cells", "mark"),
    [
        (["-200,0", "3,5", "-200"], "-200"),
        (["-200.00", "3.5", "-2e2"], "-200,0"),
        (["-200 kg", "3 kg", "-200"], -200),
        (["31/12/9999", "13/01/2024", "31/12/9999 00:00"], "9999-12-31"),
    ],
)
def test_a_mark_matches_in_any_spelling(saved, cells, mark):
    assert read_table(saved(cells, ";"), missing=[mark]).a.isna().tolist() == [True, False, True]


def test_one_refusal_lists_every_column_at_fault(tmp_path):
    (tmp_path / "t").write_text("a,b,c,d\n1,1,01/02/2024,1\n2,x,01/03/2024,2\ny,3,01/04/2024,3\n4,4,01/05/2024,4\n")
    with pytest.raises(
        DataError, match=r"(?s)3 columns.*'a', line 4.*'b', line 3.*--missing.*'c', line 2.*--date-order"
    ):
        read_table(tmp_path / "t")
