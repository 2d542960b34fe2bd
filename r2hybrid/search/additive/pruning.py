"""What each rule and each term is worth to the theory, in units of its rule's noise variance."""

import numpy as np

from r2hybrid.compiling import helper, kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.rowsets import Bits, common_rows, row_buffer
from r2hybrid.fitting.sample import Ints
from r2hybrid.search.additive.design import FREE, ROOT, Design
from r2hybrid.search.additive.nomination import PRODUCT_PRICE
from r2hybrid.search.additive.residuals import Singles, local_noise
from r2hybrid.search.additive.system import System, leave, residualise
from r2hybrid.search.additive.trial import slots_of

_ROOT_SLOPE_PRICE = 0.8
"""The slopes of the rule without conditions are cheaper than others, since no search singled them out."""


@kernel
def noise_by_rule(covers: Bits, heads: Singles, noise: float, inflation: float) -> Floats:
    noises, rows = np.empty(len(covers)), row_buffer(len(heads))
    for rule in range(len(covers)):
        weight, squares = 0.0, 0.0
        for row in rows[: common_rows(covers[rule], covers[rule], rows)]:
            weight, squares = weight + heads[row, 0], squares + heads[row, 2]
        noises[rule] = local_noise(squares * inflation, weight, noise)
    return noises


@kernel
def worth(design: Design, system: System, size: int, rules: Ints) -> tuple[Floats, Ints]:
    """How much the error would grow without each rule, and its number of terms."""
    losses, counts = np.empty(len(rules)), np.empty(len(rules), np.int64)
    for i in range(len(rules)):
        slots = slots_of(design.owners, size, rules[i : i + 1])
        losses[i], counts[i] = residualise(system, size, slots, system.gram, len(slots[:0]))[0, 0], len(slots)
    return losses, counts


@helper
def _weakest(design: Design, system: System, size: int, prices: Floats, fees: Floats) -> int:
    """The term that pays least, if it or one of its inputs does not pay; else -1."""
    _, _, owners, factors, _ = design
    ones = len(design.inputs) - 1
    returns, surpluses = np.empty(size), np.empty(ones + 1)
    for j in range(ones + 1):
        surpluses[j] = -fees[j]
    for slot in range(size):
        returns[slot] = np.inf
        if owners[slot] != FREE and factors[slot, 0] < ones:
            returns[slot] = system.coefficients[slot] ** 2 / system.inverse[slot, slot] / prices[slot]
            surpluses[factors[slot, 0]] += max(returns[slot] - 1, 0.0)
            surpluses[factors[slot, 1]] += max(returns[slot] - 1, 0.0) * (factors[slot, 1] != factors[slot, 0])
    weakest, lowest = -1, np.inf
    for slot in range(size):
        if (
            returns[slot] < lowest
            and min(returns[slot] - 1, surpluses[factors[slot, 0]], surpluses[factors[slot, 1]]) < 0
        ):
            weakest, lowest = slot, returns[slot] * (1 - 1e-6)
    return weakest


@kernel
def trim(design: Design, system: System, size: int, noises: Floats, price: float, fees: Floats) -> int:
    """Drop the terms that do not pay their price, weakest first, and return how many.

    Beyond that, the terms of input j must together earn `fees[j]` prices, or it leaves the theory.
    """
    ones, prices, dropped = len(design.inputs) - 1, np.empty(size), 0
    for slot in range(size):
        owner, is_product = design.owners[slot], design.factors[slot, 1] < ones
        prices[slot] = (
            price * noises[owner] * (PRODUCT_PRICE if is_product else _ROOT_SLOPE_PRICE if owner == ROOT else 1)
        ) * system.surcharges[slot]
    while True:
        slot = _weakest(design, system, size, prices, fees)
        if slot < 0:
            return dropped
        leave(system, slot, size)
        design.owners[slot] = FREE
        dropped += 1
