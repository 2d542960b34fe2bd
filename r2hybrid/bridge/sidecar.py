"""A Prolog process beside this one, for programs that must not be able to stop or stall it."""

import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from r2hybrid.bridge.locate import SOURCES, environment, swipl
from r2hybrid.bridge.terms import Term, decode, encode
from r2hybrid.errors import PrologError

_PATIENCE_SECONDS = 15
"""The module sets a shorter time limit of its own. This one is for programs that evade it."""


@contextmanager
def sidecar(module: str) -> Iterator[Callable[[Term], Term]]:
    """Run `module:serve`, and give a function that sends it a term and returns its reply."""
    command = [swipl(), "-q", "-f", "none", "--no-packs", "--stack-limit=256m", "-g", f"{module}:serve", "-t", "halt"]
    process = subprocess.Popen(
        [*command, f"search/{module}.pl"], cwd=SOURCES, env=environment(), stdin=subprocess.PIPE,
        stdout=subprocess.PIPE, start_new_session=True,
    )  # fmt: skip
    requests, replies = process.stdin, process.stdout
    assert requests and replies

    def ask(request: Term) -> Term:
        watchdog = threading.Timer(_PATIENCE_SECONDS, process.kill)
        watchdog.start()
        try:
            with suppress(BrokenPipeError):
                requests.write(f"{encode(request)} .\n".encode())
                requests.flush()
            line = replies.readline()
        finally:
            watchdog.cancel()
        if not line.endswith(b"\n"):
            raise PrologError("the program halted Prolog, or does not finish")
        return decode(line.decode().rstrip("\n"))

    try:
        yield ask
    finally:
        process.kill()
        with suppress(BrokenPipeError):
            requests.close()
        replies.close()
        process.wait()
