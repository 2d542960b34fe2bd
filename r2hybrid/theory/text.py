"""A theory as text, in the table's own names and units, with enough digits to work by hand."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from r2hybrid.data.columns import MICROSECONDS_A_DAY
from r2hybrid.data.schema import Attribute, Level, Nominal, Numeric, TimeKind
from r2hybrid.theory.features import Expression, Operation
from r2hybrid.theory.rules import Concept, Condition, Factor, Limit, Missing, Model, OneOf, Rule, Term
from r2hybrid.theory.ruleset import RuleSet

_WIDTH = 100
_ROUNDING = 2e-4
"""The share of the target's spread that rounding the printed coefficients may cost."""
_FEW_LEVELS = 5
_PLAIN = re.compile(r"[^\W\d]\w*(\([\w,]+\))?")
_TIME_UNITS = {"duration": "days", "time_of_day": "hours since midnight"}
_COMBINATIONS = {
    "sum": "Every rule that applies adds its value.",
    "best": "Of the rules that apply, the one with the lowest MAD predicts.",
    "average": "The rules that apply are averaged.",
    "weighted": "The rules that apply are averaged, each weighted by 1 / MAD.",
}


def name_text(name: str) -> str:
    """A name or level: bare if it is one word, and otherwise quoted, with control characters spelt out."""
    if _PLAIN.fullmatch(name):
        return name
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in json.dumps(name, ensure_ascii=False))


def level_text(level: Level) -> str:
    return "(missing)" if level is None else name_text(level)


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
    if expression.operator.isalpha():
        return f"{expression.operator}({', '.join(map(expression_text, expression.arguments))})"
    arguments = [expression_text(argument, nested=True) for argument in expression.arguments]
    text = f" {expression.operator} ".join(arguments) if len(arguments) == 2 else f"-{arguments[0]}"
    return f"({text})" if nested else text


def condition_text(condition: Condition, by_name: Mapping[str, Attribute]) -> str:
    if isinstance(condition, Concept):
        return "not " * condition.negated + name_text(condition.name)
    name, attribute = name_text(condition.attribute), by_name[condition.attribute]
    if isinstance(condition, Missing):
        return f"{name} is {'not ' * condition.negated}missing"
    if isinstance(condition, OneOf):
        assert isinstance(attribute, Nominal)
        others = [level for level in attribute.levels if level not in condition.levels]
        if len(condition.levels) > max(_FEW_LEVELS, len(others)):
            return f"{name} not in {{{', '.join(map(level_text, others))}}}"
        levels = ", ".join(map(level_text, condition.levels))
        return f"{name} = {levels}" if len(condition.levels) == 1 else f"{name} in {{{levels}}}"
    assert isinstance(attribute, Numeric)
    if condition.above is None or condition.up_to is None:
        is_lower = condition.up_to is None
        value, is_moved = _bound_text(attribute, condition.above if is_lower else condition.up_to)
        return f"{name} {('>', '>=')[is_moved] if is_lower else ('<=', '<')[is_moved]} {value}"
    (low, low_moved), (high, high_moved) = (_bound_text(attribute, b) for b in (condition.above, condition.up_to))
    return f"{low} {('<', '<=')[low_moved]} {name} {('<=', '<')[high_moved]} {high}"


def _bound_text(attribute: Numeric, bound: Any) -> tuple[str, bool]:
    """A user's `x >= 4` is kept as x above the float just below 4. If so, this gives "4" and True."""
    following = math.nextafter(bound, math.inf)
    is_moved = len(repr(following)) + 5 < len(repr(bound)) or (bound < 0 and following == 0)
    return value_text(attribute, following if is_moved else bound), is_moved


class Wording:
    """The pieces of one theory's text, for every view that people read."""

    def __init__(self, theory: RuleSet) -> None:
        self._theory = theory
        summed = [rule.model.size for rule in theory.all_rules]
        count = sum(summed) if theory.combination == "sum" else max(summed)
        self._tolerance = _ROUNDING * theory.target.spread / math.sqrt(count)

    def combination(self) -> str:
        return _COMBINATIONS[self._theory.combination]

    def conditions(self, conditions: Iterable[Condition]) -> list[str]:
        """Pieces to join with blanks."""
        texts = (condition_text(condition, self._theory.by_name) for condition in conditions)
        return [f"{'AND ' * (i > 0)}{text}" for i, text in enumerate(texts)] or ["always"]

    def model(self, model: Model) -> list[str]:
        """Pieces to join with blanks."""
        return [self._rounded(model.intercept, 1.0), *(self._term(term) for term in model.terms)]

    def limit(self, limit: Limit) -> str:
        name = name_text(limit.attribute)
        if limit.high is None:
            return f"{name} from {self._value(limit.attribute, limit.low)}"
        lower = "up" if limit.low is None else self._value(limit.attribute, limit.low)
        return f"{name} {lower} to {self._value(limit.attribute, limit.high)}"

    def definitions(self) -> list[str]:
        """What the user's features and concepts stand for."""
        theory = self._theory
        concepts = {c.name: c for rule in theory.rules for c in rule.conditions if isinstance(c, Concept)}
        return [
            *(f"{name_text(f.attribute.name)} = {expression_text(f.expression)}" for f in theory.features),
            *(f"{name_text(name)} means {' '.join(self.conditions(c.conditions))}" for name, c in concepts.items()),
        ]

    def stand_ins(self) -> list[str]:
        return [
            f"{name_text(a.name)} = {level_text(a.fill) if isinstance(a, Nominal) else value_text(a, a.fill)}"
            for a in (*self._theory.inputs, *(feature.attribute for feature in self._theory.features))
        ]

    def notes(self) -> list[str]:
        """Whole sentences on whatever else shapes a prediction."""
        theory, notes = self._theory, []
        models = [rule.model for rule in theory.all_rules]
        if any(model.limits for model in models):
            notes.append("In a rule's formula, a value beyond that rule's limits counts as the nearest limit.")
        if any(self._numeric(f.attribute).is_date for model in models for term in model.terms for f in term.factors):
            notes.append("A difference of dates is in days.")
        for attribute in (theory.target, *theory.inputs):
            if isinstance(attribute, Numeric) and (unit := unit_text(attribute.time_kind, attribute.unit)):
                notes.append(f"{name_text(attribute.name)} is in {unit.removesuffix('.')}.")
        if theory.limits:
            notes.append("The prediction is held between {} and {}.".format(*map(number_text, theory.limits)))
        return notes

    def _numeric(self, name: str) -> Numeric:
        attribute = self._theory.by_name[name]
        assert isinstance(attribute, Numeric)
        return attribute

    def _value(self, name: str, value: float | None) -> str:
        return "any" if value is None else value_text(self._numeric(name), value)

    def _term(self, term: Term) -> str:
        reach = math.prod(self._reach(factor) for factor in term.factors)
        powers = {factor: term.factors.count(factor) for factor in term.factors}
        factors = (self._factor(factor) + (f"^{power}" if power > 1 else "") for factor, power in powers.items())
        sign = "-" if term.coefficient < 0 else "+"
        return f"{sign} {self._rounded(abs(term.coefficient), reach)} * {' * '.join(factors)}"

    def _reach(self, factor: Factor) -> float:
        attribute = self._numeric(factor.attribute)
        return max(abs(attribute.low - factor.centre), abs(attribute.high - factor.centre))

    def _factor(self, factor: Factor) -> str:
        name, attribute = name_text(factor.attribute), self._numeric(factor.attribute)
        if attribute.is_date or factor.centre > 0:
            return f"({name} - {value_text(attribute, factor.centre)})"
        return f"({name} + {number_text(-factor.centre)})" if factor.centre else name

    def _rounded(self, coefficient: float, reach: float) -> str:
        if abs(coefficient) * reach < 1e-6 * self._tolerance:  # only rounding keeps it from 0
            return "0"
        for digits in range(3, 18):
            rounded = float(f"{coefficient:.{digits}g}")
            if abs(rounded - coefficient) * reach <= self._tolerance:
                break
        return number_text(rounded)


def theory_text(theory: RuleSet) -> str:
    wording = Wording(theory)
    count = len(theory.rules)
    lines = [f"{count} rule{'s' * (count != 1)} for {name_text(theory.target.name)}, size {theory.size}."]
    lines[0] += f" {wording.combination()}"
    for number, rule in enumerate(theory.rules, 1):
        lines += ["", *_rule_lines(wording, theory, f"Rule {number}", rule, wording.conditions(rule.conditions))]
    if theory.fallback:
        lines += ["", *_rule_lines(wording, theory, "Otherwise", theory.fallback, ["no rule applies"])]
    lines += ["", *wording.definitions(), *wording.notes()]
    if stand_ins := wording.stand_ins():
        lines += _wrapped("A missing or unseen value counts as:", _listed(stand_ins), indent=2)
    return "\n".join(lines).rstrip()


def _rule_lines(wording: Wording, theory: RuleSet, title: str, rule: Rule, conditions: list[str]) -> list[str]:
    verb = "add" if theory.combination == "sum" and rule.conditions else f"{name_text(theory.target.name)} ="
    limits = _listed([wording.limit(limit) for limit in rule.model.limits])
    return [
        f"{title}: {rule.coverage} rows, MAD {number_text(float(f'{rule.mad:.4g}'))}",
        *_wrapped("  IF  ", conditions),
        *_wrapped(f"  THEN {verb}", wording.model(rule.model)),
        *(_wrapped("  limits:", limits) if limits else []),
    ]


def _listed(pieces: list[str]) -> list[str]:
    return [f"{piece}," for piece in pieces[:-1]] + pieces[-1:]


def _wrapped(lead: str, pieces: list[str], indent: int = 7) -> list[str]:
    """Lines that break only between pieces."""
    lines = [f"{lead} {pieces[0]}"]
    for piece in pieces[1:]:
        if len(lines[-1]) + len(piece) < _WIDTH:
            lines[-1] += f" {piece}"
        else:
            lines.append(" " * indent + piece)
    return lines
