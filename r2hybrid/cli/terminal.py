"""Messages and progress, on standard error."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from r2hybrid.errors import DataWarning


def printable(text: str) -> str:
    """Text with its control characters spelt out, so that a cell cannot steer the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


@contextmanager
def saying_warnings() -> Iterator[None]:
    """Say a warning about the data as a plain sentence, and only the first for each column."""
    columns: set[str | None] = set()
    show_other = warnings.showwarning

    def show(message: Warning | str, *where: Any, **more: Any) -> None:
        if not isinstance(message, DataWarning):
            show_other(message, *where, **more)
        elif message.column is None or message.column not in columns:
            columns.add(message.column)
            say(str(message))

    with warnings.catch_warnings(action="always", category=DataWarning):
        warnings.showwarning = show
        yield


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


@contextmanager
def progress_bar(label: str, wanted: bool = True) -> Iterator[Callable[[int, int | None], None]]:
    """Gives `advance(done, total)`. The bar shows only on a terminal, and leaves no trace."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
