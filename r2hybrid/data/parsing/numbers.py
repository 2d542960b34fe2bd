"""Numbers as they are written: with a decimal point or comma, grouped thousands, a currency or a percent sign."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from r2hybrid.data.parsing.texts import matching, rewritten
from r2hybrid.data.schema import Floats

DECIMAL_MARKS = (".", ",")
NEARLY_A_NUMBER = r"[-+]?\d[\d.,]*(?:\s\D{1,10}|[a-z°%]{1,3})|\D{0,4}\d+\W?[.,]\d+\D{0,4}"
"""Such as "12 kg" or "USD 4.50"."""
GLANCE = 64
"""How many cells show what a column is likely to hold."""

_GAPS = " \u00a0\u202f'’"
_CURRENCY = "[$€£¥₹]"


def _pattern(decimal: str) -> str:
    point, group = f"[{decimal}]", f"[{',' if decimal == '.' else '.'}{_GAPS}]"
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}"  # the last is lakhs
    return rf"[-+]?(?:(?:{whole})(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d{{1,3}})?|[-+]?(?i:inf|infinity)"


_REWRITES = (
    ("−", "-"),
    (rf"\s?{_CURRENCY}\s?", ""),
    (r"^\((\d[^eE]*)\)$", r"-\1"),
    (r"^(\d[^eE]*[.,]\d+)-$", r"-\1"),  # only with decimals: "5-" is a grade
    (r"(\d)[\s\x{a0}\x{202f}]?%$", r"\1e-2"),
)


def plain_numbers(cells: pa.ChunkedArray, decimal: str) -> Floats | None:
    """The values, if every cell is a bare number without grouping. This is many times faster than `parse_numbers`."""
    if decimal == ",":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    try:
        cells[:GLANCE].cast(pa.float64())  # a cast that fails in every cell is slow
        return cells.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None


def parse_numbers(texts: pa.Array, decimal: str) -> Floats:
    """NaN for each text that is no number with this decimal mark, or is in another currency than the first."""
    symbols = pc.extract_regex(texts, f"(?P<symbol>{_CURRENCY})").flatten()[0]
    is_foreign = np.zeros(len(texts), bool)
    if symbols.null_count < len(texts):
        is_foreign = pc.not_equal(symbols, symbols.drop_null()[0]).fill_null(False).to_numpy(zero_copy_only=False)
    if not matching(texts, r"[-+]?[\d.,]+").all():
        texts = rewritten(texts, _REWRITES)
    texts = pc.if_else(matching(texts, _pattern(decimal)) & ~is_foreign, texts, None)
    for mark in {",", ".", *_GAPS} - {decimal}:
        texts = pc.replace_substring(texts, mark, "")
    return pc.replace_substring(texts, ",", ".").cast(pa.float64()).to_numpy(zero_copy_only=False)


def decimal_marks_shown(texts: pa.Array) -> set[str]:
    """The marks that some of these texts can only be read with."""
    point, comma = (~np.isnan(parse_numbers(texts, mark)) for mark in ".,")
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


def looks_like_number(cell: str) -> bool:
    return (
        re.fullmatch(rf"[-+−(]?{_CURRENCY}?\s?[.,]?\d[\d.,'\s]*([eE][-+]?\d+)?\s?({_CURRENCY}|[%)-])?", cell)
        is not None
    )
