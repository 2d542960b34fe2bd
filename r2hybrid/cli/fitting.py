"""The command that learns."""

import sys
import warnings
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Option

from r2hybrid.cli.arguments import Groups, Ignore, Jobs, Nominal, TableInput, Target, reads_table
from r2hybrid.cli.learners import Background, Committees, Detail, Learner, MaxRules, estimator
from r2hybrid.cli.output import check_destination
from r2hybrid.cli.terminal import progress_bar, say
from r2hybrid.errors import DataWarning


@reads_table
def fit(
    table: TableInput,
    target: Target,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Save the model here.")] = None,
    learner: Annotated[Learner, Option(help="Rules that add up, or the R² of 1995.")] = Learner.ADDITIVE,
    background: Background = None,
    max_rules: MaxRules = None,
    detail: Detail = None,
    committees: Committees = 1,
    weights: Annotated[str | None, Option(metavar="COLUMN", help="How much each row counts.")] = None,
    groups: Groups = None,
    ignore: Ignore = None,
    nominal: Nominal = None,
    jobs: Jobs = None,
    trace: Annotated[bool, Option("--trace", help="Show the search's steps, on standard error.")] = False,
) -> None:
    """Learn rules, and measure their error on held-out rows.

    \b
    Examples:
      r2hybrid fit cars.csv --target mpg -o model.json
      r2hybrid fit sales.xlsx --target amount --ignore invoice --nominal shop --groups customer
    """
    from r2hybrid.cli.examples import training_examples
    from r2hybrid.cli.record import model_text
    from r2hybrid.cli.summary import describe

    check_destination(output, table.path, background)
    examples = training_examples(table, target, ignore, nominal, groups, weights)
    model = estimator(learner, background, max_rules, detail, committees, jobs)
    describe(examples)
    model.set_params(intervals=len(examples.y) > 1, trace=trace)
    with progress_bar("Fitting", wanted=not trace) as advance, redirect_stdout(sys.stderr), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Set aside", DataWarning)  # the model's own text names those rows
        model.fit_with_progress(*examples, advance)
    model.set_params(trace=False)
    if output:
        model.save(output)
    print(model_text(model.saved()), flush=True)
    say(f"Saved the model to {output}." if output else "The model is not saved. To keep it, add -o model.json.")
