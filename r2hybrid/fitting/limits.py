"""How far a theory may go beyond what training saw."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from msgspec.structs import replace

from r2hybrid.data.schema import Floats, Numeric
from r2hybrid.fitting.kernels.extents import piled_ends
from r2hybrid.theory.decimals import rounded_near
from r2hybrid.theory.rules import Curve, Interval, Limit, Rule
from r2hybrid.theory.theory import Theory

USUAL_MARGIN = 0.1
"""By default, inputs and predictions may pass the training range by this share of it."""
_TREND_MARGIN = 0.5
"""A trend goes on for as long as it was seen to be straight, which is at least the outer half of the range."""
_DATE_TREND_MARGIN = 1.0
"""Later dates are the ordinary use of a table in time, so they get further."""
_OUTER_SHARE = 0.2
"""A trend is tested on the rows in this outermost share of the range."""
_LEAST_OUTER_ROWS, _MOST_OUTER_ROWS = 20, 300
"""Fewer rows show nothing, and a slope that these many cannot confirm hardly matters beside the noise."""
_SLOPE_TOLERANCE = 0.3
"""There, the rows' own slope lies within this share of the theory's, by two standard errors."""


class Trend(NamedTuple):
    """A slope that the rows at one end of a column bear out."""

    attribute: Numeric
    side: int
    """1 for the upper end, and -1 for the lower."""
    changes: Floats
    """For some of those rows, how the prediction changes from that end to the trend's limit."""


def widened(attribute: Numeric, low: float, high: float, share: float) -> tuple[float, float]:
    """A range with a margin of this share on each side, rounded inward by up to half of the margin."""
    margin = share * (high - low)
    return (
        rounded_near(low - margin, 0.0, margin / 2, attribute.is_date),
        0.0 - rounded_near(-high - margin, 0.0, margin / 2, attribute.is_date),
    )


def input_range(
    attribute: Numeric, low: float, high: float, extrapolation: float | Literal["auto"]
) -> tuple[float, float]:
    """`widened`, but only to values that the column could have: whole if it is, and on its side of zero.

    By default a date gets no margin: what the last weeks did says little of the next, unless it is a trend.
    """
    usual = 0.0 if attribute.is_date else USUAL_MARGIN
    low, high = widened(attribute, low, high, usual if extrapolation == "auto" else extrapolation)
    if attribute.is_whole:
        low, high = float(math.ceil(low)), float(math.floor(high))
    return _on_its_side(attribute, low), _on_its_side(attribute, high)


def _on_its_side(attribute: Numeric, value: float) -> float:
    """A column that never crossed zero is not taken to."""
    if attribute.is_date:
        return value
    return max(value, 0.0) if attribute.low >= 0 else min(value, 0.0) if attribute.high <= 0 else value


def prediction_limits(target: Numeric, y: Floats, margin: float, trends: list[Trend]) -> tuple[float, float]:
    """The target's range, widened by the margin and the trends, but not where rows pile up and never across zero."""
    if np.all((y == target.low) | (y == target.high)):  # the mean of a yes or no lies between the two
        return target.low, target.high
    fall = sum(min(trend.changes.min(), 0.0) for trend in trends)
    rise = sum(max(trend.changes.max(), 0.0) for trend in trends)
    low, high = widened(target, target.low + fall, target.high + rise, margin)
    floor, ceiling = piled_ends(y)
    return max(_on_its_side(target, low), floor), min(_on_its_side(target, high), ceiling)


def with_trends(theory: Theory, trends: list[Trend]) -> Theory:
    """The theory with the limits on its inputs moved out, so that the trends continue."""
    if not trends:
        return theory
    ends = {(trend.attribute.name, trend.side): _trend_end(trend.attribute, trend.side) for trend in trends}

    def moved(limit: Limit) -> Limit:
        attribute = theory.by_name[limit.attribute]
        assert isinstance(attribute, Numeric)
        rounding = 1e-6 * (attribute.high - attribute.low)
        # A rule that never saw the column's end has no part in its trend.
        if limit.low is not None and limit.low <= attribute.low + rounding:
            limit = replace(limit, low=ends.get((attribute.name, -1), limit.low))
        if limit.high is not None and limit.high >= attribute.high - rounding:
            limit = replace(limit, high=ends.get((attribute.name, 1), limit.high))
        return limit

    def continued(rule: Rule) -> Rule:
        return replace(rule, model=replace(rule.model, limits=tuple(map(moved, rule.model.limits))))

    fallback = theory.fallback and continued(theory.fallback)
    return replace(theory, rules=tuple(map(continued, theory.rules)), fallback=fallback)


def trends_of(theory: Theory, matrix: Floats, predictions: Floats, y: Floats) -> list[Trend]:
    """The trends of a theory that has no limits on its prediction, given its `predictions` for the rows in `matrix`."""
    residuals = y - predictions
    noise = math.sqrt(residuals @ residuals / len(y))
    trends = []
    for position, attribute, side in _straight_ends(theory, noise):
        width = attribute.high - attribute.low
        knot = (attribute.high if side > 0 else attribute.low) - side * _OUTER_SHARE * width
        rows = np.flatnonzero(side * (matrix[position] - knot) > 0)
        if len(rows) < _LEAST_OUTER_ROWS:
            continue
        rows = rows[:: 1 + len(rows) // _MOST_OUTER_ROWS]
        held = matrix[:, rows]
        distances = side * (held[position] - knot)
        held[position] = knot
        rises = predictions[rows] - theory.predictor.predict(held)
        if _bears_out(rises, residuals[rows]):
            trends.append(Trend(attribute, side, rises / distances * _trend_margin(attribute) * width))
    return trends


def _straight_ends(theory: Theory, noise: float) -> Iterator[tuple[int, Numeric, int]]:
    """The ends of inputs with only slopes, steep enough to test, and no threshold or bend in the outer half."""
    steepness: dict[str, float] = {}
    for term in (term for rule in theory.all_rules for term in rule.model.terms):
        for factor in term.factors:
            own = abs(term.coefficient) if len(term.factors) == 1 else math.nan
            steepness[factor.attribute] = steepness.get(factor.attribute, 0.0) + own
    curves = {e.attribute: e.points for e in theory.rules[0].model.effects if isinstance(e, Curve)}
    for name, points in curves.items():
        outer_slopes = (abs((b[1] - a[1]) / (b[0] - a[0])) for a, b in (points[:2], points[-2:]))
        steepness[name] = steepness.get(name, 0.0) + max(outer_slopes)
    intervals = [test for rule in theory.rules for test in rule.tests if isinstance(test, Interval)]
    for position, attribute in enumerate(theory.inputs):
        if not isinstance(attribute, Numeric):
            continue
        outer_rise = steepness.get(attribute.name, 0.0) * _OUTER_SHARE * (attribute.high - attribute.low)
        if not outer_rise * _SLOPE_TOLERANCE > 2 * noise / math.sqrt(_MOST_OUTER_ROWS / 3):
            continue
        middle = (attribute.low + attribute.high) / 2
        bounds = [b for test in intervals if test.attribute == attribute.name for b in (test.above, test.up_to)]
        bounds += [knot for knot, _ in curves.get(attribute.name, ())[1:-1]]
        for side in (-1, 1):
            if not any(bound is not None and side * (bound - middle) > 0 for bound in bounds):
                yield position, attribute, side


def _bears_out(rises: Floats, residuals: Floats) -> bool:
    """Whether the residuals' regression on the theory's rises is surely near 0."""
    norm = rises @ rises
    if not norm:
        return False
    excess = rises @ residuals / norm
    standard_error = np.linalg.norm(rises * residuals) / norm
    return bool(abs(excess) + 2 * standard_error < _SLOPE_TOLERANCE)


def _trend_margin(attribute: Numeric) -> float:
    return _DATE_TREND_MARGIN if attribute.is_date else _TREND_MARGIN


def _trend_end(attribute: Numeric, side: int) -> float:
    """Rounded outward, by up to the usual margin."""
    width = attribute.high - attribute.low
    end = (attribute.high if side > 0 else attribute.low) + side * _trend_margin(attribute) * width
    return _on_its_side(attribute, side * rounded_near(side * end, 0.0, USUAL_MARGIN * width, attribute.is_date) + 0.0)
