"""Parquet, workbooks and ARFF."""

import datetime
from decimal import Decimal

import openpyxl
import pandas as pd
import pytest

from r2hybrid import read_table
from r2hybrid.errors import DataError

DAYS = [pd.Timestamp("2024-01-02"), pd.Timestamp("2024-03-04")]
ARFF = """% A comment
@RELATION 'two cars'
@attribute 'engine size' {4, 6, NA}
@attribute\tsold\tdate 'dd/MM/yyyy'
@attribute doors integer
@attribute name string

@data
4, 02/01/2024, 2.5, '12'
% another
NA, 04/03/2024, ?, '13'
"""


def test_parquet_keeps_its_types(tmp_path):
    columns = {
        "count": pd.array([1, None], "Int64"),
        "price": [Decimal("1.234"), Decimal("2.000")],
        "code": pd.Categorical(["1", "NA"]),
        "sold": [True, False],
        "day": [day.date() for day in DAYS],
        "moment": pd.DatetimeIndex(DAYS, tz="UTC").tz_convert("Asia/Tokyo"),
        "tags": [[1], [2]],
    }
    pd.DataFrame(columns, index=["x", "y"]).to_parquet(tmp_path / "table")
    with pytest.raises(DataError, match=r"'tags' holds values of type list.*--ignore"):
        read_table(tmp_path / "table")
    assert read_table(tmp_path / "table", ignore=["tags"]).fillna({"count": -1}).to_dict("list") == {
        "count": [1, -1],
        "price": [1.234, 2],
        "code": ["1", "NA"],
        "sold": ["true", "false"],
        "day": DAYS,
        "moment": DAYS,
    }


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Sales"
    rows = [
        ["Sales in 2024"],
        [],
        ["day", "price", "typed", "sold"],
        [datetime.date(2024, 1, 2), 1.234, "1,5", True],
        [datetime.datetime(2024, 3, 4), 2, "2,5", False],
        ["Total", 3.234],
    ]
    for number, row in enumerate(rows, 2):
        for column, value in enumerate(row, 2):
            book.active.cell(number, column, value)
    other = book.create_sheet("Other")
    other.append(["a"])
    other.append([7])
    book.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


@pytest.mark.parametrize("decimal", [None, ","])
def test_a_sheet_with_a_title_and_a_total(workbook, decimal, caplog):
    frame = read_table(workbook, decimal=decimal)
    assert frame.to_dict("list") == {"day": DAYS, "price": [1.234, 2], "typed": [1.5, 2.5], "sold": ["true", "false"]}
    assert list(frame.index) == [5, 6]
    assert "Choose another with --sheet" in caplog.text


def test_choosing_a_sheet(workbook):
    assert read_table(workbook, sheet="Other").a.tolist() == [7]
    with pytest.raises(DataError, match="Did you mean 'Other'"):
        read_table(workbook, sheet="Othre")


def test_arff_follows_its_declarations(tmp_path):
    (tmp_path / "table").write_text(ARFF)
    frame = read_table(tmp_path / "table").fillna({"doors": -1})
    assert frame.to_dict("list") == {"engine size": ["4", "NA"], "sold": DAYS, "doors": [2.5, -1], "name": ["12", "13"]}
    assert list(frame.index) == [9, 11]


@pytest.mark.parametrize("row", ["8, 02/01/2024, 1, x", "4, 2024, 1, x", "4, 02/01/2024, two, x", "4, 100%"])
def test_a_fault_in_arff_names_its_line(tmp_path, row):
    (tmp_path / "table").write_text(ARFF + row)
    with pytest.raises(DataError, match="Line 12 is not valid ARFF"):
        read_table(tmp_path / "table")


def test_files_cut_short(tmp_path, workbook):
    pd.DataFrame({"a": range(100)}).to_parquet(tmp_path / "table")
    for path in (workbook, tmp_path / "table"):
        path.write_bytes(path.read_bytes()[:-100])
        with pytest.raises(DataError, match="damaged"):
            read_table(path)
