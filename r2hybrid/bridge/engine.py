"""Run a Prolog goal that asks Python questions as it goes.

The goal has an engine to itself, and yields each question. So no Python runs inside a callback from C: exceptions
and Ctrl-C propagate as usual, and runs may nest.
"""

import itertools
import threading
from collections.abc import Callable

from r2hybrid.bridge.runtime import runtime
from r2hybrid.bridge.signal_stack import signal_stack_kept
from r2hybrid.bridge.terms import Term, decode, encode
from r2hybrid.errors import PrologError

_run_numbers = itertools.count()


def run(module: str, goal: Term, answer: Callable[[Term], Term] | None = None) -> Term:
    """Load `prolog/<module>.pl` if need be, and return the first Result of call(module:goal, Result).

    Each r2_bridge:ask(Question, Answer) on the way is answered by `answer`. Ctrl-C waits for the next question.
    """
    prolog = runtime()
    number = next(_run_numbers)
    try:
        with signal_stack_kept():
            kind, content = decode(prolog.step(encode(("create", number, _keeper(), module, goal))))
        if kind == "created":
            kind, content = decode(prolog.step(f"start({number})"))
        while kind == "ask" and answer is not None:
            kind, content = decode(prolog.step(f"answer({number},{encode(answer(content))})"))
    finally:
        prolog.step(f"stop({number})")
        prolog.forget_working_directory()
    if kind != "done":
        raise PrologError(content)
    return content


def _keeper() -> int | str:
    """Whose engines a run may reuse. Only the main thread keeps any, since no other takes its place and its number.

    An engine remembers the C stack on which it first ran, and SWI-Prolog aborts if it finds itself on another.
    """
    return threading.get_ident() if threading.current_thread() is threading.main_thread() else "none"
