"""Named values as a chain of common table expressions, each of which selects from the one before."""

import re

from r2hybrid.export.sql_look_up import COLUMNS
from r2hybrid.export.sql_values import folded_name, identifier

_QUOTED = re.compile(r"""'[^']*'|(?:\bt\.)?(?:"[^"]*")+""")
"""A string, a cell of the table `t`, or a quoted name. Only the last can be the name of a value."""


class Stages:
    """Each value is computed in the first stage that has all that it reads, and is passed on while it is needed."""

    def __init__(self) -> None:
        self._taken = set(map(folded_name, COLUMNS))
        self._sql: dict[str, str] = {}
        self._stage_of: dict[str, int] = {}
        self._last_read_in: dict[str, int] = {}

    def define(self, name: str, sql: str) -> str:
        """The quoted name by which later SQL reads this value."""
        while folded_name(name) in self._taken:
            name += "_"
        self._taken.add(folded_name(name))
        stage = self._place(sql)
        quoted = identifier(name)
        self._sql[quoted] = sql
        self._stage_of[quoted] = stage
        self._last_read_in[quoted] = stage
        return quoted

    def select(self, sql: str) -> str:
        """A query for an expression that reads some of the values."""
        steps, source = [], ""
        for stage in range(self._place(sql)):
            kept = [name for name, first in self._stage_of.items() if first < stage < self._last_read_in[name]]
            new = [f"{self._sql[name]} AS {name}" for name, first in self._stage_of.items() if first == stage]
            columns = ",\n      ".join([", ".join(kept), *new] if kept else new)
            # DISTINCT stops SQLite from pasting each expression into every place that uses its name.
            steps.append(f"step{stage} AS (\n    SELECT DISTINCT\n      {columns}{source}\n  )")
            source = f"\n    FROM step{stage}"
        return f"WITH {', '.join(steps)}\n  SELECT {sql}{source}"

    def _place(self, sql: str) -> int:
        """The first stage that can compute this. What it reads is kept until then."""
        reads = [token for token in _QUOTED.findall(sql) if token in self._sql]
        stage = max((self._stage_of[read] + 1 for read in reads), default=0)
        for read in reads:
            self._last_read_in[read] = max(self._last_read_in[read], stage)
        return stage
