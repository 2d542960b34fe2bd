"""Answers the questions of the additive search, which `questions.AdditiveQuestions` explains. It decides nothing."""

import math
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np

from r2hybrid.bridge.terms import Term
from r2hybrid.data.schema import Floats
from r2hybrid.fitting.design import FREE, ROOT
from r2hybrid.fitting.joint import JointFit
from r2hybrid.fitting.kernels.extents import piled_ends
from r2hybrid.fitting.kernels.rowsets import rows_of
from r2hybrid.fitting.losses import Huber, SquaredError
from r2hybrid.fitting.ridge import worth_of_terms
from r2hybrid.fitting.sample import Cut, Ints, Sample
from r2hybrid.fitting.terms import NO_INPUT
from r2hybrid.search.additive.bins import BinnedSample
from r2hybrid.search.additive.effects import Effects
from r2hybrid.search.additive.focus import Focus
from r2hybrid.search.additive.moves import Bound, RuleModel, level_gains, slide
from r2hybrid.search.additive.prices import TermPrices
from r2hybrid.search.additive.pruning import drop_unprofitable_terms, worth_of_rules
from r2hybrid.search.additive.screening import CutCosts, empty_cuts, screen
from r2hybrid.search.additive.start import fit_root
from r2hybrid.search.additive.trial import Current, Proposal, rate
from r2hybrid.search.questions import DONE, Conditions, Edit

_LOSSES = {"squared_error": SquaredError, "huber": Huber}
_LEAST_ERROR = 1e-4
"""Below this, two theories are equally exact, and only their sizes differ."""
_LEAST_RIDGE = 1e-6
"""It keeps screening from dividing by zero."""


class _Draft(NamedTuple):
    """One theory in the making."""

    joint: JointFit
    conditions: dict[int, Conditions]
    effects: set[int]
    """The columns that have a curve or a table."""
    focus: Focus


class _Rating(NamedTuple):
    """A trial, kept only so that adopting it need not repeat it."""

    edit: Edit
    prices: TermPrices
    proposal: Proposal
    gain: float
    chosen: Ints
    answer: Term


class AdditiveEvaluator:
    def __init__(self, sample: Sample, weights: Floats, effects: Effects, min_rows: int) -> None:
        self._sample = sample
        self._weights = weights
        self._min_rows = min_rows
        self._ends = piled_ends(sample.target)
        self._binned = BinnedSample(sample)
        self._best_cuts = empty_cuts(self._binned.bins)
        self._input_of = {column: j for j, column in enumerate(sample.scales.in_terms.tolist())}
        self._stands_alone = np.array([j in sample.scales.not_in_products for j in range(sample.n_inputs)], bool)
        self._effects = effects
        self._draft = self._set_aside = self._new_draft()
        self._rating: _Rating | None = None

    @property
    def joint(self) -> JointFit:
        return self._draft.joint

    @property
    def nominal_columns(self) -> list[int]:
        """Those that `cuts` may cut by their levels."""
        return np.compress(self._binned.bins.is_nominal, self._binned.columns).astype(int).tolist()

    def cuts(self, regions: list[Conditions], most: int, least: float, prices: TermPrices) -> Term:
        joint, best = self.joint, self._best_cuts
        # Screening's gains are rough, so it takes the residuals' size as it is.
        costs = CutCosts(prices, joint.noise._replace(inflation=1.0), joint.ridge + _LEAST_RIDGE, self._min_rows)
        inputs = self._draft.focus.inputs()
        ranking = np.empty(most, np.int64)
        answers = []
        for region in regions:
            screen(
                self._binned.bins, self._sample.bits(region), joint.residuals.statistics, inputs, costs, best, ranking
            )
            gains = ((position, best.gains.item(position)) for position in ranking.tolist() if position >= 0)
            answers.append([("-", round(gain), self._best_cut(position)) for position, gain in gains if gain > least])
        return answers

    def trial(self, edit: Edit, prices: TermPrices) -> Term:
        return self._rated(edit, prices).answer

    def worth(self, rules: list[int]) -> Term:
        joint = self.joint
        numbers = np.array(rules, np.int64)
        losses, counts = worth_of_rules(joint.design, joint.system, joint.size, numbers)
        gains = (losses / joint.noise_by_rule(numbers)).round(2)
        return [("worth", *worth) for worth in zip(gains.tolist(), losses.tolist(), counts.tolist(), strict=True)]

    def worth_of_products(self) -> Term:
        joint = self.joint
        slots = joint.slots_of(ROOT)
        slots = slots[joint.design.terms.factors[slots, 1] != NO_INPUT]
        loss = worth_of_terms(joint.system, slots)
        return "worth", round(loss / joint.noise.variance, 2), loss, len(slots)

    def moves(self, rules: list[int], least: float, give_up: float, level_price: float) -> Term:
        return [move for rule in rules for move in self._moves(rule, least, give_up, level_price)]

    def absent_effects(self) -> Term:
        absent = self._effects.absent(self.joint, self._draft.effects)
        return self._described({column: gain for column, gain in absent if gain > 0})

    def worth_of_effects(self, columns: list[int]) -> Term:
        return self._described({column: self._effects.evidence(self.joint, column) for column in columns})

    def steps(self, columns: list[int]) -> Term:
        steps = {column: self._effects.step(self.joint, column) for column in columns if column in self._binned.orders}
        return [("-", round(step[0], 2), (">", column, step[1])) for column, step in steps.items() if step]

    def error(self) -> Term:
        return max(self.joint.mean_error, _LEAST_ERROR)

    def inputs(self) -> Term:
        return "-", len(self._inputs_in_terms()), self._sample.n_inputs

    def start(self, prices: TermPrices) -> Term:
        joint = self._changing()
        fit_root(joint, self._binned.blocks, prices)
        self._draft.focus.credit_terms(joint, joint.slots_of(ROOT))
        return "-", ROOT, joint.n_terms

    def refresh(self) -> Term:
        if self.joint.is_stale:
            self._changing().refresh()
            self._draft.focus.update()
        return DONE

    def use_loss(self, name: str) -> Term:
        self._changing().use_loss(_LOSSES[name](*self._ends))
        return DONE

    def adopt(self, edit: Edit, prices: TermPrices) -> Term:
        rating = self._rated(edit, prices)
        joint = self._changing()
        if len(misplaced := self._misplaced_rows(rating.proposal)):
            joint.uncap(misplaced)
        if edit.replaced:
            self.drop(edit.replaced)
        rule = joint.unused_rule() if edit.extended is None else edit.extended
        slots = joint.add_candidates(rule, rating.proposal.cover, rating.chosen)
        self._draft.conditions[rule] = edit.conditions
        self._draft.focus.credit_terms(joint, slots)
        if edit.conditions:
            share = max(rating.gain, 0.0) * joint.noise.variance / len(edit.conditions)
            self._draft.focus.credit(rating.proposal.tested, share)
        return rule

    def drop(self, rules: list[int]) -> Term:
        self._changing().remove_rules(np.array(rules, np.int64))
        for rule in rules:
            del self._draft.conditions[rule]
        return DONE

    def trim(self, prices: TermPrices, fee: float) -> Term:
        joint = self._changing()
        fees = np.full(self._sample.n_inputs, float(fee))
        exempt = self._tested_columns() | self._draft.effects
        fees[[self._input_of[column] for column in exempt if column in self._input_of]] = 0.0
        drop_unprofitable_terms(joint, joint.noise_by_rule(np.arange(len(joint.rule_sizes))), prices, fees)
        return joint.n_terms + round(sum(joint.freedoms.values()))

    def add_effect(self, column: int) -> Term:
        self._effects.add(self._changing(), column)
        self._draft.effects.add(column)
        return DONE

    def drop_effect(self, column: int) -> Term:
        self._effects.remove(self._changing(), column)
        self._draft.effects.remove(column)
        return DONE

    def tune_effects(self) -> Term:
        self._effects.tune(self._changing())
        return DONE

    def restart(self) -> Term:
        self._changing()
        self._set_aside = self._draft
        self._draft = self._new_draft()
        return DONE

    def resume(self) -> Term:
        self._changing()
        self._draft = self._set_aside
        return DONE

    def _tested_columns(self) -> set[int]:
        return {column for conditions in self._draft.conditions.values() for _, column, _ in conditions}

    def _inputs_in_terms(self) -> set[int]:
        design = self.joint.design
        return set(design.terms.factors[design.owners >= ROOT].ravel().tolist()) - {NO_INPUT}

    def _described(self, gains: dict[int, float]) -> Term:
        scales = self._sample.scales
        used = {scales.in_terms.item(j) for j in self._inputs_in_terms()} | self._tested_columns()
        as_new = "new", len(used | self._draft.effects), len(scales.n_levels)
        terms = []
        for column, gain in gains.items():
            kind = ("levels", scales.n_levels.item(column)) if scales.n_levels[column] else "curve"
            freedom = self._effects.freedom(self.joint, column)
            terms.append(
                ("effect", column, kind, round(gain, 2), round(freedom, 2), "used" if column in used else as_new)
            )
        return terms

    def _new_draft(self) -> _Draft:
        joint = JointFit(self._sample, self._weights, SquaredError(*self._ends), self._effects.positions)
        return _Draft(joint, {ROOT: []}, set(), Focus(self._sample.inputs[:-1], self._binned.blocks))

    def _changing(self) -> JointFit:
        """The fit, for a question that changes it. A rating made before would no longer hold."""
        self._rating = None
        return self.joint

    def _rated(self, edit: Edit, prices: TermPrices) -> _Rating:
        if self._rating and self._rating.edit == edit and self._rating.prices == prices:
            return self._rating
        joint = self.joint
        proposal = self._proposal(edit)
        current = Current(
            joint.design, joint.system, joint.size, joint.rule_sizes, joint.residuals, joint.noise, joint.ridge,
            self._binned.blocks, self._stands_alone, self._draft.focus.relevance,
        )  # fmt: skip
        misplaced = self._misplaced_rows(proposal)
        with joint.uncapped(misplaced) if len(misplaced) else nullcontext():
            gain, chosen, n_leaving, n_rows, twin = rate(current, proposal, prices, joint.candidates)
        answer = "rated", round(gain, 2), len(chosen) - n_leaving, n_rows, "none" if twin == FREE else twin
        self._rating = _Rating(edit, prices, proposal, gain, chosen, answer)
        return self._rating

    def _proposal(self, edit: Edit) -> Proposal:
        scales = self._sample.scales
        bounds: dict[int, float] = {}
        for _, column, threshold in edit.conditions:
            if (j := self._input_of.get(column)) is not None:
                standardised = (threshold - scales.centres.item(column)) / scales.units.item(column)
                bounds[j] = math.nan if j in bounds else standardised
        return Proposal(
            cover=self._sample.bits(edit.conditions),
            extended=FREE if edit.extended is None else edit.extended,
            replaced=np.array(edit.replaced, np.int64),
            tested=np.array(list(bounds), np.int64),
            bounds=np.array(list(bounds.values()), np.float64),
        )

    def _misplaced_rows(self, proposal: Proposal) -> Any:
        """The capped rows among those that change sides as one rule's bounds move.

        A row on the wrong side of a sharp cut looks like an outlier. Capped, it would seem to lose by changing sides.
        """
        if len(proposal.replaced) != 1:
            return ()
        joint = self.joint
        rows = rows_of(proposal.cover ^ joint.design.covers[proposal.replaced[0]])
        return rows[np.abs(joint.residuals.raw[rows]) > joint.loss.cap]

    def _best_cut(self, position: int) -> Cut:
        binned, best = self._binned, self._best_cuts
        if binned.bins.is_nominal[position]:
            return "in", binned.columns[position], best.levels[position].nonzero()[0].tolist()
        threshold = binned.edges.item(position, best.last_bins.item(position))
        return ">" if best.is_above[position] else "=<", binned.columns[position], threshold

    def _moves(self, rule: int, least: float, give_up: float, level_price: float) -> Iterator[Term]:
        joint, sample = self.joint, self._sample
        conditions = self._draft.conditions[rule]
        model = RuleModel(sample.inputs, *joint.fit_of(rule), self._weights, joint.residuals.raw, joint.loss.cap)
        noise = joint.noise_by_rule(np.array([rule])).item()
        for condition in conditions:
            operator, column, operand = condition
            others = sample.bits([other for other in conditions if other is not condition])
            if operator == "in":
                is_inside = np.zeros(sample.scales.n_levels[column], bool)
                is_inside[operand] = True
                gains = level_gains(model, sample.values[column], rows_of(others), is_inside)
                changes_sides = gains > level_price * noise
                gain = gains[changes_sides].sum()
                gain_without = gains[~is_inside].sum()
                operand = (is_inside ^ changes_sides).nonzero()[0].tolist()
            else:
                bound = Bound(
                    sample.values[column], self._binned.orders[column], float(operand), operator == ">", others
                )
                spare_rows = joint.rule_sizes.item(rule) - self._min_rows
                gain, operand, gain_without = slide(model, bound, spare_rows, give_up * noise)
            if gain_without > gain - give_up * noise / 2:
                yield "drop", rule, condition
            if gain > least * noise:
                yield "move", rule, condition, (operator, column, operand)
