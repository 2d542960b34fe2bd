"""Commands that stream a table through a saved model."""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from r2hybrid.cli.arguments import Actual, Ids, ModelPath, Output, TableInput, reads_table
from r2hybrid.cli.output import CsvWriter, check_destination, destination
from r2hybrid.cli.terminal import progress_bar, say
from r2hybrid.errors import DataError

if TYPE_CHECKING:
    from r2hybrid.cli.examples import Cases
    from r2hybrid.data.schema import Attribute
    from r2hybrid.theory.storage import SavedModel

_EXPLAINED_CELLS = 500_000


class Form(StrEnum):
    TEXT = "text"
    CSV = "csv"


@reads_table
def predict(
    model: ModelPath,
    table: TableInput,
    output: Output = None,
    ids: Ids = None,
    interval: Annotated[
        float | None, Option(metavar="LEVEL", help="Add columns lower and upper that hold this share, such as 0.9.")
    ] = None,
) -> None:
    """Predict each row of a table, as CSV in the same order.

    \b
    Examples:
      r2hybrid predict model.json new.csv
      r2hybrid predict model.json new.csv --id car --interval 0.9 -o predictions.csv
    """
    from r2hybrid.data.columns import Table

    saved = _model(model, table, output)
    theory, intervals = saved.theory, saved.intervals
    if interval is not None:
        _check_level(saved, interval)
    with destination(output) as stream:
        writer = CsvWriter(stream)
        further = intervals.inputs if intervals and interval is not None else ()
        for frame, matrix, carried in _counted_cases(table, saved, ids, output, *further):
            predictions = theory.predictor.predict(matrix)
            columns = [predictions.tolist()]
            if intervals and interval is not None:
                columns += intervals.around(predictions, Table(frame), interval, theory.target).T.tolist()
            writer.write(carried, ["prediction", "lower", "upper"][: len(columns)], columns)


@reads_table
def explain(
    model: ModelPath,
    table: TableInput,
    form: Annotated[
        Form | None, Option("--format", help="By default csv if -o ends in .csv, and otherwise text.")
    ] = None,
    output: Output = None,
    ids: Ids = None,
) -> None:
    """Say which rules apply to each row, and what each adds.

    \b
    Examples:
      r2hybrid explain model.json new.csv --id car
      r2hybrid explain model.json new.csv --format csv
    """
    from r2hybrid.theory import explanation
    from r2hybrid.theory.text import name_text

    saved = _model(model, table, output)
    theory = saved.theory
    as_csv = form is Form.CSV or (form is None and output is not None and output.suffix.lower() == ".csv")
    with destination(output) as stream:
        writer, rows = CsvWriter(stream), 1 + _EXPLAINED_CELLS // len(theory.all_rules)
        for batch in _counted_cases(table, saved, ids, output):
            for frame, matrix, carried in batch.parts(rows):
                if as_csv:
                    parts = explanation.explain(theory, matrix).assign(prediction=theory.predictor.predict(matrix))
                    writer.write(carried, list(parts.columns), parts.to_numpy().T.tolist())
                    continue
                for row, paragraph in enumerate(explanation.sentences(theory, matrix)):
                    labels = "".join(f", {name_text(name)} {name_text(cells[row])}" for name, cells in carried.items())
                    stream.write(f"{frame.index.name.capitalize()} {frame.index[row]}{labels}: {paragraph}\n\n")


@reads_table
def evaluate(model: ModelPath, table: TableInput, target: Actual = None) -> None:
    """Score a model on a table that has the target.

    \b
    Example:
      r2hybrid evaluate model.json next_year.csv
    """
    from r2hybrid.cli.scores import score_lines

    print("\n".join(score_lines(_model(model, table, None), table, target)))


def _model(path: Path, table: TableInput, output: Path | None) -> "SavedModel":
    from r2hybrid.theory.storage import read_model

    check_destination(output, path, table.path)
    return read_model(path)


def _check_level(saved: "SavedModel", level: float) -> None:
    if not 0 < level < 1:
        raise DataError(f"--interval must lie between 0 and 1, such as 0.9, but it is {level:g}.")
    if saved.intervals is None:
        raise DataError("This model has no intervals. Fit it with `r2hybrid fit`, or with intervals=True in Python.")
    if level > len(saved.intervals.scores) / (len(saved.intervals.scores) + 1) + 1e-12:
        say(f"The model has too few held-out errors to bound intervals of level {level:g}, so they are infinite.")


def _counted_cases(
    table: TableInput, saved: "SavedModel", ids: list[str] | None, output: Path | None, *further: "Attribute"
) -> Iterator["Cases"]:
    """Counts the rows on the terminal while the results go to a file."""
    from r2hybrid.cli.examples import cases_of

    done = 0
    with progress_bar("Rows", wanted=output is not None) as advance:
        for cases in cases_of(table, saved.theory, ids, *further):
            yield cases
            done += len(cases.frame)
            advance(done, None)
