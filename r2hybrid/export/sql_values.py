"""Names, literals and cells in the SQL that SQLite and DuckDB share."""

import math
from fractions import Fraction

import numpy as np

from r2hybrid.data.columns import Table, label_of
from r2hybrid.data.encoding import MAX_MAGNITUDE, encode
from r2hybrid.data.schema import Level, Nominal
from r2hybrid.errors import DataError

_TRUTH_SPELLINGS = ("0", "1", "False", "FALSE", "True", "TRUE")
_OPERATIONS = {
    ("**", 2): "POWER({0}, {1})",
    ("min", 2): "CASE WHEN {0} <= {1} THEN {0} WHEN {0} > {1} THEN {1} END",
    ("max", 2): "CASE WHEN {0} >= {1} THEN {0} WHEN {0} < {1} THEN {1} END",
    ("-", 1): "- {0}",
    ("log", 1): "LN({0})",
}
_DOMAINS = {"/": "{1} <> 0", "sqrt": "{0} >= 0", "log": "{0} > 0", "**": "({0} <> 0 OR {1} >= 0)"}
"""Outside these, an engine may stop with an error."""


def identifier(name: str) -> str:
    return _quoted(name, '"')


def level(value: Level) -> str:
    return "NULL" if value is None else _quoted(value, "'")


def number(value: float) -> str:
    """A literal of exactly this double. Without an exponent it would be a DECIMAL or an integer."""
    value = float(value) + 0.0
    text = repr(value).removesuffix(".0")
    # SQLite rounds twice when it reads, so it can misread a decimal that lies nearly halfway between two doubles.
    if abs(Fraction(text) - Fraction(value)) > 0.45 * math.ulp(value):
        return f"{value:.17e}"
    return text if "e" in text else f"{text}e0"


def operation(operator: str, arguments: list[str]) -> str:
    """One step of a feature, on names and literals. It is NULL where Python's is NaN."""
    usual = f"{operator.upper()}({{0}})" if operator.isalpha() else f"{{0}} {operator} {{1}}"
    value = _OPERATIONS.get((operator, len(arguments)), usual).format(*arguments)
    bounded = f"CASE WHEN ABS({value}) <= {number(MAX_MAGNITUDE)} THEN {value} END"
    if operator not in _DOMAINS:
        return bounded
    return f"CASE WHEN {_DOMAINS[operator].format(*arguments)} THEN {bounded} END"


def read_number(cell: str) -> str:
    """NULL for NaN, and for the blank text that SQLite imports from an empty cell and would read as 0."""
    is_known = f"LOWER(TRIM(CAST({cell} AS VARCHAR))) NOT IN ('', 'nan', '-nan')"
    return f"CASE WHEN {is_known} THEN CAST({cell} AS DOUBLE PRECISION) END"


def read_days(cell: str, dialect: str) -> str:
    """Days since 1970-01-01 in UTC. Whole ticks are divided once, so that a date on a threshold stays on it."""
    if dialect == "sqlite":
        return f"ROUND((JULIANDAY({cell}) - 2440587.5) * 864e5) / 864e5"
    has_zone = f"REGEXP_MATCHES(CAST({cell} AS VARCHAR), ':[0-9.]+[+-]')"
    zoned, plain = (f"EPOCH_US(CAST({cell} AS {kind}))" for kind in ("TIMESTAMPTZ", "TIMESTAMP"))
    return f"CASE WHEN {has_zone} THEN {zoned} ELSE {plain} END / 864e8"


def read_level(cell: str, attribute: Nominal) -> str:
    """The level that a cell counts as, with NULL for the level "missing"."""
    spellings = list(dict.fromkeys([*(text for text in attribute.levels if text is not None), *_TRUTH_SPELLINGS]))
    positions = encode(Table(np.array(spellings, object)[:, None]), [attribute], [0])[0]
    meanings = {text: attribute.levels[int(position)] for text, position in zip(spellings, positions, strict=True)}
    meanings = {text: meaning for text, meaning in meanings.items() if meaning != attribute.fill}
    by_text = _lookup(f"CAST({cell} AS VARCHAR)", {level(text): meanings[text] for text in meanings}, attribute.fill)
    by_value = {number(float(text)): meanings[text] for text in meanings if _is_label_of_number(text)}
    if not by_value:
        return by_text
    # As text, the number 4.0 would not be the level "4".
    is_real = f"LOWER(SUBSTR(TYPEOF({cell}), 1, 4)) IN ('real', 'doub', 'floa', 'deci')"
    as_real = _lookup(f"CAST({cell} AS DOUBLE PRECISION)", by_value, attribute.fill)
    return f"CASE WHEN {is_real} THEN {as_real} ELSE {by_text} END"


def _lookup(subject: str, meanings: dict[str, Level], otherwise: Level) -> str:
    cases = " ".join(f"WHEN {key} THEN {level(meaning)}" for key, meaning in meanings.items())
    return f"CASE {subject} {cases} ELSE {level(otherwise)} END" if cases else f"CAST({level(otherwise)} AS VARCHAR)"


def _is_label_of_number(text: str) -> bool:
    try:
        return math.isfinite(float(text)) and label_of(float(text)) == text
    except ValueError:
        return False


def _quoted(text: str, quote: str) -> str:
    if "\0" in text:
        raise DataError(f"SQL cannot hold {text!r}, which has a NUL character.")
    return quote + text.replace(quote, quote * 2) + quote
