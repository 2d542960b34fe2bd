"""A term is a product of up to three centred inputs. This is the one place that computes it.

    value(row) = (inputs[a, row] - centre_a) * (inputs[b, row] - centre_b) * (inputs[c, row] - centre_c)

With no factor it is the constant 1, and with one it is a slope.
"""

from typing import Any, NamedTuple

import numpy as np

from r2hybrid.compiling import inlined
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.sample import Ints
from r2hybrid.theory.rules import MAX_DEGREE

NO_INPUT = -1
"""Stands for a factor that a term lacks. Such factors come last."""


class Terms(NamedTuple):
    factors: Ints
    """Shape (terms, MAX_DEGREE): rows of `Sample.inputs`."""
    centres: Floats
    """Shape (terms, MAX_DEGREE)."""


class Fit(NamedTuple):
    """One rule's model, in standardised units. The first term is the constant."""

    terms: Terms
    coefficients: Floats


def constants(count: int) -> Terms:
    """So many terms without factors, to be filled in."""
    return Terms(np.full((count, MAX_DEGREE), NO_INPUT), np.zeros((count, MAX_DEGREE)))


def slopes(inputs: Ints, centres: Floats) -> Terms:
    terms = constants(len(inputs))
    terms.factors[:, 0] = inputs
    terms.centres[:, 0] = centres
    return terms


def taken(terms: Terms, positions: Any) -> Terms:
    return Terms(terms.factors[positions], terms.centres[positions])


def joined(*parts: Terms) -> Terms:
    return Terms(np.concatenate([part.factors for part in parts]), np.concatenate([part.centres for part in parts]))


@inlined
def degree_of(terms: Terms, t: int) -> int:
    factors = terms.factors
    return (factors[t, 0] != NO_INPUT) + (factors[t, 1] != NO_INPUT) + (factors[t, 2] != NO_INPUT)


@inlined
def term_at(terms: Terms, t: int) -> Any:
    """Term t, ready for `value_at`. A kernel looks it up once, before its loop over the rows."""
    factors = terms.factors[t, 0], terms.factors[t, 1], terms.factors[t, 2]
    centres = terms.centres[t, 0], terms.centres[t, 1], terms.centres[t, 2]
    return degree_of(terms, t), factors, centres


@inlined
def value_at(inputs: Floats, term: Any, row: Any) -> float:
    degree, factors, centres = term
    value = 1.0
    if degree > 0:
        value = inputs[factors[0], row] - centres[0]
    if degree > 1:
        value *= inputs[factors[1], row] - centres[1]
    if degree > 2:
        value *= inputs[factors[2], row] - centres[2]
    return value


@inlined
def copy_term(source: Terms, t: int, destination: Terms, slot: int) -> None:
    for f in range(MAX_DEGREE):
        destination.factors[slot, f] = source.factors[t, f]
        destination.centres[slot, f] = source.centres[t, f]
