"""Delimited text, as people and programs save it."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from r2hybrid import read_table
from r2hybrid.data.reading import delimited
from r2hybrid.errors import DataError

CLEAN = "town,weight,price\nMalmö,3200,1234.5\nSão Paulo,2100,-12.25\nOslo,1500,0.5\n"
EXPECTED = {"town": ["Malmö", "São Paulo", "Oslo"], "weight": [3200, 2100, 1500], "price": [1234.5, -12.25, 0.5]}
SEMICOLONS = CLEAN.replace(",", ";")
SAME_TABLE = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace("São Paulo", '"São Paulo"').replace(",", "   "),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "padded": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace("3200", ' "3200"'),
    "blank rows": CLEAN.replace("\nOslo", "\n\n   \n,,\nOslo") + ",,\n" * 50,
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "title": "Cars sold,,\n,,\n" + CLEAN,
    "comments": "# Exported: 2024-01-01\n# By: me\n" + CLEAN,
    "group names above": "Where,How much,\n" + CLEAN,
    "separator hint": "sep=;\n" + SEMICOLONS,
    "total": CLEAN + "Total,6800,1222.75\n",
    "note below": CLEAN + "\nSource: the register\n",
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "table").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / "table", **options)

    return read


@pytest.mark.parametrize("name", SAME_TABLE)
def test_each_way_of_saving_gives_the_same_table(read, name):
    frame = read(SAME_TABLE[name])
    assert frame.to_dict("list") == EXPECTED
    assert list(map(str, frame.dtypes)) == ["category", "float64", "float64"]


def test_what_is_left_out_is_logged(read, caplog):
    read("Cars sold\n" + CLEAN + "Total,6800,1222.75\n")
    assert caplog.messages == [
        "Left out line 1 above the table: 'Cars sold'.",
        "Left out line 6 below the table: 'Total'.",
    ]


def test_a_level_named_total_is_no_footer(read):
    assert len(read("kind,y\nTotal,1\npart,2\npart,3\nTotal,4\n")) == 4


def test_the_index_holds_the_lines_of_the_file(read):
    frame = read('Title\n\n"two\nlines",y\n"a\nb",1\n\nc,2\n')
    assert (frame.index.name, list(frame.index), list(frame)) == ("line", [5, 8], ["two\nlines", "y"])


def test_a_table_without_a_header_needs_an_option(read):
    text = '18.0   8  ?\t"ford pinto"\n15.0   4  1.5\t"fiat 128"\n'
    with pytest.raises(DataError, match=r"no header: line 1 .* --no-header"):
        read(text)
    assert list(read(text, header=False)) == ["x0", "x1", "x2", "x3"]
    assert read(text, names=["a", "b", "c", "d"]).loc[2].tolist() == [15, 4, 1.5, "fiat 128"]
    with pytest.raises(DataError, match="--names gives 2 names, but the table has 4"):
        read(text, names=["a", "b"])


def test_years_may_be_the_header(read):
    assert list(read("town,2023,2024\nOslo,1,2\nRome,3,4\n", header=True)) == ["town", "2023", "2024"]


def test_a_column_without_a_name_is_named_by_position(read):
    assert list(read(",a,b\n0,1,2\n1,3,4\n")) == ["x0", "a", "b"]


def test_one_column_of_texts_is_not_split_at_blanks(read):
    assert read("town\nNew York\nLos Angeles\n").town.tolist() == ["New York", "Los Angeles"]


def test_a_row_of_units_is_named_and_can_be_skipped(read):
    text = CLEAN.replace("price\n", "price\n,kg,EUR\n")
    with pytest.raises(DataError, match=r"(?s)'weight', line 2: 'kg' is not a number.*--skip-line"):
        read(text)
    assert read(text, skip_lines=[2]).to_dict("list") == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8\n", "Line 4 has 2 cells, but the table has 3"),
        ("a,b\nr1,1,2\nr2,3,4\n", "Line 2 has 3 cells, but the table has 2"),
        ('a,b\n1,x\n2,"y\n3,z\n', "Line 3 opens a quote"),
        ("a,a,b\n1,2,3\n", "More than one column is named 'a'"),
        (gzip.compress(CLEAN.encode())[:-12], "damaged or cut short"),
        (bytes(range(256)) * 4, "is no CSV, Excel, Parquet or ARFF"),
    ],
)
def test_faults_are_named(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content)


def test_another_encoding_can_be_named(read):
    content = "town,y\nМосква,1\n".encode("cp1251")
    assert read(content, encoding="cp1251").town.tolist() == ["Москва"]
    with pytest.raises(DataError, match=r"not utf-8 text.*--encoding"):
        read(content, encoding="utf-8")
    with pytest.raises(DataError, match="--encoding"):
        read(content, encoding="utf-16")


@pytest.mark.parametrize("options", [{"separator": "ab"}, {"decimal": ";"}, {"date_order": "x"}, {"encoding": "x"}])
def test_a_bad_option_is_named(read, options):
    with pytest.raises(DataError, match="--" + next(iter(options)).replace("_", "-")):
        read(CLEAN, **options)


def test_a_misspelt_column_gets_a_suggestion(read):
    with pytest.raises(DataError, match="Did you mean 'weight'"):
        read(CLEAN, ignore=["wieght"])


@settings(max_examples=60, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    texts=st.lists(st.text('ab",; \né', max_size=5) | st.none(), min_size=30, max_size=90),
    block_bytes=st.integers(16, 600),
    line_end=st.sampled_from(["\n", "\r\n"]),
)
def test_rows_and_lines_do_not_depend_on_where_blocks_end(read, monkeypatch, texts, block_bytes, line_end):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", block_bytes)
    stream, lines, rows = io.StringIO(), [], [(0.5, "x")]
    rows += [None if text is None else (number + 0.5, f"x{text}x") for number, text in enumerate(texts)]
    writer = csv.writer(stream, lineterminator=line_end)
    writer.writerow(["number", "text"])
    for row in rows:
        lines += [stream.getvalue().count("\n") + 1] * bool(row)
        writer.writerow(row or [])
    frame = read(stream.getvalue(), separator=",")
    assert list(frame.itertuples(index=False, name=None)) == list(filter(None, rows))
    assert list(frame.index) == lines


def test_numbers_are_read_to_the_last_bit(read):
    values = np.random.default_rng(0).normal(size=(500, 2)) * 10.0 ** np.arange(-250, 250)[:, None]
    np.testing.assert_array_equal(read(pd.DataFrame(values, columns=["a", "b"]).to_csv(index=False)), values)


@pytest.mark.parametrize("closing", ['"part,3', 'part 12",3'])
@pytest.mark.parametrize("rows_after", [0, 100])
def test_a_stray_quote_never_swallows_rows(read, closing, rows_after):
    text = f'item,y\npart,0\n"part,1\npart,2\n{closing}\n' + "part,4\n" * (1 + rows_after)
    with pytest.raises(DataError, match=r"Line 3 has a stray quote.*up to line 5.*--no-quotes"):
        read(text)
    assert read(text, quotes=False).y.tolist() == [0, 1, 2, 3] + [4] * (1 + rows_after)


def test_line_breaks_in_cells_may_come_with_separators(read):
    frame = read('x,note,y\n1,"a, b\nc, d",5\n2,"say ""no""\n" ,6\n3,e,7\n')
    assert frame.note.tolist() == ["a, b\nc, d", 'say "no"', "e"]


def test_a_huge_cell_in_the_first_row(read):
    huge = "x" * 140_000
    assert read(f"note,y\n{huge},1\nb,2\n").note.tolist() == [huge, "b"]
    assert list(read(f"{huge},y\na,1\n")) == [huge, "y"]
    with pytest.raises(DataError, match="Line 1 opens a quote"):
        read('"note,y\na,1\n')
