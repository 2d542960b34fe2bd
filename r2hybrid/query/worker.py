"""SWI-Prolog processes that each hold one theory, and are kept for its next query.

A query is a program that may halt, loop or exhaust its memory. In a process of its own, it can always be stopped.
"""

import atexit
import os
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from r2hybrid.bridge.sidecar import Sidecar
from r2hybrid.export.prolog import to_prolog
from r2hybrid.theory.theory import Theory

MAX_IDLE = 4


class Worker(Sidecar):
    """Python's end of prolog/runtime/r2_worker.pl. What a query prints goes to `sys.stdout`."""

    def __init__(self, theory: Theory) -> None:
        self.theory = theory
        with program_file(to_prolog(theory)) as program:
            super().__init__("runtime/r2_worker.pl", program, echo=lambda text: sys.stdout.write(text))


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
