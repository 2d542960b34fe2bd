"""Parquet, workbooks and ARFF."""

import datetime
import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from r2hybrid import read_table
from r2hybrid.data.columns import column_of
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
    with pytest.raises(DataError, match="Line 12 cannot be read as ARFF"):
        read_table(tmp_path / "table")


def test_files_cut_short(tmp_path, workbook):
    pd.DataFrame({"a": range(100)}).to_parquet(tmp_path / "table")
    for path in (workbook, tmp_path / "table"):
        path.write_bytes(path.read_bytes()[:-100])
        with pytest.raises(DataError, match="damaged"):
            read_table(path)


def test_no_option_overrides_a_stored_type(tmp_path):
    columns = {"postcode": pd.Categorical([1010, 2020]), "share": [Decimal("1.234")] * 2, "code": ["01", "02"]}
    pd.DataFrame(columns).to_parquet(tmp_path / "table")
    frame = read_table(tmp_path / "table", decimal=",")
    assert frame.to_dict("list") == {"postcode": ["1010", "2020"], "share": [1.234] * 2, "code": ["01", "02"]}


def test_int96_times_are_as_stored(tmp_path):
    stamps = np.array(["9999-12-31", "1500-01-01"], "M8[us]")
    path = tmp_path / "table"
    pyarrow.parquet.write_table(pa.table({"a": stamps}), path, use_deprecated_int96_timestamps=True)
    np.testing.assert_array_equal(read_table(path).a, stamps)


def test_ordered_categories_keep_their_order(tmp_path):
    sizes = pd.Categorical(["large", "small", None, "medium"], ["small", "medium", "large"], ordered=True)
    frame = pd.DataFrame({"size": sizes, "stars": pd.Categorical([10, 9, 9, 2], ordered=True)})
    frame.to_parquet(tmp_path / "table", row_group_size=2)
    for table in (frame, read_table(tmp_path / "table")):
        columns = [column_of(table[name], name) for name in table]
        assert [column.labels for column in columns] == [["small", "medium", "large"], ["2", "9", "10"]]
        assert all(column.is_ordered for column in columns) and columns[0].codes.tolist() == [2, 0, -1, 1]


def sheet_of(path, rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(path)
    return read_table(path).to_dict("list")


def test_merged_cells_fill_the_table_but_not_its_title(tmp_path):
    rows = [["Crops"], ["site", "soil", "crop"], ["north", "clay", 1], [None, "sand", 2], ["none", None, 3]]
    merged = ["B1:D1", "B3:B4", "B5:C5"]
    assert sheet_of(tmp_path / "a.xlsx", [[None, *row] for row in rows], merged) == {
        "site": ["north", "north", "none"],
        "soil": ["clay", "sand", "none"],
        "crop": [1, 2, 3],
    }


def test_text_in_a_sheet_is_read_as_in_a_text_file(tmp_path):
    rows = [["area", "price", "stored"], ["1.397", "1.634,49", 1.397], ["1.584", 2.5, 1.584]]
    expected = {"area": [1397, 1584], "price": [1634.49, 2.5], "stored": [1.397, 1.584]}
    assert sheet_of(tmp_path / "a.xlsx", rows) == expected


@pytest.mark.parametrize(
    ("pattern", "cell"),
    [
        ("M/d/yyyy H:mm", "1/5/2024 15:04"),
        ("d MMMM yyyy hh:mm a", "5 January 2024 03:04 PM"),
        ("yyyy-MM-dd'T'HH:mm:ss.SSSZ", "2024-01-05T16:04:00.000+0100"),
    ],
)
def test_arff_with_tabs_comments_and_date_patterns(tmp_path, pattern, cell):
    header = (
        f'@relation r\n@attribute day date "{pattern}"\n@attribute x numeric % metres\n@attribute s string\n@data\n'
    )
    (tmp_path / "table").write_text(f"{header}\"{cell}\"\t1.234 '5% off', {{1}} % a comment\n")
    frame = read_table(tmp_path / "table", decimal=",")
    assert frame.to_dict("list") == {"day": [pd.Timestamp("2024-01-05 15:04")], "x": [1.234], "s": ["5% off"]}


def test_a_weight_in_arff_is_refused_by_name(tmp_path):
    (tmp_path / "table").write_text(ARFF + "4, 02/01/2024, 1, x, {2.5}")
    with pytest.raises(DataError, match=r"Line 12 .* weight in braces.*--weights"):
        read_table(tmp_path / "table")


def test_an_opendocument_sheet_says_that_merged_cells_are_not_filled(tmp_path, caplog):
    cells = ('office:value-type="string"><text:p>a</text:p>', 'office:value-type="float" office:value="1.234">')
    rows = "".join(f"<table:table-row><table:table-cell {cell}</table:table-cell></table:table-row>" for cell in cells)
    with zipfile.ZipFile(tmp_path / "book", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        sheet = f'<table:table table:name="s">{rows}</table:table>'
        book.writestr("content.xml", f"<office:spreadsheet>{sheet}</office:spreadsheet>")
    assert read_table(tmp_path / "book").a.tolist() == [1.234]
    assert "a merged cell fills only its first row" in caplog.text
