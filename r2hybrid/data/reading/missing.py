"""The ways in which people write "no value"."""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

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
