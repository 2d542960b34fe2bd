"""A user's table, prepared for a search: numbered columns without gaps, and a standardised target."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from r2hybrid.data.encoding import describe_numbers
from r2hybrid.data.schema import Attribute, Floats, Nominal, Numeric
from r2hybrid.fitting.sample import Sample, Scales
from r2hybrid.theory.calendar import calendar_features
from r2hybrid.theory.evaluator import Flags
from r2hybrid.theory.features import Expression, Feature, inputs_of
from r2hybrid.theory.predictor import truth_of, values_of
from r2hybrid.theory.rules import Concept, Missing, Rule
from r2hybrid.theory.ruleset import Combination
from r2hybrid.theory.theory import Theory

Source = Attribute | Missing | Concept
"""What a numbered column holds. A condition is a column of two levels: 0 where it fails, and 1 where it holds."""

_GLIMPSE_ROWS = 1000
_CYCLE_DAYS = (7, 365, 1)
"""Of the weekday, the day of the year and the hour."""
_LEAST_CYCLES = 1.5
"""Within one cycle, a season cannot be told from a trend."""


class Training:
    """`values` has shape (attributes, rows) and NaN where a number is missing. It is filled in place."""

    def __init__(
        self, attributes: tuple[Attribute, ...], values: Floats, name: str, y: Floats, weights: Floats
    ) -> None:
        self.attributes, self.values, self.y, self.weights = attributes, values, y, weights
        self.target = describe_numbers(name, y)
        scattered = (np.arange(_GLIMPSE_ROWS) * 0.6180339887 % 1 * len(y)).astype(int)  # no stride meets a period
        self.glimpse = values.take(scattered, axis=1) if len(y) > _GLIMPSE_ROWS else values.copy()
        """Some rows as they came."""
        self.is_part = False
        """Whether this is one fold of a table, which may lack levels and rows that the whole has."""
        self.features: tuple[Feature, ...] = ()
        self.sources: list[Source] = list(attributes)
        self._derived: list[Floats] = []
        self._missing: dict[str, Flags] = {}
        self._columns = {attribute.name: column for attribute, column in zip(attributes, values, strict=True)}
        for attribute in attributes:
            self._fill(attribute)

    def add_feature(self, name: str, expression: Expression) -> None:
        values = self._values_of(expression)
        attribute = describe_numbers(name, values)
        self._keep(Feature(attribute, expression), values)
        self._fill(attribute)

    def add_calendar(self) -> None:
        """Each date's weekday, day of the year and hour, where the dates run through that cycle more than once."""
        for date in self._dates():
            for feature, cycle in zip(calendar_features(date), _CYCLE_DAYS, strict=True):
                if date.high - date.low >= _LEAST_CYCLES * cycle and feature.attribute.name not in self._columns:
                    values = self._values_of(feature.expression)
                    if np.ptp(values):
                        self._add_part(feature, values)

    def add_calendar_part(self, name: str) -> Attribute:
        """One that `add_calendar` passed over, but the user asks for."""
        parts = (feature for date in self._dates() for feature in calendar_features(date))
        feature = next(part for part in parts if part.attribute.name == name)
        self._add_part(feature, self._values_of(feature.expression))
        return self.features[-1].attribute

    def calendar_parts(self, operator: str) -> set[str]:
        """The names of the features that are this part of a date."""
        return {f.attribute.name for f in self.features if f.date_part == operator}

    def add_condition(self, condition: Concept | Missing) -> None:
        names = {test.attribute for test in (condition.conditions if isinstance(condition, Concept) else [condition])}
        self._add(condition, truth_of(condition, *self._with_gaps(names)).astype(np.float64))

    def sample(self, not_in_conditions: Sequence[int] = (), not_in_terms: Sequence[int] = ()) -> Sample:
        values = np.vstack([self.values, *self._derived]) if self._derived else self.values
        numbers = [source if isinstance(source, Numeric) else None for source in self.sources]
        n_levels = np.array([_n_levels(source) for source in self.sources], np.int64)
        units = np.array([number.spread if number else 0.0 for number in numbers])
        in_conditions = (units > 0) | (n_levels > 1)
        in_effects = in_conditions & [isinstance(source, Numeric | Nominal) for source in self.sources]
        in_conditions[list(not_in_conditions)] = False
        in_effects[list(not_in_terms)] = False
        in_effects &= in_conditions | (n_levels == 0)  # a table would test the levels all the same
        # A day of the year or an hour goes round in a circle, so it has no slope.
        cyclic = self.calendar_parts("day_of_year") | self.calendar_parts("hour")
        has_slope = [number is not None and number.name not in cyclic for number in numbers]
        in_terms = np.flatnonzero(in_effects & has_slope)
        scales = Scales(
            n_levels=n_levels,
            centres=np.array([number.fill if number else 0.0 for number in numbers]),
            units=units,
            target_centre=self.target.fill,
            target_unit=self.target.spread or 1.0,
            in_conditions=np.flatnonzero(in_conditions),
            in_terms=in_terms,
            not_in_products=frozenset(
                j for j, column in enumerate(in_terms.tolist()) if _stands_alone(self.sources[column])
            ),
            in_effects=np.flatnonzero(in_effects),
            ordered=frozenset(c for c, s in enumerate(self.sources) if isinstance(s, Nominal) and s.is_ordered),
        )
        return Sample(values, (self.y - scales.target_centre) / scales.target_unit, self.weights, scales)

    def _with_gaps(self, names: set[str]) -> tuple[list[Attribute], Floats]:
        """The named columns and features, and their values as they were before the stand-ins."""
        attributes = [s for s in self.sources if isinstance(s, Numeric | Nominal) and s.name in names]
        matrix = np.empty((len(attributes), len(self.y)))
        for column, attribute in zip(matrix, attributes, strict=True):
            column[:] = self._columns[attribute.name]
            if attribute.name in self._missing:
                column[self._missing[attribute.name]] = np.nan
        return attributes, matrix

    def theory(self, rules: tuple[Rule, ...], combination: Combination, fallback: Rule | None = None) -> Theory:
        """These rules as a theory of this table, with no limits on its prediction."""
        theory = Theory(self.target, self.attributes, rules, combination, fallback, None, self.features)
        return theory.without_unused_features()

    def matrix_for(self, theory: Theory) -> Floats:
        """The rows as `theory.predictor` takes them."""
        if len(theory.inputs) == len(self.attributes) and not self._missing:
            return self.values
        return self._with_gaps({attribute.name for attribute in theory.inputs})[1]

    def _dates(self) -> list[Numeric]:
        return [attribute for attribute in self.attributes if isinstance(attribute, Numeric) and attribute.is_date]

    def _add_part(self, feature: Feature, values: Floats) -> None:
        attribute = feature.attribute
        if isinstance(attribute, Numeric):
            attribute = replace(describe_numbers(attribute.name, values), fill=attribute.fill)
        self._keep(Feature(attribute, feature.expression), values)

    def _values_of(self, expression: Expression) -> Floats:
        return values_of(expression, *self._with_gaps(inputs_of(expression)))

    def _keep(self, feature: Feature, values: Floats) -> None:
        self.features += (feature,)
        self._columns[feature.attribute.name] = values
        self._add(feature.attribute, values)

    def _add(self, source: Source, values: Floats) -> None:
        self.sources.append(source)
        self._derived.append(values)

    def _fill(self, attribute: Attribute) -> None:
        if isinstance(attribute, Numeric) and attribute.has_missing:
            values = self._columns[attribute.name]
            missing = self._missing[attribute.name] = np.isnan(values)
            values[missing] = attribute.fill
            self._add(Missing(attribute.name), missing.astype(np.float64))


def _n_levels(source: Source) -> int:
    return 0 if isinstance(source, Numeric) else len(source.levels) if isinstance(source, Nominal) else 2


def is_flag(source: Source) -> bool:
    """Whether it is a number with only two values, such as 0 and 1."""
    return isinstance(source, Numeric) and source.is_whole and source.high - source.low == 1


def _stands_alone(source: Source) -> bool:
    """A product with a flag is a rule in disguise, and one with a date would run away in the future."""
    return is_flag(source) or (isinstance(source, Numeric) and source.is_date)
