"""Where a rule's conditions would lie best, on the raw values, if its model stayed as it is."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from r2hybrid.compiling import helper, inlined, kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.extents import threshold_between
from r2hybrid.fitting.kernels.rowsets import Bits, Rows, has_row
from r2hybrid.fitting.losses import capped_square
from r2hybrid.fitting.sample import Ints
from r2hybrid.fitting.terms import Terms, term_at, value_at


class RuleModel(NamedTuple):
    """One rule's model, and the residuals of the theory that it is part of."""

    inputs: Floats
    terms: Terms
    coefficients: Floats
    weights: Floats
    residuals: Floats
    cap: float


class Bound(NamedTuple):
    """One of the rule's conditions on a number."""

    values: Floats
    order: Ints
    """All rows in order of value."""
    threshold: float
    is_lower: bool
    """Whether the rule has the rows above the threshold."""
    others: Bits
    """The rows that meet the rule's other conditions."""


@kernel
def slide(model: RuleModel, bound: Bound, spare_rows: int, give_up: float) -> tuple[float, float, float]:
    """Slide a bound both ways, each until the loss has risen by `give_up`. At most `spare_rows` may leave the rule.

    Returns the best fall in the loss, its threshold, and the fall from having no bound (-inf if that is out of reach).
    """
    values, order = bound.values, bound.order
    split = _count_up_to(values, order, bound.threshold)
    best_gain = 0.0
    best_threshold = bound.threshold
    unbounded_gain = -np.inf
    for step in (1, -1):
        joins = (step < 0) == bound.is_lower
        gain = 0.0
        n_passed = 0
        previous = 0.0
        position = split if step > 0 else split - 1
        while 0 <= position < len(order) and gain > best_gain - give_up and (joins or n_passed <= spare_rows):
            row = order[position]
            if has_row(bound.others, row):
                if n_passed and values[row] != previous and gain > best_gain:
                    best_gain = gain
                    best_threshold = threshold_between(min(previous, values[row]), max(previous, values[row]))
                gain += _gain_of_changing_sides(model, row, joins)
                n_passed += 1
                previous = values[row]
            position += step
        if joins and not 0 <= position < len(order):
            unbounded_gain = gain
    return best_gain, best_threshold, unbounded_gain


@kernel
def level_gains(model: RuleModel, values: Floats, rows: Rows, is_inside: NDArray[np.bool_]) -> Floats:
    """The fall in the loss on `rows` if each level, alone, joined or left the rule."""
    gains = np.zeros(len(is_inside))
    for row in rows:
        level = int(values[row])
        gains[level] += _gain_of_changing_sides(model, np.int64(row), not is_inside[level])
    return gains


@helper
def _count_up_to(values: Floats, order: Ints, threshold: float) -> int:
    """How many values are at most the threshold, by bisection."""
    low = 0
    high = len(order)
    while low < high:
        middle = (low + high) // 2
        if values[order[middle]] <= threshold:
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def _gain_of_changing_sides(model: RuleModel, row: Any, joins: bool) -> float:
    value = 0.0
    for t in range(len(model.coefficients)):
        value += model.coefficients[t] * value_at(model.inputs, term_at(model.terms, t), row)
    before = model.residuals[row]
    after = before - value if joins else before + value
    return model.weights[row] * (capped_square(before, model.cap) - capped_square(after, model.cap))
