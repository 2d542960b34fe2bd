"""The pieces of a theory's text, for every view that people read."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from r2hybrid.data.schema import Level, Nominal, Numeric
from r2hybrid.theory.calendar import WEEKDAYS, part_text
from r2hybrid.theory.date_parts import RANGES
from r2hybrid.theory.digits import Rounding
from r2hybrid.theory.rules import Concept, Condition, Factor, Interval, LevelTable, Limit, Model, OneOf, Rule, Term
from r2hybrid.theory.ruleset import RuleSet
from r2hybrid.theory.tariff import Entry, HeldCurve, Slope, Switch, Tariff
from r2hybrid.theory.text import (
    condition_text,
    expression_text,
    level_text,
    level_texts,
    name_text,
    number_text,
    unit_text,
    value_text,
)

EXCEPTIONS = "Exceptions, which add to the above:"
_LONGEST_LIST, _SHORTENED_LIST = 12, 8
_LONGEST_TABLE, _ROWS_AT_EACH_END = 15, 5
_DAYS_A_YEAR = 365
_COMBINATIONS = {
    "sum": "Every rule that applies adds its value.",
    "best": "Of the rules that apply, the one with the lowest MAD predicts.",
    "average": "The rules that apply are averaged.",
    "weighted": "The rules that apply are averaged, each weighted by 1 / MAD.",
}


class EffectText(NamedTuple):
    name: str
    phrase: str = ""
    """All there is to say of a slope, or a remark on a curve."""
    points: tuple[tuple[str, str], ...] = ()
    """A curve's values, each with what it adds."""
    groups: tuple[tuple[str, str], ...] = ()
    """What each group of levels adds, with its levels and rows."""


class Wording:
    """When `full`, nothing is left out and numbers have more digits. Otherwise long lists are shortened."""

    def __init__(self, theory: RuleSet, full: bool = True) -> None:
        self._theory = theory
        self._full = full
        self._rounding = Rounding(theory, full)
        self._has_shortened = False
        self.tariff = Tariff(theory)

    def heading(self) -> str:
        count, target = len(self._theory.rules), name_text(self._theory.target.name)
        return f"{count} rule{'s' * (count != 1)} for {target}, size {self._theory.size}. {self.combination()}"

    def combination(self) -> str:
        return _COMBINATIONS[self._theory.combination]

    def title(self, label: str, rule: Rule) -> str:
        return f"{label}: {_rows_text(rule.coverage)}, MAD {self.mad(rule)}"

    def mad(self, rule: Rule) -> str:
        """Where it picks or weighs the rules, it has the digits for that."""
        decides = self._theory.combination in ("best", "weighted")
        digits = 6 if decides and self._full else 4 if decides else 3
        return number_text(float(f"{rule.mad:.{digits}g}"))

    def conditions(self, conditions: Iterable[Condition]) -> list[str]:
        """Pieces to join with blanks."""
        return [f"{'AND ' * (i > 0)}{text}" for i, text in enumerate(map(self._condition, conditions))] or ["always"]

    def model(self, model: Model) -> list[str]:
        """The intercept and the terms, as pieces to join with blanks."""
        intercept = self._rounding.coefficient(model.intercept)
        return self.terms(model.terms) if intercept == "0" and model.terms else [intercept, *self._signed(model.terms)]

    def terms(self, terms: Iterable[Term]) -> list[str]:
        first, *others = self._signed(terms)
        return [first.removeprefix("+").replace(" ", "", 1), *others]

    def product(self, term: Term) -> str:
        powers = {factor: term.factors.count(factor) for factor in term.factors}
        return " * ".join(self._factor(factor) + f"^{power}" * (power > 1) for factor, power in powers.items())

    def baseline(self) -> str:
        return self._rounding.coefficient(self._theory.rules[0].model.intercept)

    def start(self) -> str:
        return f"Start from a baseline of {self.baseline()}" + (
            ", and add each effect:" if self.tariff.entries else "."
        )

    def effect(self, entry: Entry) -> EffectText:
        name = name_text(entry.attribute)
        match entry:
            case Slope():
                return EffectText(name, self._slope(entry))
            case Switch():
                when_0, when_1 = self._rounding.amounts([entry.when_0, entry.when_1])
                return EffectText(name, f"{when_1} when 1" + f", {when_0} when 0" * (when_0 != "0"))
            case HeldCurve():
                return self._curve(entry)
            case LevelTable():
                return EffectText(name, groups=self._groups(entry))

    def value(self, name: str, value: float) -> str:
        return part_text(self.tariff.date_parts.get(name), value) or value_text(self.tariff.numeric(name), value)

    def limit(self, limit: Limit) -> str:
        name = name_text(limit.attribute)
        low, high = (None if end is None else self.value(limit.attribute, end) for end in (limit.low, limit.high))
        if high is None:
            return f"{name} from {low}" if low else f"{name} unlimited"
        return f"{name} {low or 'up'} to {high}"

    def own_limits(self, rule: Rule) -> str:
        return ", ".join(map(self.limit, self.tariff.own_limits(rule)))

    def foot(self) -> list[str]:
        """Whatever else shapes a prediction. Ask for it last, since it says whether anything was shortened."""
        notes = [*self._definitions(), *self._reading_notes(), *self._limit_notes()]
        if stand_ins := self._stand_ins():
            notes.append(f"A missing or unseen value counts as: {', '.join(self._shortened(stand_ins))}")
        if self._has_shortened:
            notes.append("Long lists are shortened here. theory_.to_text() and r2hybrid show --full give the whole.")
        return notes

    def _shortened(self, texts: list[str]) -> list[str]:
        if self._full or len(texts) <= _LONGEST_LIST:
            return texts
        self._has_shortened = True
        return [*texts[:_SHORTENED_LIST], f"... {len(texts) - _SHORTENED_LIST:,} more"]

    def _condition(self, condition: Condition) -> str:
        if isinstance(condition, Interval) and (part := self.tariff.date_parts.get(condition.attribute)) in RANGES:
            low, high = RANGES[part]
            first = low if condition.above is None else max(low, math.floor(condition.above) + 1)
            last = high if condition.up_to is None else min(high, math.floor(condition.up_to))
            if first <= last:
                ends = dict.fromkeys([f"{part_text(part, first)}", f"{part_text(part, last)}".replace(":00", ":59")])
                return f"{name_text(condition.attribute)} is {' to '.join(ends)}"
        return condition_text(condition, self._theory.by_name, self._shortened)

    def _signed(self, terms: Iterable[Term]) -> Iterator[str]:
        for term in terms:
            reach = math.prod(self._reach(factor.attribute, factor.centre) for factor in term.factors)
            sign = "-" if term.coefficient < 0 else "+"
            yield f"{sign} {self._rounding.coefficient(abs(term.coefficient), reach)} * {self.product(term)}"

    def _reach(self, name: str, centre: float) -> float:
        attribute = self.tariff.numeric(name)
        return max(abs(attribute.low - centre), abs(attribute.high - centre))

    def _factor(self, factor: Factor) -> str:
        name = name_text(factor.attribute)
        if self.tariff.numeric(factor.attribute).is_date or factor.centre > 0:
            return f"({name} - {self.value(factor.attribute, factor.centre)})"
        return f"({name} + {number_text(-factor.centre)})" if factor.centre else name

    def _slope(self, slope: Slope) -> str:
        attribute = self.tariff.numeric(slope.attribute)
        step = _step(attribute)
        amount = self._rounding.coefficient(slope.coefficient * step, self._reach(slope.attribute, slope.centre) / step)
        per, start = number_text(step), self.value(slope.attribute, slope.centre)
        amount = amount if slope.coefficient < 0 else f"+{amount}"
        if attribute.is_date or slope.attribute in self.tariff.date_parts:
            unit = "hour" if self.tariff.date_parts.get(slope.attribute) == "hour" else "day"
            return f"{amount} per {unit if step == 1 else f'{per} {unit}s'} after {start}"
        return f"{amount} per {per}" + f" above {start}" * bool(slope.centre)

    def _curve(self, curve: HeldCurve) -> EffectText:
        sides = ["before its first value"] * curve.is_open_below + ["after its last value"] * curve.is_open_above
        values = [self.value(curve.attribute, x) for x, _ in curve.points]
        amounts = self._rounding.amounts([y for _, y in curve.points])
        remark = f"goes straight on {' and '.join(sides)}" if sides else ""
        return EffectText(name_text(curve.attribute), remark, tuple(zip(values, amounts, strict=True)))

    def _groups(self, table: LevelTable) -> tuple[tuple[str, str], ...]:
        groups = table.groups
        is_shortened = not self._full and len(groups) > _LONGEST_TABLE
        shown = groups[:_ROWS_AT_EACH_END] + groups[-_ROWS_AT_EACH_END:] if is_shortened else groups
        amounts = self._rounding.amounts([group.value for group in shown])
        lines = [
            (amount, f"{self._levels(table.attribute, group.levels)} ({_rows_text(group.rows)})")
            for amount, group in zip(amounts, shown, strict=True)
        ]
        if is_shortened:
            self._has_shortened = True
            lines.insert(_ROWS_AT_EACH_END, ("...", f"{len(groups) - len(shown):,} more groups"))
        return tuple(lines)

    def _levels(self, name: str, levels: Iterable[Level]) -> str:
        attribute = self._theory.by_name[name]
        assert isinstance(attribute, Nominal)
        return ", ".join(self._shortened(level_texts(attribute, levels)))

    def _definitions(self) -> Iterator[str]:
        """What the user's features and concepts stand for, and the order behind each run of levels."""
        theory = self._theory
        for feature in theory.features:
            if not feature.is_calendar:
                yield f"{name_text(feature.attribute.name)} = {expression_text(feature.expression)}"
        concepts = {c.name: c for rule in theory.rules for c in rule.conditions if isinstance(c, Concept)}
        for name, concept in concepts.items():
            yield f"{name_text(name)} means {' '.join(self.conditions(concept.conditions))}"
        for attribute in self._shown_in_runs():
            order = self._shortened([level_text(level) for level in attribute.levels if level is not None])
            yield f"{name_text(attribute.name)} has the order {', '.join(order)}"

    def _shown_in_runs(self) -> Iterable[Nominal]:
        tests = (test for rule in self._theory.rules for test in rule.tests if isinstance(test, OneOf))
        tables = (entry for entry in self.tariff.entries if isinstance(entry, LevelTable))
        lists = [(test.attribute, test.levels) for test in tests]
        lists += [(table.attribute, group.levels) for table in tables for group in table.groups]
        found = {}
        for name, levels in lists:
            attribute = self._theory.by_name[name]
            is_ordered = isinstance(attribute, Nominal) and attribute.is_ordered and attribute.levels != WEEKDAYS
            if is_ordered and isinstance(attribute, Nominal) and len(level_texts(attribute, levels)) < len(levels):
                found[name] = attribute
        return found.values()

    def _reading_notes(self) -> Iterator[str]:
        theory, entries = self._theory, self.tariff.entries
        if any(isinstance(entry, Slope) and entry.centre for entry in entries):
            yield "A slope also holds below its starting value, with the opposite sign."
        if any(isinstance(entry, HeldCurve) for entry in entries):
            yield "A curve runs straight between the values shown, and stays level beyond them."
        terms = [term for rule in theory.all_rules[self.tariff.has_baseline :] for term in rule.model.terms]
        in_formulas = {factor.attribute for term in (*terms, *self.tariff.other_terms) for factor in term.factors}
        if any(self.tariff.numeric(name).is_date for name in in_formulas):
            yield "A difference of dates is in days."
        units = [
            f"{name_text(attribute.name)} is in {unit.removesuffix('.')}"
            for attribute in (theory.target, *theory.inputs)
            if isinstance(attribute, Numeric) and (unit := unit_text(attribute.time_kind, attribute.unit))
        ]
        if units:
            yield f"{', '.join(units)}."

    def _limit_notes(self) -> Iterator[str]:
        theory = self._theory
        if shared := [self.limit(limit) for limit in self.tariff.shared_limits.values()]:
            yield f"Slopes and formulas hold their values within these limits: {', '.join(self._shortened(shared))}"
        if any(map(self.tariff.own_limits, theory.all_rules)):
            yield "A rule with limits of its own holds its values within those" + " instead" * bool(shared) + "."
        if theory.limits:
            yield "The prediction is held between {} and {}.".format(*map(number_text, theory.limits))

    def _stand_ins(self) -> list[str]:
        """Columns that had gaps in training come first, so that a shortened list keeps them."""
        features = (feature.attribute for feature in self._theory.features if not feature.date_part)
        attributes = sorted(
            (*self._theory.inputs, *features), key=lambda a: isinstance(a, Nominal) or not a.has_missing
        )
        return [
            f"{name_text(a.name)} = {level_text(a.fill) if isinstance(a, Nominal) else value_text(a, a.fill)}"
            for a in attributes
        ]


def _rows_text(count: int) -> str:
    return f"{count} row{'s' * (count != 1)}"


def _step(attribute: Numeric) -> float:
    """A round amount of about the column's spread, by which to state its slope."""
    if attribute.is_date and attribute.spread > _DAYS_A_YEAR / 2:
        return _DAYS_A_YEAR
    step = float(f"1e{math.floor(math.log10(2 * attribute.spread))}") if attribute.spread else 1.0
    return max(step, 1.0) if attribute.is_whole else step
