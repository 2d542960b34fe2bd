"""Which inputs a theory has gained from. Screening and nomination look at those first."""

import numpy as np

from r2hybrid.compiling import kernel
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.joint import JointFit
from r2hybrid.fitting.kernels.lanes import WIDTH, aligned
from r2hybrid.fitting.residuals import Singles
from r2hybrid.fitting.ridge import System, worth_of_term
from r2hybrid.fitting.sample import Ints
from r2hybrid.fitting.terms import Terms, degree_of

_ROTATING = 2
"""Screening looks at the slopes of eight inputs: the most relevant ones, and this many of the others in turn."""


class Focus:
    def __init__(self, inputs: Floats, blocks: Singles) -> None:
        self._inputs = inputs
        self._gains = np.zeros(len(inputs))
        self.relevance = np.zeros(len(inputs))
        """For each input, from 0 to 1, as of the last `update`."""
        self._turn = 0
        self._block = blocks[0] if len(inputs) <= WIDTH else aligned(blocks[0].shape, np.float32)
        self._in_block = [-1] * WIDTH

    def credit(self, inputs: Ints, gain: float) -> None:
        self._gains[inputs] += gain

    def credit_terms(self, joint: JointFit, slots: Ints) -> None:
        _credit_terms(joint.design.terms, joint.system, slots, self._gains)

    def update(self) -> None:
        self.relevance = np.sqrt(self._gains / self._gains.max(initial=1e-300))
        self._turn += _ROTATING

    def inputs(self) -> Singles:
        """The eight inputs in focus, shape (rows, 8)."""
        if len(self._inputs) <= WIDTH:
            return self._block
        # Single precision hides the rounding that would decide between equals.
        ranked = np.argsort(-self.relevance.astype(np.float32), kind="stable").tolist()
        steady = ranked[: WIDTH - _ROTATING]
        rest = ranked[WIDTH - _ROTATING :]
        wanted = steady + [rest[(self._turn + k) % len(rest)] for k in range(_ROTATING)]
        entering = [j for j in wanted if j not in self._in_block]
        for place, j in enumerate(self._in_block):
            if j not in wanted:
                self._in_block[place] = entering.pop()
                self._block[:, place] = self._inputs[self._in_block[place]]
        return self._block


@kernel
def _credit_terms(terms: Terms, system: System, slots: Ints, gains: Floats) -> None:
    for slot in slots:
        for f in range(degree_of(terms, slot)):
            gains[terms.factors[slot, f]] += worth_of_term(system, slot)
