"""Turn a fit's effects into the curves and tables of the first rule: shortened, centred, and in the table's units."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from r2hybrid.data.schema import Floats, Nominal, Numeric
from r2hybrid.fitting.effects import MAX_POINTS, Axis, point_gram, positions_on
from r2hybrid.fitting.finishing import Extrapolation
from r2hybrid.fitting.limits import input_range
from r2hybrid.fitting.sample import Ints, Sample
from r2hybrid.fitting.thinning import fused, thinned
from r2hybrid.search.naming import typical_value
from r2hybrid.search.training import Source
from r2hybrid.theory.rules import Curve, Effect, Factor, LevelGroup, LevelTable, Limit, Model, Rule, Term


class FittedEffect(NamedTuple):
    axis: Axis
    values: Floats
    """At the axis's points, in standardised units."""


def first_rules(
    root: Rule,
    effects: Sequence[FittedEffect],
    sources: Sequence[Source],
    sample: Sample,
    tolerance: float,
    extrapolation: Extrapolation,
) -> tuple[Rule, Rule | None]:
    """The first rule, and a rule for the root's products if it has any, since those are no effect of one column.

    Shortening may change an effect by up to `tolerance`, a weighted sum of squares, for each point that it saves.
    """
    unit = sample.scales.target_unit
    first = _FirstRule(root.model, extrapolation)
    for axis, values in effects:
        source = sources[axis.column]
        if isinstance(source, Numeric):
            gram = point_gram(positions_on([axis], sample), 0, sample.weights)
            first.add_curve(source, axis.points, values * unit, gram, tolerance * unit**2)
        else:
            assert isinstance(source, Nominal)
            first.add_table(source, sample.values[axis.column], sample.weights, values * unit, tolerance * unit**2)
    order = {source.name: place for place, source in enumerate(sources) if isinstance(source, Numeric)}
    products = Model(0.0, tuple(term for term in root.model.terms if len(term.factors) > 1))
    limits = tuple(limit for limit in root.model.limits if limit.attribute in products.attributes)
    of_products = replace(root, model=replace(products, limits=limits)) if products.terms else None
    return replace(root, model=first.model(order)), of_products


class _FirstRule:
    def __init__(self, model: Model, extrapolation: Extrapolation) -> None:
        self._baseline = model.intercept
        self._slopes = {term.factors[0].attribute: term for term in model.terms if len(term.factors) == 1}
        self._limits = {limit.attribute: limit for limit in model.limits if limit.attribute in self._slopes}
        self._effects: list[Effect] = []
        self._extrapolation = extrapolation

    def model(self, order: dict[str, int]) -> Model:
        slopes = tuple(self._slopes[name] for name in sorted(self._slopes, key=order.__getitem__))
        limits = tuple(self._limits[name] for name in sorted(self._limits, key=order.__getitem__))
        return Model(self._baseline, slopes, limits, tuple(self._effects))

    def add_curve(self, attribute: Numeric, points: Floats, bends: Floats, gram: Floats, tolerance: float) -> None:
        """The curve takes up its column's slope. If no bend survives the thinning, it is a slope again."""
        name = attribute.name
        values = bends
        if slope := self._slopes.pop(name, None):
            values = bends + slope.coefficient * (points - slope.factors[0].centre)
        kept, kept_values = thinned(points, values, gram, tolerance)
        if len(kept) == 2:
            coefficient = float((kept_values[1] - kept_values[0]) / (kept[1] - kept[0]))
            centre = typical_value(attribute)
            self._baseline += float(kept_values[0] + coefficient * (centre - kept[0]))
            self._slopes[name] = Term(coefficient, (Factor(name, centre),))
            self._limit(attribute)
            return
        values = np.interp(points, kept, kept_values)
        mean = float((gram @ values).sum() / gram.sum())
        strength = math.sqrt(max((values - mean) @ gram @ (values - mean), 0.0) / gram.sum())
        self._baseline += mean
        self._effects.append(
            Curve(name, tuple(zip(kept.tolist(), (kept_values - mean).tolist(), strict=True)), strength)
        )
        if self._extrapolation == "auto":  # the last segment rests on the last few rows, so it ends with them
            self._limits[name] = Limit(name, kept.item(0), kept.item(-1))
        else:
            self._limit(attribute)

    def add_table(self, attribute: Nominal, codes: Floats, weights: Floats, values: Floats, tolerance: float) -> None:
        """Ordered levels fuse only with their neighbours. Others fuse by value, and are listed from the highest."""
        levels = codes.astype(np.intp)
        totals = np.bincount(levels, weights, len(values)).astype(np.float64)
        counts = np.bincount(levels, minlength=len(values))
        keeps_order = attribute.is_ordered and len(values) <= MAX_POINTS
        order: Ints = np.arange(len(values)) if keeps_order else np.argsort(-values, kind="stable")
        starts, means = fused(values[order], totals[order], tolerance)
        shares = np.add.reduceat(totals[order], starts) / totals.sum()
        mean = float(shares @ means)
        self._baseline += mean
        if len(starts) == 1:
            return
        groups = (
            LevelGroup(
                tuple(attribute.levels[level] for level in np.sort(run).tolist()), value - mean, int(counts[run].sum())
            )
            for run, value in zip(np.split(order, starts[1:]), means.tolist(), strict=True)
        )
        self._effects.append(LevelTable(attribute.name, tuple(groups), math.sqrt(shares @ (means - mean) ** 2)))

    def _limit(self, attribute: Numeric) -> None:
        if self._extrapolation is not None:
            ends = input_range(attribute, attribute.low, attribute.high, self._extrapolation)
            self._limits[attribute.name] = Limit(attribute.name, *ends)
