"""Turn a table into a matrix of shape (columns, rows): numbers as they are, levels as their positions."""

import math
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from r2hybrid.data.columns import Labels, Numbers, Table, column_of, label_of, numbers_of
from r2hybrid.data.frame_text import parsed_amounts, parsed_as, training_column
from r2hybrid.data.levels import level_matcher, matcher_of, plain_levels
from r2hybrid.data.parsing import missing
from r2hybrid.data.parsing.column import RowName
from r2hybrid.data.parsing.faults import each_column
from r2hybrid.data.parsing.units import is_same_unit
from r2hybrid.data.schema import FEW_LEVELS, Attribute, Floats, Level, Nominal, Numeric, Spelling
from r2hybrid.errors import DataError, DataWarning

MAX_COLUMNS = 50_000
MAX_MAGNITUDE = 1e100
"""Products of three such numbers still fit in a float."""
MIN_LEVEL_ROWS = 3
"""Where most of many levels occur only once, those on fewer rows count as missing. So identifiers are never kept."""
_MEDIAN_SAMPLE = 20_000


def learn_schema(
    table: Table, rows: Any = slice(None), map_columns: Callable[..., Iterable[Any]] = map
) -> tuple[tuple[Attribute, ...], Floats]:
    """Describe and encode the chosen rows of a training table. Missing numbers are NaN."""
    if table.n_columns > MAX_COLUMNS:
        raise DataError(f"The table has {table.n_columns:,} columns; the limit is {MAX_COLUMNS:,}.")
    n_rows, row_name = _chosen(table, rows)
    matrix = np.empty((table.n_columns, n_rows))

    def learn(position: int) -> Attribute:
        name, column = table.name(position), training_column(table, position).take(rows)
        if isinstance(column, Labels):
            attribute = _describe_levels(name, column)
            matrix[position] = _level_positions(attribute, column)
            return attribute
        matrix[position] = column.values
        return with_spelling(describe_numbers(name, matrix[position], row_name, column.is_date), column.spelling)

    return tuple(each_column(learn, range(table.n_columns), map_columns)), matrix


def encode(table: Table, attributes: Sequence[Attribute], positions: Iterable[int], rows: Any = slice(None)) -> Floats:
    """Encode some rows of the table's columns at `positions` as training did. Missing numbers are NaN."""
    n_rows, row_name = _chosen(table, rows)
    matrix = np.empty((len(attributes), n_rows))

    def fill(task: tuple[Floats, Attribute, int]) -> None:
        out, attribute, position = task
        column = (table.parsed.get(position) or table.column(position)).take(rows)
        if isinstance(attribute, Nominal):
            out[:] = _level_positions(attribute, column, row_name if table.reports_unseen else None)
        else:
            numbers = parsed_as(attribute, column, table, row_name) if isinstance(column, Labels) else column
            out[:] = _values_as(attribute, numbers)

    each_column(fill, zip(matrix, attributes, positions, strict=True))
    refuse_huge(matrix, attributes, row_name)
    return matrix


def _values_as(attribute: Numeric, column: Numbers) -> Floats:
    spelling = column.spelling
    found = "dates" if column.is_date else "durations" if spelling.time_kind else spelling.unit or "numbers"
    is_alike = column.is_date == attribute.is_date
    if attribute.unit and found != "numbers":
        is_alike = is_same_unit(attribute.unit, found)
    if not is_alike and not np.isnan(column.values).all():
        expected = "dates" if attribute.is_date else attribute.unit or "numbers"
        raise DataError(f"Column {attribute.name!r} held {expected} in training, but holds {found} here.")
    values = column.counted_as(attribute.time_kind)
    return np.where(np.isin(values, missing_values(attribute)), np.nan, values) if attribute.missing_marks else values


@lru_cache(maxsize=MAX_COLUMNS)
def missing_values(attribute: Numeric) -> tuple[float, ...]:
    """The numbers that stand for a gap in this column, in its own unit."""
    if not attribute.missing_marks:
        return ()
    dtype_kind = "M" if attribute.is_date else "m" if attribute.time_kind else "f"
    marked = missing.mark_values(attribute.missing_marks, dtype_kind, attribute.notation)
    values = numbers_of(marked, Spelling(attribute.time_kind)).values
    return tuple(values[~np.isnan(values)].tolist())


def _chosen(table: Table, rows: Any) -> tuple[int, RowName]:
    kept = range(table.n_rows)[rows] if isinstance(rows, slice) else rows
    return len(kept), lambda position: table.row(kept[position])


def encode_vector(cells: Any, name: str, row_name: RowName) -> Floats:
    """A target or weights: numbers, none of them missing or infinite."""
    values = _amounts(cells, name, row_name).values
    if not np.abs(values).max(initial=0.0) <= MAX_MAGNITUDE:
        _refuse_huge_cell(values, name, row_name)
        raise DataError(f"Column {name!r}, {row_name(int(np.isnan(values).argmax()))}: the value is missing (NaN).")
    return np.ascontiguousarray(values)


def spelling_of_vector(cells: Any, name: str) -> Spelling:
    """How the cells that `encode_vector` has accepted were written."""
    return _amounts(cells if hasattr(cells, "to_numpy") else np.asarray(cells), name, str).spelling


def _amounts(cells: Any, name: str, row_name: RowName) -> Numbers:
    column = column_of(cells, name)
    if isinstance(column, Numbers) and column.is_date:
        raise DataError(f"Column {name!r} holds dates, but it must hold numbers.")
    return parsed_amounts(name, column, row_name) if isinstance(column, Labels) else column


def with_spelling(attribute: Numeric, spelling: Spelling) -> Numeric:
    return replace(attribute, **spelling._asdict())


def describe_numbers(name: str, values: Floats, row_name: RowName = str, is_date: bool = False) -> Numeric:
    low, high = float(values.min()), float(values.max())
    has_missing = low != low
    known = values[~np.isnan(values)] if has_missing else values
    if not len(known):
        return Numeric(name, 0.0, 0.0, 0.0, 0.0, True, is_date)
    if has_missing:
        low, high = float(known.min()), float(known.max())
    if max(-low, high) > MAX_MAGNITUDE:
        _refuse_huge_cell(values, name, row_name)
    sample = np.sort(known[:: 1 + len(known) // _MEDIAN_SAMPLE])
    median = float(sample[(len(sample) - 1) // 2])
    centred = known - median
    variance = np.einsum("i,i", centred, centred) / len(known) - (centred.sum() / len(known)) ** 2
    spread = float(max(variance, 0.0) ** 0.5)
    if spread and not is_date and not median.is_integer():  # the stand-in is printed, so keep it short
        median = min(max(round(median, 4 - math.floor(math.log10(spread))), low), high)
    is_whole = _are_whole(sample) and _are_whole(known)  # the sample rules out most columns cheaply
    return Numeric(name, median, low, high, spread, has_missing, is_date, is_whole)


def _are_whole(values: Floats) -> bool:
    return bool((values == np.floor(values)).all())


def refuse_huge(matrix: Floats, attributes: Sequence[Attribute], row_name: RowName) -> None:
    if (np.abs(matrix) > MAX_MAGNITUDE).any():
        for values, attribute in zip(matrix, attributes, strict=True):
            _refuse_huge_cell(values, attribute.name, row_name)


def _refuse_huge_cell(values: Floats, name: str, row_name: RowName) -> None:
    for position in np.flatnonzero(np.abs(values) > MAX_MAGNITUDE)[:1]:
        value = values[position]
        fault = "the value is infinite" if np.isinf(value) else f"{value:g} is beyond the limit of {MAX_MAGNITUDE:g}"
        raise DataError(f"Column {name!r}, {row_name(position)}: {fault}.")


def _describe_levels(name: str, column: Labels) -> Nominal:
    counts = np.bincount(column.codes.astype(np.intp) + 1, minlength=len(column.labels) + 1)[1:]
    rows: Counter[str] = Counter()
    meanings = column.labels if column.declared else plain_levels(column.labels)
    for level, count in zip(meanings, counts.tolist(), strict=True):
        if count and level is not None:
            rows[level] += count
    n_single = sum(count == 1 for count in rows.values())
    least = MIN_LEVEL_ROWS if len(rows) > FEW_LEVELS and n_single > len(rows) / 2 else 1
    frequent = [level for level, count in rows.items() if count >= least]
    levels: tuple[Level, ...] = tuple(frequent if column.is_ordered else sorted(frequent))
    level_of = level_matcher(levels)
    has_gaps = counts[[level_of(label) is not None for label in column.labels]].sum() < len(column.codes)
    # Among many levels new ones are bound to come, and no one level can speak for them.
    if has_gaps or len(levels) > FEW_LEVELS:
        return Nominal(name, (*levels, None), None, column.is_ordered)
    return Nominal(name, levels, min(frequent, key=lambda level: (-rows[level], level)), column.is_ordered)


def _level_positions(attribute: Nominal, column: Numbers | Labels, row_name: RowName | None = None) -> Floats:
    """Given a way to name rows, this warns of the first whose level is unseen."""
    if isinstance(column, Numbers):
        codes, distinct = pd.factorize(column.values)
        column = Labels(codes, [label_of(value) for value in distinct.tolist()])
    levels = list(map(matcher_of(attribute), column.labels))
    if row_name and None in levels:
        _report_unseen(attribute, column, levels, row_name)
    positions = [attribute.positions[attribute.fill if level is None else level] for level in (*levels, None)]
    return np.array(positions, dtype=np.float64)[column.codes]


def _report_unseen(attribute: Nominal, column: Labels, levels: list[Level], row_name: RowName) -> None:
    is_unseen = [
        level is None and label.strip() not in missing.AMONG_LEVELS
        for level, label in zip(levels, column.labels, strict=True)
    ]
    for row in np.flatnonzero(np.array([*is_unseen, False])[column.codes])[:1]:
        message = (
            f"Column {attribute.name!r}, {row_name(row)}: the model does not know {column.labels[column.codes[row]]!r}."
            f" Unknown levels count as {'missing' if attribute.fill is None else repr(attribute.fill)}."
        )
        warnings.warn(DataWarning(message, attribute.name), stacklevel=2)
