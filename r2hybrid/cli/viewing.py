"""Commands that present a saved model: as text, as a program, or as a report."""

from enum import StrEnum
from typing import Annotated

from typer import Option

from r2hybrid.cli.arguments import Actual, Groups, ModelPath, Output, TableInput, reads_table
from r2hybrid.cli.learners import Background
from r2hybrid.cli.output import check_destination, write_text
from r2hybrid.cli.terminal import progress_bar, say


class Language(StrEnum):
    PROLOG = "prolog"
    SQL = "sql"


class Dialect(StrEnum):
    STANDARD = "standard"
    SQLITE = "sqlite"


def show(
    model: ModelPath, full: Annotated[bool, Option("--full", help="Shorten no list, and print more digits.")] = False
) -> None:
    """Print a model's rules and its held-out error.

    \b
    Examples:
      r2hybrid show model.json
      r2hybrid show model.json --full > model.txt
    """
    from r2hybrid.cli.record import model_text
    from r2hybrid.theory.storage import read_model

    print(model_text(read_model(model), full))


def export(
    model: ModelPath,
    language: Annotated[
        Language | None, Option("--format", help="By default sql if -o ends in .sql, and otherwise prolog.")
    ] = None,
    table: Annotated[str, Option(metavar="NAME", help="The table that the SQL selects from.")] = "data",
    dialect: Annotated[Dialect, Option(help="The SQL's dialect. Only dates need sqlite.")] = Dialect.STANDARD,
    output: Output = None,
) -> None:
    """Write a model as a Prolog program or as one SQL SELECT.

    \b
    Examples:
      r2hybrid export model.json --format prolog -o model.pl
      r2hybrid export model.json --format sql --table cars
    """
    from r2hybrid.theory.storage import read_model

    check_destination(output, model)
    theory = read_model(model).theory
    if language is Language.SQL or (language is None and output and output.suffix.lower() == ".sql"):
        from r2hybrid.export.sql import to_sql

        write_text(to_sql(theory, table, dialect.value), output)
    else:
        from r2hybrid.export.prolog import to_prolog

        write_text(to_prolog(theory), output)


@reads_table
def report(
    model: ModelPath,
    table: TableInput,
    output: Output = None,
    target: Actual = None,
    groups: Groups = None,
    background: Background = None,
) -> None:
    """Write one HTML page with the rules, their errors and charts.

    Given the training table, the report cross-validates, so that its errors are those of held-out rows.
    For a model that was fitted with a background file, that needs --background again.

    \b
    Example:
      r2hybrid report model.json cars.csv -o report.html
    """
    from r2hybrid.cli.examples import model_examples, target_of
    from r2hybrid.estimators.loading import load
    from r2hybrid.evaluation.report import report_html

    fitted = load(model)
    check_destination(output, model, table.path, fitted.background, background)
    X, y, _, labels = model_examples(table, fitted.theory_, target_of(fitted.theory_, target), groups)
    with progress_bar("Reporting"):
        page = report_html(fitted, X if hasattr(fitted, "feature_names_in_") else X.to_numpy(), y, labels, background)
    write_text(page, output)
    if output:
        say(f"Wrote {output}.")
