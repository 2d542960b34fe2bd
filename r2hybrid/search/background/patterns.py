"""Check that what `forbid(rule(Conditions))` looks for can be among a rule's conditions. Faults are ValueErrors."""

from collections import defaultdict
from collections.abc import Sequence

from r2hybrid.bridge.terms import Term, atom
from r2hybrid.data.schema import Attribute, Nominal, Numeric
from r2hybrid.errors import suggestion
from r2hybrid.search.background.vocabulary import BLANK, Vocabulary, has_blank, term_text
from r2hybrid.search.naming import Namer
from r2hybrid.search.training import Source
from r2hybrid.theory.rules import Concept, Interval, Missing

_FORMS = "A > T, A =< T, A in Levels, missing(A), a concept, and not/1 of the last two"
_BINARY = (">", "=<", "in", ">=", "<", "=", "==", "=:=", "\\=", "\\==")


class _WrongTypeError(ValueError):
    """A test of levels on a number, or the reverse."""


class Patterns:
    def __init__(self, vocabulary: Vocabulary, sources: Sequence[Source], namer: Namer) -> None:
        self._vocabulary, self._sources, self._namer = vocabulary, sources, namer

    def check_whole(self, patterns: Term) -> None:
        """A pattern for the whole list. If its tail is open, it ends in BLANK."""
        if not isinstance(patterns, list) or not patterns:
            raise ValueError(f"a rule's conditions are a list of one or more, and never {term_text(patterns)}.")
        for pattern in patterns:
            self.check(pattern)
        placed = [pattern for pattern in patterns if self._place(pattern) is not None]
        ordered = sorted(placed, key=lambda pattern: self._place(pattern) or ())
        if ordered != placed:
            raise ValueError(f"conditions come in the order {term_text(ordered)}. memberchk/2 finds them in any order.")

    def check_tried(self, patterns: list[Term]) -> None:
        """A helper may try every form on an attribute, or a level on every attribute. One possible match will do."""
        faults: dict[tuple[str, str], list[ValueError | None]] = defaultdict(list)
        for pattern in patterns:
            faults["name", term_text(_subject(pattern))].append(self._fault(pattern))
            match pattern:
                case ("in", name, list(levels)):
                    for level in levels:
                        faults["level", term_text(level)].append(self._fault(("in", name, [level])))
        for first, *others in faults.values():
            if first and all(others):
                raise first

    def _fault(self, pattern: Term) -> ValueError | None:
        try:
            self.check(pattern)
        except _WrongTypeError:  # as when a clause tries one form on every column
            return None
        except ValueError as error:
            return error
        return None

    def check(self, pattern: Term) -> None:
        if pattern == BLANK or self._is_concept(pattern):
            return
        match pattern:
            case ("not", ("missing", _) as inner):
                self.check(inner)
            case ("not", inner) if inner == BLANK or self._is_concept(inner):
                pass
            case ("missing", name):
                if isinstance(self._attribute(name), Nominal):
                    raise _WrongTypeError(f"a missing level is among the Levels of {term_text(name)} in Levels.")
            case (">" | "=<" as operator, name, threshold):
                self._check_threshold(operator, self._attribute(name), threshold)
            case ("in", name, levels):
                self._check_levels(self._attribute(name), levels)
            case _:
                hint = suggestion(term_text(pattern), self._vocabulary.concepts)
                raise ValueError(f"no condition ever matches {term_text(pattern)}. The forms are {_FORMS}.{hint}")

    def _is_concept(self, pattern: Term) -> bool:
        return any(_matches(pattern, self._vocabulary.terms[name]) for name in self._vocabulary.concepts)

    def _attribute(self, name: Term) -> Attribute | None:
        """None for a pattern that stands for several."""
        if not has_blank(name):
            attribute = self._vocabulary.attribute(name)
            if isinstance(name, str) and name != self._vocabulary.terms[attribute.name]:
                raise ValueError(f"no condition ever has the name {atom(name)} in quotes. Write {name}.")
            return attribute
        if not any(_matches(name, self._vocabulary.terms[known]) for known in self._vocabulary.attributes):
            raise ValueError(f"no attribute has a name such as {term_text(name)}.")
        return None

    def _check_threshold(self, operator: str, attribute: Attribute | None, threshold: Term) -> None:
        if isinstance(attribute, Nominal):
            raise _WrongTypeError(f"{attribute.name!r} is nominal, so its conditions are {attribute.name} in Levels.")
        if threshold != BLANK and not self._can_be_threshold(attribute, threshold):
            name = atom(attribute.name) if attribute else "A"
            raise ValueError(
                f"the search chooses its own thresholds, and none is {term_text(threshold)}. "
                f"Match {name} {operator} T, and then compare T."
            )

    def _can_be_threshold(self, attribute: Numeric | None, threshold: Term) -> bool:
        if not isinstance(threshold, float):
            return False
        if attribute is None or self._vocabulary.lenient or attribute not in self._sources:
            return True
        cut = (">", self._sources.index(attribute), threshold)
        is_inside = attribute.low <= threshold < attribute.high
        return is_inside and self._namer.conditions([cut]) == (Interval(attribute.name, threshold),)

    def _check_levels(self, attribute: Attribute | None, levels: Term) -> None:
        if isinstance(attribute, Numeric):
            raise _WrongTypeError(f"{attribute.name!r} is numeric, so its conditions have > or =<.")
        if levels == BLANK:
            return
        if not isinstance(levels, list):
            raise ValueError(f"levels come in a list: write [{term_text(levels)}].")
        given = [level for level in levels if not has_blank(level)]
        for level in given:
            if isinstance(level, int | float):
                raise ValueError(f"levels are atoms: write '{level}'.")
        if attribute is not None:
            labels = [self._vocabulary.level(attribute, level) for level in given]
            ordered = [label for label in attribute.levels if label in labels]
            if given == levels and ordered != labels and not self._vocabulary.lenient:
                names = [("missing", attribute.name) if label is None else label for label in ordered]
                raise ValueError(f"levels come in the order {term_text(names)}.")

    def _place(self, pattern: Term) -> tuple[int, bool] | None:
        """Conditions are in the order of their columns, with a lower bound before an upper one."""
        name = term_text(_subject(pattern))
        test = pattern[1] if isinstance(pattern, tuple) and pattern[0] == "not" else pattern
        operator = test[0] if isinstance(test, tuple) else None
        for column, source in enumerate(self._sources):
            if isinstance(source, Missing):
                if operator == "missing" and source.attribute == name:
                    return column, False
            elif source.name == name and (operator != "missing" or isinstance(source, Concept)):
                return column, operator == "=<"
        return None


def _subject(pattern: Term) -> Term:
    """The attribute or concept that a pattern is about."""
    match pattern:
        case ("not" | "\\+", inner):
            return _subject(inner)
        case ("missing", name):
            return name
        case (operator, name, _) if operator in _BINARY:
            return name
    return pattern


def _matches(pattern: Term, term: Term) -> bool:
    if pattern != BLANK and isinstance(pattern, tuple | list) and type(pattern) is type(term):
        return len(pattern) == len(term) and all(map(_matches, pattern, term))
    return pattern in (BLANK, term)
