"""The data of a theory: rules, the way they combine, and all else that shapes a prediction."""

from functools import cached_property
from typing import Literal

from msgspec import Struct

from r2hybrid.data.schema import Attribute, Nominal, Numeric
from r2hybrid.theory.features import Feature, inputs_of
from r2hybrid.theory.rules import Curve, LevelTable, Model, OneOf, Rule

Combination = Literal["sum", "best", "average", "weighted"]


class RuleSet(Struct, frozen=True, dict=True, forbid_unknown_fields=True):
    """Immutable data, with rules numbered from 1. `lowering.lower` says what it means."""

    target: Numeric
    attributes: tuple[Attribute, ...]
    """Every column of the training table, in order."""
    rules: tuple[Rule, ...]
    combination: Combination
    fallback: Rule | None = None
    """A rule without conditions, for rules that stand alone and might leave a case uncovered."""
    limits: tuple[float, float] | None = None
    features: tuple[Feature, ...] = ()

    def __post_init__(self) -> None:
        if self.fallback and (self.fallback.conditions or self.combination == "sum"):
            raise ValueError("a fallback has no conditions, and a sum has no fallback")
        if not self.rules or (self.combination != "sum" and all(rule.conditions for rule in self.all_rules)):
            raise ValueError("there is no rule that covers every case")
        if self.limits and self.limits[0] > self.limits[1]:
            raise ValueError("the limits on the prediction are upside down")
        if len(self.by_name) < len(self.attributes) + len(self.features):
            raise ValueError("two attributes share a name")
        columns = {attribute.name for attribute in self.attributes if isinstance(attribute, Numeric)}
        numeric = {name for name, attribute in self.by_name.items() if isinstance(attribute, Numeric)}
        unknown = {name for feature in self.features for name in inputs_of(feature.expression)} - columns
        self._check_effects()
        for rule in self.all_rules:
            unknown |= _numbers_read_by(rule.model) - numeric
            for test in rule.tests:
                attribute = self.by_name.get(test.attribute)
                if not isinstance(test, OneOf):
                    unknown |= {test.attribute} - numeric
                elif not isinstance(attribute, Nominal) or not attribute.positions.keys() >= set(test.levels):
                    raise ValueError(f"a rule tests levels that {test.attribute!r} does not have")
        if unknown:
            raise ValueError(f"{min(unknown)!r} is no numeric attribute")

    def _check_effects(self) -> None:
        first, *others = self.all_rules
        effects = first.model.effects
        if any(rule.model.effects for rule in others) or (effects and (first.conditions or self.combination != "sum")):
            raise ValueError("only the first rule of a sum has effects, and then it has no conditions")
        if len({effect.attribute for effect in effects}) < len(effects):
            raise ValueError("an attribute has two effects")
        for table in (effect for effect in effects if isinstance(effect, LevelTable)):
            attribute = self.by_name.get(table.attribute)
            if not isinstance(attribute, Nominal):
                raise ValueError(f"{table.attribute!r} has a table of levels, but is no attribute with levels")
            listed = [level for group in table.groups for level in group.levels]
            is_whole = len(listed) == len(attribute.levels) and attribute.positions.keys() == set(listed)
            if not is_whole or not all(group.levels for group in table.groups):
                raise ValueError(f"the table of {table.attribute!r} must hold each level once, and no empty group")

    @cached_property
    def by_name(self) -> dict[str, Attribute]:
        """Columns and features."""
        return {a.name: a for a in (*self.attributes, *(feature.attribute for feature in self.features))}

    @cached_property
    def inputs(self) -> tuple[Attribute, ...]:
        """The columns that predictions depend on, in the table's order."""
        rules = self.all_rules
        used = {test.attribute for rule in rules for test in rule.tests}
        used |= {factor.attribute for rule in rules for term in rule.model.terms for factor in term.factors}
        used |= {effect.attribute for effect in rules[0].model.effects}
        used.update(*(inputs_of(feature.expression) for feature in self.features))
        return tuple(attribute for attribute in self.attributes if attribute.name in used)

    @property
    def all_rules(self) -> tuple[Rule, ...]:
        """The rules, then the fallback if there is one."""
        return (*self.rules, self.fallback) if self.fallback else self.rules

    @property
    def labels(self) -> list[str]:
        """What each of `all_rules` is called."""
        return [f"rule {number}" for number in range(1, len(self.rules) + 1)] + ["otherwise"] * bool(self.fallback)

    @property
    def size(self) -> int:
        """Bounds, category sets and coefficients, intercepts and the fallback included."""
        return sum(rule.size for rule in self.all_rules)

    @property
    def votes(self) -> tuple[float, ...]:
        """Each rule's weight in a mean: 1, or for "weighted" its quality, 1 / MAD, kept finite for an exact rule."""
        floor = 1e-9 * (self.target.spread or 1.0)
        return tuple(1 / (rule.mad + floor) if self.combination == "weighted" else 1.0 for rule in self.rules)


def _numbers_read_by(model: Model) -> set[str]:
    in_terms = {factor.attribute for term in model.terms for factor in term.factors}
    in_curves = {effect.attribute for effect in model.effects if isinstance(effect, Curve)}
    return in_terms | in_curves | {limit.attribute for limit in model.limits}
