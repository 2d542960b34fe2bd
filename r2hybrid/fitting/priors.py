"""What an effect is expected to look like, and how large the evidence says that it is.

An effect is a sum of shapes. The coefficient of shape i is drawn from N(0, variance[i] * noise), which is to give it
the ridge 1 / variance[i]. The variances are one of a few profiles, from smooth to rough, times one scale. Both are
chosen to make the data likeliest. So a strong effect is fitted closely, a doubtful one is shrunk, and a useless one
goes to 0, all without cross-validation.

An effect's evidence is twice the log of its Bayes factor over no effect. If its shapes have the Gram matrix N and the
products m with the target, both beyond what other terms explain, and V is the diagonal of the variances, it is

    m' inverse(N + inverse(V)) m / noise - log det(I + N V)
"""

from collections.abc import Sequence
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from r2hybrid.compiling import helper, kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.sweep import sweep
from r2hybrid.fitting.ridge import System, change_ridge, new_parts_of
from r2hybrid.fitting.sample import Ints

Kind = Literal["curve", "ordered", "unordered"]

_DECAYS = {"curve": 1.5, "ordered": 1.0}
"""A wave's amplitude falls with its frequency to this power: 1 is a random walk, and 2 a smoothing spline."""
_ROUGHNESS = np.array([1.3, 0.6, 0.0])
"""The profiles raise the waves' variances to these powers: smooth, kinked, and with no order at all."""
_SURPRISE = np.array([0.0, 1.0, 4.0])
"""What each profile takes off the evidence, since most effects are smooth."""
_NEGLIGIBLE = 1e-9
"""A shape with less than this share of the rows' weight is rounding error."""
_STEPS = 4
"""MacKay's update nearly settles in so many, unless the effect is useless."""
_LEAST_VARIANCE, _LARGEST_VARIANCE = 1e-4, 1e6
"""Shapes have a norm of 1, so these keep a ten-thousandth of one, and all but a millionth. Beyond, digits are lost."""


class Prior(NamedTuple):
    shapes: Floats
    """Shape (count, points). Over the rows they are orthonormal, and orthogonal to the constant."""
    profiles: Floats
    """Shape (profiles, count): relative variances, each row with a sum of 1."""


def prior_of(kind: Kind, points: Floats, gram: Floats, rare: Sequence[int] = ()) -> Prior:
    """`gram` is the Gram matrix of the points. Unordered levels that are `rare` go with the commonest."""
    count = len(points)
    waves = _indicators(gram, rare) if kind == "unordered" else _waves(count, _DECAYS[kind])
    waves = _without(waves, np.ones(count), gram)
    variances, mixtures = np.linalg.eigh(waves @ gram @ waves.T)
    kept = variances > _NEGLIGIBLE * gram.sum()
    shapes = (mixtures[:, kept] / np.sqrt(variances[kept])).T @ waves
    profiles = variances[None, kept] if kind == "unordered" else variances[kept] ** _ROUGHNESS[:, None]
    return Prior(shapes, profiles / profiles.sum(axis=1, keepdims=True))


def _indicators(gram: Floats, rare: Sequence[int]) -> Floats:
    indicators = np.eye(len(gram))
    for level in rare:
        indicators[level, level] = 0.0
        indicators[gram.diagonal().argmax(), level] = 1.0
    return indicators


@cache
def _waves(count: int, decay: float) -> Floats:
    """Cosines over the points' ranks, shape (count - 1, count)."""
    frequencies = np.arange(1.0, count)[:, None]
    waves: Floats = np.cos(np.pi * frequencies * (np.arange(count) + 0.5) / count) / frequencies**decay
    return waves


def beyond_a_line(shapes: Floats, points: Floats, gram: Floats) -> Floats:
    """Each shape less its regression on a constant and the column itself, over the rows."""
    ones = np.ones(len(points))
    return _without(_without(shapes, ones, gram), _without(points[None], ones, gram)[0], gram)


def _without(shapes: Floats, other: Floats, gram: Floats) -> Floats:
    """Each shape less its regression on the other, over the rows."""
    weighted = gram @ other
    return shapes - (shapes @ weighted / (other @ weighted or 1.0))[:, None] * other


@kernel
def likeliest(profiles: Floats, gram: Floats, moments: Floats, noise: float, variances: Floats) -> float:
    """Write the variances with the most evidence into `variances`, and return that evidence.

    `gram` is N, or is empty where N is the identity. MacKay's update multiplies the scale by the sum of b² / variance,
    over the noise and the degrees of freedom, where b are the coefficients.
    """
    count = len(moments)
    first_scale = 0.0
    for i in range(count):
        first_scale += moments[i] ** 2 / noise / (max(gram[i, i], _LEAST_VARIANCE) ** 2 if len(gram) else 1.0)
    tried = np.empty(count)
    best = -np.inf
    for profile in range(len(profiles)):
        scale = first_scale
        evidence = 0.0
        for _ in range(_STEPS):
            for i in range(count):
                tried[i] = min(max(scale * profiles[profile, i], _LEAST_VARIANCE), _LARGEST_VARIANCE)
            fit, log_determinant, squares, freedom = _posterior(tried, gram, moments)
            evidence = fit / noise - log_determinant - _SURPRISE[profile]
            scale *= squares / noise / max(freedom, 1e-300)
        if evidence > best:
            best = evidence
            for i in range(count):
                variances[i] = tried[i]
    return best


@helper
def _posterior(variances: Floats, gram: Floats, moments: Floats) -> tuple[float, float, float, float]:
    """m' b, log det(I + N V), the sum of b² / variance, and the degrees of freedom.

    It works on the shapes scaled to a variance of 1, whose matrix I + V^½ N V^½ is safe to sweep.
    """
    count = len(moments)
    fit = log_determinant = squares = freedom = 0.0
    if not len(gram):
        for i in range(count):
            kept = variances[i] / (1 + variances[i])
            fit += moments[i] ** 2 * kept
            log_determinant += np.log1p(variances[i])
            squares += (moments[i] * kept) ** 2 / variances[i]
            freedom += kept
        return fit, log_determinant, squares, freedom
    matrix = np.empty((count + 1, count + 1))
    roots = np.empty(count)
    for i in range(count):
        roots[i] = np.sqrt(variances[i])
    for i in range(count):
        for j in range(count):
            matrix[i, j] = roots[i] * gram[i, j] * roots[j] + (i == j)
        matrix[i, count] = roots[i] * moments[i]
        matrix[count, i] = roots[i] * moments[i]
    matrix[count, count] = 0.0
    for i in range(count):
        if matrix[i, i] < 1:  # only rounding can make it so, where nothing of the shape is new
            for j in range(count + 1):
                matrix[i, j] = matrix[j, i] = i == j
        log_determinant += np.log(matrix[i, i])
        sweep(matrix, i, 1.0)
    for i in range(count):
        squares += matrix[i, count] ** 2
        freedom += 1 + matrix[i, i]
    return -matrix[count, count], log_determinant, squares, freedom


@kernel
def evidence_in_theory(system: System, slots: Ints, profiles: Floats, noise: float, variances: Floats) -> float:
    """`likeliest` for an effect that is in these slots, given all the other terms."""
    gram, moments = new_parts_of(system, slots)
    return likeliest(profiles, gram, moments, noise, variances)


@kernel
def set_variances(system: System, size: int, slots: Ints, variances: Floats) -> float:
    """Refit with new variances for an effect's shapes, and return its degrees of freedom."""
    for position, slot in enumerate(slots):
        change_ridge(system, slot, size, 1 / variances[position])
    freedom = 0.0
    for slot in slots:
        freedom += 1 - system.ridges[slot] * system.inverse[slot, slot]
    return freedom
