"""A learned model tree, as plain data that predicts and prints."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from r2hybrid.data.schema import Attribute, Floats, Nominal
from r2hybrid.theory.rules import Condition, Interval, OneOf
from r2hybrid.theory.text import condition_text, name_text


class Input(NamedTuple):
    """A number as it is, or 1 where a nominal attribute has one of `levels` and 0 elsewhere."""

    position: int
    attribute: Attribute
    levels: tuple[int, ...] = ()

    def sides(self, threshold: float) -> tuple[Condition, Condition]:
        """What holds up to the threshold, and what holds above it."""
        attribute, name = self.attribute, self.attribute.name
        if not isinstance(attribute, Nominal):
            return Interval(name, up_to=threshold), Interval(name, above=threshold)
        chosen = set(self.levels)
        outside = tuple(level for position, level in enumerate(attribute.levels) if position not in chosen)
        return OneOf(name, outside), OneOf(name, tuple(attribute.levels[position] for position in sorted(chosen)))

    def text(self, condition: Condition) -> str:
        return condition_text(condition, {self.attribute.name: self.attribute})

    def term_text(self) -> str:
        return f"[{self.text(self.sides(0.5)[1])}]" if self.levels else name_text(self.attribute.name)


def tabulated(inputs: Sequence[Input], matrix: Floats) -> Floats:
    """Shape (inputs, rows), from an encoded table. A missing number takes its stand-in."""
    values = np.empty((len(inputs), matrix.shape[1]))
    for out, (position, attribute, levels) in zip(values, inputs, strict=True):
        column = matrix[position]
        out[:] = np.isin(column, levels) if levels else np.where(np.isnan(column), attribute.fill, column)
    return values


class Split(NamedTuple):
    input: int
    threshold: float
    lower: int
    upper: int


class Leaf(NamedTuple):
    n_rows: int
    intercept: float
    slopes: Floats
    """One for each input. Smoothing is already worked in."""


@dataclass(frozen=True, repr=False)
class ModelTree:
    """Node 0 is the root. Nodes refer to each other by number, so a tree of any depth can be walked and pickled."""

    target: str
    inputs: tuple[Input, ...]
    nodes: dict[int, Split | Leaf]

    @property
    def size(self) -> int:
        """Splits and coefficients, intercepts included."""
        return len(self.nodes) + sum(int(np.count_nonzero(leaf.slopes)) for leaf in self.leaves)

    @property
    def leaves(self) -> list[Leaf]:
        return [node for node in self.nodes.values() if isinstance(node, Leaf)]

    def predict(self, matrix: Floats) -> Floats:
        values = tabulated(self.inputs, matrix)
        predictions, waiting = np.empty(matrix.shape[1]), [(0, np.arange(matrix.shape[1]))]
        while waiting:
            number, rows = waiting.pop()
            node = self.nodes[number]
            if isinstance(node, Leaf):
                predictions[rows] = node.intercept + node.slopes @ values[:, rows]
            elif len(rows):
                is_low = values[node.input, rows] <= node.threshold
                waiting += [(node.lower, rows[is_low]), (node.upper, rows[~is_low])]
        return predictions

    def __repr__(self) -> str:
        count = len(self.leaves)
        title = f"A model tree with {count} {'leaf' if count == 1 else 'leaves'}, size {self.size}."
        return "\n".join([title, *self._lines()])

    def _lines(self) -> Iterator[str]:
        waiting = [(0, -1, "always")]
        while waiting:
            number, depth, test = waiting.pop()
            node, lead = self.nodes[number], "|   " * depth + test
            if isinstance(node, Leaf):
                yield f"{lead}: {self._formula(node)}  ({node.n_rows} rows)"
                continue
            if depth >= 0:
                yield lead
            tested = self.inputs[node.input]
            low, high = map(tested.text, tested.sides(node.threshold))
            waiting += [(node.upper, depth + 1, high), (node.lower, depth + 1, low)]

    def _formula(self, leaf: Leaf) -> str:
        terms = (
            f" {'-' if slope < 0 else '+'} {abs(slope):.6g} * {term.term_text()}"
            for term, slope in zip(self.inputs, leaf.slopes, strict=True)
            if slope
        )
        return f"{name_text(self.target)} = {leaf.intercept:.6g}{''.join(terms)}"
