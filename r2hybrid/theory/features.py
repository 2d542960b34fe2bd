"""Attributes derived from others by arithmetic, held as plain data."""

from collections.abc import Callable
from typing import Any

import numpy as np
from msgspec import Struct

from r2hybrid.data.encoding import MAX_MAGNITUDE
from r2hybrid.data.schema import Attribute, Floats, Nominal
from r2hybrid.theory.date_parts import DATE_PARTS

MAX_DEPTH = 50

OPERATORS: dict[tuple[str, int], Callable[..., Any]] = {
    ("+", 2): np.add,
    ("-", 2): np.subtract,
    ("*", 2): np.multiply,
    ("/", 2): np.divide,
    ("**", 2): np.power,
    ("min", 2): np.minimum,
    ("max", 2): np.maximum,
    ("-", 1): np.negative,
    ("abs", 1): np.abs,
    ("sqrt", 1): np.sqrt,
    ("exp", 1): np.exp,
    ("log", 1): np.log,
    ("sin", 1): np.sin,
    ("cos", 1): np.cos,
}
_FUNCTIONS = OPERATORS | {(name, 1): function for name, function in DATE_PARTS.items()}


class Operation(Struct, frozen=True, forbid_unknown_fields=True):
    operator: str
    arguments: tuple["Operation | str | float", ...]

    def __post_init__(self) -> None:
        if (self.operator, len(self.arguments)) not in _FUNCTIONS:
            raise ValueError(f"{self.operator}/{len(self.arguments)} is no known operator")


Expression = Operation | str | float
"""Text is the name of a numeric column."""


class Feature(Struct, frozen=True, forbid_unknown_fields=True):
    """A derived attribute. It is computed after its inputs took their stand-ins, and is missing where undefined."""

    attribute: Attribute
    """Only a weekday has levels, and the expression's value is the position of its level."""
    expression: Expression

    def __post_init__(self) -> None:
        has_seven_levels = isinstance(self.attribute, Nominal) and len(self.attribute.levels) == 7
        if isinstance(self.attribute, Nominal) and not (self.date_part == "weekday" and has_seven_levels):
            raise ValueError(f"the feature {self.attribute.name!r} has levels that are no weekdays")
        if self.date_part == "weekday" and not has_seven_levels:
            raise ValueError(f"the feature {self.attribute.name!r} is a weekday without its levels")

    @property
    def date_part(self) -> str | None:
        """Which of `DATE_PARTS` this is, if it is such a part of a column."""
        match self.expression:
            case Operation(operator, (str(),)) if operator in DATE_PARTS:
                return operator
        return None

    @property
    def is_calendar(self) -> bool:
        """Whether it is such a part under its usual name, which says all there is to say."""
        return bool(self.date_part) and self.attribute.name == f"{self.date_part}({min(inputs_of(self.expression))})"


def inputs_of(expression: Expression, depth: int = 0) -> set[str]:
    if depth > MAX_DEPTH:
        raise ValueError(f"a feature is nested more than {MAX_DEPTH} deep")
    if isinstance(expression, Operation):
        return set().union(*(inputs_of(argument, depth + 1) for argument in expression.arguments))
    return {expression} if isinstance(expression, str) else set()


def operate(operator: str, *arguments: Floats) -> Floats:
    """One step of a feature. It is NaN where an argument is, and where it is undefined or beyond `MAX_MAGNITUDE`."""
    with np.errstate(all="ignore"):
        values = _FUNCTIONS[operator, len(arguments)](*arguments)
    defined = np.abs(values) <= MAX_MAGNITUDE
    for argument in arguments:  # NaN ** 0 and 1 ** NaN would come out as 1
        defined = defined & ~np.isnan(argument)
    return np.where(defined, values, np.nan)
