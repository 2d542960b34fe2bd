"""A theory's dates, levels and rows as Prolog text that people can read."""

import math
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import numpy as np

from r2hybrid.bridge.terms import atom, number
from r2hybrid.data.columns import MICROSECONDS_A_DAY, Labels, Table, column_of, label_of
from r2hybrid.data.encoding import encode
from r2hybrid.data.schema import Attribute, Level, Nominal, Numeric
from r2hybrid.errors import DataError
from r2hybrid.theory.text import value_text
from r2hybrid.theory.theory import Theory

_FOUR_DIGIT_YEARS = -719_162, 2_932_896
_END_OF_CASED_LETTERS = 0x20000
"""Unicode keeps the planes from here on for ideographs and the like."""


def amount(attribute: Numeric, value: float) -> str:
    """A date is ISO 8601 text, wherever that reads back as the same number of days."""
    is_date = attribute.is_date and _FOUR_DIGIT_YEARS[0] <= value <= _FOUR_DIGIT_YEARS[1]
    if is_date and round(value * MICROSECONDS_A_DAY) / MICROSECONDS_A_DAY == value:
        return atom(value_text(attribute, value))
    return number(value)


def level(attribute: Nominal, label: Level) -> str:
    return f"missing({atom(attribute.name)})" if label is None else atom(label)


def example_facts(theory: Theory, X: Any, y: Any) -> Iterator[str]:
    """An example/3 fact for each row, numbered from 1. Faults in the table are raised before the first."""
    if X is None:
        if y is not None:
            raise DataError("Targets were given without their rows: pass X as well as y.")
        return iter(())
    table = Table(X)
    theory.predictor.encode(X)  # refuses what `predict` would
    names = table.names or [attribute.name for attribute in theory.attributes]
    position_of = {name: position for position, name in enumerate(names)}
    columns = [_pairs(table, a, position_of[a.name]) for a in theory.attributes if a.name in position_of]
    actuals = ["missing"] * table.n_rows if y is None else _actuals(theory, y)
    if len(actuals) != table.n_rows:
        raise DataError(f"X has {table.n_rows} rows, but y has {len(actuals)}.")
    rows = enumerate(zip(actuals, *columns, strict=True), 1)
    return (f"example({row}, [{', '.join(filter(None, pairs))}], {actual}).\n" for row, (actual, *pairs) in rows)


def lower_case_facts(attributes: Iterable[Attribute]) -> list[str]:
    """How to lower-case the letters beyond ASCII that may match a level. Prolog's own way depends on the locale."""
    labels = (label for a in attributes if isinstance(a, Nominal) for label in a.levels if label)
    letters = set("".join(label.lower() for label in labels))
    return [f"lower_case({atom(capital)}, {atom(lower)})." for capital, lower in _capitals() if set(lower) <= letters]


@cache
def _capitals() -> list[tuple[str, str]]:
    letters = map(chr, range(128, _END_OF_CASED_LETTERS))
    return [(letter, letter.lower()) for letter in letters if letter != letter.lower()]


def _pairs(table: Table, attribute: Attribute, position: int) -> Iterator[str]:
    """Name=Value for each row, or nothing where the value is missing."""
    lead = f"{atom(attribute.name)} = "
    if isinstance(attribute, Numeric):
        values = map(float, encode(table, [attribute], [position])[0])
        return ("" if math.isnan(value) else lead + amount(attribute, value) for value in values)
    column = table.column(position)
    if isinstance(column, Labels):
        pairs = [*(lead + atom(label) for label in column.labels), ""]
        return (pairs[code] for code in column.codes)
    return ("" if math.isnan(value) else lead + atom(label_of(value)) for value in map(float, column.values))


def _actuals(theory: Theory, y: Any) -> list[str]:
    column = column_of(np.asarray(y).reshape(-1), theory.target.name)
    if isinstance(column, Labels) or np.isinf(column.values).any():
        raise DataError(f"Column {theory.target.name!r} must hold finite numbers.")
    return ["missing" if math.isnan(value) else number(value) for value in column.values.tolist()]
