"""What a theory means, written once: as an expression tree.

A prediction comes about in four steps:

1. Missing values take their stand-ins, and features are computed.
2. Each rule that applies evaluates its terms and effects, with the inputs held to that model's limits.
3. The values combine. "sum" adds them; "best" takes that of the rule with the lowest MAD, the first among equals;
   "average" and "weighted" take their mean with `votes` as weights. If no rule applies, the fallback predicts.
4. The result is held to the theory's limits.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from r2hybrid.data.schema import Attribute, Nominal
from r2hybrid.theory.features import Expression, Feature, Operation
from r2hybrid.theory.rules import Concept, Condition, Curve, Effect, Factor, Interval, Missing, OneOf, Rule, Term
from r2hybrid.theory.ruleset import RuleSet
from r2hybrid.theory.tree import (
    All,
    Among,
    Between,
    Call,
    Cases,
    Centred,
    Clip,
    Column,
    Equals,
    Filled,
    Interpolated,
    IsMissing,
    Levelled,
    LookUp,
    Node,
    Not,
    Product,
    Ratio,
    Step,
    Sum,
)

_ALWAYS = All(())


class LoweredRule(NamedTuple):
    applies: Node
    formula: Sum
    """The intercept, then the terms, then the effects."""
    limits: tuple[Clip, ...]
    """The nodes through which the formula reads its limited inputs."""


class Lowered(NamedTuple):
    """The tree, and the places in it that views show by themselves."""

    prediction: Node
    rules: tuple[LoweredRule, ...]
    """One for each of `theory.all_rules`."""
    contributions: tuple[Step, ...]
    """What each of those rules adds to the prediction."""
    features: tuple[Step, ...]
    """Before they take their stand-ins."""
    concepts: tuple[Step, ...]
    cells: dict[str, Column | Step]
    """Each column and feature, before it takes its stand-in."""


def lower(theory: RuleSet, limited: bool = True) -> Lowered:
    """Unless `limited`, the rules' limits and the theory's own are left out, but for those that end a curve."""
    scope = Scope(theory.inputs)
    features = tuple(scope.add_feature(feature) for feature in theory.features)
    rules = [scope.rule(rule, limited) for rule in theory.all_rules]
    combine = {"sum": _added, "best": _best, "average": _averaged, "weighted": _averaged}[theory.combination]
    amounts, none_applies = combine(theory, rules[: len(theory.rules)])
    if theory.fallback:
        rules[-1] = rules[-1]._replace(applies=none_applies)
        amounts.append(_where(none_applies, rules[-1].formula))
    contributions = tuple(Step(label, amount) for label, amount in zip(theory.labels, amounts, strict=True))
    total = Step("total", Sum(contributions))
    prediction = Clip(total, *theory.limits) if theory.limits and limited else total
    return Lowered(prediction, tuple(rules), contributions, features, tuple(scope.concepts.values()), scope.cells)


# Each way to combine gives what each rule adds, and the condition that no rule applies.


def _added(theory: RuleSet, rules: list[LoweredRule]) -> tuple[list[Node], Node]:
    none_applies = All(tuple(Not(rule.applies) for rule in rules))
    return [_where(rule.applies, rule.formula) for rule in rules], none_applies


def _best(theory: RuleSet, rules: list[LoweredRule]) -> tuple[list[Node], Node]:
    by_mad = sorted(range(len(rules)), key=lambda position: theory.rules[position].mad)
    best = Step("best rule", Cases(tuple((rules[position].applies, position + 1.0) for position in by_mad), 0.0))
    amounts = [_where(Equals(best, position + 1.0), rule.formula) for position, rule in enumerate(rules)]
    return amounts, Equals(best, 0.0)


def _averaged(theory: RuleSet, rules: list[LoweredRule]) -> tuple[list[Node], Node]:
    voters = list(zip(rules, theory.votes, strict=True))
    votes = Step("votes", Sum(tuple(_where(rule.applies, vote) for rule, vote in voters)))
    amounts = [_where(rule.applies, Product((Ratio(vote, votes), rule.formula))) for rule, vote in voters]
    return amounts, Equals(votes, 0.0)


def _where(condition: Node, value: Node) -> Node:
    return value if condition == _ALWAYS else Cases(((condition, value),), 0.0)


class Scope:
    """The nodes that names stand for, and so the meaning of each part of a rule."""

    def __init__(self, inputs: Sequence[Attribute]) -> None:
        self.concepts: dict[tuple[str, All], Step] = {}
        self.cells: dict[str, Column | Step] = {}
        self._levelled: dict[str, Levelled] = {}
        self._filled: dict[str, Step] = {}
        for position, attribute in enumerate(inputs):
            self._add(attribute, Column(attribute, position))

    def add_feature(self, feature: Feature) -> Step:
        raw = Step(feature.attribute.name, self.expression(feature.expression))
        self._add(feature.attribute, raw)
        return raw

    def expression(self, expression: Expression) -> Node:
        if isinstance(expression, Operation):
            return Call(expression.operator, tuple(map(self.expression, expression.arguments)))
        return self._filled[expression] if isinstance(expression, str) else float(expression)

    def rule(self, rule: Rule, limited: bool) -> LoweredRule:
        limits = rule.model.limits
        held = {limit.attribute: Clip(self._filled[limit.attribute], limit.low, limit.high) for limit in limits}
        terms = [self._term(term, held if limited else {}) for term in rule.model.terms]
        effects = [self._effect(effect, held) for effect in rule.model.effects]
        formula = Sum((float(rule.model.intercept), *terms, *effects))
        return LoweredRule(self.conjunction(rule.conditions), formula, tuple(held.values()))

    def conjunction(self, conditions: Iterable[Condition]) -> All:
        return All(tuple(map(self.condition, conditions)))

    def condition(self, condition: Condition) -> Node:
        match condition:
            case Interval(name, above, up_to):
                return Between(self._filled[name], above, up_to)
            case OneOf(name, levels):
                return Among(self._levelled[name], levels)
            case Missing(name, negated):
                is_missing = IsMissing(self.cells[name])
                return Not(is_missing) if negated else is_missing
            case Concept(name, conditions, negated):
                meaning = self.conjunction(conditions)
                concept = self.concepts.setdefault((name, meaning), Step(name, meaning))
                return Not(concept) if negated else concept

    def _add(self, attribute: Attribute, raw: Column | Step) -> None:
        self.cells[attribute.name] = raw
        if isinstance(attribute, Nominal):
            self._levelled[attribute.name] = Levelled(raw, attribute)
        else:
            self._filled[attribute.name] = Step(attribute.name, Filled(raw, attribute.fill))

    def _effect(self, effect: Effect, held: dict[str, Clip]) -> Node:
        if isinstance(effect, Curve):
            return Interpolated(held.get(effect.attribute, self._filled[effect.attribute]), effect.points)
        return LookUp(self._levelled[effect.attribute], effect.groups)

    def _term(self, term: Term, held: dict[str, Clip]) -> Node:
        return Product((float(term.coefficient), *(self._factor(factor, held) for factor in term.factors)))

    def _factor(self, factor: Factor, held: dict[str, Clip]) -> Node:
        value: Node = held.get(factor.attribute, self._filled[factor.attribute])
        return Centred(value, factor.centre) if factor.centre else value
