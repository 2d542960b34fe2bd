"""A user's table, prepared for a search: numbered columns without gaps, and a standardised target."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from r2hybrid.data.columns import Table
from r2hybrid.data.encoding import describe_numbers, encode_vector, learn_schema
from r2hybrid.data.schema import Attribute, Floats, Nominal, Numeric
from r2hybrid.errors import DataError
from r2hybrid.fitting.sample import Mapper, Sample, Scales
from r2hybrid.theory.evaluator import Flags
from r2hybrid.theory.features import Expression, Feature, inputs_of
from r2hybrid.theory.predictor import truth_of, values_of
from r2hybrid.theory.rules import Concept, Missing

Source = Attribute | Missing | Concept
"""What a numbered column holds. A condition is a column of two levels: 0 where it fails, and 1 where it holds."""

_GLIMPSE_ROWS = 1000


class Training:
    """`values` has shape (attributes, rows) and NaN where a number is missing. It is filled in place."""

    def __init__(
        self, attributes: tuple[Attribute, ...], values: Floats, name: str, y: Floats, weights: Floats
    ) -> None:
        self.attributes, self._values, self.y, self.weights = attributes, values, y, weights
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
        values = np.vstack([self._values, *self._derived]) if self._derived else self._values
        n_levels = np.array([_n_levels(source) for source in self.sources], np.int64)
        numbers = [source if isinstance(source, Numeric) else None for source in self.sources]
        units = np.array([number.spread if number else 0.0 for number in numbers])
        in_conditions, in_terms = (units > 0) | (n_levels > 1), units > 0
        in_conditions[list(not_in_conditions)] = in_terms[list(not_in_terms)] = False
        centres = np.array([number.fill if number else 0.0 for number in numbers])
        centre, unit = self.target.fill, self.target.spread or 1.0
        scales = Scales(n_levels, centres, units, centre, unit, in_conditions.nonzero()[0], in_terms.nonzero()[0])
        return Sample(values, (self.y - centre) / unit, self.weights, scales)

    def _with_gaps(self, names: set[str]) -> tuple[list[Attribute], Floats]:
        """The named columns and features, and their values as they were before the stand-ins."""
        attributes = [s for s in self.sources if isinstance(s, Numeric | Nominal) and s.name in names]
        columns = [np.where(self._missing.get(a.name, False), np.nan, self._columns[a.name]) for a in attributes]
        return attributes, np.array(columns).reshape(len(attributes), len(self.y))

    def _add(self, source: Source, values: Floats) -> None:
        self.sources.append(source)
        self._derived.append(values)

    def _fill(self, attribute: Attribute) -> None:
        if isinstance(attribute, Numeric) and attribute.has_missing:
            values = self._columns[attribute.name]
            missing = self._missing[attribute.name] = np.isnan(values)
            values[missing] = attribute.fill
            self._add(Missing(attribute.name), missing.astype(np.float64))


class Examples:
    """A table with its target and weights, checked. Rows of weight 0 are left out of `rows`."""

    def __init__(self, table: Table, y: Any, sample_weight: Any) -> None:
        if not table.n_rows:
            raise DataError("The table has no rows.")
        self.table, self.name = table, _name_of(y, "y")
        self.y = _per_row(table, y, self.name)
        self.weights = None if sample_weight is None else _checked_weights(table, sample_weight)
        self.rows: Any = slice(None) if self.weights is None or self.weights.all() else self.weights.nonzero()[0]

    def training(self, rows: Any, mapper: Mapper = map) -> Training:
        y = self.y[rows]
        weights = np.ones(len(y))
        if self.weights is not None:
            # Single precision hides the rounding in a rescaling, which could otherwise tip a close decision.
            weights[:] = np.maximum(self.weights[rows] / self.weights[rows].max(), 1e-12).astype(np.float32)
            weights /= weights.mean()
        return Training(*learn_schema(self.table, rows, mapper), self.name, y, weights)


def _n_levels(source: Source) -> int:
    return 0 if isinstance(source, Numeric) else len(source.levels) if isinstance(source, Nominal) else 2


def _name_of(cells: Any, default: str) -> str:
    name = getattr(cells, "name", None)
    return name if isinstance(name, str) and name else default


def _per_row(table: Table, cells: Any, name: str) -> Floats:
    cells = cells if hasattr(cells, "to_numpy") else np.asarray(cells)
    if cells.shape != (table.n_rows,):
        raise DataError(f"{name!r} has shape {cells.shape}, but needs one value for each of {table.n_rows} rows.")
    return encode_vector(cells, name, table.row)


def _checked_weights(table: Table, cells: Any) -> Floats:
    name = _name_of(cells, "sample_weight")
    weights = _per_row(table, np.full(table.n_rows, cells) if np.isscalar(cells) else cells, name)
    if weights.min() < 0:
        raise DataError(f"Column {name!r}, {table.row(int((weights < 0).argmax()))}: the weight is negative.")
    if not weights.any():
        raise DataError(f"Column {name!r}: every weight is zero.")
    return weights
