"""Rate the effects that a theory has or might have, by their evidence. See fitting/priors.py."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from r2hybrid.data.schema import Floats
from r2hybrid.fitting.design import owner_of_effect
from r2hybrid.fitting.effects import Axis, point_gram, point_sums, positions_on
from r2hybrid.fitting.joint import JointFit
from r2hybrid.fitting.kernels.rowsets import rows_of
from r2hybrid.fitting.priors import Kind, beyond_a_line, evidence_in_theory, likeliest, prior_of, set_variances
from r2hybrid.fitting.residuals import RESIDUAL
from r2hybrid.fitting.sample import Sample
from r2hybrid.search.additive.large_tables import LargeTable

_IDENTITY = np.empty((0, 0))
_LEAST_STEP_POINTS = 5
"""With fewer points, any bend looks like a jump."""
_ROWS_A_WITNESS, _MOST_WITNESSES = 400, 3
"""A level needs one more row for each 400 of the table, up to three: a larger table has wilder outliers."""


class Effects:
    """The possible effects of a sample, each known by its column. It holds nothing of any one theory."""

    def __init__(
        self, axes: Sequence[Axis], large_tables: dict[int, LargeTable], sample: Sample, weights: Floats
    ) -> None:
        self.positions = positions_on(axes, sample)
        self._axis_of = {axis.column: number for number, axis in enumerate(axes)}
        self._large_tables = large_tables
        self._rows = rows_of(sample.everything)
        self._axes = axes
        self._kinds = [_kind(sample, axis) for axis in axes]
        self._grams = [point_gram(self.positions, number, weights) for number in range(len(axes))]
        self._priors = [
            prior_of(kind, axis.points, gram, _rare_levels(sample, axis) if kind == "unordered" else ())
            for kind, axis, gram in zip(self._kinds, axes, self._grams, strict=True)
        ]

    def absent(self, joint: JointFit, present: Collection[int]) -> Iterator[tuple[int, float]]:
        """Each other column, and the evidence for its effect if all terms stayed as they are."""
        pulls = _pulls(joint)
        for column, axis in self._axis_of.items():
            if column not in present:
                yield column, self._screened(joint, axis, pulls)[0]
        for column, table in self._large_tables.items():
            if column not in present:
                yield column, table.gain

    def evidence(self, joint: JointFit, column: int) -> float:
        """For an effect that the theory has, if the other terms were refitted without it."""
        if column in self._large_tables:
            return self._large_tables[column].gain
        return self._rated(joint, self._axis_of[column])[0]

    def freedom(self, joint: JointFit, column: int) -> float:
        """Its degrees of freedom in the joint fit; 0 if it has no part in that."""
        return joint.freedoms.get(self._axis_of.get(column, -1), 0.0)

    def step(self, joint: JointFit, column: int) -> tuple[float, float] | None:
        """The one jump that best mimics a curve's bends: its share of them, and the last point before it."""
        axis = self._axis_of.get(column)
        if axis is None or self._kinds[axis] != "curve":
            return None
        points = self._axes[axis].points
        if len(points) < _LEAST_STEP_POINTS:
            return None
        slots = joint.slots_of(owner_of_effect(axis))
        values = joint.system.coefficients[slots] @ joint.design.shapes[slots, : len(points)]
        gram = self._grams[axis]
        shapes = beyond_a_line(np.vstack([values, points > points[:-1, None]]), points, gram)
        bends, steps = shapes[0], shapes[1:]
        shares = (steps @ gram @ bends) ** 2 / ((steps**2 @ gram.diagonal()) * (bends @ gram @ bends) + 1e-300)
        return float(shares.max()), points.item(shares.argmax())

    def add(self, joint: JointFit, column: int) -> None:
        if column in self._large_tables:
            joint.add_offsets(self._large_tables[column].held_out)
            return
        axis = self._axis_of[column]
        _, variances = self._screened(joint, axis, _pulls(joint))
        joint.add_effect(axis, self._priors[axis].shapes, 1 / variances)

    def remove(self, joint: JointFit, column: int) -> None:
        if column in self._large_tables:
            joint.add_offsets(-self._large_tables[column].held_out)
        else:
            joint.remove_effect(self._axis_of[column])

    def tune(self, joint: JointFit) -> None:
        """One effect after the other. If all changed at once, two that repeat each other would both give way."""
        for axis in joint.freedoms:
            _, variances = self._rated(joint, axis)
            slots = joint.slots_of(owner_of_effect(axis))
            joint.freedoms[axis] = set_variances(joint.system, joint.size, slots, variances)
        joint.set_ridges(joint.system.ridges[: joint.size])  # which clears the updates' rounding errors

    def _screened(self, joint: JointFit, axis: int, pulls: Floats) -> tuple[float, Floats]:
        shapes, profiles = self._priors[axis]
        moments = shapes @ point_sums(self.positions, axis, self._rows, pulls)[:-1]
        variances = np.empty(len(shapes))
        return likeliest(profiles, _IDENTITY, moments, joint.noise.variance, variances), variances

    def _rated(self, joint: JointFit, axis: int) -> tuple[float, Floats]:
        slots = joint.slots_of(owner_of_effect(axis))
        variances = np.empty(len(slots))
        profiles = self._priors[axis].profiles
        return evidence_in_theory(joint.system, slots, profiles, joint.noise.variance, variances), variances


def _pulls(joint: JointFit) -> Floats:
    """Each row's weighted residual."""
    return joint.residuals.statistics[:, RESIDUAL].astype(np.float64)


def _rare_levels(sample: Sample, axis: Axis) -> list[int]:
    """Those with so few rows that a value of their own would only repeat an outlier."""
    least = min(1 + sample.n_rows // _ROWS_A_WITNESS, _MOST_WITNESSES)
    counts = np.bincount(sample.values[axis.column].astype(np.int64), minlength=len(axis.points))
    levels: list[int] = np.flatnonzero((counts > 0) & (counts < least)).tolist()
    return levels


def _kind(sample: Sample, axis: Axis) -> Kind:
    if not sample.scales.n_levels[axis.column]:
        return "curve"
    return "ordered" if axis.column in sample.scales.ordered else "unordered"
