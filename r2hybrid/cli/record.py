"""A model as `fit` and `show` print it: the theory, the rows behind it, and how it did on rows that it had not seen."""

from collections.abc import Iterator

from r2hybrid.cli.terminal import counted, printable
from r2hybrid.data.schema import Numeric
from r2hybrid.theory.storage import HeldOutError, SavedModel
from r2hybrid.theory.text import name_text, value_text
from r2hybrid.theory.totals import total_text


def model_text(saved: SavedModel, full: bool = False) -> str:
    text = saved.theory.to_text() if full else str(saved.theory)
    return "\n".join([text, "", *_screening_lines(saved), *_error_lines(saved)])


def _screening_lines(saved: SavedModel) -> Iterator[str]:
    yield from (printable(row.sentence()) for row in saved.set_aside)
    if saved.n_copies:
        yield f"{saved.n_copies:,} rows are copies of others. They add weight, but do not count as further rows."


def _error_lines(saved: SavedModel) -> Iterator[str]:
    error = saved.held_out_error
    if error is None:
        yield "The error on held-out rows was not measured."
        return
    yield from _scores(f"Error on {counted(error.rows, 'held-out row')}, by cross-validation", error)
    if latest := error.latest:
        attribute = saved.theory.by_name[latest.attribute]
        assert isinstance(attribute, Numeric)
        rows = counted(latest.error.rows, "latest row")
        earlier = f"{name_text(attribute.name)} <= {value_text(attribute, latest.after)}"
        yield from _scores(f"Error on the {rows}, learned from {earlier}", latest.error)


def _scores(heading: str, error: HeldOutError) -> Iterator[str]:
    r2 = "" if error.r2 is None else f", R² {error.r2:.3f}"
    yield f"{heading}: MAE {_rounded(error.mae)}, RMSE {_rounded(error.rmse)}{r2}"
    if error.total_ratio is not None:
        yield f"  {total_text(error.total_ratio)}"


def _rounded(value: float) -> str:
    return f"{float(f'{value:.4g}'):.12g}"
