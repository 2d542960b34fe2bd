"""Results, on standard output or in a file that is none of the inputs."""

import csv
import errno
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from r2hybrid.cli.terminal import printable
from r2hybrid.errors import R2Error
from r2hybrid.files import replacing

_FORMULA = re.compile(r"(?![-+][\d.,]+([eE][-+]?\d+)?\Z)(\s*[-+=@]|[\t\r])")


def check_destination(path: Path | None, *inputs: str | os.PathLike[str] | None) -> None:
    """Refuse, before any work is done, a path that cannot be written or that is an input under any name."""
    if path is None:
        return
    if path.is_dir() or not path.resolve().parent.is_dir():
        code = errno.EISDIR if path.is_dir() else errno.ENOENT
        raise OSError(code, os.strerror(code), str(path))
    for source in filter(None, inputs):
        with suppress(OSError):  # a file that does not exist is no other file
            if path.is_file() and os.path.samestat(
                path.stat(), os.stat(sys.stdin.fileno() if source == "-" else source)
            ):
                raise R2Error(f"{path} is an input of this command, and will not be overwritten. Choose another name.")


@contextmanager
def destination(path: Path | None) -> Iterator[TextIO]:
    if path is None:
        yield sys.stdout
    else:
        with replacing(path) as stream:
            yield stream


def write_text(text: str, path: Path | None) -> None:
    with destination(path) as stream:
        print(text.rstrip("\n"), file=stream)


class CsvWriter:
    """Writes a header and then rows. A text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._is_terminal, self._has_header = stream, stream.isatty(), False

    def write(self, texts: dict[str, list[str]], names: Sequence[str], numbers: Iterable[list[Any]]) -> None:
        """Columns of text, followed by columns of numbers under `names`."""
        # Before Python 3.13, the csv module leaves a lone carriage return unquoted.
        has_return = any("\r" in "".join(column) for column in texts.values())
        writer = csv.writer(
            self._stream, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC if has_return else csv.QUOTE_MINIMAL
        )
        if not self._has_header:
            writer.writerow(map(self._inert, [*texts, *names]))
            self._has_header = True
        writer.writerows(zip(*(map(self._inert, column) for column in texts.values()), *numbers, strict=True))

    def _inert(self, text: str) -> str:
        text = "'" + text if _FORMULA.match(text) else text
        return printable(text) if self._is_terminal else text
