"""Question a theory in Prolog: one goal from Python, or many at SWI-Prolog's own toplevel."""

import itertools
import numbers
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from r2hybrid.bridge.locate import environment, swipl
from r2hybrid.bridge.sidecar import clause
from r2hybrid.bridge.terms import Term, atom
from r2hybrid.errors import DataError, PrologError
from r2hybrid.export.prolog import to_prolog
from r2hybrid.export.prolog_terms import example_facts
from r2hybrid.query.banner import banner
from r2hybrid.query.worker import program_file, worker_for
from r2hybrid.theory.theory import Theory

_TOPLEVEL_SETTINGS = """\
:- set_prolog_flag(answer_write_options, [quoted(true), portray(true), spacing(next_argument)]).
:- create_prolog_flag(backtrace, false, []).
"""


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
    request = clause(("query", text, "infinite" if limit is None else int(limit)))
    return _solutions(theory, itertools.chain(example_facts(theory, X, y), [request]))


def solution_text(solution: Solution) -> str:
    """Such as `Id = 2, Conditions = [weight>3200]`, or `true` for a goal without variables."""
    return solution.text


def shell(theory: Theory, X: Any = None, y: Any = None) -> int:
    """Run SWI-Prolog's toplevel on this terminal, with X and y as example/3. Returns its exit status."""
    program, examples = swipl(), example_facts(theory, X, y)
    greeting = f":- initialization(format(user_error, '~w', [{atom(banner(theory, X is not None))}])).\n"
    with program_file(to_prolog(theory) + _TOPLEVEL_SETTINGS + greeting, examples) as path:
        toplevel = subprocess.Popen([program, "-q", path], env=environment())
        while toplevel.returncode is None:
            with suppress(KeyboardInterrupt):  # Ctrl-C is for Prolog, which gets it too
                toplevel.wait()
    return toplevel.returncode if toplevel.returncode >= 0 else 128 - toplevel.returncode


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
