"""Predictions in bulk: a table is encoded as a matrix, and the theory's tree is evaluated on it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from r2hybrid.data.columns import Table
from r2hybrid.data.encoding import encode, refuse_huge
from r2hybrid.data.schema import Attribute, Floats, Numeric
from r2hybrid.errors import DataError, suggestion
from r2hybrid.theory.evaluator import Evaluator, Flags
from r2hybrid.theory.features import Expression
from r2hybrid.theory.lowering import Scope, lower
from r2hybrid.theory.rules import Condition
from r2hybrid.theory.ruleset import RuleSet


class Predictor:
    """Works on the matrix that `encode` gives: one row for each of `theory.inputs`, NaN where a number is missing.

    Results have a row for each of `theory.all_rules`.
    """

    def __init__(self, theory: RuleSet) -> None:
        self._theory = theory
        self._inputs = theory.inputs
        used = {attribute.name for attribute in self._inputs}
        self.positions = np.flatnonzero([attribute.name in used for attribute in theory.attributes])
        self._all_plain_numbers = all(
            isinstance(a, Numeric) and not (a.is_date or a.missing_marks) for a in self._inputs
        )

    def encode(self, X: Any) -> Floats:
        table = Table(X)
        if table.names is not None:
            position_of = {name: position for position, name in enumerate(table.names)}
            for name in (attribute.name for attribute in self._inputs if attribute.name not in position_of):
                others = position_of.keys() - self._theory.by_name.keys()
                raise DataError(f"The model needs a column {name!r}.{suggestion(name, others)}")
            return encode(table, self._inputs, [position_of[attribute.name] for attribute in self._inputs])
        return self.encode_by_position(table)

    def encode_by_position(self, table: Table) -> Floats:
        expected = len(self._theory.attributes)
        if table.n_columns != expected:
            raise DataError(f"The table has {table.n_columns} unnamed columns; the model expects {expected}.")
        if self._all_plain_numbers and isinstance(table.source, np.ndarray) and table.source.dtype == np.float64:
            matrix = table.source.take(self.positions, axis=1).T
            refuse_huge(matrix, self._inputs, table.row)
            return matrix
        return encode(table, self._inputs, self.positions.tolist())

    def predict(self, matrix: Floats) -> Floats:
        return self._prediction.numbers(matrix)[0]

    def applies(self, matrix: Floats) -> Flags:
        """Shape (rules, rows). The fallback applies where no rule does."""
        return self._applies.truths(matrix)

    def unlimited_contributions(self, matrix: Floats, out: Floats) -> None:
        """What each rule would add if there were no limits. `out` has shape (rules, rows)."""
        self._unlimited_contributions.numbers(matrix, out)

    def first_rule_parts(self, matrix: Floats) -> Floats:
        """The first rule's unlimited contribution in parts: a row for its intercept, each term and each effect."""
        return self._first_rule_parts.numbers(matrix)

    def cells(self, matrix: Floats) -> dict[str, Floats]:
        """Each input and feature, with NaN where a number is missing, and a level as its position."""
        names, evaluator = self._cells
        return dict(zip(names, evaluator.numbers(matrix), strict=True))

    @cached_property
    def _first_rule_parts(self) -> Evaluator:
        return Evaluator(lower(self._theory, limited=False).rules[0].formula.parts, len(self._inputs))

    @cached_property
    def _cells(self) -> tuple[list[str], Evaluator]:
        cells = lower(self._theory).cells
        return list(cells), Evaluator(list(cells.values()), len(self._inputs))

    @cached_property
    def _prediction(self) -> Evaluator:
        return Evaluator([lower(self._theory).prediction], len(self._inputs))

    @cached_property
    def _applies(self) -> Evaluator:
        return Evaluator([rule.applies for rule in lower(self._theory).rules], len(self._inputs))

    @cached_property
    def _unlimited_contributions(self) -> Evaluator:
        return Evaluator(lower(self._theory, limited=False).contributions, len(self._inputs))


def truth_of(condition: Condition, attributes: Sequence[Attribute], matrix: Floats) -> Flags:
    """Where a condition holds. The matrix has a row for each attribute, with NaN where a number is missing."""
    return Evaluator([Scope(attributes).condition(condition)], len(attributes)).truths(matrix)[0]


def values_of(expression: Expression, attributes: Sequence[Attribute], matrix: Floats) -> Floats:
    """A feature's values on such a matrix, with NaN where it is undefined."""
    return Evaluator([Scope(attributes).expression(expression)], len(attributes)).numbers(matrix)[0]
