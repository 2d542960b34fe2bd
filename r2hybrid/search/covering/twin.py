"""The covering search in Python, for `engine="numeric"`.

It is the twin of prolog/search/r2_covering.pl, which explains it. It asks the same evaluator the same questions, and
does its arithmetic in the same order, so both learn the same theory.
"""

import heapq
import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from r2hybrid.fitting.sample import Cut

Conditions = list[Cut]
Rule = tuple[str, Conditions, str]


class _Model(NamedTuple):
    kind: str
    terms: float
    mad: float


class _Side(NamedTuple):
    conditions: Conditions
    rows: int
    new: int
    weight: float
    effective: float
    model: _Model


def _side(conditions: Conditions, description: Any) -> _Side:
    _, rows, new, (_, weight, effective), models = description
    best, *others = (_Model(*model[1:]) for model in models)
    for model in others:
        if effective >= 2 * model.terms and _raised(model, effective) < _raised(best, effective):
            best = model
    return _Side(conditions, rows, new, weight, effective, best)


def _raised(model: _Model, rows: float) -> float:
    return model.mad * (rows + model.terms) / (rows - model.terms)


def _implies(first: Cut, second: Cut) -> bool:
    if first[:2] != second[:2]:
        return False
    if first[0] == "in":
        return set(first[2]) <= set(second[2])
    return bool(first[2] >= second[2] if first[0] == ">" else first[2] <= second[2])


def _restricted(conditions: Conditions, cut: Cut) -> Conditions:
    """The evaluator's cuts always split the rows, so they tighten a condition of their kind."""
    for old in conditions:
        if old[:2] == cut[:2] == ("in", cut[1]):
            cut = ("in", cut[1], [level for level in cut[2] if level in old[2]])
    return sorted([*(old for old in conditions if old[:2] != cut[:2]), cut], key=lambda c: (c[1], c[0] == "=<"))


class _Search:
    def __init__(self, ask: Callable[[Any], Any], options: dict[str, Any]) -> None:
        self._ask, self._options = ask, options
        self._weight, self._measure, self._cut_terms = options["weight"], options["measure"], options["cut_terms"]
        self._levels = {column: levels for _, column, levels in options["levels"]}
        self._agenda: list[tuple[int, int, Conditions]] = []
        self._serials = itertools.count()

    def learn(self) -> tuple[str, list[Rule], str]:
        whole = self._described([])
        uncovered, spare = whole.rows, whole.rows - self._options["coverage"] * whole.rows + 1.0e-9
        rules: list[Rule] = []
        self._schedule([])
        while uncovered > spare and (region := self._next_region()) is not None:
            start = self._described(region)
            self._trace("region", region, start.rows, start.new)
            if start.rows < self._options["min_rows"] and region:
                continue
            (conditions, *_, model), remainders = self._specialised(start)
            uncovered = self._ask(("cover", conditions, model.kind))
            self._trace("learned", conditions, model.kind, uncovered)
            rules.append(("rule", conditions, model.kind))
            negations = [[self._negation(cut)] for cut in conditions]
            for opened in reversed(remainders if self._measure == "both" else negations):
                self._schedule(opened)
            if self._measure == "own" and region:
                self._schedule(region)
        for rule in rules if self._measure == "both" else []:
            rules = self._generalised(rule, rules)
        return "learned", rules, whole.model.kind

    def _described(self, conditions: Conditions) -> _Side:
        return _side(conditions, self._ask(("models", conditions)))

    def _trace(self, *event: Any) -> None:
        if self._options["trace"] == "true":
            self._ask(("trace", event))

    def _negation(self, cut: Cut) -> Cut:
        operator, column, operand = cut
        if operator == "in":
            return "in", column, [level for level in self._levels[column] if level not in operand]
        return ">" if operator == "=<" else "=<", column, operand

    def _schedule(self, region: Conditions) -> None:
        if count := self._ask(("uncovered", region)):
            heapq.heappush(self._agenda, (-count, next(self._serials), region))

    def _next_region(self) -> Conditions | None:
        while self._agenda:
            priority, _, region = heapq.heappop(self._agenda)
            if self._ask(("uncovered", region)) == -priority:
                return region
            self._schedule(region)
        return None

    def _specialised(self, start: _Side) -> tuple[_Side, list[Conditions]]:
        weight, draft, mad_share, remainders = self._weight, start, 1.0, []
        while draft.model.mad > 0 and weight > 0:
            best, best_quality = None, weight * (1 - mad_share) + (1 - weight) * (draft.rows / start.rows)
            slope = (1 - weight) * draft.rows / (weight * start.rows * mad_share)
            for side, other, ratio in self._candidates(draft, slope):
                quality = weight * (1 - mad_share * ratio) + (1 - weight) * (side.rows / start.rows)
                self._trace("candidate", side.conditions, side.rows, ("model", *side.model), quality)
                if quality > best_quality:
                    best, best_quality = (side, mad_share * ratio, other.conditions), quality
            if best is None:
                break
            draft, mad_share, remainder = best
            remainders.append(remainder)
        return draft, remainders

    def _candidates(self, draft: _Side, slope: float) -> Iterator[tuple[_Side, _Side, float]]:
        question = ("cuts", draft.conditions, draft.model.kind, self._options["width"], self._measure, slope)
        for _, cut, freedom, inside, outside in self._ask(question):
            one = _side(_restricted(draft.conditions, cut), inside)
            another = _side(_restricted(draft.conditions, self._negation(cut)), outside)
            for side, other in ((one, another), (another, one)):
                terms = side.model.terms + other.model.terms + (self._cut_terms + freedom)
                if side.new and self._measure == "own":
                    yield side, other, side.model.mad / draft.model.mad
                elif side.new and terms < draft.effective:
                    mad = (side.weight * side.model.mad + other.weight * other.model.mad) / draft.weight
                    both = _Model("both", terms, mad)
                    yield side, other, _raised(both, draft.effective) / _raised(draft.model, draft.effective)

    def _generalised(self, rule: Rule, rules: list[Rule]) -> list[Rule]:
        _, conditions, kind = rule
        if rule not in rules or not conditions:
            return rules
        for cut, (_, rows, own, present) in zip(conditions, self._ask(("widenings", conditions, kind)), strict=True):
            if own * rows <= present * (rows + min(self._cut_terms, rows / 4)):
                rest = [other for other in conditions if other != cut]
                wider = ("rule", rest, self._described(rest).model.kind)
                self._trace("widened", conditions, rest)
                kept = [r for r in rules if r == rule or not all(any(_implies(s, c) for s in r[1]) for c in rest)]
                return self._generalised(wider, [wider if r == rule else r for r in kept])
        return rules


def learn(ask: Callable[[Any], Any], options: dict[str, Any]) -> tuple[str, list[Rule], str]:
    return _Search(ask, options).learn()
