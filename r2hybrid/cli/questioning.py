"""Commands that question a model in Prolog."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from r2hybrid.cli.arguments import ModelPath, TableInput, reads_table
from r2hybrid.cli.terminal import printable
from r2hybrid.errors import R2Error


@reads_table
def shell(model: ModelPath, table: TableInput) -> None:
    """Open a Prolog prompt on a model. A table's rows become example/3.

    \b
    Example:
      r2hybrid shell model.json cars.csv
      ?- why([weight=3200, origin=usa]).
    """
    from r2hybrid.query import session

    raise Exit(session.shell(*_theory_and_examples(model, table)))


@reads_table
def query(
    model: ModelPath,
    table: TableInput,
    goal: Annotated[str | None, Argument(metavar="GOAL", help="A Prolog goal. The table may be left out.")] = None,
    limit: Annotated[int | None, Option(min=1, metavar="N", help="Stop after this many solutions.")] = None,
) -> None:
    """Run one Prolog goal on a model, and print each solution.

    \b
    Examples:
      r2hybrid query model.json "predict([weight=3200, origin=usa], Y)"
      r2hybrid query model.json cars.csv "example(Row, _Case, Y), predict(_Case, P), abs(P - Y) > 8"
    """
    from r2hybrid.query import session

    if goal is None:
        goal, table = table.argument, table._replace(argument=None)
    if goal is None:
        raise R2Error('Name a goal, such as "theory_rule(Id, Conditions, Model)".')
    theory, X, y = _theory_and_examples(model, table)
    has_solution = False
    for bindings in session.query(theory, goal, X, y, limit):
        has_solution = True
        print("\n".join(map(printable, session.solution_text(bindings).split("\n"))), flush=True)
    if not has_solution:
        print("false")


def _theory_and_examples(model: Path, table: TableInput) -> tuple[Any, Any, Any]:
    from r2hybrid.cli.examples import model_columns, with_target
    from r2hybrid.theory.storage import read_model

    theory = read_model(model).theory
    if table.path is None:
        return theory, None, None
    with table.open() as file:
        if not file.has(theory.target.name) or theory.target.name in theory.by_name:
            return theory, model_columns(file, theory, []), None
        X = with_target(model_columns(file, theory, [theory.target]), theory.target.name)
    return theory, X, X.pop(theory.target.name)
