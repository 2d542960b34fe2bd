"""Answers the questions of the additive search, which prolog/search/r2_edits.pl lists. It decides nothing.

Gains and losses are in units of the local noise variance.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from r2hybrid.data.schema import Floats
from r2hybrid.fitting.kernels.lanes import WIDTH
from r2hybrid.fitting.kernels.rowsets import rows_of
from r2hybrid.fitting.sample import Cut
from r2hybrid.search.additive import pruning
from r2hybrid.search.additive.design import FREE, ROOT
from r2hybrid.search.additive.joint import JointFit
from r2hybrid.search.additive.layout import Layout, aligned
from r2hybrid.search.additive.moves import add_level_gains, slide
from r2hybrid.search.additive.screening import CELL, GROUP, screen

Term = Any

_ROTATING = 2
"""Screening looks at the slopes of eight inputs: the most important ones, and this many of the others in turn."""
_LEVEL_MOVE = 2.0
"""The gain for which a level changes sides."""
_NONE = np.zeros(0, np.int64)


class AdditiveEvaluator:
    def __init__(self, layout: Layout, weights: Floats, min_rows: int) -> None:
        self.joint = JointFit(layout, weights)
        self._layout, self._sample, self._min_rows = layout, layout.sample, min_rows
        self._conditions: dict[int, list[Cut]] = {ROOT: []}
        most_bins = int(layout.binned.counts.max(initial=1)) | 1  # odd, so that the histograms share no cache sets
        self._histograms = aligned((GROUP * most_bins * CELL,), np.float32)
        self._inside = np.zeros((len(layout.columns), most_bins), bool)
        self._focus = layout.blocks[0] if self.joint.ones <= WIDTH else aligned(layout.blocks[0].shape, np.float32)
        self._in_focus, self._turn = [-1] * WIDTH, 0
        self._on_trial: Any = None
        self._set_aside = self.joint, self._conditions
        self._noises = np.ones(0)

    def start(self, price: float) -> Term:
        self.joint.start(price)
        return "-", ROOT, self.joint.n_terms

    def robust(self) -> Term:
        self.joint.become_robust()
        return "done"

    def plain(self) -> Term:
        self.joint.become_plain()
        return "done"

    def error(self) -> Term:
        self.refresh()
        residuals = self.joint.residuals
        return max(float((np.abs(residuals.raw) * residuals.weights).mean()), 1e-4)

    def restart(self) -> Term:
        self._set_aside = self.joint, self._conditions
        self.joint, self._conditions = JointFit(self._layout, self.joint.residuals.weights), {ROOT: []}
        return "done"

    def resume(self) -> Term:
        self.joint, self._conditions = self._set_aside
        return "done"

    def refresh(self) -> Term:
        joint = self.joint
        if joint.refresh():
            importance = joint.importance[:-1]
            np.sqrt(importance / importance.max(initial=1e-300), out=joint.bench.favour)
        return "done"

    def cuts(self, regions: list[list[Cut]], most: int, least: float, price: float) -> Term:
        self.refresh()
        self._refocus()
        joint, layout, found = self.joint, self._layout, np.empty((most, 4))
        answers = []
        for conditions in regions:
            screen(
                layout.binned, self._sample.bits(conditions), joint.residuals.heads, self._focus, self._min_rows,
                joint.noise, price, joint.ridge + 1e-6, self._histograms, self._inside, found,
            )  # fmt: skip
            answers.append([("-", round(gain), self._cut(*cut)) for gain, *cut in found.tolist() if gain > least])
        return answers

    def trial(self, conditions: list[Cut], extended: int | str, replaced: list[int], price: float) -> Term:
        bounds: dict[int, float] = {}
        for _, column, threshold in conditions:
            if column in self._layout.input_of:
                j, centre, unit = self._layout.input_of[column]
                bounds[j] = math.nan if j in bounds else (threshold - centre) / unit
        rule = -1 if isinstance(extended, str) else extended
        gone = np.array(replaced, np.int64) if replaced else _NONE
        tested = np.array([number for pair in bounds.items() for number in pair], np.float64)
        bits = self._sample.bits(conditions)
        if len(replaced) == 1:
            self.joint.uncap(bits ^ self.joint.design.covers[replaced[0]])
        gain, count, taken, lost, n_rows, twin = self.joint.rate(bits, rule, gone, tested, price)
        self._on_trial = conditions, rule, gone, count, taken, gain, bounds
        return "rated", round(gain, 2), taken - lost, n_rows, "none" if twin == FREE else twin

    def adopt(self) -> Term:
        joint = self.joint
        conditions, rule, gone, count, taken, gain, bounds = self._on_trial
        if len(gone):
            self.drop(gone.tolist())
        rule = joint.unused_rule() if rule < 0 else rule
        joint.adopt(rule, count, taken)
        self._conditions[rule] = conditions
        for j in bounds:
            joint.importance[j] += max(gain, 0.0) * joint.noise / len(conditions)
        return rule

    def drop(self, rules: list[int]) -> Term:
        self.joint.remove(np.array(rules, np.int64))
        for rule in rules:
            del self._conditions[rule]
        return "done"

    def trim(self, price: float) -> Term:
        """An input that no condition tests pays a fee to be in the theory, the more the fewer inputs are of use."""
        joint, input_of = self.joint, self._layout.input_of
        rarity = max(joint.ones, 1) / max(joint.inputs_in_use(), 1)
        fee = (1 + math.log(self._sample.n_rows * rarity**2)) / price - 1
        fees = np.full(joint.ones + 1, fee)
        tested = {cut[1] for conditions in self._conditions.values() for cut in conditions}
        fees[[joint.ones, *(input_of[column][0] for column in tested if column in input_of)]] = 0.0
        self._noises = joint.noises()
        joint.trim(self._noises, price, fees)
        return joint.n_terms

    def worth(self, rules: list[int]) -> Term:
        """Uses the noise levels of the last `trim`."""
        joint, numbers = self.joint, np.array(rules, np.int64)
        losses, counts = pruning.worth(joint.design, joint.system, joint.size, numbers)
        relative = (losses / self._noises[numbers]).round(2)
        return [("worth", *worth) for worth in zip(relative.tolist(), losses.tolist(), counts.tolist(), strict=True)]

    def moves(self, rules: list[int], least: float, give_up: float) -> Term:
        self.refresh()
        return [move for rule in rules for move in self._moves(rule, least, give_up)]

    def _moves(self, rule: int, least: float, give_up: float) -> Iterator[Term]:
        joint, sample, conditions = self.joint, self._sample, self._conditions[rule]
        model = joint.design, joint.slots_of(rule), joint.system.coefficients, joint.residuals, joint.cap
        noise = joint.noises(slice(rule, rule + 1)).item()
        for condition in conditions:
            operator, column, operand = condition
            others = sample.bits([other for other in conditions if other is not condition])
            if operator == "in":
                inside, gains = np.zeros(sample.scales.n_levels[column], bool), np.zeros(sample.scales.n_levels[column])
                inside[operand] = True
                add_level_gains(*model, sample.values[column], rows_of(others), inside, gains)
                toggled = gains > _LEVEL_MOVE * noise
                gain, unbounded, operand = (
                    gains[toggled].sum(),
                    gains[~inside].sum(),
                    (inside ^ toggled).nonzero()[0].tolist(),
                )
            else:
                gain, operand, unbounded = slide(
                    *model, sample.values[column], self._layout.orders[column], float(operand), operator == ">", others,
                    joint.bench.sizes.item(rule) - self._min_rows, give_up * noise,
                )  # fmt: skip
            if unbounded > gain - give_up * noise / 2:
                yield "drop", rule, condition
            if gain > least * noise:
                yield "move", rule, condition, (operator, column, operand)

    def _cut(self, position: float, last_bin: float, above: float) -> Cut:
        layout, place = self._layout, int(position)
        if layout.binned.is_nominal[place]:
            return "in", layout.columns[place], self._inside[place].nonzero()[0].tolist()
        return ">" if above else "=<", layout.columns[place], layout.edges.item(place, int(last_bin))

    def _refocus(self) -> None:
        joint = self.joint
        if joint.ones <= WIDTH:
            return
        ranked = np.argsort(-joint.bench.favour.astype(np.float32), kind="stable").tolist()
        steady, rest = ranked[: WIDTH - _ROTATING], ranked[WIDTH - _ROTATING :]
        wanted = steady + [rest[(self._turn + k) % len(rest)] for k in range(_ROTATING)]
        self._turn += _ROTATING
        entering = [j for j in wanted if j not in self._in_focus]
        for place, j in enumerate(self._in_focus):
            if j not in wanted:
                self._in_focus[place] = entering.pop()
                self._focus[:, place] = joint.design.inputs[self._in_focus[place]]
