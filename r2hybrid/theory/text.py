"""Names, numbers and conditions as text, in the table's own names and units."""

import json
import math
import re
from collections.abc import Callable, Iterable, Mapping
from itertools import groupby
from typing import Any

import numpy as np

from r2hybrid.data.columns import MICROSECONDS_A_DAY
from r2hybrid.data.schema import Attribute, Level, Nominal, Numeric, TimeKind
from r2hybrid.theory.features import Expression, Operation
from r2hybrid.theory.rules import Concept, Condition, Missing, OneOf

_FEW_LEVELS = 5
_SHORTEST_RUN = 3
_PLAIN = re.compile(r"[^\W\d]\w*(\([\w,]+\))?")
_TIME_UNITS = {"duration": "days", "time_of_day": "hours since midnight"}
_Shorten = Callable[[list[str]], list[str]]


def name_text(name: str) -> str:
    """A name or level: bare if it is one word, and otherwise quoted, with control characters spelt out."""
    if _PLAIN.fullmatch(name):
        return name
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in json.dumps(name, ensure_ascii=False))


def level_text(level: Level) -> str:
    return "(missing)" if level is None else name_text(level)


def level_texts(attribute: Nominal, levels: Iterable[Level]) -> list[str]:
    """Ordered levels stand in their order, and neighbours become a run such as "Monday to Friday"."""
    if not attribute.is_ordered:
        return list(map(level_text, levels))
    wanted = set(levels)
    positions = sorted(attribute.positions[level] for level in wanted if level is not None)
    texts = []
    for _, run in groupby(enumerate(positions), lambda pair: pair[1] - pair[0]):
        names = [level_text(attribute.levels[position]) for _, position in run]
        texts += [f"{names[0]} to {names[-1]}"] if len(names) >= _SHORTEST_RUN else names
    return texts + [level_text(None)] * (None in wanted)


def number_text(value: float) -> str:
    """The shortest text that reads back as this very number."""
    return repr(float(value) + 0.0).removesuffix(".0")


def value_text(attribute: Numeric, value: float) -> str:
    if not attribute.is_date or abs(value) > 1e8:
        return number_text(value)
    stamp = np.datetime_as_string(np.datetime64(round(value * MICROSECONDS_A_DAY), "us"), unit="auto")
    return str(stamp).replace("T", " ")


def unit_text(time_kind: TimeKind | None, unit: str) -> str:
    """What a column's numbers count, or nothing."""
    return _TIME_UNITS[time_kind] if time_kind else "".join(filter(str.isprintable, unit))


def expression_text(expression: Expression, nested: bool = False) -> str:
    if not isinstance(expression, Operation):
        text = name_text(expression) if isinstance(expression, str) else number_text(expression)
        return f"({text})" if nested and text.startswith("-") else text
    if expression.operator.isidentifier():
        return f"{expression.operator}({', '.join(map(expression_text, expression.arguments))})"
    arguments = [expression_text(argument, nested=True) for argument in expression.arguments]
    text = f" {expression.operator} ".join(arguments) if len(arguments) == 2 else f"-{arguments[0]}"
    return f"({text})" if nested else text


def condition_text(condition: Condition, by_name: Mapping[str, Attribute], shorten: _Shorten = list) -> str:
    if isinstance(condition, Concept):
        return "not " * condition.negated + name_text(condition.name)
    name, attribute = name_text(condition.attribute), by_name[condition.attribute]
    if isinstance(condition, Missing):
        return f"{name} is {'not ' * condition.negated}missing"
    if isinstance(condition, OneOf):
        assert isinstance(attribute, Nominal)
        return f"{name} {_among_text(attribute, condition.levels, shorten)}"
    assert isinstance(attribute, Numeric)
    if condition.above is None or condition.up_to is None:
        is_lower = condition.up_to is None
        value, is_moved = _bound_text(attribute, condition.above if is_lower else condition.up_to)
        return f"{name} {('>', '>=')[is_moved] if is_lower else ('<=', '<')[is_moved]} {value}"
    (low, low_moved), (high, high_moved) = (_bound_text(attribute, b) for b in (condition.above, condition.up_to))
    return f"{low} {('<', '<=')[low_moved]} {name} {('<=', '<')[high_moved]} {high}"


def _among_text(attribute: Nominal, levels: tuple[Level, ...], shorten: _Shorten) -> str:
    if attribute.is_ordered and levels:
        *others, last = shorten(level_texts(attribute, levels))
        return f"is {', '.join(others)} or {last}" if others else f"is {last}"
    if len(levels) > max(_FEW_LEVELS, len(attribute.levels) - len(levels)):
        wanted = set(levels)
        others = [level_text(level) for level in attribute.levels if level not in wanted]
        return f"not in {{{', '.join(shorten(others))}}}"
    listed = ", ".join(shorten(level_texts(attribute, levels)))
    return f"= {listed}" if len(levels) == 1 else f"in {{{listed}}}"


def _bound_text(attribute: Numeric, bound: Any) -> tuple[str, bool]:
    """A user's `x >= 4` is kept as x above the float just below 4. If so, this gives "4" and True."""
    following = math.nextafter(bound, math.inf)
    is_moved = len(repr(following)) + 5 < len(repr(bound)) or (bound < 0 and following == 0)
    return value_text(attribute, following if is_moved else bound), is_moved
