"""Every question that a search may ask, and which method answers it.

A question is a ground Prolog term, which arrives as a tuple of its name and arguments. No answer depends on which
question came before it. Only the questions under "These change" alter anything.

A gain is a fall in the penalised squared error, in units of the noise variance on the rows concerned.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from r2hybrid.bridge.terms import Term
from r2hybrid.fitting.sample import Cut
from r2hybrid.search.additive.prices import TermPrices
from r2hybrid.search.covering.prices import CoveringPrices

Conditions = list[Cut]
Answerer = Callable[[Term], Term]

DONE = "done"


class Edit(NamedTuple):
    """A rule with `conditions` in place of the rules `replaced`. If `extended` is a rule, that one gets more terms."""

    conditions: Conditions
    extended: int | None
    replaced: list[int]


class AdditiveQuestions(Protocol):
    """For prolog/search/r2_additive.pl. The evaluator holds one theory's coefficients. A rule is known by a number."""

    def cuts(self, regions: list[Conditions], most: int, least: float, prices: TermPrices) -> Term:
        """For each region, up to `most` pairs Gain-Cut whose roughly rated gain is above `least`."""

    def trial(self, edit: Edit, prices: TermPrices) -> Term:
        """rated(Gain, Terms, Rows, Twin): Terms is the change in their number; Twin has much the same rows, or none."""

    def worth(self, rules: list[int]) -> Term:
        """For each rule, worth(Gain, AbsoluteGain, Terms): what the theory would lose without it."""

    def worth_of_products(self) -> Term:
        """The same for the products in the rule without conditions, together."""

    def absent_effects(self) -> Term:
        """effect(Column, Kind, Gain, Freedom, Standing) for each column without one that shows any gain.

        Kind is `curve` or levels(Count), Gain is the evidence, and Freedom is its degrees of freedom in the joint fit.
        Standing is `used` if a term or a condition uses the column, and otherwise new(ColumnsInUse, AllColumns).
        """

    def worth_of_effects(self, columns: list[int]) -> Term:
        """The same for effects that the theory has."""

    def steps(self, columns: list[int]) -> Term:
        """Share-Cut for the curves among these effects: a jump at Cut is that share of the curve's bends."""

    def moves(self, rules: list[int], least: float, give_up: float, level_price: float) -> Term:
        """move(Rule, Old, New) for conditions that would gain `least` elsewhere; drop(Rule, Old) for needless ones."""

    def error(self) -> Term:
        """The mean absolute residual, over the target's standard deviation."""

    def inputs(self) -> Term:
        """Used-All: how many inputs the terms use, and how many there are."""

    # These change the theory, or what the evaluator knows of it.

    def start(self, prices: TermPrices) -> Term:
        """Fit the rule without conditions. Answers Rule-Terms."""

    def refresh(self) -> Term:
        """Bring the residuals up to date with the edits so far. The questions above use those of the last refresh.

        To save a crossing of the bridge, refreshed(Question) asks for this and then for that.
        """

    def use_loss(self, name: str) -> Term:
        """From now on, minimise `huber` or `squared_error`."""

    def adopt(self, edit: Edit, prices: TermPrices) -> Term:
        """Make the edit that `trial` rates. Answers the rule's number."""

    def drop(self, rules: list[int]) -> Term:
        """Take these rules out."""

    def trim(self, prices: TermPrices, fee: float) -> Term:
        """Drop the terms that do not pay, and answer how many stay. An untested input must earn `fee` more prices."""

    def add_effect(self, column: int) -> Term:
        """Give the column a curve or a table."""

    def drop_effect(self, column: int) -> Term:
        """Take that away. The column's slope stays."""

    def tune_effects(self) -> Term:
        """Shrink each effect anew, by its evidence."""

    def restart(self) -> Term:
        """Set the theory aside, and have none."""

    def resume(self) -> Term:
        """Go back to the theory that was set aside."""


class CoveringQuestions(Protocol):
    """For prolog/search/r2_covering.pl and its twin.

    A set of rows is described as rows(Count, Uncovered, evidence(Weight, EffectiveRows), Models), with a
    model(Kind, Terms, MAD) for each kind in the lattice.
    """

    def models(self, conditions: Conditions) -> Term:
        """Such a description."""

    def uncovered(self, conditions: Conditions) -> Term:
        """How many uncovered rows meet the conditions."""

    def cuts(self, conditions: Conditions, kind: str, most: int, measure: str, slope: float) -> Term:
        """The most promising cut(Cut, Freedom, Inside, Outside). Freedom is the terms that ordering levels used up."""

    def widenings(self, conditions: Conditions, kind: str) -> Term:
        """For each condition, added(Rows, Own, Present): the rows it keeps out, and their error with and without it."""

    # These change what is covered, or the prices.

    def use_prices(self, prices: CoveringPrices) -> Term:
        """From now on, choose terms and rank cuts at these prices. A search asks this first."""

    def cover(self, conditions: Conditions, kind: str) -> Term:
        """Add a rule. Answers how many rows stay uncovered."""


def additive_answerer(evaluator: AdditiveQuestions, otherwise: Answerer) -> Answerer:
    def answer(question: Term) -> Term:
        match question:
            case ("trial", edit, prices):
                return evaluator.trial(_edit(edit), _prices(prices))
            case ("refreshed", following):
                evaluator.refresh()
                return answer(following)
            case "refresh":
                return evaluator.refresh()
            case ("adopt", edit, prices):
                return evaluator.adopt(_edit(edit), _prices(prices))
            case ("cuts", regions, most, least, prices):
                return evaluator.cuts(regions, most, least, _prices(prices))
            case ("worth", rules):
                return evaluator.worth(rules)
            case ("moves", rules, least, give_up, level_price):
                return evaluator.moves(rules, least, give_up, level_price)
            case "error":
                return evaluator.error()
            case "inputs":
                return evaluator.inputs()
            case ("start", prices):
                return evaluator.start(_prices(prices))
            case ("use_loss", name):
                return evaluator.use_loss(name)
            case ("drop", rules):
                return evaluator.drop(rules)
            case ("trim", prices, fee):
                return evaluator.trim(_prices(prices), fee)
            case "worth_of_products":
                return evaluator.worth_of_products()
            case "absent_effects":
                return evaluator.absent_effects()
            case ("worth_of_effects", columns):
                return evaluator.worth_of_effects(columns)
            case ("steps", columns):
                return evaluator.steps(columns)
            case ("add_effect", column):
                return evaluator.add_effect(column)
            case ("drop_effect", column):
                return evaluator.drop_effect(column)
            case "tune_effects":
                return evaluator.tune_effects()
            case "restart":
                return evaluator.restart()
            case "resume":
                return evaluator.resume()
        return otherwise(question)

    return answer


def covering_answerer(evaluator: CoveringQuestions, otherwise: Answerer) -> Answerer:
    def answer(question: Term) -> Term:
        match question:
            case ("uncovered", conditions):
                return evaluator.uncovered(conditions)
            case ("models", conditions):
                return evaluator.models(conditions)
            case ("cuts", conditions, kind, most, measure, slope):
                return evaluator.cuts(conditions, kind, most, measure, slope)
            case ("widenings", conditions, kind):
                return evaluator.widenings(conditions, kind)
            case ("cover", conditions, kind):
                return evaluator.cover(conditions, kind)
            case ("use_prices", ("prices", *prices)):
                return evaluator.use_prices(CoveringPrices(*prices))
        return otherwise(question)

    return answer


def common_answerer(
    is_forbidden: Callable[[Conditions], Term] | None, trace: Callable[[Term], None] | None
) -> Answerer:
    """Either search may ask whether a background file forbids a rule (`true` or `false`), and may tell of its steps."""

    def answer(question: Term) -> Term:
        match question:
            case ("forbidden", conditions) if is_forbidden:
                return is_forbidden(conditions)
            case ("trace", event) if trace:
                trace(event)
                return DONE
        raise ValueError(f"{question!r} is no question of this search")

    return answer


def _edit(term: Term) -> Edit:
    _, conditions, extended, replaced = term
    return Edit(conditions, None if extended == "none" else extended, replaced)


def _prices(term: Term) -> TermPrices:
    return TermPrices(*map(float, term[1:]))
