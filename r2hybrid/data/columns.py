"""Arrays, pandas frames and polars frames, seen alike as columns of numbers or of labels."""

import datetime
import numbers
from collections import Counter
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from r2hybrid.data.schema import Floats
from r2hybrid.errors import CellTypeError, DataError

MICROSECONDS_A_DAY = 86_400e6


class Numbers(NamedTuple):
    values: Floats
    """NaN where missing."""
    is_date: bool = False

    def take(self, rows: Any) -> "Numbers":
        return Numbers(self.values[rows], self.is_date)


class Labels(NamedTuple):
    codes: NDArray[np.integer]
    """Positions in `labels`; -1 where missing."""
    labels: list[str]
    declared: bool = False
    """Whether the user's type says that these are categories, whatever they look like."""

    def take(self, rows: Any) -> "Labels":
        return Labels(self.codes[rows], self.labels, self.declared)


class Table:
    """A read-only view of the user's table. Columns are converted one at a time, when asked for."""

    def __init__(self, source: Any, reports_unseen: bool = True) -> None:
        self.reports_unseen = reports_unseen
        """Whether encoding warns of levels that the model does not know."""
        is_frame = hasattr(source, "columns")
        if not is_frame and not isinstance(source, np.ndarray):
            source = np.asarray(source, dtype=object)
        if len(source.shape) != 2:
            raise DataError(f"Expected a table of rows and columns, but got an array of shape {source.shape}.")
        self.source = source
        self.n_rows, self.n_columns = source.shape
        headers = list(source.columns) if is_frame else []
        self.names = headers if any(isinstance(header, str) for header in headers) else None
        if self.names is not None:
            self.names = [str(name) for name in headers]
            if len(set(self.names)) < self.n_columns:
                raise DataError(f"More than one column is named {Counter(self.names).most_common(1)[0][0]!r}.")

    def name(self, position: int) -> str:
        return self.names[position] if self.names else f"x{position}"

    def row(self, position: int) -> str:
        """A row as its owner knows it: by the index of a pandas frame, and otherwise by its position."""
        if isinstance(self.source, pd.DataFrame):
            index = self.source.index
            return f"{'line' if index.name == 'line' else 'row'} {index[position]}"
        return f"row {position}"

    def column(self, position: int) -> Numbers | Labels:
        source = self.source
        if isinstance(source, np.ndarray):
            cells = source[:, position]
        elif isinstance(source, pd.DataFrame):
            cells = source[source.columns[position]] if self.names else source.iloc[:, position]
        else:
            cells = source.to_series(position)
        return column_of(cells, self.name(position))


def column_of(cells: Any, name: str) -> Numbers | Labels:
    """Convert a one-dimensional array, or a pandas or polars series."""
    if isinstance(cells, pd.Series):
        dtype = cells.dtype
        if isinstance(dtype, pd.CategoricalDtype):
            categorical = cells.array
            return Labels(categorical.codes, [label_of(value) for value in dtype.categories.tolist()], declared=True)
        if isinstance(dtype, np.dtype):
            return _from_array(cells.values, name)
        if dtype.kind in "iuf":
            return Numbers(cells.to_numpy(np.float64, na_value=np.nan))
        return _from_objects(cells, name)
    if isinstance(cells, np.ndarray):
        return _from_array(cells, name)
    column = _from_array(cells.to_numpy(), name)
    declared = str(cells.dtype).startswith(("Categorical", "Enum"))
    return column._replace(declared=True) if declared and isinstance(column, Labels) else column


def label_of(value: Any) -> str:
    """The text of a category, such that 4, 4.0 and "4" are one level."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def days_of(stamps: NDArray[np.datetime64]) -> Floats:
    """Days since 1970-01-01, with NaN for NaT."""
    return np.where(np.isnat(stamps), np.nan, stamps.astype("M8[us]").astype(np.int64) / MICROSECONDS_A_DAY)


def parse_days(values: Any) -> Floats:
    """Days since 1970-01-01 of date objects or ISO 8601 texts, with NaN for anything else."""
    stamps = pd.to_datetime(pd.Index(values, dtype=object), utc=True, errors="coerce", format="ISO8601")
    return days_of(stamps.tz_localize(None).to_numpy())


def spread_over_rows(values: Floats, codes: NDArray[np.integer]) -> Floats:
    """Each row's value, given the values of the distinct cells."""
    return np.append(values, np.nan)[codes]


def _from_array(cells: NDArray[Any], name: str) -> Numbers | Labels:
    kind = cells.dtype.kind
    if kind in "fiu":
        return Numbers(cells.astype(np.float64, copy=False))
    if kind == "b":
        return Labels(cells.astype(np.int8), ["false", "true"], declared=True)
    if kind == "M":
        return Numbers(days_of(cells), is_date=True)
    if kind == "m":
        return Numbers(cells / np.timedelta64(1, "D"))
    if kind == "c":
        raise DataError(f"Complex data not supported: column {name!r}.")
    return _from_objects(cells.astype(object, copy=False), name)


def _from_objects(cells: Any, name: str) -> Numbers | Labels:
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError as error:
        raise CellTypeError(
            f"Column {name!r}: each argument must be a string, a date or a number, but found an {error}."
        ) from None
    values = distinct.tolist()
    kinds = set(map(type, values))
    if all(issubclass(kind, numbers.Real | Decimal) and kind is not bool for kind in kinds):
        return Numbers(spread_over_rows(np.array(values, dtype=np.float64), codes))
    if all(issubclass(kind, datetime.date | np.datetime64) for kind in kinds):
        return Numbers(spread_over_rows(parse_days(values), codes), is_date=True)
    return Labels(codes, values if kinds == {str} else [label_of(value) for value in values])
