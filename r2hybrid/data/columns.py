"""Arrays, Arrow tables, and pandas and polars frames, seen alike as columns of numbers or of labels."""

import datetime
import numbers
from collections import Counter
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from r2hybrid.data.notes import noted_spelling
from r2hybrid.data.parsing.column import Conventions
from r2hybrid.data.parsing.dates import parse_dates
from r2hybrid.data.parsing.texts import spread_over_rows
from r2hybrid.data.schema import SECONDS_A_UNIT, Floats, Spelling, TimeKind
from r2hybrid.errors import CellTypeError, DataError

MICROSECONDS_A_DAY = 86_400e6


class Numbers(NamedTuple):
    values: Floats
    """NaN where missing."""
    is_date: bool = False
    spelling: Spelling = Spelling()

    def take(self, rows: Any) -> "Numbers":
        return Numbers(self.values[rows], self.is_date, self.spelling)

    def counted_as(self, time_kind: TimeKind | None) -> Floats:
        """The values, with lengths of time in the unit of this kind. Whole microseconds keep that exact."""
        if self.spelling.time_kind is None or _microseconds(self.spelling.time_kind) == _microseconds(time_kind):
            return self.values
        return np.round(self.values * _microseconds(self.spelling.time_kind)) / _microseconds(time_kind)


class Labels(NamedTuple):
    codes: NDArray[np.integer]
    """Positions in `labels`; -1 where missing."""
    labels: list[str]
    declared: bool = False
    """Whether the user's type says that these are categories, whatever they look like."""
    is_ordered: bool = False
    """Whether that type also says that `labels` run from the lowest to the highest."""

    def take(self, rows: Any) -> "Labels":
        return self._replace(codes=self.codes[rows])


class Table:
    """A read-only view of the user's table. Columns are converted one at a time, when asked for."""

    def __init__(self, source: Any, reports_unseen: bool = True) -> None:
        self.reports_unseen = reports_unseen
        """Whether encoding warns of levels that the model does not know."""
        self.parsed: dict[int, Numbers | Labels] = {}
        """What training found each column of text to be, so that all folds take it alike."""
        self.conventions: Conventions | None = None
        """How its text writes numbers, once a column has needed that."""
        source = in_memory(source)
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


def in_memory(source: Any) -> Any:
    """An Arrow table or a lazy polars frame as a frame with rows. Anything else stays as it is."""
    if isinstance(source, np.ndarray | pd.DataFrame):
        return source
    if isinstance(source, pa.Table | pa.RecordBatch):
        return source.to_pandas()
    if type(source).__name__ == "LazyFrame":
        return source.collect()
    if hasattr(source, "columns") and not hasattr(source, "to_series"):
        kind = f"{type(source).__module__.partition('.')[0]} {type(source).__name__}"
        raise DataError(f"A {kind} cannot be read. Convert it to a pandas or polars frame, or an Arrow table.")
    return source


def column_of(cells: Any, name: str) -> Numbers | Labels:
    """Convert a one-dimensional array, or a pandas or polars series."""
    if isinstance(cells, pd.Series):
        return _from_pandas(cells, name)
    if isinstance(cells, np.ndarray):
        return _from_array(cells, name)
    if str(cells.dtype).startswith("Enum"):
        codes = cells.to_physical().cast(int).fill_null(-1).to_numpy()
        return Labels(codes, cells.dtype.categories.to_list(), declared=True, is_ordered=True)
    column = _from_array(cells.to_numpy(), name)
    declared = str(cells.dtype).startswith("Categorical")
    return column._replace(declared=True) if declared and isinstance(column, Labels) else column


def numbers_of(values: NDArray[Any], spelling: Spelling) -> Numbers:
    """Numbers, datetimes or timedeltas in the units that theories use."""
    if values.dtype.kind == "m":
        time_kind = spelling.time_kind or "duration"
        unit = np.timedelta64(int(SECONDS_A_UNIT[time_kind]), "s")
        return Numbers(values / unit, spelling=spelling._replace(time_kind=time_kind))
    if spelling.time_kind:  # the column has since been turned into something else
        spelling = Spelling()
    if values.dtype.kind == "M":
        return Numbers(days_of(values), True, spelling)
    return Numbers(values.astype(np.float64, copy=False), False, spelling)


def periods_as_written(periods: pd.Series) -> pd.Series:
    """As a text file has them: years are numbers, and any other period is a text such as "2024Q1"."""
    is_year = isinstance(periods.dtype.freq, pd.offsets.YearEnd)
    return (periods.dt.year if is_year else periods.astype(str).astype(object)).where(periods.notna())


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
    """Days since 1970-01-01 of date objects or of texts that start with the year, with NaN for anything else."""
    return days_of(parse_dates(pa.array(map(str, values), pa.string()), "ymd"))


def _microseconds(time_kind: TimeKind | None) -> float:
    return 1e6 * SECONDS_A_UNIT[time_kind or "duration"]


def _from_pandas(cells: pd.Series, name: str) -> Numbers | Labels:
    dtype = cells.dtype
    if isinstance(dtype, np.dtype):
        if dtype.kind in "fmM":
            return numbers_of(cells.values, noted_spelling(cells))
        return _from_array(cells.values, name)
    if isinstance(dtype, pd.CategoricalDtype):
        labels = [label_of(value) for value in dtype.categories.tolist()]
        return Labels(cells.array.codes, labels, declared=True, is_ordered=bool(dtype.ordered))
    if isinstance(dtype, pd.ArrowDtype) and (dtype.kind == "m" or pa.types.is_dictionary(dtype.pyarrow_dtype)):
        return _from_pandas(pa.array(cells).to_pandas(), name)
    if isinstance(dtype, pd.DatetimeTZDtype):
        return _from_array(cells.dt.tz_convert(None).to_numpy(), name)
    if isinstance(dtype, pd.PeriodDtype):
        return _from_pandas(periods_as_written(cells), name)
    if dtype.kind in "iuf":
        return Numbers(cells.to_numpy(np.float64, na_value=np.nan))
    return _from_objects(cells, name)


def _from_array(cells: NDArray[Any], name: str) -> Numbers | Labels:
    kind = cells.dtype.kind
    if kind in "fiumM":
        return numbers_of(cells, Spelling())
    if kind == "b":
        return Labels(cells.astype(np.int8), ["false", "true"], declared=True)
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
    if kinds == {np.timedelta64}:  # NumPy counts these among its integers
        return _from_array(spread_over_rows(np.array(values), codes), name)
    if all(issubclass(kind, numbers.Real | Decimal) and kind is not bool for kind in kinds):
        return Numbers(spread_over_rows(np.array(values, dtype=np.float64), codes))
    if all(issubclass(kind, datetime.date | np.datetime64) for kind in kinds):
        return Numbers(spread_over_rows(parse_days(values), codes), is_date=True)
    return Labels(codes, values if kinds == {str} else [label_of(value) for value in values])
