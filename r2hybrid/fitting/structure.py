"""A theory without its numbers, and its design matrix on any rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from r2hybrid.data.schema import Floats
from r2hybrid.fitting.design import Design, owner_of_effect
from r2hybrid.fitting.effects import Axis, padded, positions_on
from r2hybrid.fitting.sample import Cut, Sample
from r2hybrid.fitting.terms import NO_INPUT, Terms, constants, joined


class RuleForm(NamedTuple):
    conditions: list[Cut]
    terms: Terms
    ridges: Floats


class EffectForm(NamedTuple):
    axis: Axis
    shapes: Floats
    """Shape (count, points)."""
    ridges: Floats


class Structure(NamedTuple):
    """Its coefficients are those of the rules' terms, in order, and then those of the effects' shapes."""

    rules: list[RuleForm]
    """The first has no conditions."""
    effects: Sequence[EffectForm] = ()

    @property
    def ridges(self) -> Floats:
        return np.concatenate([form.ridges for form in self._forms])

    def split(self, coefficients: Floats) -> tuple[list[Floats], list[Floats]]:
        """Each rule's coefficients, and each effect's values at its points."""
        parts = np.split(coefficients, np.cumsum([len(form.ridges) for form in self._forms])[:-1])
        of_effects = zip(parts[len(self.rules) :], self.effects, strict=True)
        return parts[: len(self.rules)], [part @ effect.shapes for part, effect in of_effects]

    def design(self, sample: Sample) -> Design:
        """It holds only the inputs that the terms use."""
        n_terms = sum(len(rule.ridges) for rule in self.rules)
        n_shapes = len(self.ridges) - n_terms
        factors, centres = joined(*(rule.terms for rule in self.rules), constants(n_shapes))
        used = np.unique(factors[factors != NO_INPUT])
        axes = [effect.axis for effect in self.effects]
        owners = [*range(len(self.rules)), *map(owner_of_effect, range(len(axes)))]
        return Design(
            inputs=sample.some_inputs(used),
            covers=np.array([sample.bits(rule.conditions) for rule in self.rules]),
            owners=np.repeat(owners, [len(form.ridges) for form in self._forms]),
            terms=Terms(np.where(factors == NO_INPUT, NO_INPUT, np.searchsorted(used, factors)), centres),
            positions=positions_on(axes, sample),
            shapes=np.vstack([padded(np.zeros((n_terms, 0))), *(padded(effect.shapes) for effect in self.effects)]),
        )

    @property
    def _forms(self) -> list[RuleForm | EffectForm]:
        return [*self.rules, *self.effects]
