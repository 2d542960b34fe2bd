"""Turn the terms of a background file into plain data, and conditions back into terms. Faults are ValueErrors."""

import math
from collections.abc import Iterator

from msgspec.structs import replace

from r2hybrid.bridge.terms import Term
from r2hybrid.data.columns import label_of, parse_days
from r2hybrid.data.schema import Attribute, Level, Nominal, Numeric
from r2hybrid.errors import suggestion
from r2hybrid.theory.calendar import calendar_features
from r2hybrid.theory.date_parts import DATE_PARTS
from r2hybrid.theory.features import MAX_DEPTH, OPERATORS, Expression, Operation
from r2hybrid.theory.rules import Concept, Condition, Interval, Missing, OneOf

BLANK = ("any", "value")
"""Stands for a variable."""
_MAX_OPERATIONS = 1000
_CONSTANTS = {"pi": math.pi, "e": math.e}
_OPPOSITES = {">": "=<", "=<": ">", ">=": "<", "<": ">="}


def term_text(term: Term, nested: bool = False) -> str:
    """A term as its author would write it. This is also the name of a feature or concept."""
    if term == BLANK:
        return "_"
    if isinstance(term, list):
        return f"[{','.join(map(term_text, term))}]"
    if not isinstance(term, tuple):
        return str(term)
    if len(term) == 3 and (term[0] == "in" or not term[0][:1].isalpha()):
        text = term_text(term[1], True) + (" in " if term[0] == "in" else term[0]) + term_text(term[2], True)
        return f"({text})" if nested else text
    return f"{term[0]}({','.join(map(term_text, term[1:]))})"


def has_blank(term: Term) -> bool:
    return term == BLANK or (isinstance(term, tuple | list) and any(map(has_blank, term)))


class Vocabulary:
    """`lenient` lets unknown levels pass, for a part of a table whose whole was checked."""

    def __init__(self, columns: tuple[Attribute, ...], lenient: bool) -> None:
        self.attributes: dict[str, Attribute] = {column.name: column for column in columns}
        self.concepts: dict[str, Concept] = {}
        self.terms: dict[str, Term] = {name: name for name in self.attributes}
        """Each name as the file spells it."""
        self.definitions: dict[str, Term] = {}
        self.date_of: dict[str, str] = {}
        """The column of each calendar part, such as `weekday(sold)`."""
        self.lenient = lenient
        self._operations = 0
        for column in columns:
            if isinstance(column, Numeric) and column.is_date:
                self._add_calendar_parts(column)

    def _add_calendar_parts(self, date: Numeric) -> None:
        for feature in calendar_features(date):
            name = feature.attribute.name
            if name not in self.attributes:  # a column may have that name already
                self.attributes[name] = feature.attribute
                self.terms[name] = (feature.date_part, date.name)
                self.date_of[name] = date.name

    def define(self, name: Term, definition: Term) -> bool:
        """Register a feature or concept, and say whether it is new."""
        text = term_text(name)
        if text in self.terms and self.definitions.get(text) != definition:
            raise ValueError(f"the name {text!r} is taken")
        is_new = text not in self.terms
        self.terms[text], self.definitions[text] = name, definition
        return is_new

    def check_name(self, name: Term) -> str:
        text = term_text(name)
        if text not in self.terms:
            raise ValueError(f"there is no attribute {text!r}.{suggestion(text, self.terms)}")
        return text

    def expression(self, term: Term) -> Expression:
        """Other features that it names are written out, so that it depends on columns alone."""
        self._operations = 0
        return self._expression(term, 0)

    def _expression(self, term: Term, depth: int) -> Expression:
        self._operations += 1
        if depth >= MAX_DEPTH or self._operations > _MAX_OPERATIONS:
            raise ValueError(f"it refers to itself, or is beyond {MAX_DEPTH} levels or {_MAX_OPERATIONS} operations")
        if isinstance(term, int | float):
            return float(term)
        if isinstance(term, tuple):
            term = _in_known_operators(term)
            if (term[0], len(term) - 1) in OPERATORS:
                return Operation(term[0], tuple(self._expression(argument, depth + 1) for argument in term[1:]))
        text = term_text(term)
        if text in self.definitions:
            return self._expression(self.definitions[text], depth + 1)
        if text in self.date_of or (isinstance(term, tuple) and term[0] in DATE_PARTS):
            raise ValueError(
                f"{text} cannot be part of an expression. A date column's {', '.join(DATE_PARTS)} are features "
                "already, and a concept may test them."
            )
        if text in _CONSTANTS and text not in self.terms:
            return _CONSTANTS[text]
        if isinstance(term, tuple):
            functions = " ".join(dict.fromkeys(operator for operator, _ in OPERATORS))
            raise ValueError(f"{term[0]}/{len(term) - 1} is none of the functions {functions} ^ log10 log2 tan")
        return self._numeric(term).name

    def conditions(self, terms: Term) -> Iterator[Condition]:
        if not isinstance(terms, list):
            raise ValueError("conditions must be a list")
        return map(self.condition, terms)

    def condition(self, term: Term, negated: bool = False) -> Condition:
        match term:
            case _ if term_text(term) in self.concepts:
                return replace(self.concepts[term_text(term)], negated=negated)
            case ("not" | "\\+", inner) if isinstance(term, tuple):
                return self.condition(inner, not negated)
            case ("missing", name) if isinstance(self.attributes.get(term_text(name)), Nominal):
                return self.condition(("in", name, [term]), negated)
            case ("missing", name):
                return Missing(self._numeric(name).name, negated)
            case (">" | "=<" | ">=" | "<" as operator, name, threshold):
                return self._interval(_OPPOSITES[operator] if negated else operator, self._numeric(name), threshold)
            case ("=" | "==" | "=:=", name, value) if isinstance(self.attribute(name), Numeric) and not negated:
                attribute = self._numeric(name)
                return replace(
                    self._interval(">=", attribute, value), up_to=self._interval("=<", attribute, value).up_to
                )
            case ("=" | "==" | "\\=" | "\\==" as operator, name, level):
                return self.condition(("in", name, [level]), negated != operator.startswith("\\"))
            case ("in", name, list(levels)):
                nominal = self.attribute(name)
                if not isinstance(nominal, Nominal):
                    raise ValueError(f"{nominal.name!r} is numeric, and has no levels")
                wanted = {self.level(nominal, level) for level in levels}
                return OneOf(nominal.name, tuple(level for level in nominal.levels if (level in wanted) != negated))
        raise ValueError(f"{term_text(term)} is no condition or concept.{suggestion(term_text(term), self.concepts)}")

    def as_terms(self, condition: Condition) -> list[Term]:
        """A condition as `forbid(rule(Conditions))` sees it."""
        if isinstance(condition, Concept | Missing):
            term = (
                self.terms[condition.name]
                if isinstance(condition, Concept)
                else ("missing", self.terms[condition.attribute])
            )
            return [("not", term) if condition.negated else term]
        name = self.terms[condition.attribute]
        if isinstance(condition, OneOf):
            return [("in", name, [("missing", name) if level is None else level for level in condition.levels])]
        return [
            (sign, name, bound)
            for sign, bound in ((">", condition.above), ("=<", condition.up_to))
            if bound is not None
        ]

    def attribute(self, name: Term) -> Attribute:
        text = self.check_name(name)
        if text not in self.attributes:
            raise ValueError(f"{text!r} is a concept, and has no value")
        return self.attributes[text]

    def _numeric(self, name: Term) -> Numeric:
        attribute = self.attribute(name)
        if not isinstance(attribute, Numeric):
            raise ValueError(f"{attribute.name!r} is nominal, and has no numbers")
        return attribute

    def level(self, attribute: Nominal, term: Term) -> Level:
        level = None if term == ("missing", attribute.name) else label_of(term)
        if level not in attribute.positions and not self.lenient:
            hint = suggestion(str(level), filter(None, attribute.levels))
            raise ValueError(f"{attribute.name!r} has no level {term_text(term)!r}.{hint}")
        return level

    def _interval(self, operator: str, attribute: Numeric, threshold: Term) -> Interval:
        value = parse_days([threshold]).item() if attribute.is_date and isinstance(threshold, str) else threshold
        if not isinstance(value, int | float) or math.isnan(value):
            expected = "date, such as '2024-01-31'" if attribute.is_date else "number"
            raise ValueError(f"{term_text(threshold)} is no {expected}")
        bound = math.nextafter(value, -math.inf) if operator in (">=", "<") else float(value)
        return Interval(attribute.name, bound) if operator[0] == ">" else Interval(attribute.name, None, bound)


def _in_known_operators(term: Term) -> Term:
    match term:
        case ("^", base, exponent):
            return "**", base, exponent
        case ("log10" | "log2" as name, argument):
            return "/", ("log", argument), ("log", int(name[3:]))
        case ("tan", argument):
            return "/", ("sin", argument), ("cos", argument)
    return term
