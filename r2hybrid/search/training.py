"""A user's table, prepared for a search: numbered columns without gaps, and a standardised target."""

from collections.abc import Sequence

import numpy as np

from r2hybrid.data.encoding import describe_numbers
from r2hybrid.data.schema import Attribute, Floats, Nominal, Numeric
from r2hybrid.fitting.sample import Sample, Scales
from r2hybrid.theory.evaluator import Flags
from r2hybrid.theory.features import Expression, Feature, inputs_of
from r2hybrid.theory.predictor import truth_of, values_of
from r2hybrid.theory.rules import Concept, Missing, Rule
from r2hybrid.theory.ruleset import Combination
from r2hybrid.theory.theory import Theory

Source = Attribute | Missing | Concept
"""What a numbered column holds. A condition is a column of two levels: 0 where it fails, and 1 where it holds."""

_GLIMPSE_ROWS = 1000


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
        values = values_of(expression, *self._with_gaps(inputs_of(expression)))
        attribute = describe_numbers(name, values)
        self.features += (Feature(attribute, expression),)
        self._columns[name] = values
        self._add(attribute, values)
        self._fill(attribute)

    def add_condition(self, condition: Concept | Missing) -> None:
        names = {test.attribute for test in (condition.conditions if isinstance(condition, Concept) else [condition])}
        self._add(condition, truth_of(condition, *self._with_gaps(names)).astype(np.float64))

    def sample(self, not_in_conditions: Sequence[int] = (), not_in_terms: Sequence[int] = ()) -> Sample:
        values = np.vstack([self.values, *self._derived]) if self._derived else self.values
        n_levels = np.array([_n_levels(source) for source in self.sources], np.int64)
        numbers = [source if isinstance(source, Numeric) else None for source in self.sources]
        units = np.array([number.spread if number else 0.0 for number in numbers])
        in_conditions, in_terms = (units > 0) | (n_levels > 1), units > 0
        in_conditions[list(not_in_conditions)] = in_terms[list(not_in_terms)] = False
        centres = np.array([number.fill if number else 0.0 for number in numbers])
        centre, unit = self.target.fill, self.target.spread or 1.0
        inputs = in_terms.nonzero()[0]
        flags = frozenset(j for j, column in enumerate(inputs.tolist()) if _is_flag(numbers[column]))
        scales = Scales(n_levels, centres, units, centre, unit, in_conditions.nonzero()[0], inputs, flags)
        return Sample(values, (self.y - centre) / unit, self.weights, scales)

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


def _is_flag(number: Numeric | None) -> bool:
    return number is not None and number.is_whole and number.high - number.low == 1
