"""Question a theory in Prolog: one goal from Python, or many at SWI-Prolog's own toplevel."""

import itertools
import numbers
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from r2hybrid.bridge.locate import environment, swipl
from r2hybrid.bridge.terms import Term, encode
from r2hybrid.data.schema import Numeric
from r2hybrid.errors import DataError, PrologError
from r2hybrid.export.prolog import to_prolog
from r2hybrid.export.prolog_terms import amount, atom, example_facts, level, number
from r2hybrid.export.worker import program_file, worker_for
from r2hybrid.theory.theory import Theory

_WHOLE_ANSWERS = "set_prolog_flag(answer_write_options, [quoted(true), portray(true), spacing(next_argument)])"


class Solution(dict[str, Any]):
    """The value of each variable, and in `text` the same as Prolog writes it."""

    text: str


def query(theory: Theory, text: str, X: Any = None, y: Any = None, limit: int | None = None) -> Iterator[Solution]:
    """The solutions of a goal, up to `limit`. X and y become example/3. The goal is a program: it can do anything.

    Numbers stay numbers, atoms become text, lists lists, a case a dict, and an unbound variable None. Any other term
    becomes its Prolog text. Variables that start with an underscore are left out.
    """
    if limit is not None and (not isinstance(limit, numbers.Integral) or limit < 0):
        raise DataError(f"The limit must be None or a number of solutions, but it is {limit!r}.")
    request = f"query({encode(text)}, {'infinite' if limit is None else int(limit)}).\n"
    return _solutions(theory, itertools.chain(example_facts(theory, X, y), [request]))


def solution_text(solution: Solution) -> str:
    """Such as `Id = 2, Conditions = [weight>3200]`, or `true` for a goal without variables."""
    return solution.text


def shell(theory: Theory, X: Any = None, y: Any = None) -> int:
    """Run SWI-Prolog's toplevel on this terminal, with X and y as example/3. Returns its exit status."""
    program, examples = swipl(), example_facts(theory, X, y)
    banner = _banner(theory, X is not None, y is not None)
    greeting = f":- initialization(format(user_error, '~w', [{atom(banner)}])).\n"
    with program_file(f"{to_prolog(theory)}:- {_WHOLE_ANSWERS}.\n{greeting}", examples) as path:
        toplevel = subprocess.Popen([program, "-q", path], env=environment())
        while toplevel.returncode is None:
            with suppress(KeyboardInterrupt):  # Ctrl-C is for Prolog, which gets it too
                toplevel.wait()
    return toplevel.returncode if toplevel.returncode >= 0 else 128 - toplevel.returncode


def sample_queries(theory: Theory, has_rows: bool = False, has_targets: bool = False) -> list[str]:
    """Queries in this theory's own names."""
    typical = (
        f"{atom(a.name)} = {amount(a, a.fill) if isinstance(a, Numeric) else level(a, a.fill)}" for a in theory.inputs
    )
    case = f"[{', '.join(itertools.islice(typical, 3))}]"
    queries = [f"predict({case}, Y).", f"why({case}).", "theory_rule(Id, Conditions, Model)."]
    if has_rows:
        queries.append(f"example(Row, Case, {'Actual' if has_targets else '_'}), predict(Case, Y).")
    if theory.inputs:
        queries.append(f"mentions(Id, {atom(theory.inputs[0].name)}).")
    if len(theory.rules) > 1:
        queries.append(f"overlap({len(theory.rules)}, Other).")
    varying = [a for a in theory.inputs if isinstance(a, Numeric) and a.low < a.high]
    if not varying:
        return [*queries, "bounds([], Low, High)."]
    first, name = varying[0], atom(varying[0].name)
    goal = number(float(f"{theory.target.fill + theory.target.spread / 2:.3g}"))
    return [
        *queries,
        f"bounds([{name} >= {amount(first, first.fill)}], Low, High).",
        f"counterfactual({case}, at_least({goal}), [{', '.join(atom(a.name) for a in varying[:3])}], NewCase).",
        f"monotonicity_violation({name}, increasing, Case1, Case2).",
    ]


def _banner(theory: Theory, has_rows: bool, has_targets: bool) -> str:
    count = len(theory.rules)
    lines = [f"{count} rule{'s' * (count != 1)} for {atom(theory.target.name)}. Try:", ""]
    lines += [f"  {text}" for text in sample_queries(theory, has_rows, has_targets)]
    lines += ["", "A column that a case leaves out is missing." + " No table was given for example/3." * (not has_rows)]
    return "\n".join([*lines, "Press ; for the next answer, and Ctrl-D to leave.", "", ""])


def _solutions(theory: Theory, request: Iterator[str]) -> Iterator[Solution]:
    fault = None
    with worker_for(theory) as worker:
        for kind, text, *bindings in worker.replies(request):
            if kind == "error":
                fault = text
            else:
                solution = Solution(_mapping(*bindings))
                solution.text = text
                yield solution
    if fault is not None:
        raise PrologError(fault)


def _mapping(pairs: list[Term]) -> dict[str, Any]:
    return {name: _value(value) for name, value in pairs}


def _value(term: Term) -> Any:
    match term:
        case list():
            return [_value(item) for item in term]
        case ("case", pairs):
            return _mapping(pairs)
        case ("float", spelling):
            return float(spelling)
        case ("unbound", _):
            return None
    return term
