"""A frame's columns of text, read as those of a file are."""

import re
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import pyarrow as pa

from r2hybrid.data.columns import Labels, Numbers, Table, numbers_of
from r2hybrid.data.levels import are_codes
from r2hybrid.data.parsing.column import ColumnParser, Conventions, RowName
from r2hybrid.data.parsing.faults import Advice, AmbiguityError, CellError
from r2hybrid.data.schema import FEW_LEVELS, Numeric
from r2hybrid.errors import DataError, DataWarning

_ADVICE = Advice(
    stray="Correct it, or replace it by NaN.",
    or_levels=" Make the column categorical if it holds levels.",
    unreadable="Convert the column to numbers or datetimes, or make it categorical if it holds levels.",
    ambiguous="Convert the column to numbers or datetimes first.",
)
_OPENING_ROWS = 200


def training_column(table: Table, position: int) -> Numbers | Labels:
    """The column as numbers, if it is text that spells numbers, dates or lengths of time."""
    column = table.parsed.get(position)
    if column is not None:
        return column
    column = table.column(position)
    if isinstance(column, Labels) and not column.declared and not are_codes(column.labels):
        column = _numbers_or_levels(table, table.name(position), column)
        table.parsed[position] = column
    return column


def parsed_as(attribute: Numeric, column: Labels, table: Table, row_name: RowName) -> Numbers:
    return _numbers(ColumnParser(attribute.name, _conventions(table), attribute), column, row_name)


def parsed_amounts(name: str, column: Labels, row_name: RowName) -> Numbers:
    conventions = Conventions(lambda: [_texts(column)], _ADVICE)
    return _numbers(ColumnParser(name, conventions, is_amount=True), column, row_name)


def _numbers_or_levels(table: Table, name: str, column: Labels) -> Numbers | Labels:
    if not any(re.search(r"\d", label) for label in column.labels):
        return column
    parser = ColumnParser(name, _conventions(table))
    try:
        values = parser.parse(_cells(column), table.row)
    except CellError as error:
        if len(column.labels) > FEW_LEVELS or isinstance(error, AmbiguityError):
            raise
        message = f"{error.fault} So the column is taken as levels. If that is right, make it categorical."
        warnings.warn(DataWarning(message, name), stacklevel=2)
        return column
    return column if values is None else numbers_of(values, parser.spelling)


def _numbers(parser: ColumnParser, column: Labels, row_name: RowName) -> Numbers:
    values = parser.parse(_cells(column), row_name)
    assert values is not None
    return numbers_of(values, parser.spelling)


def _conventions(table: Table) -> Conventions:
    if table.conventions is None:
        table.conventions = Conventions(partial(_opening_texts, table.source), _ADVICE)
    return table.conventions


def _opening_texts(source: Any) -> Iterator[pa.Array]:
    opening = Table(getattr(source, "iloc", source)[:_OPENING_ROWS])
    for position in range(opening.n_columns):
        try:
            column = opening.column(position)
        except DataError:  # it is reported when that column is needed
            continue
        if isinstance(column, Labels) and not column.declared:
            yield _texts(column)


def _texts(column: Labels) -> pa.Array:
    return pa.array([label.encode(errors="replace") for label in column.labels], pa.string())


def _cells(column: Labels) -> pa.ChunkedArray:
    return pa.chunked_array([_texts(column).take(pa.array(column.codes, mask=column.codes < 0))])
