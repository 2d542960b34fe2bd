"""Where a rule's conditions would lie best, on the raw values, if its model stayed as it is."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from r2hybrid.compiling import inlined, kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.extents import threshold_between
from r2hybrid.fitting.kernels.rowsets import Bits, Rows
from r2hybrid.fitting.sample import Ints
from r2hybrid.search.additive.design import Design, term_value
from r2hybrid.search.additive.residuals import Residuals


@inlined
def _loss(residual: float, cap: float) -> float:
    capped = min(abs(residual), cap)
    return capped * (2 * abs(residual) - capped)


@inlined
def _toggle_gain(
    design: Design, slots: Ints, coefficients: Floats, residuals: Residuals, cap: float, row: Any, joins: bool
) -> float:
    """How much the row's loss falls when it joins or leaves the rule."""
    value, residual = 0.0, residuals.raw[row]
    for slot in slots:
        value += coefficients[slot] * term_value(design, slot, row)
    return residuals.weights[row] * (_loss(residual, cap) - _loss(residual - (value if joins else -value), cap))


@kernel
def slide(
    design: Design, slots: Ints, coefficients: Floats, residuals: Residuals, cap: float, values: Floats, order: Ints,
    threshold: float, above: bool, others: Bits, spare_rows: int, give_up: float,
) -> tuple[float, float, float]:  # fmt: skip
    """Slide a bound both ways over the rows that meet the `others`, until the loss has risen by `give_up`.

    Returns the best gain, its threshold, and the gain of having no bound (-inf if that was out of reach).
    At most `spare_rows` may leave the rule.
    """
    split, end = 0, len(order)
    while split < end:
        middle = (split + end) // 2
        split, end = (middle + 1, end) if values[order[middle]] <= threshold else (split, middle)
    best, best_threshold, unbounded = 0.0, threshold, -np.inf
    for step in (1, -1):
        joins, gain, passed, previous = (step < 0) == above, 0.0, 0, 0.0
        i = split if step > 0 else split - 1
        while 0 <= i < len(order) and gain > best - give_up and (joins or passed <= spare_rows):
            row = order[i]
            if others[row >> 6] >> np.uint64(row & 63) & np.uint64(1):
                if passed and values[row] != previous and gain > best:
                    best = gain
                    best_threshold = threshold_between(min(previous, values[row]), max(previous, values[row]))
                gain += _toggle_gain(design, slots, coefficients, residuals, cap, row, joins)
                passed, previous = passed + 1, values[row]
            i += step
        if joins and not 0 <= i < len(order):
            unbounded = gain
    return best, best_threshold, unbounded


@kernel
def add_level_gains(
    design: Design, slots: Ints, coefficients: Floats, residuals: Residuals, cap: float, values: Floats, rows: Rows,
    inside: NDArray[np.bool_], gains: Floats,
) -> None:  # fmt: skip
    """What each level would bring by changing sides."""
    for row in rows:
        level = int(values[row])
        gains[level] += _toggle_gain(design, slots, coefficients, residuals, cap, np.int64(row), not inside[level])
