"""Predictions in bulk, from a theory laid out as flat arrays."""

import sys
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from r2hybrid.data.columns import Table
from r2hybrid.data.encoding import encode, refuse_huge
from r2hybrid.data.schema import Floats, Nominal, Numeric
from r2hybrid.errors import DataError, suggestion
from r2hybrid.interrupts import interruptible
from r2hybrid.theory.features import evaluate
from r2hybrid.theory.rules import Concept, Condition, Interval, Limit, Missing, OneOf
from r2hybrid.theory.theory import Theory

Flags = NDArray[np.bool_]
Ints = NDArray[np.int64]

_CELLS_A_BLOCK = 2**16
_MIN_BLOCK_ROWS = 1024


def _apply_rules(
    columns: Floats, ends: Ints, sources: Ints, numbers: Floats, starts: Ints, coefficients: Floats
) -> tuple[Flags, Floats]:
    """Which rules apply to which rows, and their values there (else 0), both of shape (rules, rows).

    A step reads the column `sources[step]`, with `numbers[step]` = low, high, centre. Part p is the steps from
    `starts[p]` to `starts[p + 1]`. A rule's first part is its conditions, and its further parts, up to `ends[rule]`,
    are its terms. This is written so that NumPy runs it as it is, and numba compiles it.
    """
    applies = np.ones((len(ends), columns.shape[1]), np.bool_)
    values = np.empty((len(ends), columns.shape[1]))
    product = np.empty(columns.shape[1])
    first = 0
    for rule in range(len(ends)):
        holds, total = applies[rule], values[rule]
        for step in range(starts[first], starts[first + 1]):
            x = columns[sources[step]]
            np.logical_and(holds, (x > numbers[step, 0]) & (x <= numbers[step, 1]), holds)
        total.fill(coefficients[first])
        for part in range(first + 1, ends[rule]):
            product.fill(coefficients[part])
            for step in range(starts[part], starts[part + 1]):
                low, high, centre = numbers[step, 0], numbers[step, 1], numbers[step, 2]
                np.multiply(product, np.minimum(np.maximum(columns[sources[step]], low), high) - centre, product)
            np.add(total, product, total)
        np.multiply(total, holds, total)
        first = ends[rule]
    return applies, values


@cache
def _compiled() -> Callable[..., tuple[Flags, Floats]]:
    from r2hybrid.compiling import kernel

    return kernel(_apply_rules)


class Predictor:
    """Works on the matrix that `encode` gives: one row for each of `theory.inputs`, NaN where a number is missing.

    Results have a row for each of `theory.all_rules`.
    """

    def __init__(self, theory: Theory) -> None:
        self._inputs, self._features, self._by_name = theory.inputs, theory.features, theory.by_name
        self._combination, self._limits, self._n_columns = theory.combination, theory.limits, len(theory.attributes)
        used = {attribute.name for attribute in self._inputs}
        self.positions = np.flatnonzero([attribute.name in used for attribute in theory.attributes])
        self._all_plain_numbers = all(isinstance(a, Numeric) and not a.is_date for a in self._inputs)
        attributes = (*self._inputs, *(feature.attribute for feature in self._features))
        self._index = {attribute.name: position for position, attribute in enumerate(attributes)}
        self._fills = np.array([a.fill if isinstance(a, Numeric) else 0.0 for a in attributes]).reshape(-1, 1)
        self._flags: dict[Condition, int] = {}
        self._program = self._lay_out(theory)
        self._has_fallback = theory.fallback is not None
        self._votes = np.array(theory.votes + (1.0,) * self._has_fallback).reshape(-1, 1)
        self._by_mad = np.argsort([rule.mad for rule in theory.all_rules], kind="stable")
        self._block_rows = max(_MIN_BLOCK_ROWS, _CELLS_A_BLOCK // len(theory.all_rules))

    def encode(self, X: Any) -> Floats:
        table = Table(X)
        if table.names is not None:
            position_of = {name: position for position, name in enumerate(table.names)}
            for name in (attribute.name for attribute in self._inputs if attribute.name not in position_of):
                others = position_of.keys() - self._by_name.keys()
                raise DataError(f"The model needs a column {name!r}.{suggestion(name, others)}")
            return encode(table, self._inputs, [position_of[attribute.name] for attribute in self._inputs])
        return self.encode_by_position(table)

    def encode_by_position(self, table: Table) -> Floats:
        if table.n_columns != self._n_columns:
            raise DataError(f"The table has {table.n_columns} unnamed columns; the model expects {self._n_columns}.")
        if self._all_plain_numbers and isinstance(table.source, np.ndarray) and table.source.dtype == np.float64:
            matrix = table.source.take(self.positions, axis=1).T
            refuse_huge(matrix, self._inputs, table.row)
            return matrix
        return encode(table, self._inputs, self.positions.tolist())

    @interruptible()
    def predict(self, matrix: Floats) -> Floats:
        predictions = np.empty(matrix.shape[1])
        for rows, applies, values in self._blocks(matrix):
            predictions[rows] = self._parts(applies, values).sum(axis=0)
        if self._limits:
            np.minimum(np.maximum(predictions, self._limits[0]), self._limits[1], out=predictions)
        return predictions

    @interruptible()
    def applies(self, matrix: Floats) -> Flags:
        """Shape (rules, rows). The fallback applies where no rule does."""
        return np.concatenate([applies for _, applies, _ in self._blocks(matrix)], axis=1)

    @interruptible()
    def contributions(self, matrix: Floats, limited: bool, out: Floats) -> None:
        """What each rule adds, with or without its limits, before the theory's own. `out` has shape (rules, rows)."""
        for rows, applies, values in self._blocks(matrix, limited):
            out[:, rows] = self._parts(applies, values)

    def _parts(self, applies: Any, values: Any) -> Floats:
        if self._combination == "sum":
            return values
        if self._combination == "best":
            return values * (np.arange(len(values))[:, None] == self._by_mad[applies[self._by_mad].argmax(axis=0)])
        votes = applies * self._votes
        return values * (votes / votes.sum(axis=0))

    def _blocks(self, matrix: Floats, limited: bool = True) -> Iterator[tuple[slice, Flags, Floats]]:
        # Importing numba takes longer than NumPy needs for most files, so it is used only where it is at hand.
        apply_rules = _compiled() if "r2hybrid.compiling" in sys.modules else _apply_rules
        ends, sources, numbers, starts, coefficients, unlimited = self._program
        for start in range(0, max(matrix.shape[1], 1), self._block_rows):
            rows = slice(start, start + self._block_rows)
            columns = self._columns(matrix[:, rows])
            applies, values = apply_rules(
                columns, ends, sources, numbers if limited else unlimited, starts, coefficients
            )
            if self._has_fallback:
                applies[-1] = ~applies[:-1].any(axis=0)
            yield rows, applies, values

    def _columns(self, block: Floats) -> Floats:
        """The inputs with their stand-ins, then the features, then 0 or 1 for each condition that is no interval."""
        n_inputs, n_attributes = len(block), len(self._index)
        columns = np.empty((n_attributes + len(self._flags), block.shape[1]))
        columns[:n_inputs] = block
        missing = np.isnan(columns[:n_attributes])
        np.copyto(columns[:n_inputs], self._fills[:n_inputs], where=missing[:n_inputs])
        if self._features:
            by_name = dict(zip(self._index, columns, strict=False))
            for position, feature in enumerate(self._features, n_inputs):
                columns[position] = evaluate(feature.expression, by_name)
                missing[position] = np.isnan(columns[position])
                columns[position, missing[position]] = feature.attribute.fill
        for condition, position in self._flags.items():
            columns[position] = truth_of(condition, self._by_name, self._index, columns, missing)
        return columns

    def _lay_out(self, theory: Theory) -> tuple[Ints, Ints, Floats, Ints, Floats, Floats]:
        ends, sources, numbers, starts, coefficients, is_factor = [], [], [], [0], [], []
        for rule in theory.all_rules:
            for condition in rule.conditions:
                if isinstance(condition, Interval):
                    sources.append(self._index[condition.attribute])
                    numbers.append((*_closed(condition.above, condition.up_to), 0.0))
                else:
                    sources.append(self._flags.setdefault(condition, len(self._index) + len(self._flags)))
                    numbers.append((0.5, np.inf, 0.0))
                is_factor.append(False)
            starts.append(len(sources))
            coefficients.append(rule.model.intercept)
            limits = {limit.attribute: limit for limit in rule.model.limits}
            for term in rule.model.terms:
                for factor in term.factors:
                    limit = limits.get(factor.attribute) or Limit(factor.attribute)
                    sources.append(self._index[factor.attribute])
                    numbers.append((*_closed(limit.low, limit.high), factor.centre))
                    is_factor.append(True)
                starts.append(len(sources))
                coefficients.append(term.coefficient)
            ends.append(len(coefficients))
        limited = np.array(numbers, np.float64).reshape(-1, 3)
        unlimited = limited.copy()
        unlimited[np.array(is_factor, bool), :2] = -np.inf, np.inf
        integers = (np.array(values, np.int64) for values in (ends, sources, starts))
        return next(integers), next(integers), limited, next(integers), np.array(coefficients, np.float64), unlimited


def truth_of(
    condition: Condition, by_name: dict[str, Any], index: dict[str, int], columns: Floats, missing: Flags
) -> Flags:
    """Where a condition holds, given filled `columns`, where they were `missing`, and each name's `index` in both."""
    if isinstance(condition, Concept):
        holds = np.ones(columns.shape[1], bool)
        for test in condition.conditions:
            holds &= truth_of(test, by_name, index, columns, missing)
        return holds != condition.negated
    position = index[condition.attribute]
    if isinstance(condition, Missing):
        return missing[position] != condition.negated
    if isinstance(condition, OneOf):
        attribute: Nominal = by_name[condition.attribute]
        wanted = set(condition.levels)
        return np.array([level in wanted for level in attribute.levels])[columns[position].astype(np.intp)]
    low, high = _closed(condition.above, condition.up_to)
    return (columns[position] > low) & (columns[position] <= high)


def _closed(low: float | None, high: float | None) -> tuple[float, float]:
    return -np.inf if low is None else low, np.inf if high is None else high
