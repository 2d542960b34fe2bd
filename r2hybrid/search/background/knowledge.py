"""Apply a background file to a training table."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from msgspec.structs import replace

from r2hybrid.bridge.terms import Term
from r2hybrid.data.schema import Nominal, Numeric
from r2hybrid.errors import suggestion
from r2hybrid.fitting.sample import Cut
from r2hybrid.search.background.patterns import Patterns
from r2hybrid.search.background.program import Program
from r2hybrid.search.background.vocabulary import Vocabulary, has_blank, term_text
from r2hybrid.search.naming import Namer
from r2hybrid.search.problem import Problem
from r2hybrid.search.training import Training
from r2hybrid.theory.rules import Concept, Condition, Interval, Missing, OneOf, Test

MAX_DEFINITIONS = 10_000
"""Of features, of concepts and of known rules."""
_MAX_CELLS = 500_000_000
_HOOKS = ("feature/2", "concept/2", "forbid/1", "known_rule/1")


class RuleConstraints(NamedTuple):
    """The file's `forbid(rule(Conditions))`, put to it in the user's own names."""

    program: Program
    vocabulary: Vocabulary
    namer: Namer

    @contextmanager
    def judging(self) -> Iterator[Callable[[list[Cut]], Term]]:
        with self.program.running() as ask:
            verdicts: dict[tuple[Condition, ...], Term] = {}

            def forbidden(cuts: list[Cut]) -> Term:
                conditions = self.namer.conditions(cuts)
                if conditions not in verdicts:
                    terms = [term for condition in conditions for term in self.vocabulary.as_terms(condition)]
                    verdicts[conditions] = ask(("forbidden", terms)) if terms else "false"
                return verdicts[conditions]

            yield forbidden


def apply_background(path: str | os.PathLike[str], training: Training) -> Problem:
    """Add the file's features and concepts to the training table, and return the problem that the search must solve."""
    program = Program.read(path, training.attributes)
    with program.running() as ask:
        return _Reading(program, ask, training).problem()


class _Reading:
    def __init__(self, program: Program, ask: Callable[[Term], Term], training: Training) -> None:
        self._program, self._ask, self._training = program, ask, training
        self._vocabulary = Vocabulary(training.attributes, lenient=training.is_part)
        self._vocabulary.attributes.update((feature.attribute.name, feature.attribute) for feature in training.features)

    def problem(self) -> Problem:
        features, concepts, rules = (
            self._solutions("feature", 2),
            self._solutions("concept", 2),
            self._solutions("known_rule", 1),
        )
        self._check_reachable()
        mentions = self._ask("mentions")
        if not (features or concepts or rules or mentions):
            self._check_effects()
            raise self._program.fault(0, "it gives no feature/2, concept/2, forbid/1 or known_rule/1.")
        self._add_features(features)
        self._add_concepts(concepts)
        known = []
        for _, line, solution in rules:
            with self._blaming(line, solution):
                known.append([cut for condition in self._conditions(solution[1]) for cut in self._cuts(condition)])
        bans = self._ask(("bans", list(self._vocabulary.terms.values())))
        sample = self._training.sample(self._columns(bans, "condition"), self._columns(bans, "term"))
        for (_, line, solution), cuts in zip(rules, known, strict=True):
            if not cuts:
                raise self._program.fault(line, "a known rule needs at least one condition.")
            if not sample.bits(cuts).any() and not self._training.is_part:
                raise self._program.fault(line, f"in {term_text(solution)}, no training row meets the conditions.")
        known = [cuts for cuts in known if sample.bits(cuts).any()]
        namer = Namer(self._training.sources, sample, None, known)
        is_constrained = self._check_mentions(mentions, Patterns(self._vocabulary, self._training.sources, namer))
        if not self._training.is_part:  # a fold may lack what a clause asks for
            self._check_effects()
        constraints = RuleConstraints(self._program, self._vocabulary, namer)
        return Problem(sample, known, constraints.judging if is_constrained else None, None)

    def _solutions(self, name: str, arity: int) -> list[Term]:
        solutions: list[Term] = self._ask(("solutions", ("/", name, arity), MAX_DEFINITIONS + 1))
        if len(solutions) > MAX_DEFINITIONS or len(solutions) * len(self._training.y) > _MAX_CELLS:
            limit = min(MAX_DEFINITIONS, _MAX_CELLS // len(self._training.y))
            raise self._program.fault(solutions[-1][1], f"{name}/{arity} has more than {limit:,} solutions, the limit.")
        return solutions

    @contextmanager
    def _blaming(self, line: int, clause: Term) -> Iterator[None]:
        try:
            yield
        except (ValueError, OverflowError, RecursionError) as error:
            text = "a clause" if isinstance(error, RecursionError) else term_text(clause)[:200]
            raise self._program.fault(line, f"in {text}, {error}") from None

    def _add_features(self, solutions: list[Term]) -> None:
        new = []
        for _, line, solution in solutions:
            with self._blaming(line, solution):
                new += [(line, solution)] * self._vocabulary.define(*solution[1:])
        for line, solution in new:
            with self._blaming(line, solution):
                name = term_text(solution[1])
                self._training.add_feature(name, self._vocabulary.expression(solution[2]))
                self._vocabulary.attributes[name] = self._training.features[-1].attribute

    def _add_concepts(self, solutions: list[Term]) -> None:
        for _, line, solution in solutions:
            with self._blaming(line, solution):
                if self._vocabulary.define(*solution[1:]):
                    tests = [test for condition in self._conditions(solution[2]) for test in _tests(condition)]
                    concept = self._vocabulary.concepts[term_text(solution[1])] = Concept(
                        term_text(solution[1]), tuple(tests)
                    )
                    self._training.add_condition(concept)

    def _conditions(self, terms: Term) -> Iterator[Condition]:
        for condition in self._vocabulary.conditions(terms):
            if isinstance(condition, Interval | OneOf | Missing):
                attribute = self._vocabulary.attributes[condition.attribute]
                if attribute not in self._training.sources:
                    self._vocabulary.attributes[attribute.name] = self._training.add_calendar_part(attribute.name)
            yield condition

    def _check_reachable(self) -> None:
        for _, line, indicator in self._ask(("unreachable", self._program.location)):
            text = term_text(indicator)
            hint = suggestion(text, _HOOKS) or f" Remove it, or declare `:- public {text}.` if its name is computed."
            raise self._program.fault(line, f"nothing calls {text}, so it has no effect.{hint}")

    def _check_effects(self) -> None:
        for _, line, head in self._ask(("idle", list(self._vocabulary.terms.values()))):
            if head[0] == "forbid":
                use = head[1][0]
                fault = f"matches no name. {use}(A) bans a column, feature or concept, not a kind of {use}."
                raise self._program.fault(line, f"{term_text(head)} {fault}")
            raise self._program.fault(line, f"this clause of {head[0]} has no solution, so it has no effect.")

    def _check_mentions(self, mentions: list[Term], patterns: Patterns) -> bool:
        """Check what the clauses of forbid/1 look for, and say whether any of them is about whole rules."""
        is_constrained = False
        for _, line, mention in mentions:
            with self._blaming(line, "forbid/1"):
                match mention:
                    case ("forbid", ("condition" | "term", name)):
                        if not has_blank(name):
                            self._vocabulary.check_name(name)
                    case ("forbid", ("rule", _) | ("any", "value")):
                        is_constrained = True
                    case ("forbid", other):
                        raise ValueError(f"{term_text(other)} is none of condition(A), term(A) and rule(Conditions).")
                    case ("name", name):
                        self._vocabulary.check_name(name)
                    case ("part", pattern):
                        patterns.check(pattern)
                    case ("whole", pattern):
                        patterns.check_whole(pattern)
                    case ("tried", tried):
                        patterns.check_tried(tried)
        return is_constrained

    def _cuts(self, condition: Condition) -> list[Cut]:
        sources = self._training.sources
        if isinstance(condition, Concept | Missing):
            flag = replace(condition, negated=False)
            if flag not in sources:
                self._training.add_condition(flag)
            return [("in", sources.index(flag), [int(not condition.negated)])]
        attribute = self._vocabulary.attributes[condition.attribute]
        column = sources.index(attribute)
        if isinstance(condition, OneOf):
            assert isinstance(attribute, Nominal)
            return [("in", column, [attribute.positions[level] for level in condition.levels])]
        return [(sign, column, bound) for sign, _, bound in self._vocabulary.as_terms(condition)]

    def _columns(self, bans: list[Term], use: str) -> list[int]:
        """A ban on a date covers its calendar parts. One on testing an attribute covers whether it is missing."""
        banned = {term_text(name) for kind, name in bans if kind == use}
        banned |= {part for part, date in self._vocabulary.date_of.items() if date in banned}
        names = (s.name if isinstance(s, Numeric | Nominal | Concept) else s.attribute for s in self._training.sources)
        return [column for column, name in enumerate(names) if name in banned]


def _tests(condition: Condition) -> tuple[Test, ...]:
    if isinstance(condition, Interval | OneOf | Missing):
        return (condition,)
    if condition.negated:
        raise ValueError("a concept cannot hold the negation of another, since that is no list of conditions.")
    return condition.conditions
