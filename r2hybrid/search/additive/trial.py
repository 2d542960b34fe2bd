"""Rate one change to a theory exactly, and make it: a new rule, more terms for a rule, or one rule in place of others.

A trial leaves the theory as it was. Its candidate terms wait behind the slots in use, until `adopt` takes them.
"""

from typing import NamedTuple

import numpy as np

from r2hybrid.compiling import helper, kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.lanes import WIDTH
from r2hybrid.fitting.kernels.regression import surcharge
from r2hybrid.fitting.kernels.rowsets import Bits, common_rows, row_buffer
from r2hybrid.fitting.sample import Ints
from r2hybrid.search.additive.design import FREE, ON_TRIAL, ROOT, Design, cross
from r2hybrid.search.additive.nomination import PRODUCT_PRICE, describe_region, nominate, propose
from r2hybrid.search.additive.residuals import Residuals, Singles, local_noise
from r2hybrid.search.additive.system import System, eliminate, enter, leave, residualise

_ROWS_A_TERM = 4
_OWN_BONUS = 3.0
"""The slope along a tested input promises more than the residuals show: it bends a slope that the theory has."""
_TWIN_LIKENESS = 0.9
"""Rules are twins if they share this much of the rows that either covers."""
_LEAST_LEFT = 0.3
"""A rule is never taken to leave less than this share of the squared residuals on its rows."""


class Bench(NamedTuple):
    """What trials work with, apart from the theory."""

    blocks: Singles
    """The inputs, eight at a time."""
    favour: Floats
    """For each input, from 0 to 1: how much the theory has gained from it."""
    sizes: Ints
    """How many rows each rule covers."""
    vectors: Floats
    products: Floats
    ridges: Floats
    chosen: Ints


@helper
def slots_of(owners: Ints, size: int, rules: Ints) -> Ints:
    slots, count = np.empty(size + 1, np.int64), 0
    for rule in rules:
        for slot in range(size):
            slots[count] = slot
            count += owners[slot] == rule
    return slots[:count]


@helper
def _select(
    novel: Floats, norms: Floats, prices: Floats, with_intercept: bool, most: int, chosen: Ints
) -> tuple[int, float]:
    """Forward selection among residualised candidates. Returns how many pay their prices, and their gain.

    The whole path is followed before its best start is taken, since two terms may pay only together.
    """
    count, gain, profit, taken = len(novel) - 1, 0.0, 0.0, 0
    best_profit, best_count, best_gain = -np.inf if with_intercept else 0.0, 0, 0.0
    for step in range(min(count, most)):
        best, best_step, is_forced = -1, 0.0, with_intercept and step == 0
        for k in range(1 if is_forced else count):
            if not taken >> k & 1 and (is_forced or novel[k, k] > 1e-7 * norms[k]):
                novel[k, k] = max(novel[k, k], 1e-7 * norms[k])
                step_gain = novel[k, count] ** 2 / novel[k, k]
                if best < 0 or step_gain - prices[k] > best_step * (1 + 1e-7) - prices[best]:
                    best, best_step = k, step_gain
        if best < 0:
            break
        chosen[step], taken = best, taken | 1 << best
        gain, profit = gain + best_step, profit + best_step - prices[best]
        if profit > best_profit:
            best_profit, best_count, best_gain = profit, step + 1, gain
        eliminate(novel, count + 1, best)
    return best_count, best_gain


@helper
def _twin(overlaps: Ints, sizes: Ints, replaced: Ints) -> int:
    for rule in replaced:
        overlaps[rule] = 0
    twin, closest = FREE, _TWIN_LIKENESS
    for rule in range(ROOT, len(overlaps)):
        likeness = overlaps[rule] / (sizes[rule] + sizes[ON_TRIAL] - overlaps[rule])
        if likeness > closest:
            twin, closest = rule, likeness
    return twin


@kernel
def rate(
    design: Design, system: System, residuals: Residuals, bench: Bench, size: int, bits: Bits, extended: int,
    replaced: Ints, tested: Floats, price: float, noise: float, inflation: float, ridge: float,
) -> tuple[float, int, int, int, int, int]:  # fmt: skip
    """Rate a rule over `bits`, or more terms for the rule `extended` (else -1), in a theory without `replaced`.

    `tested` has a pair (input, its bound or NaN) for each input that the rule's conditions test. Returns the gain in
    units of the local noise; the numbers of terms nominated, chosen and lost; the rule's rows; and its twin or FREE.
    """
    inputs, covers, owners, factors, centres = design
    ones, all_rows = len(inputs) - 1, row_buffer(inputs.shape[1])
    for word in range(len(bits)):
        covers[ON_TRIAL, word] = bits[word]
    bench.sizes[ON_TRIAL] = n_rows = common_rows(bits, bits, all_rows)
    rows, without = all_rows[:n_rows], slots_of(owners, size, replaced)
    most = 1 + n_rows // _ROWS_A_TERM if extended == ROOT else min(1 + n_rows // _ROWS_A_TERM, WIDTH)
    for slot in range(size):
        most -= owners[slot] == extended
    if not n_rows or (most <= 0 and not len(replaced)):
        return 0.0, 0, 0, 0, 0, FREE

    means, gains, weight, residual, squares = describe_region(rows, bench.blocks, residuals.heads)
    before = local_noise(squares * inflation, weight, noise)
    count, bonus = propose(design, size, 0, extended, ones, ones), np.empty(ones)
    for slot in without:
        a, b = factors[slot, 0], factors[slot, 1]
        if count < WIDTH and a < ones and gains[a] >= 0 and (b == ones or gains[b] >= 0):
            count = propose(design, size, count, extended, a, b)
    for j in range(ones):
        bonus[j] = before * bench.favour[j]
    for i in range(0, len(tested), 2):
        bonus[int(tested[i])] += before * _OWN_BONUS
    count = nominate(
        design, size, count, extended, rows, bench.blocks, residuals.heads, means, gains, bonus, weight, residual
    )
    for slot in range(size, size + count):
        for f in range(2):
            centres[slot, f] = means[factors[slot, f]] if factors[slot, f] < ones else 0.0
        for i in range(0, len(tested), 2):  # from its bound, a slope makes a hinge, and the ridge shrinks the jump
            if factors[slot, 0] == tested[i] and factors[slot, 1] == ones and not np.isnan(tested[i + 1]):
                centres[slot, 0] = tested[i + 1]

    overlaps = cross(design, size, count, rows, residuals.weights, residuals.working, bench.vectors, bench.products)
    novel, norms, prices = residualise(system, size, without, bench.products, count), np.empty(count), np.empty(count)
    for k in range(count):
        is_product, norms[k] = factors[size + k, 1] < ones, bench.products[size + k, k]
        # A term whose size comes from a few extreme rows has a large fourth moment, and is shrunk more.
        bench.ridges[k] = ridge * bench.products[size + count + 1, k] / max(norms[k], 1e-300)
        novel[k, k] += bench.ridges[k]
        prices[k] = price * before * (PRODUCT_PRICE if is_product else 1.0)
        prices[k] *= surcharge(norms[k], bench.products[size + count + 1, k], n_rows)
    loss = novel[count, count]
    taken, gain = _select(novel, norms, prices, extended < 0, most, bench.chosen)
    after = local_noise(max(squares - max(gain - loss, 0.0), _LEAST_LEFT * squares) * inflation, weight, noise)
    twin = _twin(overlaps, bench.sizes, replaced) if extended < 0 else FREE
    return (gain - loss) / after, count, taken, len(without), n_rows, twin


@kernel
def remove(design: Design, system: System, size: int, rules: Ints) -> int:
    """Drop these rules' terms, and return how many there were."""
    slots = slots_of(design.owners, size, rules)
    for slot in slots:
        leave(system, slot, size)
        design.owners[slot] = FREE
    return len(slots)


@kernel
def adopt(
    design: Design, system: System, bench: Bench, size: int, count: int, taken: int, rule: int, importance: Floats
) -> int:
    """Give the rule the `taken` chosen terms of the last trial, credit their inputs, and return the new size."""
    _, covers, owners, factors, centres = design
    gram, products, lanes = system.gram, bench.products, bench.chosen
    for word in range(covers.shape[1]):
        covers[rule, word] = covers[ON_TRIAL, word]
    bench.sizes[rule] = bench.sizes[ON_TRIAL]
    for step in range(1, taken):  # in order, no candidate is overwritten before it is taken
        for i in range(step, 0, -1):
            lanes[i - 1], lanes[i] = min(lanes[i - 1], lanes[i]), max(lanes[i - 1], lanes[i])
    slots, slot, new_size = np.empty(taken, np.int64), 0, size
    for step in range(taken):
        k = lanes[step]
        while owners[slot] != FREE:
            slot += 1
        slots[step], owners[slot], new_size = slot, rule, max(new_size, slot + 1)
        for f in range(2):
            factors[slot, f], centres[slot, f] = factors[size + k, f], centres[size + k, f]
        for i in range(size):
            gram[max(i, slot), min(i, slot)] = products[i, k] if owners[i] != FREE else 0.0
        for earlier in range(step + 1):
            gram[slot, slots[earlier]] = products[size + lanes[earlier], k]
        system.moments[slot], system.ridges[slot] = products[size + count, k], bench.ridges[k]
        system.surcharges[slot] = surcharge(products[size + k, k], products[size + count + 1, k], bench.sizes[rule])
        enter(system, slot, new_size)
        for f in range(2):
            importance[factors[slot, f]] += system.coefficients[slot] ** 2 / system.inverse[slot, slot]
    return new_size
