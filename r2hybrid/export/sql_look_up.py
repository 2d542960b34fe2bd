"""A mapping from literals to literals, in SQL that stays fast when it has many entries."""

from collections.abc import Sequence

MOST_CASES = 256
"""A CASE tries its entries in turn for each row. A table costs a join, and DuckDB is slow to plan hundreds of those."""
COLUMNS = ("entry_key", "entry_value")
"""Inside a look-up these would hide any value of the same name."""


def look_up(subject: str, entries: Sequence[tuple[str, str]], otherwise: str) -> str:
    """The value whose key equals the subject. Keys are distinct, and no value is NULL."""
    if len(entries) <= MOST_CASES:
        cases = "".join(f"WHEN {key} THEN {value} " for key, value in entries)
        return f"CASE {subject} {cases}ELSE {otherwise} END" if entries else otherwise
    key_column, value_column = COLUMNS
    rows = ", ".join(f"({key}, {value})" for key, value in entries)
    # SQLite builds an index only for the inner table of a join. It takes `once` for many rows, though it is one.
    return (
        f"COALESCE((WITH entries({key_column}, {value_column}) AS MATERIALIZED (VALUES {rows}),"
        f" once AS MATERIALIZED (SELECT 1 FROM entries GROUP BY {key_column} IS NULL)"
        f" SELECT {value_column} FROM once CROSS JOIN entries WHERE {key_column} = {subject}), {otherwise})"
    )
