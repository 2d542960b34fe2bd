"""What both searches are given, in a form that can travel to another process."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, NamedTuple

import numpy as np

from r2hybrid.bridge.engine import run
from r2hybrid.bridge.terms import Term
from r2hybrid.fitting.kernels.rowsets import rows_of
from r2hybrid.fitting.sample import Cut, Ints, Sample
from r2hybrid.search.questions import Answerer, common_answerer

MIN_ROWS = 10
"""No rule that a search finds rests on fewer rows."""
_SEARCH_ROWS = 50_000
"""On more rows than this, rules are found on a random sample, and their models are then fitted to all rows."""


class Problem(NamedTuple):
    sample: Sample
    known: list[list[Cut]]
    """The conditions of the rules that the theory must hold."""
    judge: Callable[[], AbstractContextManager[Callable[[list[Cut]], Term]]] | None
    """Opens a function that says whether a background file forbids a rule."""
    trace: Callable[[Term], None] | None

    def searched_rows(self, seed: Any) -> Ints | slice:
        """The rows that the search sees. They include some of each known rule's."""
        sample = self.sample
        if sample.n_rows <= _SEARCH_ROWS:
            return slice(None)
        drawn = np.random.default_rng(seed).choice(sample.n_rows, _SEARCH_ROWS, replace=False, shuffle=False)
        known = (rows_of(sample.bits(cuts))[:MIN_ROWS] for cuts in self.known)
        return np.unique(np.concatenate([drawn, *known]))

    def taken(self, rows: Ints | slice) -> Sample:
        if isinstance(rows, slice):
            return self.sample
        searched = self.sample.take(rows)
        searched.weights /= searched.weights.mean()
        return searched

    def options(self, searched: Sample, nominal: Iterable[int] | None = None) -> dict[str, Term]:
        """`nominal` are the columns whose levels the search must be told; by default, all that have any."""
        scales = searched.scales
        columns = {*(scales.n_levels.nonzero()[0].tolist() if nominal is None else nominal)}
        columns.update(column for cuts in self.known for operator, column, _ in cuts if operator == "in")
        return {
            "rows": searched.n_rows,
            "columns": len(scales.in_conditions),
            "levels": [("-", column, list(range(scales.n_levels[column]))) for column in sorted(columns)],
            "min_rows": MIN_ROWS,
            "given": self.known,
            "trace": "true" if self.trace else "false",
            "constrained": "true" if self.judge else "false",
        }

    @contextmanager
    def answering(self) -> Iterator[Answerer]:
        """Answers the questions that both searches share, for as long as one runs."""
        with self.judge() if self.judge else nullcontext() as is_forbidden:
            yield common_answerer(is_forbidden, self.trace)

    def search_in_prolog(self, module: str, answer: Answerer, options: dict[str, Term]) -> Term:
        return run("r2_learn", ("learn", module, list(options.items())), answer)
