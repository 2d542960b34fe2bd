"""A theory as one Prolog file: its rules as facts, and then the library that questions them."""

from collections.abc import Iterable, Iterator

from r2hybrid.data.schema import Attribute, Nominal, Numeric
from r2hybrid.export.prolog_library import library
from r2hybrid.export.prolog_terms import amount, atom, level, number
from r2hybrid.theory.features import Expression, Operation
from r2hybrid.theory.rules import Concept, Condition, Factor, Limit, Missing, Model, OneOf, Rule, Term
from r2hybrid.theory.text import Wording
from r2hybrid.theory.theory import Theory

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
% In its model, a value beyond its rule_limits/2 counts as the nearest limit."""


def to_prolog(theory: Theory) -> str:
    """Text to be saved as UTF-8. SWI-Prolog loads it with no other file."""
    sections = [[_PREAMBLE, f"% {Wording(theory).combination()}"]]
    sections += [list(_rule_facts(theory, position, rule)) for position, rule in enumerate(theory.all_rules)]
    sections += [list(_definitions(theory)), list(_settings(theory)), list(_domains(theory))]
    facts = "\n\n".join("\n".join(section) for section in sections if section)
    return f"{facts}\n\n\n% The rest of this file is the same for every theory.\n{library()}\n:- prepare_theory.\n"


def condition_terms(theory: Theory, conditions: Iterable[Condition]) -> Iterator[str]:
    for condition in conditions:
        if isinstance(condition, Concept | Missing):
            term = atom(condition.name) if isinstance(condition, Concept) else f"missing({atom(condition.attribute)})"
            yield f"not({term})" if condition.negated else term
        elif isinstance(condition, OneOf):
            attribute = theory.by_name[condition.attribute]
            assert isinstance(attribute, Nominal)
            yield f"{atom(attribute.name)} in [{', '.join(level(attribute, label) for label in condition.levels)}]"
        else:
            for operator, bound in ((">", condition.above), ("=<", condition.up_to)):
                if bound is not None:
                    yield f"{atom(condition.attribute)} {operator} {_amount(theory, condition.attribute, bound)}"


def _rule_facts(theory: Theory, position: int, rule: Rule) -> Iterator[str]:
    is_fallback = position == len(theory.rules)
    name, model = "otherwise" if is_fallback else position + 1, _filled(_model(theory, rule.model), " ")
    if is_fallback:
        yield f"% Where no rule applies:\nfallback_rule(\n{_INDENT}{model})."
    else:
        conditions = _filled(condition_terms(theory, rule.conditions), ", ")
        yield f"theory_rule({name},\n{_INDENT}[{conditions}],\n{_INDENT}{model})."
    if rule.model.limits:
        limits = _filled((_limit(theory, limit) for limit in rule.model.limits), ", ")
        yield f"rule_limits({name},\n{_INDENT}[{limits}])."
    yield f"rule_fit({name}, {rule.coverage}, {number(rule.mad)})."
    if theory.combination == "weighted" and not is_fallback:
        yield f"rule_weight({name}, {number(theory.votes[position])})."


def _definitions(theory: Theory) -> Iterator[str]:
    for feature in theory.features:
        yield f"feature({atom(feature.attribute.name)}, {_expression(feature.expression)})."
    concepts = {c.name: c for rule in theory.rules for c in rule.conditions if isinstance(c, Concept)}
    for name, concept in concepts.items():
        yield f"concept({atom(name)}, [{', '.join(condition_terms(theory, concept.conditions))}])."


def _settings(theory: Theory) -> Iterator[str]:
    yield f"target({atom(theory.target.name)}, {number(theory.target.spread)})."
    yield f"combination({theory.combination})."
    if theory.limits:
        yield "prediction_limits({}, {}).".format(*map(number, theory.limits))


def _domains(theory: Theory) -> Iterator[str]:
    yield "% What training saw (levels, or low, high and spread), and the stand-in for a missing or unseen value."
    for attribute in theory.by_name.values():
        yield f"attribute_domain({atom(attribute.name)}, {_domain(attribute)})."
    for attribute in theory.attributes:
        if isinstance(attribute, Numeric) and attribute.has_missing:
            yield f"seen_missing({atom(attribute.name)})."
    for attribute in theory.attributes:
        if isinstance(attribute, Numeric) and attribute.is_whole:
            yield f"whole_numbers({atom(attribute.name)})."


def _domain(attribute: Attribute) -> str:
    if isinstance(attribute, Nominal):
        levels = _filled((level(attribute, label) for label in attribute.levels), ", ")
        return f"nominal([{levels}]), {level(attribute, attribute.fill)}"
    low, high, fill = (amount(attribute, value) for value in (attribute.low, attribute.high, attribute.fill))
    return f"{'date' if attribute.is_date else 'numeric'}({low}, {high}, {number(attribute.spread)}), {fill}"


def _model(theory: Theory, model: Model) -> list[str]:
    return [number(model.intercept), *(_term(theory, term) for term in model.terms)]


def _term(theory: Theory, term: Term) -> str:
    powers = {factor: term.factors.count(factor) for factor in term.factors}
    factors = (_factor(theory, factor) + f"^{power}" * (power > 1) for factor, power in powers.items())
    return f"{'-' if term.coefficient < 0 else '+'} {number(abs(term.coefficient))}*{'*'.join(factors)}"


def _factor(theory: Theory, factor: Factor) -> str:
    name, centre = atom(factor.attribute), _amount(theory, factor.attribute, factor.centre)
    if not factor.centre:
        return name
    return f"({name} + {centre[1:]})" if centre.startswith("-") else f"({name} - {centre})"


def _limit(theory: Theory, limit: Limit) -> str:
    low, high = ("none" if end is None else _amount(theory, limit.attribute, end) for end in (limit.low, limit.high))
    return f"limit({atom(limit.attribute)}, {low}, {high})"


def _amount(theory: Theory, name: str, value: float) -> str:
    attribute = theory.by_name[name]
    assert isinstance(attribute, Numeric)
    return amount(attribute, value)


def _expression(expression: Expression, nested: bool = False) -> str:
    if not isinstance(expression, Operation):
        text = atom(expression) if isinstance(expression, str) else number(expression)
        return f"({text})" if nested and text.startswith("-") else text
    if expression.operator.isalpha() or len(expression.arguments) == 1:
        return f"{expression.operator}({', '.join(map(_expression, expression.arguments))})"
    text = f" {expression.operator} ".join(_expression(argument, nested=True) for argument in expression.arguments)
    return f"({text})" if nested else text


def _filled(pieces: Iterable[str], separator: str) -> str:
    """Lines that break only between pieces, and never inside a quoted atom."""
    lines: list[list[str]] = [[]]
    for piece in pieces:
        if lines[-1] and len(separator.join([*lines[-1], piece])) > _WIDTH:
            lines.append([])
        lines[-1].append(piece)
    return f"{separator.rstrip()}\n{_INDENT} ".join(separator.join(line) for line in lines)
