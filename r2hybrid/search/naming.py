"""Turn what a search found, in numbered columns and standardised units, into rules in the table's own terms."""

import math
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from r2hybrid.data.schema import Nominal, Numeric
from r2hybrid.fitting.finishing import Extrapolation
from r2hybrid.fitting.kernels.extents import gap_around, range_over
from r2hybrid.fitting.kernels.rowsets import Rows
from r2hybrid.fitting.limits import input_range
from r2hybrid.fitting.sample import Cut, Sample
from r2hybrid.fitting.terms import NO_INPUT, Fit
from r2hybrid.search.training import Source, is_flag
from r2hybrid.theory.decimals import rounded_near, threshold_in_gap
from r2hybrid.theory.rules import Condition, Factor, Interval, Limit, Model, OneOf, Rule, Term
from r2hybrid.theory.text import name_text

_FAR_FROM_ZERO = 5
"""A slope is written around a centre where 0 is this many ranges away, so that the intercept need not cancel it."""
_CANCELLING = 6
"""Slopes that together swing by more than this many ranges of the target cancel each other, as those of a spectrum do.
Holding one of their inputs back would undo that, so only the prediction is limited."""
_CENTRE_ROUNDING = 0.02
"""Making a product's centre a short number may move a prediction by this share of the rule's MAD."""
_HARMLESS = 0.5
"""A rule gets no limit of its own if going without moves it by less than this many of the target's deviations."""

Monomial = tuple[tuple[int, float], ...]
"""The factors of a term: each an input and its centre, in the table's units."""


class Namer:
    def __init__(
        self,
        sources: Sequence[Source],
        sample: Sample,
        extrapolation: Extrapolation,
        known: Sequence[Sequence[Cut]],
        adds_up: bool = False,
    ) -> None:
        self._sources, self._sample, self._extrapolation = sources, sample, extrapolation
        self._adds_up = adds_up
        self.by_name = {source.name: source for source in sources if isinstance(source, Numeric | Nominal)}
        # The user wrote the thresholds of known rules, so they stay as they are.
        self._thresholds = {(cut[1], cut[2]): float(cut[2]) for cuts in known for cut in cuts if cut[0] != "in"}
        self._target_range = float(sample.target.max() - sample.target.min()) * sample.scales.target_unit
        self._columns: list[int] = sample.scales.in_terms.tolist()
        self._inputs = [source for column in self._columns if isinstance(source := sources[column], Numeric)]

    def name_of(self, column: int) -> str:
        source = self._sources[column]
        assert isinstance(source, Numeric | Nominal)
        return name_text(source.name)

    def conditions(self, cuts: Sequence[Cut]) -> tuple[Condition, ...]:
        conditions: dict[int, Condition] = {}
        for operator, column, operand in cuts:
            source = self._sources[column]
            if isinstance(source, Numeric):
                threshold, lower = self._threshold(column, source, operand), conditions.get(column)
                above = lower.above if isinstance(lower, Interval) else None
                bounds = (threshold, None) if operator == ">" else (above, threshold)
                conditions[column] = Interval(source.name, *bounds)
            elif isinstance(source, Nominal):
                conditions[column] = _one_of(source, operator, operand, conditions.get(column))
            else:
                conditions[column] = replace(source, negated=operand == [0])
        return tuple(conditions.values())

    def rule(self, conditions: tuple[Condition, ...], rows: Rows, fit: Fit, offset: float, mad: float) -> Rule:
        """The rule that covers these rows, and whose model is the fit plus `offset`."""
        fitted = self._in_table_units(fit)
        used = sorted({j for monomial, _ in fitted for j, _ in monomial})
        ranges = {j: range_over(self._sample.values[self._columns[j]], rows) for j in used}
        origins = self._origins(fitted, ranges, conditions)
        centres = self._rounded_centres(fitted, ranges, mad)
        polynomial = _recentred(fitted, origins, centres)
        intercept = polynomial.pop(()) + offset
        terms = tuple(
            Term(polynomial[monomial], tuple(Factor(self._inputs[j].name, centre) for j, centre in monomial))
            for monomial in sorted(polynomial, key=lambda monomial: (len(monomial), monomial))
        )
        swing = sum(abs(c) * (ranges[m[0][0]][1] - ranges[m[0][0]][0]) for m, c in fitted if len(m) == 1)
        used = used if swing <= _CANCELLING * self._target_range else []
        limits = (self._limit(self._inputs[j], *ranges[j], conditions, _steepness(j, polynomial, ranges)) for j in used)
        return Rule(conditions, Model(intercept, terms, tuple(limit for limit in limits if limit)), len(rows), mad)

    def _in_table_units(self, fit: Fit) -> list[tuple[Monomial, float]]:
        terms = []
        for factors, centres, coefficient in zip(
            *(array.tolist() for array in (*fit.terms, fit.coefficients)), strict=True
        ):
            coefficient *= self._sample.scales.target_unit
            monomial = []
            for j, centre in zip(factors, centres, strict=True):
                if j != NO_INPUT:
                    coefficient /= self._inputs[j].spread
                    monomial.append((j, self._inputs[j].fill + centre * self._inputs[j].spread))
            terms.append((tuple(sorted(monomial)), coefficient))
        return terms

    def _rounded_centres(
        self, terms: list[tuple[Monomial, float]], ranges: dict[int, tuple[float, float]], mad: float
    ) -> dict[tuple[int, float], float]:
        leverages: dict[tuple[int, float], float] = {}
        for monomial, coefficient in terms:
            reaches = [max(abs(end - centre) for end in ranges[j]) for j, centre in monomial]
            for place, factor in enumerate(monomial if len(monomial) > 1 else ()):
                others = math.prod(reaches[:place] + reaches[place + 1 :])
                leverages[factor] = leverages.get(factor, 0.0) + abs(coefficient) * others
        centres = {}
        for (j, centre), leverage in leverages.items():
            slack = min(_CENTRE_ROUNDING * mad / (leverage or 1.0), (ranges[j][1] - ranges[j][0]) / 4)
            centres[j, centre] = rounded_near(centre, slack, slack, self._inputs[j].is_date)
        return centres

    def _origins(
        self,
        terms: list[tuple[Monomial, float]],
        ranges: dict[int, tuple[float, float]],
        conditions: Sequence[Condition],
    ) -> dict[int, float]:
        """The value from which each slope is measured. Where rules add up, it makes a rule's constant typical."""
        centres = {monomial[0][0]: monomial[0][1] for monomial, _ in terms if len(monomial) == 1}
        bounds = {c.attribute: (c.above, c.up_to) for c in conditions if isinstance(c, Interval)}
        origins = {}
        for j, centre in centres.items():
            source = self._inputs[j]
            own = [bound for bound in bounds.get(source.name, ()) if bound is not None]
            if not self._adds_up:
                width = source.high - source.low
                is_far = source.is_date or abs(source.fill) > _FAR_FROM_ZERO * width
                origins[j] = rounded_near(source.fill, width / 4, width / 4, source.is_date) if is_far else 0.0
            elif not conditions or is_flag(source):
                origins[j] = typical_value(source)
            elif own:
                origins[j] = own[0]
            else:
                origins[j] = _round_value(source, centre, min(source.spread, ranges[j][1] - ranges[j][0]))
        return origins

    def _threshold(self, column: int, source: Numeric, threshold: float) -> float:
        """The shortest decimal that splits the training rows the same way."""
        if (column, threshold) not in self._thresholds:
            below, above = gap_around(self._sample.values[column], float(threshold))
            self._thresholds[column, threshold] = threshold_in_gap(source, below, above)
        return self._thresholds[column, threshold]

    def _limit(
        self, source: Numeric, low: float, high: float, conditions: Sequence[Condition], steepness: float
    ) -> Limit | None:
        """The column's limit, which all rules share, unless this rule saw far less and is steep enough to harm.

        Then that side is the range that the rule saw, widened.
        """
        if self._extrapolation is None:
            return None
        shared_low, shared_high = input_range(source, source.low, source.high, self._extrapolation)
        low, high = input_range(source, low, high, self._extrapolation)
        own = next((c for c in conditions if isinstance(c, Interval) and c.attribute == source.name), None)
        lowest = shared_low if own is None or own.above is None else own.above
        highest = shared_high if own is None or own.up_to is None else own.up_to
        harmless = _HARMLESS * self._sample.scales.target_unit
        low = low if steepness * (low - lowest) > harmless else shared_low
        high = high if steepness * (highest - high) > harmless else shared_high
        return Limit(source.name, low, high)


def _steepness(j: int, polynomial: dict[Monomial, float], ranges: dict[int, tuple[float, float]]) -> float:
    """A bound on the polynomial's slope along input j, within the ranges."""
    total = 0.0
    for monomial, coefficient in polynomial.items():
        for place in (place for place, (own, _) in enumerate(monomial) if own == j):
            others = monomial[:place] + monomial[place + 1 :]
            total += abs(coefficient) * math.prod(max(abs(end - c) for end in ranges[i]) for i, c in others)
    return total


def typical_value(attribute: Numeric) -> float:
    """A round number near the median, or a flag's lower value. The first rule measures a slope from it."""
    if is_flag(attribute):
        return attribute.low
    return _round_value(attribute, attribute.fill, attribute.spread)


def _round_value(attribute: Numeric, value: float, spread: float) -> float:
    slack = max(spread / 3, 0.5 * attribute.is_whole)
    return rounded_near(value, slack, slack, attribute.is_date)


def _one_of(attribute: Nominal, operator: str, operand: Any, earlier: Condition | None) -> OneOf:
    """An ordered category may be cut by its levels' numbers, and then from both sides."""
    if operator == "in":
        levels = tuple(attribute.levels[level] for level in operand)
    else:
        count = math.floor(operand) + 1
        levels = attribute.levels[count:] if operator == ">" else attribute.levels[:count]
    if isinstance(earlier, OneOf):
        levels = tuple(level for level in levels if level in earlier.levels)
    return OneOf(attribute.name, levels)


def _recentred(
    terms: list[tuple[Monomial, float]], origins: dict[int, float], centres: dict[tuple[int, float], float]
) -> dict[Monomial, float]:
    """The same terms, with slopes written around their `origins`, and products around their rounded `centres`.

    Moving a product's centres gives off slight lower terms. The model's own take them up; the rest are left out.
    """

    def rewritten(monomial: Monomial) -> Monomial:
        return tuple((factor[0], centres[factor] if len(monomial) > 1 else origins[factor[0]]) for factor in monomial)

    polynomial = dict.fromkeys([(), *(rewritten(monomial) for monomial, _ in terms)], 0.0)
    for monomial, coefficient in terms:
        parts: list[tuple[Monomial, float]] = [((), coefficient)]
        for old, new in zip(monomial, rewritten(monomial), strict=True):  # x - old = (x - new) + (new - old)
            parts = [
                part for rest, share in parts for part in (((*rest, new), share), (rest, share * (new[1] - old[1])))
            ]
        for part, share in parts:
            if part in polynomial:
                polynomial[part] += share
            elif len(part) == 1 and part[0][0] in origins and (slope := rewritten(part)) in polynomial:
                polynomial[slope] += share
                polynomial[()] += share * (slope[0][1] - part[0][1])
    return polynomial
