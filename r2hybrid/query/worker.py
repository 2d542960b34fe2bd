"""SWI-Prolog processes that each hold one theory, and are kept for its next query.

A query is a program that may halt, loop or exhaust its memory. In a process of its own, it can always be stopped.
"""

import atexit
import os
import secrets
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from r2hybrid.bridge.locate import SOURCES, environment, swipl
from r2hybrid.bridge.terms import Term, decode, encode
from r2hybrid.errors import PrologError
from r2hybrid.export.prolog import to_prolog
from r2hybrid.theory.theory import Theory

MAX_IDLE = 4
_OPTIONS = ("-q", "--no-tty", "--no-packs", "-f", "none", "-g", "r2_worker:serve", "-t", "halt")


class Worker:
    """Python's end of prolog/runtime/r2_worker.pl."""

    def __init__(self, theory: Theory) -> None:
        self.theory, self.is_busy, self._marker = theory, True, secrets.token_hex(8)
        with program_file(to_prolog(theory)) as program:
            # In its own session it does not get the terminal's Ctrl-C, which would open Prolog's debugger.
            self._process = subprocess.Popen(
                [swipl(), *_OPTIONS, str(SOURCES / "runtime" / "r2_worker.pl"), program],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=environment(),
                start_new_session=True,
            )
            try:
                list(self.replies([f"marker({encode(self._marker)}).\n"]))
            except BaseException:
                self.stop()
                raise

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def replies(self, clauses: Iterable[str]) -> Iterator[Term]:
        """Send a request, and yield its replies. What Prolog prints meanwhile goes to `sys.stdout`."""
        requests, lines = self._process.stdin, self._process.stdout
        assert requests is not None and lines is not None
        self.is_busy = True
        with suppress(BrokenPipeError):  # the output ends too, which is reported below
            requests.writelines(clause.encode() for clause in clauses)
            requests.flush()
        for line in lines:
            printed, is_reply, reply = line.decode(errors="replace").partition(self._marker)
            if printed:
                sys.stdout.write(printed)
            if reply == "done\n":
                self.is_busy = False
                return
            if is_reply:
                yield decode(reply.removesuffix("\n"))
        raise PrologError(f"Prolog halted, with status {self._process.wait()}, before the query was answered.")

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        self.let_go()

    def let_go(self) -> None:
        """Close the pipes. Prolog halts when no process holds them any more."""
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(BrokenPipeError):
                pipe.close()


_idle: list[Worker] = []
_lock = threading.Lock()


@contextmanager
def program_file(text: str, more: Iterable[str] = ()) -> Iterator[str]:
    with tempfile.TemporaryDirectory(prefix="r2hybrid-") as folder:
        path = Path(folder, "theory.pl")
        with path.open("w", encoding="utf-8") as stream:
            stream.write(text)
            stream.writelines(more)
        yield str(path)


@contextmanager
def worker_for(theory: Theory) -> Iterator[Worker]:
    """A worker for this caller alone. It is stopped if it is left in the middle of a query."""
    with _lock:
        worker = next((idle for idle in _idle if idle.theory is theory and idle.is_alive), None)
        if worker:
            _idle.remove(worker)
    worker = worker or Worker(theory)
    try:
        yield worker
    finally:
        if worker.is_busy:
            worker.stop()
        else:
            with _lock:
                _idle.append(worker)
                if len(_idle) > MAX_IDLE:
                    _idle.pop(0).stop()


@atexit.register
def _stop_idle() -> None:
    while _idle:
        _idle.pop().stop()


def _disown_idle() -> None:
    """A forked child must not talk to its parent's workers."""
    while _idle:
        worker = _idle.pop()
        if not worker.is_alive:  # true of any process that is not this one's child; asking settles its record
            worker.let_go()
    _lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_disown_idle)
