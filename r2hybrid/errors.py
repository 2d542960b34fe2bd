"""The errors that users meet. Each message names its cause, so the command line prints it as it is."""

from collections.abc import Iterable
from difflib import get_close_matches


class R2Error(Exception):
    """Something that the user can mend."""


class DataError(R2Error, ValueError):
    """A table that cannot be read, learned from or predicted."""


class CellTypeError(DataError, TypeError):
    """A cell that is no number, text, truth value or date."""


class ModelFileError(R2Error, ValueError):
    """A saved model that is damaged, too large or from a later release."""


class BackgroundError(R2Error, ValueError):
    """A fault in a file of background knowledge."""


class PrologError(R2Error, RuntimeError):
    """An error that Prolog threw."""


class PrologMissingError(PrologError):
    """SWI-Prolog is not installed, or is too old."""


class DataWarning(UserWarning):
    """Something in a table that its owner should know of, though the work goes on."""

    def __init__(self, message: str, column: str | None = None) -> None:
        super().__init__(message)
        self.column = column


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name closest to a misspelt one, or nothing."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    close = get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[close[0]]!r}?" if close else ""
