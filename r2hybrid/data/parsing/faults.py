"""Refusals of cells, with what mends them. One refusal names every column at fault."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from r2hybrid.errors import DataError

Item = TypeVar("Item")
Result = TypeVar("Result")


class Advice(NamedTuple):
    """A file is mended by options, and a frame by its types."""

    stray: str
    or_levels: str
    unreadable: str
    ambiguous: str
    decimal: str = ""
    """Follows each reading of an ambiguous number, with {} for its notation."""
    date_order: str = ""


class CellError(DataError):
    def __init__(self, fault: str, advice: str = "") -> None:
        super().__init__(f"{fault} {advice}".strip())
        self.fault = fault
        self.advice = advice


class AmbiguityError(CellError):
    """A cell that can be read in two ways."""


def each_column(
    work: Callable[[Item], Result],
    columns: Iterable[Item],
    map_columns: Callable[..., Iterable[Result | DataError]] = map,
) -> list[Result]:
    """The results for all columns; or one error, in which faults with the same advice share it."""

    def attempt(column: Item) -> Result | DataError:
        try:
            return work(column)
        except DataError as error:
            return error

    outcomes = list(map_columns(attempt, columns))
    errors = [outcome for outcome in outcomes if isinstance(outcome, DataError)]
    if not errors:
        return [outcome for outcome in outcomes if not isinstance(outcome, DataError)]
    if len(errors) == 1:
        raise errors[0]
    faults: dict[str, list[str]] = {}
    for error in errors:
        faults.setdefault(getattr(error, "advice", ""), []).append(getattr(error, "fault", str(error)))
    lines = [line for advice, some in faults.items() for line in (*some, advice) if line]
    raise type(errors[0])("\n".join([f"{len(errors)} columns are at fault.", *lines]))
