"""The covering search in Python, for `engine="numeric"`.

It is the twin of r2_covering.pl, r2_drafting.pl and r2_widening.pl in prolog/search/, which explain it. It asks the
same evaluator the same questions, and does its arithmetic in the same order, so both learn the same theory. It lacks
only what a background file needs.
"""

import heapq
import itertools
from collections.abc import Iterator
from typing import NamedTuple

from r2hybrid.bridge.terms import Term
from r2hybrid.fitting.sample import Cut
from r2hybrid.search.covering import twin_prices as prices
from r2hybrid.search.covering.twin_prices import Model
from r2hybrid.search.questions import Answerer, Conditions

Rule = tuple[str, Conditions, str]
"""("rule", conditions, kind of model), as Prolog answers."""


class _Region(NamedTuple):
    conditions: Conditions
    rows: int
    uncovered: int
    weight: float
    effective_rows: float
    model: Model

    @property
    def rule(self) -> Rule:
        return "rule", self.conditions, self.model.kind


class _Draft(NamedTuple):
    region: _Region
    mad_share: float
    quality: float
    remainders: list[_Region]
    """Newest first."""


class _Split(NamedTuple):
    kept: _Region
    left: _Region
    freedom: int


def learn(ask: Answerer, options: dict[str, Term]) -> tuple[str, list[Rule], str]:
    return _Search(ask, options).learn()


class _Search:
    def __init__(self, ask: Answerer, options: dict[str, Term]) -> None:
        self._ask = ask
        self._weight = options["weight"]
        self._measure = options["measure"]
        self._coverage = options["coverage"]
        self._min_rows = options["min_rows"]
        self._is_traced = options["trace"] == "true"
        self._cut_terms = prices.cut_terms(options["rows"], options["columns"])
        self._levels = {column: levels for _, column, levels in options["levels"]}
        self._agenda: list[tuple[int, int, _Region]] = []
        self._serials = itertools.count()

    # r2_covering.pl

    def learn(self) -> tuple[str, list[Rule], str]:
        self._ask(("use_prices", prices.EVALUATOR_PRICES))
        whole = self._described([])
        self._schedule(whole)
        uncovered = whole.rows
        spare = whole.rows - self._coverage * whole.rows + 1.0e-9
        rules: list[Rule] = []
        while uncovered > spare and (region := self._next_region()):
            self._trace("region", region.conditions, region.rows, region.uncovered)
            if region.rows >= self._min_rows or not region.conditions:
                draft = self._specialised(region)
                rules.append(draft.region.rule)
                uncovered = self._cover(draft.region)
                self._follow_up(region.conditions, draft)
        if self._measure == "both":
            for rule in rules:
                rules = self._widened(rule, rules)
        return "learned", rules, whole.model.kind

    def _cover(self, region: _Region) -> int:
        uncovered: int = self._ask(("cover", region.conditions, region.model.kind))
        self._trace("learned", region.conditions, region.model.kind, uncovered)
        return uncovered

    def _follow_up(self, start: Conditions, draft: _Draft) -> None:
        if self._measure == "both":
            for remainder in draft.remainders:
                self._schedule(remainder)
            return
        for cut in reversed(draft.region.conditions):
            self._open([self._negation(cut)])
        if start:
            self._open(start)

    def _open(self, conditions: Conditions) -> None:
        if self._ask(("uncovered", conditions)):
            self._schedule(self._described(conditions))

    def _schedule(self, region: _Region) -> None:
        if region.uncovered:
            heapq.heappush(self._agenda, (-region.uncovered, next(self._serials), region))

    def _next_region(self) -> _Region | None:
        while self._agenda:
            *_, first = heapq.heappop(self._agenda)
            uncovered = self._ask(("uncovered", first.conditions)) if self._measure == "own" else first.uncovered
            if uncovered == first.uncovered:
                return first
            self._schedule(first._replace(uncovered=uncovered))
        return None

    # r2_drafting.pl

    def _specialised(self, region: _Region) -> _Draft:
        draft = _Draft(region, 1.0, prices.quality(self._weight, 1.0, 1.0), [])
        while True:
            best = draft
            for split in self._splits(region.rows, draft):
                candidate = self._narrowed(region.rows, draft, split)
                if candidate and candidate.quality > best.quality:
                    best = candidate
            if best is draft:
                return draft
            draft = best

    def _splits(self, first_rows: int, draft: _Draft) -> Iterator[_Split]:
        whole = draft.region
        if whole.model.mad <= 0 or self._weight <= 0 or whole.rows < 2 * self._min_rows:
            return
        slope = (1 - self._weight) * whole.rows / (self._weight * first_rows * draft.mad_share)
        question = ("cuts", whole.conditions, whole.model.kind, prices.WIDTHS[self._measure], self._measure, slope)
        for _, cut, freedom, inside_rows, outside_rows in self._ask(question):
            inside = _region_of(_restricted(whole.conditions, cut), inside_rows)
            outside = _region_of(_restricted(whole.conditions, self._negation(cut)), outside_rows)
            yield _Split(inside, outside, freedom)
            yield _Split(outside, inside, freedom)

    def _narrowed(self, first_rows: int, draft: _Draft, split: _Split) -> _Draft | None:
        kept = split.kept
        ratio = self._mad_ratio(draft.region, split) if kept.uncovered else None
        if ratio is None:
            return None
        mad_share = draft.mad_share * ratio
        quality = prices.quality(self._weight, mad_share, kept.rows / first_rows)
        self._trace("candidate", kept.conditions, kept.rows, ("model", *kept.model), quality)
        return _Draft(kept, mad_share, quality, [split.left, *draft.remainders])

    def _mad_ratio(self, whole: _Region, split: _Split) -> float | None:
        kept, left, freedom = split
        if self._measure == "own":
            return kept.model.mad / whole.model.mad
        terms = kept.model.terms + left.model.terms + (self._cut_terms + freedom)
        if terms >= whole.effective_rows:
            return None
        mad = (kept.weight * kept.model.mad + left.weight * left.model.mad) / whole.weight
        after = prices.expected_mad(Model("both", terms, mad), whole.effective_rows)
        return after / prices.expected_mad(whole.model, whole.effective_rows)

    # r2_widening.pl

    def _widened(self, rule: Rule, rules: list[Rule]) -> list[Rule]:
        fewer = self._without_needless_condition(rule) if rule in rules else None
        if fewer is None:
            return rules
        wider = self._described(fewer).rule
        self._trace("widened", rule[1], fewer)
        kept = [other for other in rules if other == rule or not _subsumes(fewer, other[1])]
        kept[kept.index(rule)] = wider
        return self._widened(wider, kept)

    def _without_needless_condition(self, rule: Rule) -> Conditions | None:
        _, conditions, kind = rule
        if not conditions:
            return None
        for condition, added in zip(conditions, self._ask(("widenings", conditions, kind)), strict=True):
            if prices.widening_pays(self._cut_terms, *added[1:]):
                return [other for other in conditions if other != condition]
        return None

    # r2_covering_state.pl and r2_conditions.pl

    def _described(self, conditions: Conditions) -> _Region:
        return _region_of(conditions, self._ask(("models", conditions)))

    def _trace(self, *event: Term) -> None:
        if self._is_traced:
            self._ask(("trace", event))

    def _negation(self, cut: Cut) -> Cut:
        operator, column, operand = cut
        if operator == "in":
            return "in", column, sorted(set(self._levels[column]).difference(operand))
        return ">" if operator == "=<" else "=<", column, operand


def _region_of(conditions: Conditions, description: Term) -> _Region:
    _, rows, uncovered, (_, weight, effective_rows), models = description
    model = prices.best_model(effective_rows, [Model(*model[1:]) for model in models])
    return _Region(conditions, rows, uncovered, weight, effective_rows, model)


def _restricted(conditions: Conditions, cut: Cut) -> Conditions:
    """The evaluator's cuts always split the rows, so a new bound is tighter than an old one of its kind."""
    operator, column, operand = cut
    others = []
    for old in conditions:
        if old[:2] != (operator, column):
            others.append(old)
        elif operator == "in":
            operand = sorted(set(operand).intersection(old[2]))
    return sorted([*others, (operator, column, operand)], key=_place_in_normal_form)


def _place_in_normal_form(cut: Cut) -> tuple[int, bool]:
    operator, column, _ = cut
    return column, operator == "=<"


def _subsumes(general: Conditions, specific: Conditions) -> bool:
    return all(any(_implies(stricter, condition) for stricter in specific) for condition in general)


def _implies(first: Cut, second: Cut) -> bool:
    if first[:2] != second[:2]:
        return False
    if first[0] == "in":
        return set(first[2]) <= set(second[2])
    return bool(first[2] >= second[2] if first[0] == ">" else first[2] <= second[2])
