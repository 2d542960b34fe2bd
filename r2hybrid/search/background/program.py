"""Put questions to a background file. See prolog/search/r2_background.pl."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from r2hybrid.bridge.sidecar import Sidecar
from r2hybrid.bridge.terms import Term
from r2hybrid.data.schema import Attribute, Numeric
from r2hybrid.errors import BackgroundError, PrologError

_PATIENCE_SECONDS = 15
"""Prolog sets a shorter time limit of its own. This one is for programs that evade it."""


class Program(NamedTuple):
    """It holds the file's text, so that a worker on another machine needs no copy of the file."""

    name: str
    location: str
    text: str
    attributes: list[Term]

    @classmethod
    def read(cls, path: str | os.PathLike[str], attributes: tuple[Attribute, ...]) -> "Program":
        try:
            text = Path(path).read_text(encoding="utf-8-sig")
        except (OSError, UnicodeDecodeError) as error:
            reason = error.strerror if isinstance(error, OSError) else "it is not saved as UTF-8"
            raise BackgroundError(f"Cannot read the background file {os.fspath(path)}: {reason}.") from None
        kinds = [("-", a.name, "numeric" if isinstance(a, Numeric) else "nominal") for a in attributes]
        return cls(os.fspath(path), os.path.abspath(path), text, kinds)

    def fault(self, line: int, message: str) -> BackgroundError:
        place = f"{self.name}:{line}" if line else self.name
        return BackgroundError(f"{place}: {' '.join(message.split())}")

    @contextmanager
    def running(self) -> Iterator[Callable[[Term], Term]]:
        sidecar = Sidecar("search/r2_background.pl", echo=lambda text: sys.stderr.write(text))

        def ask(request: Term) -> Term:
            try:
                ((kind, *content),) = sidecar.ask(request, _PATIENCE_SECONDS)
            except PrologError:
                raise self.fault(0, "the program halted Prolog, or does not finish") from None
            if kind == "fault":
                raise self.fault(*content)
            return content[0]

        try:
            ask(("load", self.location, self.text, self.attributes))
            yield ask
        finally:
            sidecar.stop()
