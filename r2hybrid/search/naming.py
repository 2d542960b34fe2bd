"""Turn what a search found, in numbered columns and standardised units, into rules in the table's own terms."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from r2hybrid.data.schema import Nominal, Numeric
from r2hybrid.fitting.kernels.extents import gap_around, range_over
from r2hybrid.fitting.kernels.rowsets import Rows
from r2hybrid.fitting.limits import widened
from r2hybrid.fitting.sample import Cut, Sample
from r2hybrid.fitting.terms import NO_INPUT, Fit
from r2hybrid.search.training import Source
from r2hybrid.theory.decimals import rounded_near, threshold_in_gap
from r2hybrid.theory.rules import Condition, Factor, Interval, Limit, Model, OneOf, Rule, Term

_FAR_FROM_ZERO = 5
"""A slope is written around a centre where 0 is this many ranges away, so that the intercept need not cancel it."""
_CANCELLING = 6
"""Slopes that together swing by more than this many ranges of the target cancel each other, as those of a spectrum do.
Holding one of their inputs back would undo that, so only the prediction is limited."""
_CENTRE_ROUNDING = 0.02
"""Making a product's centre a short number may move a prediction by this share of the rule's MAD."""

Monomial = tuple[tuple[int, float], ...]
"""The factors of a term: each an input and its centre, in the table's units."""


class Namer:
    def __init__(
        self, sources: Sequence[Source], sample: Sample, margin: float | None, known: Sequence[Sequence[Cut]]
    ) -> None:
        self._sources, self._sample, self._margin = sources, sample, margin
        self.by_name = {source.name: source for source in sources if isinstance(source, Numeric | Nominal)}
        # The user wrote the thresholds of known rules, so they stay as they are.
        self._thresholds = {(cut[1], cut[2]): float(cut[2]) for cuts in known for cut in cuts if cut[0] != "in"}
        self._target_range = float(sample.target.max() - sample.target.min()) * sample.scales.target_unit
        self._columns: list[int] = sample.scales.in_terms.tolist()
        self._inputs = [source for column in self._columns if isinstance(source := sources[column], Numeric)]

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
                conditions[column] = OneOf(source.name, tuple(source.levels[level] for level in operand))
            else:
                conditions[column] = replace(source, negated=operand == [0])
        return tuple(conditions.values())

    def rule(self, conditions: tuple[Condition, ...], rows: Rows, fit: Fit, offset: float, mad: float) -> Rule:
        """The rule that covers these rows, and whose model is the fit plus `offset`."""
        fitted = self._in_table_units(fit)
        used = sorted({j for monomial, _ in fitted for j, _ in monomial})
        ranges = {j: range_over(self._sample.values[self._columns[j]], rows) for j in used}
        origins = {j: self._origin(self._inputs[j]) for j in used}
        centres = self._rounded_centres(fitted, ranges, mad)
        polynomial = _recentred(fitted, origins, centres)
        intercept = polynomial.pop(()) + offset
        terms = tuple(
            Term(polynomial[monomial], tuple(Factor(self._inputs[j].name, centre) for j, centre in monomial))
            for monomial in sorted(polynomial, key=lambda monomial: (len(monomial), monomial))
        )
        swing = sum(abs(c) * (ranges[m[0][0]][1] - ranges[m[0][0]][0]) for m, c in fitted if len(m) == 1)
        used = used if swing <= _CANCELLING * self._target_range else []
        limits = (self._limit(self._inputs[j], *ranges[j], conditions) for j in used)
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

    def _origin(self, source: Numeric) -> float:
        width = source.high - source.low
        if source.is_date or abs(source.fill) > _FAR_FROM_ZERO * width:
            return rounded_near(source.fill, width / 4, width / 4, source.is_date)
        return 0.0

    def _threshold(self, column: int, source: Numeric, threshold: float) -> float:
        """The shortest decimal that splits the training rows the same way."""
        if (column, threshold) not in self._thresholds:
            below, above = gap_around(self._sample.values[column], float(threshold))
            self._thresholds[column, threshold] = threshold_in_gap(source, below, above)
        return self._thresholds[column, threshold]

    def _limit(self, source: Numeric, low: float, high: float, conditions: Sequence[Condition]) -> Limit | None:
        """The range that the rule saw, widened. A side that the rule's own conditions close as tightly needs none."""
        if self._margin is None:
            return None
        low, high = widened(source, low, high, self._margin)
        own = next((c for c in conditions if isinstance(c, Interval) and c.attribute == source.name), None)
        needs_low = own is None or own.above is None or own.above < low
        needs_high = own is None or own.up_to is None or own.up_to > high
        if not (needs_low or needs_high):
            return None
        return Limit(source.name, low if needs_low else None, high if needs_high else None)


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
            elif len(part) == 1 and (slope := rewritten(part)) in polynomial:
                polynomial[slope] += share
                polynomial[()] += share * (slope[0][1] - part[0][1])
    return polynomial
