"""A theory arranged for a reader: a baseline, effects from strongest to weakest, and limits stated once."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from typing import NamedTuple

from r2hybrid.data.schema import Numeric
from r2hybrid.theory.date_parts import RANGES
from r2hybrid.theory.rules import Curve, LevelTable, Limit, Model, Rule, Term
from r2hybrid.theory.ruleset import RuleSet

Points = tuple[tuple[float, float], ...]


class Slope(NamedTuple):
    attribute: str
    coefficient: float
    centre: float
    strength: float
    limit: Limit

    def height(self, value: float) -> float:
        return self.coefficient * (value - self.centre)


class Switch(NamedTuple):
    """A slope on a column that is held between 0 and 1, and had no other values."""

    attribute: str
    when_0: float
    when_1: float
    strength: float


class HeldCurve(NamedTuple):
    """A curve that is cut or lengthened to end at its limits. It stays level beyond an end that is not open."""

    attribute: str
    points: Points
    strength: float
    is_open_below: bool
    is_open_above: bool


Entry = Slope | Switch | HeldCurve | LevelTable


class Tariff:
    """If a sum's first rule always applies, its parts are `entries`, and `other_terms` is what remains of it.

    A first rule that has products and no effects, as in format 1, reads better as one formula.
    """

    def __init__(self, theory: RuleSet) -> None:
        self._theory = theory
        first = theory.rules[0]
        is_one_formula = not first.model.effects and any(len(term.factors) > 1 for term in first.model.terms)
        self.has_baseline = theory.combination == "sum" and not first.conditions and not is_one_formula
        model = first.model if self.has_baseline else Model(0.0)
        uses = Counter(factor.attribute for term in model.terms for factor in term.factors)
        uses.update(effect.attribute for effect in model.effects)
        limits = {limit.attribute: limit for limit in model.limits}
        entries: list[Entry] = []
        self.other_terms: list[Term] = []
        for term in model.terms:
            name = term.factors[0].attribute
            if len(term.factors) == 1 and uses[name] == 1:
                entries.append(_straight(self.numeric(name), term, limits.get(name, Limit(name))))
            else:
                self.other_terms.append(term)
        for effect in model.effects:
            limit = limits.get(effect.attribute, Limit(effect.attribute))
            entries.append(held(effect, limit) if isinstance(effect, Curve) else effect)
        self.entries = sorted(entries, key=lambda entry: -entry.strength)
        self._switches = {entry.attribute for entry in entries if isinstance(entry, Switch)}
        self.date_parts = {f.attribute.name: f.date_part for f in theory.features if f.date_part}
        self.shared_limits = self._commonest_limits()

    def numeric(self, name: str) -> Numeric:
        attribute = self._theory.by_name[name]
        assert isinstance(attribute, Numeric)
        return attribute

    def own_limits(self, rule: Rule) -> list[Limit]:
        """Where the rule differs from `shared_limits`. One with two open sides lifts a shared limit."""
        return [
            limit
            for limit in self._limits_on_terms(rule)
            if limit != self.shared_limits.get(limit.attribute, Limit(limit.attribute))
        ]

    def _commonest_limits(self) -> dict[str, Limit]:
        counts: defaultdict[str, Counter[Limit]] = defaultdict(Counter)
        for rule in self._theory.all_rules:
            for limit in self._limits_on_terms(rule):
                counts[limit.attribute][limit] += 1
        shared = {}
        for name in filter(counts.__contains__, self._theory.by_name):
            ((limit, count),) = counts[name].most_common(1)
            if limit != Limit(name) and (count > 1 or len(counts[name]) == 1 or self.has_baseline):
                shared[name] = limit
        return shared

    def _limits_on_terms(self, rule: Rule) -> list[Limit]:
        """A limit for each attribute of the rule's terms, which is open where there is none that could matter."""
        limits = {limit.attribute: limit for limit in rule.model.limits if not self._is_idle(limit)}
        names = dict.fromkeys(factor.attribute for term in rule.model.terms for factor in term.factors)
        shown_elsewhere = self._switches if rule is self._theory.rules[0] else set()
        return [limits.get(name, Limit(name)) for name in names if name not in shown_elsewhere]

    def _is_idle(self, limit: Limit) -> bool:
        """A part of a date cannot leave its range."""
        part = self.date_parts.get(limit.attribute)
        if part not in RANGES:
            return False
        low, high = RANGES[part]
        return (limit.low is None or limit.low <= low) and (limit.high is None or limit.high >= high)


def _straight(attribute: Numeric, term: Term, limit: Limit) -> Slope | Switch:
    strength = abs(term.coefficient) * attribute.spread
    slope = Slope(attribute.name, term.coefficient, term.factors[0].centre, strength, limit)
    is_flag = attribute.is_whole and not attribute.is_date and (attribute.low, attribute.high) == (0, 1)
    if is_flag and (limit.low, limit.high) == (0, 1):
        return Switch(attribute.name, slope.height(0), slope.height(1), strength)
    return slope


def held(curve: Curve, limit: Limit) -> HeldCurve:
    low = -math.inf if limit.low is None else limit.low
    high = math.inf if limit.high is None else limit.high
    xs = [x for x, _ in curve.points]
    kept = sorted({x for x in (low, *xs, high) if low <= x <= high and math.isfinite(x)})
    if len(kept) == 1 and low < high:  # the limit lies beyond the points, and the open side needs a direction
        width = xs[-1] - xs[0]
        kept = [high - width, high] if limit.low is None else [low, low + width]
    points = tuple((x, _height(curve.points, xs, x)) for x in kept)
    return HeldCurve(curve.attribute, points, curve.strength, limit.low is None, limit.high is None)


def _height(points: Points, xs: list[float], x: float) -> float:
    right = bisect_right(xs, x, 1, len(xs) - 1)
    (x0, y0), (x1, y1) = points[right - 1], points[right]
    return y1 if x == x1 else y0 + (y1 - y0) * (x - x0) / (x1 - x0)
