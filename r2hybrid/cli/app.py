"""The commands under one name, and how a run ends."""

import io
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from r2hybrid.cli import applying, comparing, fitting, questioning, viewing
from r2hybrid.cli.terminal import say, saying_warnings
from r2hybrid.errors import R2Error

_INTERRUPTED, _PIPE_CLOSED = 130, 141

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (
    fitting.fit,
    applying.predict,
    viewing.show,
    applying.evaluate,
    applying.explain,
    viewing.export,
    viewing.report,
    questioning.shell,
    questioning.query,
    comparing.compare,
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"r2hybrid {version('r2hybrid')}")
        raise typer.Exit


@app.callback()
def _overview(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Learn readable regression rules from a table.

    \b
    Examples:
      r2hybrid fit cars.csv --target mpg -o model.json
      r2hybrid predict model.json new.csv --interval 0.9
      r2hybrid explain model.json new.csv
      r2hybrid report model.json cars.csv -o report.html
    """


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        try:
            with saying_warnings():
                app(arguments, prog_name="r2hybrid")
        finally:
            _flush()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except BrokenPipeError:
        sys.exit(_PIPE_CLOSED)
    except (R2Error, OSError, MemoryError) as error:
        say(f"Error: {_cause(error)}")
        sys.exit(1)


def _flush() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python tries again on leaving
        raise


def _cause(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "There is not enough memory."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return " ".join(line.strip() for line in str(error).splitlines())
