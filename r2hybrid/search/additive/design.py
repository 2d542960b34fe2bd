"""Kernels over a theory's terms, which are never stored as a matrix.

A term lives in a slot. It belongs to the rule `owners[slot]`, whose rows are `covers[owners[slot]]`. There its value
is the product of two centred inputs (see `Fit`); elsewhere it is 0. A rule's terms are visited together, so that its
rows are listed once.
"""

from typing import NamedTuple

import numpy as np

from r2hybrid.compiling import helper, inlined, kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.lanes import WIDTH, load, spread, store
from r2hybrid.fitting.kernels.rowsets import Bits, Rows, common_rows, row_buffer
from r2hybrid.fitting.sample import Ints

FREE, ON_TRIAL, ROOT = 0, 1, 2
"""Owners: of unused slots, of the candidate terms, and of the rule without conditions."""


class Design(NamedTuple):
    inputs: Floats
    covers: Bits
    owners: Ints
    factors: Ints
    centres: Floats


@helper
def _chain(owners: Ints, size: int, n_rules: int) -> tuple[Ints, Ints]:
    """Each rule's first slot and each slot's successor in its rule, or -1."""
    first, following = np.empty(n_rules, np.int64), np.empty(size, np.int64)
    for rule in range(n_rules):
        first[rule] = -1
    for slot in range(size - 1, -1, -1):
        if owners[slot] != FREE:
            following[slot], first[owners[slot]] = first[owners[slot]], slot
    return first, following


@inlined
def term_value(design: Design, slot: int, row: int) -> float:
    inputs, _, _, factors, centres = design
    return (inputs[factors[slot, 0], row] - centres[slot, 0]) * (inputs[factors[slot, 1], row] - centres[slot, 1])


@kernel
def predict(design: Design, size: int, coefficients: Floats) -> Floats:
    inputs, covers, owners, factors, centres = design
    first, following = _chain(owners, size, len(covers))
    out, rows, ones = np.empty(inputs.shape[1]), row_buffer(inputs.shape[1]), len(inputs) - 1
    for row in range(len(out)):
        out[row] = 0.0
    for rule in range(len(covers)):
        slot = first[rule]
        count = len(out) if slot < 0 or rule == ROOT else common_rows(covers[rule], covers[rule], rows)
        while slot >= 0:
            a, b, coefficient = inputs[factors[slot, 0]], inputs[factors[slot, 1]], coefficients[slot]
            centre_a, centre_b = centres[slot, 0], centres[slot, 1]
            if rule == ROOT:
                for row in range(count):
                    out[row] += coefficient * (a[row] - centre_a) * (b[row] - centre_b)
            elif factors[slot, 1] == ones:
                for i in range(count):
                    out[rows[i]] += coefficient * (a[rows[i]] - centre_a)
            else:
                for i in range(count):
                    out[rows[i]] += coefficient * (a[rows[i]] - centre_a) * (b[rows[i]] - centre_b)
            slot = following[slot]
    return out


@kernel
def correlate(design: Design, size: int, bits: Bits, vector: Floats) -> Floats:
    """Each term's inner product with a vector that is 0 outside `bits`."""
    inputs, covers, owners, factors, centres = design
    first, following = _chain(owners, size, len(covers))
    out, rows = np.empty(size), row_buffer(len(vector))
    for slot in range(size):
        out[slot] = 0.0
    for rule in range(len(covers)):
        slot = first[rule]
        count = common_rows(covers[rule], bits, rows) if slot >= 0 else 0
        while slot >= 0:
            a, b, product = inputs[factors[slot, 0]], inputs[factors[slot, 1]], 0.0
            centre_a, centre_b = centres[slot, 0], centres[slot, 1]
            for i in range(count):
                product += vector[rows[i]] * (a[rows[i]] - centre_a) * (b[rows[i]] - centre_b)
            out[slot] = product
            slot = following[slot]
    return out


@kernel
def cross(
    design: Design, size: int, count: int, rows: Rows, weights: Floats, target: Floats, vectors: Floats, out: Floats
) -> Ints:
    """The weighted inner products of the candidates: the `count` terms from slot `size` on, over `covers[ON_TRIAL]`.

    `out` has a column for each candidate. Its rows are the slots, then the candidates, then the target; a last
    row has the sums of their fourth powers.
    `vectors`, shape (all rows, 8), is scratch. Returns how many of `rows` each rule covers.
    """
    inputs, covers, owners, factors, centres = design
    for k in range(count):
        a, b, moment, fourth = inputs[factors[size + k, 0]], inputs[factors[size + k, 1]], 0.0, 0.0
        centre_a, centre_b = centres[size + k, 0], centres[size + k, 1]
        for row in rows:
            value = (a[row] - centre_a) * (b[row] - centre_b)
            vectors[row, k] = weighted = weights[row] * value
            moment, fourth = moment + weighted * target[row], fourth + weighted * value * (value * value)
        out[size + count, k], out[size + count + 1, k], owners[size + k] = moment, fourth, ON_TRIAL
    first, following = _chain(owners, size + count, len(covers))
    for slot in range(size + count):
        store(out, slot * WIDTH, spread(0.0))
        owners[slot] = owners[slot] if slot < size else FREE
    overlaps, shared, ones = np.empty(len(covers), np.int64), row_buffer(len(rows)), len(inputs) - 1
    for rule in range(len(covers)):
        slot = first[rule]
        overlaps[rule] = n_shared = common_rows(covers[rule], covers[ON_TRIAL], shared) if slot >= 0 else 0
        while slot >= 0 and n_shared:
            a, b, products = inputs[factors[slot, 0]], inputs[factors[slot, 1]], spread(0.0)
            centre_a, centre_b = centres[slot, 0], centres[slot, 1]
            if factors[slot, 0] == ones:
                for i in range(n_shared):
                    products = products + load(vectors, shared[i] * WIDTH)
            elif factors[slot, 1] == ones:
                for i in range(n_shared):
                    products = products + spread(a[shared[i]] - centre_a) * load(vectors, shared[i] * WIDTH)
            else:
                for i in range(n_shared):
                    value = (a[shared[i]] - centre_a) * (b[shared[i]] - centre_b)
                    products = products + spread(value) * load(vectors, shared[i] * WIDTH)
            store(out, slot * WIDTH, products)
            slot = following[slot]
    return overlaps
