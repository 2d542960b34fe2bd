"""The design matrix of rules that add up, and its products with vectors. The matrix itself is never stored.

Each column is a term in a numbered slot. It belongs to one rule, and is 0 outside that rule's rows. A rule's terms are
visited together, so that its rows are listed once.

A slot may instead hold one shape of an effect, which is a value at each of its points. An effect's shapes are visited
together too, so that it costs one pass over the rows however many it has.
"""

from typing import NamedTuple

import numpy as np

from r2hybrid.compiling import helper, inlined, kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.effects import MAX_POINTS, Positions, effect_at, point_sums, point_sums_of_eight
from r2hybrid.fitting.kernels.lanes import WIDTH, aligned, load, spread, store
from r2hybrid.fitting.kernels.rowsets import Bits, Rows, common_rows, row_buffer
from r2hybrid.fitting.sample import Ints
from r2hybrid.fitting.terms import Terms, constants, term_at, value_at

FREE = -1
"""The owner of a slot that holds no term. It also stands for no slot, and for no rule."""
ROOT = 0
"""The rule without conditions."""
_FIRST_EFFECT = -2
"""The effects on the axes 0, 1, ... are the owners -2, -3, ..."""


class Design(NamedTuple):
    inputs: Floats
    """Shape (inputs + 1, rows). See `Sample.inputs`."""
    covers: Bits
    """Shape (rules, words): each rule's rows."""
    owners: Ints
    """Shape (slots,): each term's rule, or each shape's effect."""
    terms: Terms
    positions: Positions
    shapes: Floats
    """Shape (slots, MAX_POINTS + 1)."""


def owner_of_effect(axis: int) -> int:
    return _FIRST_EFFECT - axis


class Candidates(NamedTuple):
    """Up to eight new terms over the same rows, with the sums that `tabulate_candidates` and `cross` find for them.

    The last axis of each array is the candidate, so that one vector instruction serves all eight.
    """

    terms: Terms
    weighted: Floats
    """Shape (rows, 8): w z, for a candidate z and weights w. Only the candidates' own rows are filled."""
    gram: Floats
    """Shape (8, 8): the sums of w z z'."""
    moments: Floats
    """The sums of w z y, for the target y."""
    fourth_powers: Floats
    """The sums of w z⁴."""
    crossed: Floats
    """Shape (slots, 8): the sums of w z x, for the term x in each slot."""
    ridges: Floats
    at_points: Floats
    """Shape (MAX_POINTS + 1, 8): room for one effect's sums."""


def empty_candidates(n_rows: int, n_slots: int) -> Candidates:
    return Candidates(
        terms=constants(WIDTH),
        weighted=aligned((n_rows, WIDTH), np.float64),
        gram=np.zeros((WIDTH, WIDTH)),
        moments=np.zeros(WIDTH),
        fourth_powers=np.zeros(WIDTH),
        crossed=aligned((n_slots, WIDTH), np.float64),
        ridges=np.zeros(WIDTH),
        at_points=aligned((MAX_POINTS + 1, WIDTH), np.float64),
    )


@helper
def slots_of(owners: Ints, size: int, rules: Ints) -> Ints:
    """The slots of these rules' terms. Here and below, no slot from `size` on is in use."""
    slots = np.empty(size, np.int64)
    count = 0
    for rule in rules:
        for slot in range(size):
            if owners[slot] == rule:
                slots[count] = slot
                count += 1
    return slots[:count]


@helper
def _linked_slots(design: Design, size: int) -> tuple[Ints, Ints]:
    """Each owner's first slot, and each slot's successor under its owner. FREE ends a list.

    The rules come first, and the effects are counted from the end, as their negative numbers index them.
    """
    first = np.empty(len(design.covers) + len(design.positions.codes) + 1, np.int64)
    following = np.empty(size, np.int64)
    for rule in range(len(first)):
        first[rule] = FREE
    for slot in range(size - 1, -1, -1):
        rule = design.owners[slot]
        if rule != FREE:
            following[slot] = first[rule]
            first[rule] = slot
    return first, following


@kernel
def predict(design: Design, size: int, coefficients: Floats) -> Floats:
    """X @ coefficients, shape (rows,)."""
    inputs = design.inputs
    n_rows = inputs.shape[1]
    first, following = _linked_slots(design, size)
    scores = np.zeros(n_rows)
    rows = row_buffer(n_rows)
    for rule in range(len(design.covers)):
        slot = first[rule]
        if slot == FREE:
            continue
        count = n_rows if rule == ROOT else common_rows(design.covers[rule], design.covers[rule], rows)
        while slot != FREE:
            term = term_at(design.terms, slot)
            coefficient = coefficients[slot]
            if rule == ROOT:  # without a list of rows, this loop uses vector instructions
                for row in range(n_rows):
                    scores[row] += coefficient * value_at(inputs, term, row)
            else:
                for i in range(count):
                    scores[rows[i]] += coefficient * value_at(inputs, term, rows[i])
            slot = following[slot]
    for axis in range(len(design.positions.codes)):
        slot = first[_FIRST_EFFECT - axis]
        if slot == FREE:
            continue
        values = np.zeros(design.positions.n_points[axis] + 1)
        while slot != FREE:
            for point in range(len(values)):
                values[point] += coefficients[slot] * design.shapes[slot, point]
            slot = following[slot]
        for row in range(n_rows):
            scores[row] += effect_at(design.positions, axis, values, row)
    return scores


@kernel
def correlate(design: Design, size: int, support: Bits, vector: Floats) -> Floats:
    """X.T @ vector, shape (size,), for a vector that is 0 outside the rows `support`."""
    inputs = design.inputs
    first, following = _linked_slots(design, size)
    products = np.zeros(size)
    rows = row_buffer(len(vector))
    for rule in range(len(design.covers)):
        slot = first[rule]
        if slot == FREE:
            continue
        count = common_rows(design.covers[rule], support, rows)
        while slot != FREE:
            term = term_at(design.terms, slot)
            product = 0.0
            for i in range(count):
                product += vector[rows[i]] * value_at(inputs, term, rows[i])
            products[slot] = product
            slot = following[slot]
    count = common_rows(support, support, rows)
    for axis in range(len(design.positions.codes)):
        slot = first[_FIRST_EFFECT - axis]
        if slot == FREE:
            continue
        sums = point_sums(design.positions, axis, rows[:count], vector)
        while slot != FREE:
            for point in range(len(sums)):
                products[slot] += sums[point] * design.shapes[slot, point]
            slot = following[slot]
    return products


@inlined
def _times_candidates(inputs: Floats, terms: Terms, t: int, rows: Rows, weighted: Floats, out: Floats) -> None:
    """Write the sums over `rows` of term t times each weighted candidate into `out[t]`."""
    term = term_at(terms, t)
    sums = spread(0.0)
    for i in range(len(rows)):
        sums = sums + spread(value_at(inputs, term, rows[i])) * load(weighted, rows[i] * WIDTH)
    store(out, t * WIDTH, sums)


@kernel
def tabulate_candidates(
    inputs: Floats, candidates: Candidates, count: int, rows: Rows, weights: Floats, target: Floats
) -> None:
    """Fill in `weighted`, `gram`, `moments` and `fourth_powers` for the first `count` candidates."""
    weighted = candidates.weighted
    for k in range(count):
        term = term_at(candidates.terms, k)
        moment = 0.0
        fourth_power = 0.0
        for row in rows:
            value = value_at(inputs, term, row)
            product = weights[row] * value
            weighted[row, k] = product
            moment += product * target[row]
            fourth_power += product * value * (value * value)
        candidates.moments[k] = moment
        candidates.fourth_powers[k] = fourth_power
    for k in range(count):
        _times_candidates(inputs, candidates.terms, k, rows, weighted, candidates.gram)


@kernel
def tabulate_shapes(
    positions: Positions, axis: int, shapes: Floats, candidates: Candidates, weights: Floats, target: Floats
) -> None:
    """Like `tabulate_candidates`, for up to eight shapes of an effect. It leaves `gram` and `fourth_powers` out."""
    for k in range(len(shapes)):
        shape = shapes[k]
        moment = 0.0
        for row in range(len(weights)):
            product = weights[row] * effect_at(positions, axis, shape, row)
            candidates.weighted[row, k] = product
            moment += product * target[row]
        candidates.moments[k] = moment


@kernel
def cross(design: Design, size: int, candidates: Candidates, cover: Bits) -> Ints:
    """Fill in `crossed` for candidates that are tabulated over `cover`. Returns how many of its rows each rule has."""
    first, following = _linked_slots(design, size)
    for slot in range(size):
        store(candidates.crossed, slot * WIDTH, spread(0.0))
    overlaps = np.empty(len(design.covers), np.int64)
    shared = row_buffer(design.inputs.shape[1])
    for rule in range(len(design.covers)):
        slot = first[rule]
        count = 0 if slot == FREE else common_rows(design.covers[rule], cover, shared)
        overlaps[rule] = count
        while count and slot != FREE:
            _times_candidates(
                design.inputs, design.terms, slot, shared[:count], candidates.weighted, candidates.crossed
            )
            slot = following[slot]
    count = common_rows(cover, cover, shared)
    for axis in range(len(design.positions.codes)):
        slot = first[_FIRST_EFFECT - axis]
        if slot != FREE:
            point_sums_of_eight(design.positions, axis, shared[:count], candidates.weighted, candidates.at_points)
        while slot != FREE:
            sums = spread(0.0)
            for point in range(design.positions.n_points[axis]):
                sums = sums + spread(design.shapes[slot, point]) * load(candidates.at_points, point * WIDTH)
            store(candidates.crossed, slot * WIDTH, sums)
            slot = following[slot]
    return overlaps
