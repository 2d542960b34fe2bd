"""Rate one edit to a theory exactly: a new rule, more terms for a rule, or one rule in place of others.

A trial has four steps:

1. Nominate up to eight terms for the edit's rows, by how they follow the residuals there.
2. Find what is new in them, given every term that stays in the theory.
3. Select, one by one, those that pay their price.
4. Report the fall in the penalised squared error, as if all coefficients had been refitted, over the noise variance.

It changes nothing in the fit. Its terms stay in `candidates`, from where `JointFit.add_candidates` can take them.

A slot is the place of one term in the fit's arrays. WIDTH is eight, and ROOT is the rule without conditions. FREE
stands for no rule, and NO_INPUT for no factor. The glossary in docs/architecture.md has the other words.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from r2hybrid.compiling import helper, kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.design import FREE, ROOT, Candidates, Design, cross, slots_of, tabulate_candidates
from r2hybrid.fitting.kernels.lanes import WIDTH
from r2hybrid.fitting.kernels.rowsets import Bits, Rows, common_rows, row_buffer
from r2hybrid.fitting.kernels.sweep import sweep
from r2hybrid.fitting.residuals import Noise, Residuals, Singles, local_noise
from r2hybrid.fitting.ridge import MIN_RIDGE, System, residualise
from r2hybrid.fitting.sample import Ints
from r2hybrid.fitting.terms import NO_INPUT, Terms, degree_of
from r2hybrid.search.additive.nomination import (
    UNUSABLE,
    RegionSums,
    propose,
    ranked_terms,
    region_sums,
    take_best_term,
)
from r2hybrid.search.additive.prices import TermPrices, surcharged

_ROWS_A_TERM = 4
"""A rule has at most one term beyond its constant for so many rows."""
_TESTED_BONUS = 3.0
"""In noise variances. The slope along a tested input promises more than residuals show: it bends an existing one."""
_TWIN_LIKENESS = 0.9
"""Rules are twins if they share this much of the rows that either covers."""
_LEAST_LEFT = 0.3
"""A rule is never taken to leave less than this share of its rows' squared residuals, or luck would feed itself."""
_TIE = 1 + 1e-7
"""A gain must be this many times another to beat it, so that rounding does not decide between equals."""


class Current(NamedTuple):
    """The theory that an edit is rated against. The first seven fields are those of `fitting.joint.JointFit`."""

    design: Design
    system: System
    size: int
    """No slot from this one on is in use."""
    rule_sizes: Ints
    """How many rows each rule covers."""
    residuals: Residuals
    noise: Noise
    ridge: float
    blocks: Singles
    """The inputs, eight at a time."""
    stands_alone: NDArray[np.bool_]
    """For each input: whether it is kept out of products."""
    relevance: Floats
    """For each input, from 0 to 1: how much the theory has gained from it."""


class Proposal(NamedTuple):
    """An edit, in the kernels' terms."""

    cover: Bits
    """The rule's rows."""
    extended: int
    """The rule that is to get more terms, or FREE for a new rule."""
    replaced: Ints
    """The rules that would leave."""
    tested: Ints
    """The inputs that the rule's conditions test."""
    bounds: Floats
    """The threshold of each, or NaN where it has two."""


@kernel
def rate(
    current: Current, proposal: Proposal, prices: TermPrices, candidates: Candidates
) -> tuple[float, Ints, int, int, int]:
    """Choose the terms of an edit, and say what it would gain. This overwrites `candidates`.

    Returns five values:

    1. The gain, less the worth of the rules that leave, so it may be negative. Its unit is the noise variance that
       would be left on the rule's rows. Prices choose the terms, but are not taken off.
    2. The positions of the chosen terms in `candidates`.
    3. How many terms would leave.
    4. How many rows the rule covers. This is 0 too if it has no room for a term and nothing would leave.
    5. For a new rule, its twin, which is a rule that stays and has much the same rows. Otherwise this is FREE.
    """
    design = current.design
    all_rows = row_buffer(design.inputs.shape[1])
    rows = all_rows[: common_rows(proposal.cover, proposal.cover, all_rows)]
    leaving = slots_of(design.owners, current.size, proposal.replaced)
    held = _slots_of_rule(current, proposal.extended)
    room = _room(proposal.extended, len(rows)) - len(held)
    if not len(rows) or (room <= 0 and not len(leaving)):
        return 0.0, leaving[:0], 0, 0, FREE

    sums = region_sums(rows, current.blocks, current.residuals.statistics)
    noise_before = local_noise(sums.squares, sums.weight, current.noise)
    count = _nominate(current, proposal, rows, sums, noise_before, prices, held, leaving, candidates.terms)
    _centre(candidates.terms, count, sums.means, proposal)

    weights, working_target, _, _ = current.residuals
    tabulate_candidates(design.inputs, candidates, count, rows, weights, working_target)
    overlaps = cross(design, current.size, candidates, proposal.cover)
    # This is the Gram matrix of the candidates and then the target, once the terms that stay are regressed out.
    new_parts = residualise(current.system, current.size, candidates, count, leaving)
    loss = new_parts[count, count]  # This is how much the error grows without the terms that leave.

    # Prices are in noise variances. Costs are in squared error, as are `loss` and the gain from `_select`.
    costs = np.empty(count)
    for k in range(count):
        squares = candidates.gram[k, k]
        # A term whose size comes from a few extreme rows has a large fourth moment, and is shrunk more.
        candidates.ridges[k] = current.ridge * candidates.fourth_powers[k] / max(squares, 1e-300)
        new_parts[k, k] += candidates.ridges[k]
        price = prices.slope
        if degree_of(candidates.terms, k) > 1:
            price = prices.root_product if proposal.extended == ROOT else prices.product
        costs[k] = noise_before * surcharged(price, prices, squares, candidates.fourth_powers[k], len(rows))
    is_new_rule = proposal.extended == FREE
    chosen, gain = _select(new_parts, candidates.gram, costs, is_new_rule, room)

    # The noise is measured after the edit, or a strong rule's own signal would count as noise against it.
    left = max(sums.squares - max(gain - loss, 0.0), _LEAST_LEFT * sums.squares)
    noise_after = local_noise(left, sums.weight, current.noise)
    twin = _twin(overlaps, current.rule_sizes, len(rows), proposal.replaced) if is_new_rule else FREE
    return (gain - loss) / noise_after, chosen, len(leaving), len(rows), twin


@helper
def _slots_of_rule(current: Current, rule: int) -> Ints:
    rules = np.empty(0 if rule == FREE else 1, np.int64)
    for position in range(len(rules)):
        rules[position] = rule
    return slots_of(current.design.owners, current.size, rules)


@helper
def _room(rule: int, n_rows: int) -> int:
    """How many terms a rule may have. One with conditions has at most eight, so that it can be read."""
    supported = 1 + n_rows // _ROWS_A_TERM
    return supported if rule == ROOT else min(supported, WIDTH)


@helper
def _nominate(
    current: Current, proposal: Proposal, rows: Rows, sums: RegionSums, noise: float, prices: TermPrices,
    held: Ints, leaving: Ints, nominees: Terms,
) -> int:  # fmt: skip
    """The constant, then the terms of the rules that leave, then the best others. Returns how many there are."""
    terms = current.design.terms
    count = propose(nominees, 0, terms, held, NO_INPUT, NO_INPUT)
    for slot in leaving:
        first = terms.factors[slot, 0]
        second = terms.factors[slot, 1]
        if count < WIDTH and first != NO_INPUT and _varies(sums, first) and _varies(sums, second):
            count = propose(nominees, count, terms, held, first, second)

    bonuses = np.empty(len(current.relevance))
    for j in range(len(bonuses)):
        bonuses[j] = noise * current.relevance[j]
    for j in proposal.tested:
        bonuses[j] += noise * _TESTED_BONUS
    discount = prices.slope / prices.product
    statistics = current.residuals.statistics
    scores, leading = ranked_terms(rows, current.blocks, statistics, sums, bonuses, current.stands_alone, discount)
    while count < WIDTH:
        first, second = take_best_term(scores, leading)
        if first == NO_INPUT:
            break
        if proposal.extended == ROOT and first == second:  # a curve does that
            continue
        count = propose(nominees, count, terms, held, first, second)
    return count


@helper
def _varies(sums: RegionSums, factor: int) -> bool:
    return factor == NO_INPUT or sums.gains[factor] != UNUSABLE


@helper
def _centre(terms: Terms, count: int, means: Floats, proposal: Proposal) -> None:
    """Factors are centred on the rule's means. But a slope along a tested input starts from its threshold.

    That makes it a hinge, and leaves the jump at the threshold to the constant, whose ridge shrinks it.
    """
    for k in range(count):
        for f in range(terms.factors.shape[1]):
            j = terms.factors[k, f]
            terms.centres[k, f] = 0.0 if j == NO_INPUT else means[j]
        for position, j in enumerate(proposal.tested):
            if degree_of(terms, k) == 1 and terms.factors[k, 0] == j and not np.isnan(proposal.bounds[position]):
                terms.centres[k, 0] = proposal.bounds[position]


@helper
def _select(new_parts: Floats, gram: Floats, costs: Floats, needs_constant: bool, most: int) -> tuple[Ints, float]:
    """Forward selection. Returns the candidates that pay their costs, and their gain.

    The whole path is followed before its best start is taken, since two terms may pay only together. If
    `needs_constant`, candidate 0 is the constant, and it is taken first whether or not it pays.
    """
    target = len(costs)
    path = np.empty(target, np.int64)
    gain = 0.0
    profit = 0.0
    best_length = 0
    best_gain = 0.0
    best_profit = -np.inf if needs_constant else 0.0
    for step in range(min(target, most)):
        if needs_constant and step == 0:
            new_parts[0, 0] = max(new_parts[0, 0], MIN_RIDGE * gram[0, 0])
            k = 0
        else:
            k = _most_profitable(new_parts, gram, costs)
        if k < 0:
            break
        path[step] = k
        step_gain = new_parts[k, target] ** 2 / new_parts[k, k]
        gain += step_gain
        profit += step_gain - costs[k]
        if profit > best_profit:
            best_length = step + 1
            best_gain = gain
            best_profit = profit
        sweep(new_parts, k, 1.0)
    return path[:best_length], best_gain


@helper
def _most_profitable(new_parts: Floats, gram: Floats, costs: Floats) -> int:
    """Of the candidates that have anything new, or -1. One that is swept in has a negative diagonal."""
    target = len(costs)
    best = -1
    bar = -np.inf
    for k in range(target):
        if new_parts[k, k] > MIN_RIDGE * gram[k, k]:
            gain = new_parts[k, target] ** 2 / new_parts[k, k]
            if gain - costs[k] > bar:
                best = k
                bar = gain * _TIE - costs[k]
    return best


@helper
def _twin(overlaps: Ints, rule_sizes: Ints, n_rows: int, replaced: Ints) -> int:
    """The rule, of those that stay, whose rows are most like the proposal's by Jaccard's index, if it is a twin."""
    for rule in replaced:
        overlaps[rule] = 0
    twin = FREE
    closest = _TWIN_LIKENESS
    for rule in range(len(overlaps)):
        likeness = overlaps[rule] / (rule_sizes[rule] + n_rows - overlaps[rule])
        if likeness > closest:
            twin = rule
            closest = likeness
    return twin
