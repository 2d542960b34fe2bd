"""Names, literals and arithmetic in the SQL that SQLite and DuckDB share."""

import math
from fractions import Fraction

from r2hybrid.data.encoding import MAX_MAGNITUDE
from r2hybrid.data.schema import Level, Nominal
from r2hybrid.errors import DataError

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


def folded_name(name: str) -> bytes:
    """Both engines ignore the case of ASCII letters, even in a quoted name."""
    return name.encode(errors="surrogatepass").lower()


def string(text: str) -> str:
    return _quoted(text, "'")


def level_name(attribute: Nominal, level: Level) -> str:
    """The level "missing" goes by a name that no other level has, since NULL would make conditions three-valued."""
    if level is not None:
        return level
    name = "(missing)"
    while name in attribute.positions:
        name += "_"
    return name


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


def _quoted(text: str, quote: str) -> str:
    if "\0" in text:
        raise DataError(f"SQL cannot hold {text!r}, which has a NUL character.")
    return quote + text.replace(quote, quote * 2) + quote
