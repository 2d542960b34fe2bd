"""The ways in which people write "no value"."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from r2hybrid.data.parsing.dates import DATE_ORDERS, parse_dates
from r2hybrid.data.parsing.durations import parse_durations
from r2hybrid.data.parsing.numbers import DECIMAL_MARKS, parse_numbers

AMONG_LEVELS = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"})
_SPREADSHEET_ERRORS = {"#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
AMONG_VALUES = (
    AMONG_LEVELS | _SPREADSHEET_ERRORS | {"None", "none", "na", "n.a.", "Null", "NaT", "-", "--", "–", "—", "."}
)
"""Among numbers or dates, more words mean "missing" than among levels, where "None" or "-" may be a level."""


def without_marks(cells: pa.ChunkedArray, marks: Iterable[str]) -> pa.ChunkedArray:
    """The cells without their padding, and null for each mark."""
    trimmed = pc.utf8_trim_whitespace(cells)
    return pc.if_else(pc.is_in(trimmed, pa.array(marks, pa.string())), None, trimmed)


def without_values(values: NDArray[Any], marks: Sequence[str], notation: str = "") -> NDArray[Any]:
    """NaN or NaT for each value that a mark spells, so that -200 also finds "-200,0"."""
    if not marks:
        return values
    marked = mark_values(marks, values.dtype.kind, notation)
    return np.where(np.isin(values, marked), np.array(None, values.dtype), values)


def mark_values(marks: Sequence[str], dtype_kind: str, notation: str = "") -> NDArray[Any]:
    """The marks as floats ("f"), datetimes ("M") or timedeltas ("m"), in the column's notation where that fits."""
    texts = pa.array(marks, pa.string())
    if dtype_kind == "m":
        return parse_durations(texts)
    parse, notations = (parse_dates, DATE_ORDERS) if dtype_kind == "M" else (parse_numbers, DECIMAL_MARKS)
    values, *others = (parse(texts, name) for name in sorted(notations, key=lambda name: name != notation))
    for other in others:
        values = np.where(pd.isna(values), other, values)
    return values
