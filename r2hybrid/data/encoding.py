"""Turn a table into a matrix of shape (columns, rows): numbers as they are, levels as their positions."""

import math
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from r2hybrid.data.columns import Labels, Numbers, Table, column_of, label_of, parse_days, spread_over_rows
from r2hybrid.data.levels import level_matcher
from r2hybrid.data.schema import Attribute, Floats, Level, Nominal, Numeric
from r2hybrid.errors import DataError, DataWarning

MAX_COLUMNS = 50_000
MAX_MAGNITUDE = 1e100
"""Products of three such numbers still fit in a float."""
MAX_LEVELS = 250
"""Beyond these commonest ones, levels count as missing."""
FEW_LEVELS = 32
MIN_LEVEL_ROWS = 3
"""In a column with more than a few levels, rarer ones count as missing. So identifiers are never memorised."""
_MEDIAN_SAMPLE = 20_000

RowName = Callable[[int], str]


def learn_schema(
    table: Table, rows: Any = slice(None), map_columns: Callable[..., Iterable[Attribute]] = map
) -> tuple[tuple[Attribute, ...], Floats]:
    """Describe and encode the chosen rows of a training table. Missing numbers are NaN."""
    if table.n_columns > MAX_COLUMNS:
        raise DataError(f"The table has {table.n_columns:,} columns; the limit is {MAX_COLUMNS:,}.")
    n_rows, row_name = _chosen(table, rows)
    matrix = np.empty((table.n_columns, n_rows))

    def learn(position: int) -> Attribute:
        name, column = table.name(position), table.column(position).take(rows)
        if isinstance(column, Labels):
            if not _is_numbers_as_text(column):
                attribute = _describe_levels(name, column)
                matrix[position] = _level_positions(attribute, column)
                return attribute
            matrix[position] = _parse(column, name, row_name, advice=" Make the column categorical if it holds levels.")
            return describe_numbers(name, matrix[position], row_name)
        matrix[position] = column.values
        return describe_numbers(name, matrix[position], row_name, column.is_date)

    return tuple(map_columns(learn, range(table.n_columns))), matrix


def encode(table: Table, attributes: Sequence[Attribute], positions: Iterable[int], rows: Any = slice(None)) -> Floats:
    """Encode some rows of the table's columns at `positions` as training did. Missing numbers are NaN."""
    n_rows, row_name = _chosen(table, rows)
    matrix = np.empty((len(attributes), n_rows))
    for out, attribute, position in zip(matrix, attributes, positions, strict=True):
        column = table.column(position).take(rows)
        if isinstance(attribute, Nominal):
            out[:] = _level_positions(attribute, column, row_name if table.reports_unseen else None)
        elif isinstance(column, Labels):
            out[:] = _parse(column, attribute.name, row_name, attribute.is_date)
        elif column.is_date != attribute.is_date and not np.isnan(column.values).all():
            expected, found = ("dates", "numbers") if attribute.is_date else ("numbers", "dates")
            raise DataError(f"Column {attribute.name!r} held {expected} in training, but holds {found} here.")
        else:
            out[:] = column.values
    refuse_huge(matrix, attributes, row_name)
    return matrix


def _chosen(table: Table, rows: Any) -> tuple[int, RowName]:
    kept = range(table.n_rows)[rows] if isinstance(rows, slice) else rows
    return len(kept), lambda position: table.row(kept[position])


def encode_vector(cells: Any, name: str, row_name: RowName) -> Floats:
    """A target or weights: numbers, none of them missing or infinite."""
    column = column_of(cells, name)
    if isinstance(column, Numbers) and column.is_date:
        raise DataError(f"Column {name!r} holds dates, but it must hold numbers.")
    values = _parse(column, name, row_name) if isinstance(column, Labels) else column.values
    if not np.abs(values).max(initial=0.0) <= MAX_MAGNITUDE:
        _refuse_huge_cell(values, name, row_name)
        raise DataError(f"Column {name!r}, {row_name(int(np.isnan(values).argmax()))}: the value is missing (NaN).")
    return np.ascontiguousarray(values)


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


def _as_numbers(labels: list[str]) -> Floats:
    return np.array([_as_number(label) for label in labels], dtype=np.float64)


def _as_number(label: str) -> float:
    try:
        return float(label) if "_" not in label else np.nan
    except ValueError:
        return np.nan


def _is_numbers_as_text(column: Labels) -> bool:
    """Whether a column is mostly numbers, too many to be the names of levels."""
    if column.declared or len(column.labels) <= FEW_LEVELS:
        return False
    return bool(np.isfinite(_as_numbers(column.labels[:1000])).mean() > 0.5)


def _parse(column: Labels, name: str, row_name: RowName, is_date: bool = False, advice: str = "") -> Floats:
    values = spread_over_rows(parse_days(column.labels) if is_date else _as_numbers(column.labels), column.codes)
    for position in np.flatnonzero(np.isnan(values) & (column.codes >= 0)).tolist():
        text = column.labels[column.codes[position]]
        if text.strip().lower() not in ("", "nan"):
            expected = "an ISO 8601 date" if is_date else "a number"
            raise DataError(f"Column {name!r}, {row_name(position)}: {text!r} is not {expected}.{advice}")
    return values


def _describe_levels(name: str, column: Labels) -> Nominal:
    counts = np.bincount(column.codes.astype(np.intp) + 1, minlength=len(column.labels) + 1)[1:]
    least = MIN_LEVEL_ROWS if np.count_nonzero(counts) > FEW_LEVELS else 1
    rows: Counter[str] = Counter()
    for position in np.flatnonzero(counts >= least).tolist():
        rows[column.labels[position]] += int(counts[position])
    commonest = sorted(rows, key=lambda label: (-rows[label], label))[:MAX_LEVELS]
    levels: tuple[Level, ...] = tuple(sorted(commonest))
    level_of = level_matcher(levels)
    if counts[[level_of(label) is not None for label in column.labels]].sum() < len(column.codes):
        return Nominal(name, (*levels, None), None)
    return Nominal(name, levels, commonest[0])


def _level_positions(attribute: Nominal, column: Numbers | Labels, row_name: RowName | None = None) -> Floats:
    """Given a way to name rows, this warns of the first whose level is unseen."""
    if isinstance(column, Numbers):
        codes, distinct = pd.factorize(column.values)
        column = Labels(codes, [label_of(value) for value in distinct.tolist()])
    levels = list(map(level_matcher(attribute.levels), column.labels))
    if row_name and None in levels:
        _report_unseen(attribute, column, [level is None for level in levels], row_name)
    position_of = {level: position for position, level in enumerate(attribute.levels)}
    position_of[None] = position_of[attribute.fill]
    return np.array([position_of[level] for level in (*levels, None)], dtype=np.float64)[column.codes]


def _report_unseen(attribute: Nominal, column: Labels, is_unseen: list[bool], row_name: RowName) -> None:
    for row in np.flatnonzero(np.array([*is_unseen, False])[column.codes])[:1]:
        message = (
            f"Column {attribute.name!r}, {row_name(row)}: the model does not know {column.labels[column.codes[row]]!r}."
            f" Unknown levels count as {'missing' if attribute.fill is None else repr(attribute.fill)}."
        )
        warnings.warn(DataWarning(message, attribute.name), stacklevel=2)
