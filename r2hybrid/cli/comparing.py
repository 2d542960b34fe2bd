"""The command that sets learners side by side."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from r2hybrid.cli.arguments import Groups, Ignore, Jobs, Nominal, TableInput, Target, reads_table
from r2hybrid.cli.learners import Background, Committees, Detail, Learner, MaxRules, estimator
from r2hybrid.cli.output import CsvWriter, check_destination, destination
from r2hybrid.cli.terminal import progress_bar
from r2hybrid.errors import R2Error
from r2hybrid.files import replacing

_PICTURES = ("png", "svg", "pdf")


@reads_table
def compare(
    table: TableInput,
    target: Target,
    folds: Annotated[int, Option("--folds", "--cv", min=2, metavar="N", help="Folds of cross-validation.")] = 10,
    repeats: Annotated[int, Option(min=1, metavar="N", help="Repeat it on other splits.")] = 1,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Also save the table as CSV.")] = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Also draw it, as PNG, SVG or PDF.")] = None,
    background: Background = None,
    max_rules: MaxRules = None,
    detail: Detail = None,
    committees: Committees = 1,
    groups: Groups = None,
    ignore: Ignore = None,
    nominal: Nominal = None,
    jobs: Jobs = None,
) -> None:
    """Cross-validate both learners and the M5 baselines.

    \b
    Example:
      r2hybrid compare cars.csv --target mpg --plot errors.png
    """
    from r2hybrid.baselines.regressors import PAPER
    from r2hybrid.cli.examples import training_examples
    from r2hybrid.cli.summary import describe
    from r2hybrid.evaluation import comparison

    check_destination(output, table.path, background)
    check_destination(plot, table.path, background)
    if plot and plot.suffix[1:].lower() not in _PICTURES:
        raise R2Error(f"--plot must end in .png, .svg or .pdf, but it is {plot}.")
    examples = training_examples(table, target, ignore, nominal, groups)
    describe(examples)
    estimators = {
        "additive": estimator(Learner.ADDITIVE, background, max_rules, detail, committees),
        "r2": estimator(Learner.R2, background),
        **PAPER,
    }
    with progress_bar("Comparing") as advance:
        result = comparison.compare(
            estimators,
            examples.X,
            examples.y,
            cv=folds,
            repeats=repeats,
            groups=examples.groups,
            n_jobs=jobs,
            progress=advance,
        )
    if output:
        frame = result.to_frame()
        texts = {"learner": list(frame.index), "failure": frame.pop("failure").astype("string").fillna("").tolist()}
        with destination(output) as stream:
            CsvWriter(stream).write(texts, list(frame), [frame[name].tolist() for name in frame])
    if plot:
        _draw(result, plot)
    print(result)


def _draw(result: Any, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(layout="constrained")
    result.plot(ax=figure.subplots())
    with replacing(path) as stream:
        figure.savefig(stream.buffer, format=path.suffix[1:].lower(), dpi=150)
