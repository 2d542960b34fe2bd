"""What each rule and each term is worth to the theory, and dropping the terms that do not pay."""

import numpy as np

from r2hybrid.compiling import helper, kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.design import FREE, ROOT, Design, slots_of
from r2hybrid.fitting.joint import JointFit
from r2hybrid.fitting.ridge import System, leave, worth_of_term, worth_of_terms
from r2hybrid.fitting.sample import Ints
from r2hybrid.fitting.terms import degree_of
from r2hybrid.search.additive.prices import TermPrices, surcharged

_TIE = 1 - 1e-6
"""A term must be worth this share of another to be weaker, so that rounding does not decide between equals."""


@kernel
def worth_of_rules(design: Design, system: System, size: int, rules: Ints) -> tuple[Floats, Ints]:
    """How much the penalised squared error would grow without each rule, and its number of terms."""
    losses = np.empty(len(rules))
    counts = np.empty(len(rules), np.int64)
    for position in range(len(rules)):
        slots = slots_of(design.owners, size, rules[position : position + 1])
        losses[position] = worth_of_terms(system, slots)
        counts[position] = len(slots)
    return losses, counts


def drop_unprofitable_terms(joint: JointFit, noises: Floats, prices: TermPrices, fees: Floats) -> int:
    """Drop the terms that do not pay, weakest first, and return how many. `noises` has each rule's noise variance.

    Beyond their own prices, the terms of input j must together earn `fees[j]` prices, or it leaves the theory.
    """
    dropped = _trim(joint.design, joint.system, joint.size, joint.rule_sizes, noises, prices, fees)
    joint.note_dropped(dropped)
    return dropped


@kernel
def _trim(
    design: Design, system: System, size: int, rule_sizes: Ints, noises: Floats, prices: TermPrices, fees: Floats
) -> int:
    costs = np.empty(size)
    for slot in range(size):
        rule = design.owners[slot]
        if rule < ROOT:
            continue
        price = prices.root_slope if rule == ROOT else prices.slope
        if degree_of(design.terms, slot) > 1:
            price = prices.root_product if rule == ROOT else prices.product
        price = surcharged(price, prices, system.gram[slot, slot], system.fourth_powers[slot], rule_sizes[rule])
        costs[slot] = price * noises[rule]
    dropped = 0
    while True:
        slot = _weakest(design, system, costs, fees)
        if slot == FREE:
            return dropped
        leave(system, slot, size)
        design.owners[slot] = FREE
        dropped += 1


@helper
def _weakest(design: Design, system: System, costs: Floats, fees: Floats) -> int:
    """Of the terms that do not pay, or whose input does not, the one worth least for its cost; or FREE."""
    factors = design.terms.factors
    returns = np.empty(len(costs))
    surpluses = np.empty(len(fees))
    for j in range(len(fees)):
        surpluses[j] = -fees[j]
    for slot in range(len(costs)):
        degree = 0 if design.owners[slot] < ROOT else degree_of(design.terms, slot)
        returns[slot] = worth_of_term(system, slot) / costs[slot] if degree else np.inf  # a constant always stays
        for f in range(degree):
            if f == 0 or factors[slot, f] != factors[slot, f - 1]:  # a square earns for its input once
                surpluses[factors[slot, f]] += max(returns[slot] - 1, 0.0)
    weakest = FREE
    bar = np.inf
    for slot in range(len(costs)):
        if returns[slot] < bar:
            pays = returns[slot] >= 1
            for f in range(degree_of(design.terms, slot)):
                pays &= surpluses[factors[slot, f]] >= 0
            if not pays:
                weakest = slot
                bar = returns[slot] * _TIE
    return weakest
