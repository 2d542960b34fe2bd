"""A Prolog process beside this one, for users' programs, which may halt, loop or exhaust their memory."""

import secrets
import subprocess
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from r2hybrid.bridge.locate import SOURCES, environment, swipl
from r2hybrid.bridge.terms import Term, decode, encode
from r2hybrid.errors import PrologError

_OPTIONS = ("-q", "--no-tty", "--no-packs", "-f", "none", "-t", "halt")


class Sidecar:
    """Python's end of prolog/runtime/r2_sidecar.pl.

    It runs `serve/0` of the module in `source`, a path within `prolog/`, with `files` loaded into the module `user`.
    What Prolog prints goes to `echo`. The files have been read by the time that the constructor returns.
    """

    def __init__(self, source: str, *files: str, echo: Callable[[str], object]) -> None:
        self.is_busy = True
        self._echo = echo
        self._marker = secrets.token_hex(8)  # no program prints this by chance
        path = SOURCES / source
        # In its own session it does not get the terminal's Ctrl-C, which would open Prolog's debugger.
        self._process = subprocess.Popen(
            [swipl(), *_OPTIONS, "-g", f"{path.stem}:serve", str(path), *files],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment(),
            start_new_session=True,
        )
        try:
            list(self.replies([clause(("marker", self._marker))]))
        except BaseException:
            self.stop()
            raise

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def replies(self, clauses: Iterable[str]) -> Iterator[Term]:
        """Send a request, and yield its replies. The process `is_busy` until the last has been taken."""
        requests, lines = self._process.stdin, self._process.stdout
        assert requests is not None and lines is not None
        self.is_busy = True
        with suppress(BrokenPipeError):  # the output ends too, which is reported below
            requests.writelines(text.encode() for text in clauses)
            requests.write(b"over.\n")
            requests.flush()
        for line in lines:
            printed, is_reply, reply = line.decode(errors="replace").partition(self._marker)
            if printed:
                self._echo(printed)
            if reply == "done\n":
                self.is_busy = False
                return
            if is_reply:
                yield decode(reply.removesuffix("\n"))
        raise PrologError(f"Prolog halted, with status {self._process.wait()}, before it had answered.")

    def ask(self, request: Term, seconds: float) -> list[Term]:
        """The replies to one term. The process is killed if they take longer than `seconds`."""
        watchdog = threading.Timer(seconds, self._process.kill)
        watchdog.start()
        try:
            return list(self.replies([clause(request)]))
        finally:
            watchdog.cancel()

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        self.let_go()

    def let_go(self) -> None:
        """Close the pipes. Prolog halts when no process holds them any more."""
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(BrokenPipeError):
                pipe.close()


def clause(term: Term) -> str:
    return f"{encode(term)} .\n"
