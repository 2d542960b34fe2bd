"""The arguments that several commands share."""

import functools
import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Argument, Option

from r2hybrid.cli.terminal import say
from r2hybrid.errors import R2Error

if TYPE_CHECKING:
    from r2hybrid.data.reading import TableFile

ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A model file that `fit` wrote.", show_default=False)]
Output = Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write here, not to standard output.")]
Target = Annotated[str, Option("--target", "-t", metavar="COLUMN", help="The column to predict.", show_default=False)]
Actual = Annotated[
    str | None,
    Option("--target", "-t", metavar="COLUMN", help="The true values, if not under the model's name for them."),
]
Ignore = Annotated[list[str] | None, Option(metavar="COLUMNS", help="Leave these out. Repeat it, or use commas.")]
Nominal = Annotated[list[str] | None, Option(metavar="COLUMNS", help="Take these as categories. Likewise.")]
Groups = Annotated[
    str | None, Option(metavar="COLUMN", help="When measuring the error, hold out rows with the same value together.")
]
Ids = Annotated[list[str] | None, Option("--id", metavar="COLUMNS", help="Copy these columns to the output.")]
Jobs = Annotated[int | None, Option(min=1, metavar="N", help="How many processor cores to use.")]


class TableInput(NamedTuple):
    """A table as the user named it, and what they said about reading it."""

    argument: str | None
    data: str | None
    options: dict[str, Any]

    @property
    def path(self) -> str | None:
        if self.argument and self.data:
            raise R2Error("Name the table once: as an argument or with --data.")
        return self.argument or self.data

    def open(self) -> AbstractContextManager["TableFile"]:
        if self.path is None:
            raise R2Error("Name a table to read, or - for standard input.")
        from r2hybrid.data.reading import open_table
        from r2hybrid.data.reading.options import Options

        return open_table(self.path, Options(**self.options), say)


def _table_input(
    table: Annotated[
        str | None, Argument(metavar="TABLE", help="CSV, TSV, Excel, Parquet or ARFF; - is standard input.")
    ] = None,
    *,
    data: Annotated[str | None, Option(metavar="TABLE", help="Another way to name the table.")] = None,
    separator: Annotated[str | None, Option(metavar="CHAR", help="Between cells: a character, tab or space.")] = None,
    decimal: Annotated[str | None, Option(metavar=".|,", help="The decimal mark.")] = None,
    date_order: Annotated[str | None, Option(metavar="dmy|mdy|ymd", help="How to read 01/02/2024.")] = None,
    missing: Annotated[list[str] | None, Option(metavar="TEXT", help="A further mark for a missing value.")] = None,
    header: Annotated[bool | None, Option("--header/--no-header", help="Whether a row names the columns.")] = None,
    names: Annotated[str | None, Option(metavar="A,B,...", help="Names for a table without a header.")] = None,
    skip_line: Annotated[list[int] | None, Option(min=1, metavar="N", help="Leave out this line of the file.")] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="The text's encoding, such as cp1251.")] = None,
    quotes: Annotated[bool, Option("--quotes/--no-quotes", help='Whether " encloses a cell, or is a letter.')] = True,
) -> TableInput:
    options = {
        "separator": separator,
        "decimal": decimal,
        "date_order": date_order,
        "missing": missing or (),
        "header": header,
        "names": [name.strip() for name in names.split(",")] if names else (),
        "skip_lines": skip_line or (),
        "sheet": sheet,
        "encoding": encoding,
        "quotes": quotes,
    }
    return TableInput(table, data, options)


def reads_table(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the parameters of `_table_input` in place of the command's `table`, since it cannot share options."""
    shared = dict(inspect.signature(_table_input).parameters)
    parameters = list((dict(inspect.signature(command).parameters) | shared).values())

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        table = _table_input(**{name: arguments.pop(name) for name in shared})
        command(table=table, **arguments)

    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    run.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def column_names(file: "TableFile", given: list[str] | None) -> list[str]:
    """The columns that a repeated option lists. A comma parts two names, unless it belongs to one."""
    return [file.find(name) for text in given or () for name in ([text] if file.has(text) else text.split(","))]
