"""A theory as one Prolog file: its rules as facts, and then the library that questions them.

The facts keep the parts of a rule apart, so that people can read and edit them. Conditions, formulas, limits and
features are printed from the tree. The library applies the stand-ins and the limits, and combines the rules.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

from r2hybrid.bridge.terms import atom, number
from r2hybrid.data.schema import Attribute, Level, Nominal, Numeric
from r2hybrid.export.prolog_library import library
from r2hybrid.export.prolog_terms import amount, level, lower_case_facts
from r2hybrid.theory import tree
from r2hybrid.theory.lowering import Lowered, LoweredRule, lower
from r2hybrid.theory.ruleset import RuleSet
from r2hybrid.theory.wording import Wording

_WIDTH = 100
_INDENT = " " * 4
_PREAMBLE = """\
:- encoding(utf8).
:- op(700, xfx, in).
:- discontiguous theory_rule/3, rule_limits/2, rule_fit/3, rule_weight/2.

% Regression rules from r2hybrid. Load this file in SWI-Prolog, and ask predict/2, why/1, applies/2,
% mentions/2, overlap/2, bounds/3, counterfactual/4 or monotonicity_violation/4.
%
% theory_rule(Id, Conditions, Model) is a rule, and rule_fit(Id, Rows, MAD) is how it did in training.
% effect(Name) in a model is what the curve or the table of levels in effect/2 gives.
% In its model, a value beyond its rule_limits/2 counts as the nearest limit."""


def to_prolog(theory: RuleSet) -> str:
    """Text to be saved as UTF-8. SWI-Prolog loads it with no other file."""
    lowered = lower(theory)
    sections = [[_PREAMBLE, f"% {Wording(theory).combination()}"]]
    sections += [list(_rule_facts(theory, position, rule)) for position, rule in enumerate(lowered.rules)]
    sections += [list(_effects(theory, lowered.rules[0].formula))]
    sections += [list(_definitions(theory, lowered)), list(_settings(theory)), list(_domains(theory))]
    facts = "\n\n".join("\n".join(section) for section in sections if section)
    return f"{facts}\n\n\n% The rest of this file is the same for every theory.\n{library()}\n:- prepare_theory.\n"


def condition_terms(theory: RuleSet, condition: tree.Node) -> list[str]:
    """Terms that must all hold."""
    match condition:
        case tree.All(conditions):
            return [term for part in conditions for term in condition_terms(theory, part)]
        case tree.Between(value, above, up_to):
            bounds = [(sign, bound) for sign, bound in ((">", above), ("=<", up_to)) if bound is not None]
            return [f"{_arithmetic(theory, value)} {sign} {_amount(theory, value, bound)}" for sign, bound in bounds]
        case tree.Among(subject, levels):
            return [f"{atom(subject.attribute.name)} in [{_levels(subject.attribute, levels)}]"]
        case tree.IsMissing(value):
            return [f"missing({_arithmetic(theory, value)})"]
        case tree.Not(negated):
            (term,) = condition_terms(theory, negated)
            return [f"not({term})"]
        case tree.Step(concept):
            return [atom(concept)]
    raise TypeError(f"The Prolog library knows no condition like {condition!r}.")


def _arithmetic(theory: RuleSet, node: tree.Node, nested: bool = False) -> str:
    """A `nested` term stands beside an operator, and may need brackets."""
    match node:
        case float():
            return f"({number(node)})" if nested and node < 0 else number(node)
        case tree.Step(name):
            return atom(name)
        case tree.Column(attribute):
            return atom(attribute.name)
        case tree.Clip(value):  # its ends are in rule_limits/2
            return _arithmetic(theory, value, nested)
        case tree.Centred(value, centre):
            held, offset = _arithmetic(theory, value), _amount(theory, value, centre)
            return f"({held} + {offset[1:]})" if offset.startswith("-") else f"({held} - {offset})"
        case tree.Interpolated(value) | tree.LookUp(tree.Levelled(value)):
            return f"effect({_arithmetic(theory, value)})"
        case tree.Product(factors):
            powers = Counter(_arithmetic(theory, factor, nested=True) for factor in factors)
            return "*".join(factor + f"^{power}" * (power > 1) for factor, power in powers.items())
        case tree.Call(operator, arguments) if operator.isidentifier() or len(arguments) == 1:
            return f"{operator}({', '.join(_arithmetic(theory, argument) for argument in arguments)})"
        case tree.Call(operator, arguments):
            text = f" {operator} ".join(_arithmetic(theory, argument, nested=True) for argument in arguments)
            return f"({text})" if nested else text
    raise TypeError(f"The Prolog library knows no arithmetic like {node!r}.")


def _formula(theory: RuleSet, formula: tree.Sum) -> Iterator[str]:
    """The intercept, and then each term with its sign."""
    intercept, *terms = formula.parts
    yield _arithmetic(theory, intercept)
    for term in terms:
        match term:
            case tree.Product((float(coefficient), *factors)):
                sign = "-" if coefficient < 0 else "+"
                yield f"{sign} {number(abs(coefficient))}*{_arithmetic(theory, tree.Product(tuple(factors)))}"
            case _:
                yield f"+ {_arithmetic(theory, term, nested=True)}"


def _limit(theory: RuleSet, clip: tree.Clip) -> str:
    low, high = ("none" if end is None else _amount(theory, clip, end) for end in (clip.low, clip.high))
    return f"limit({_arithmetic(theory, clip.value)}, {low}, {high})"


def _amount(theory: RuleSet, node: tree.Node, value: float) -> str:
    """A number in the units of the node, so that a date is compared with a date."""
    if isinstance(node, tree.Clip):
        return _amount(theory, node.value, value)
    attribute = theory.by_name.get(node.name) if isinstance(node, tree.Step) else None
    return amount(attribute, value) if isinstance(attribute, Numeric) else number(value)


def _rule_facts(theory: RuleSet, position: int, rule: LoweredRule) -> Iterator[str]:
    is_fallback = position == len(theory.rules)
    name = "otherwise" if is_fallback else position + 1
    model = _filled(_formula(theory, rule.formula), " ")
    if is_fallback:
        yield f"% Where no rule applies:\nfallback_rule(\n{_INDENT}{model})."
    else:
        conditions = _filled(condition_terms(theory, rule.applies), ", ")
        yield f"theory_rule({name},\n{_INDENT}[{conditions}],\n{_INDENT}{model})."
    if rule.limits:
        limits = _filled((_limit(theory, clip) for clip in rule.limits), ", ")
        yield f"rule_limits({name},\n{_INDENT}[{limits}])."
    fitted = theory.all_rules[position]
    yield f"rule_fit({name}, {fitted.coverage}, {number(fitted.mad)})."
    if theory.combination == "weighted" and not is_fallback:
        yield f"rule_weight({name}, {number(theory.votes[position])})."


def _effects(theory: RuleSet, formula: tree.Sum) -> Iterator[str]:
    for part in formula.parts:
        match part:
            case tree.Interpolated(value, points):
                pairs = (f"{_amount(theory, value, x)}-{_arithmetic(theory, float(y), True)}" for x, y in points)
                yield f"effect({_arithmetic(theory, value)}, curve(\n{_INDENT}[{_filled(pairs, ', ')}]))."
            case tree.LookUp(tree.Levelled(_, attribute), groups):
                pairs = (f"{number(group.value)}-[{_levels(attribute, group.levels)}]" for group in groups)
                yield f"effect({atom(attribute.name)}, levels(\n{_INDENT}[{_filled(pairs, ', ')}]))."


def _levels(attribute: Nominal, labels: Iterable[Level]) -> str:
    return _filled((level(attribute, label) for label in labels), ", ")


def _definitions(theory: RuleSet, lowered: Lowered) -> Iterator[str]:
    for feature in lowered.features:
        yield f"feature({atom(feature.name)}, {_arithmetic(theory, feature.value)})."
    for concept in lowered.concepts:
        yield f"concept({atom(concept.name)}, [{', '.join(condition_terms(theory, concept.value))}])."


def _settings(theory: RuleSet) -> Iterator[str]:
    yield f"target({atom(theory.target.name)}, {number(theory.target.spread)})."
    yield f"combination({theory.combination})."
    if theory.limits:
        yield "prediction_limits({}, {}).".format(*map(number, theory.limits))


def _domains(theory: RuleSet) -> Iterator[str]:
    yield "% What training saw (levels, or low, high and spread), and the stand-in for a missing or unseen value."
    for attribute in theory.by_name.values():
        yield f"attribute_domain({atom(attribute.name)}, {_domain(attribute)})."
    for attribute in theory.attributes:
        if isinstance(attribute, Numeric) and attribute.has_missing:
            yield f"seen_missing({atom(attribute.name)})."
    for attribute in theory.by_name.values():
        if isinstance(attribute, Numeric) and attribute.is_whole:
            yield f"whole_numbers({atom(attribute.name)})."
    yield from lower_case_facts(theory.attributes)


def _domain(attribute: Attribute) -> str:
    if isinstance(attribute, Nominal):
        return f"nominal([{_levels(attribute, attribute.levels)}]), {level(attribute, attribute.fill)}"
    low, high, fill = (amount(attribute, value) for value in (attribute.low, attribute.high, attribute.fill))
    return f"{'date' if attribute.is_date else 'numeric'}({low}, {high}, {number(attribute.spread)}), {fill}"


def _filled(pieces: Iterable[str], separator: str) -> str:
    """Lines that break only between pieces, and never inside a quoted atom."""
    lines: list[list[str]] = [[]]
    for piece in pieces:
        if lines[-1] and len(separator.join([*lines[-1], piece])) > _WIDTH:
            lines.append([])
        lines[-1].append(piece)
    return f"{separator.rstrip()}\n{_INDENT} ".join(separator.join(line) for line in lines)
