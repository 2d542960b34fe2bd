"""SQL that reads a table's cells as `data.encoding` does. All that differs between the dialects is here."""

import math
from functools import cache, cached_property

import numpy as np

from r2hybrid.data.columns import Table, label_of
from r2hybrid.data.encoding import encode
from r2hybrid.data.schema import Attribute, Level, Nominal
from r2hybrid.export.sql_stages import Stages
from r2hybrid.export.sql_values import identifier, level_name, number, string

DIALECTS = ("standard", "sqlite")
_TRUTH_SPELLINGS = ("0", "1", "False", "FALSE", "True", "TRUE")
_LAST_WHITE_SPACE = 0x3000
_LAST_CAPITAL = 0x1FFFF
"""Unicode has no cased letters beyond its first two planes."""
_NESTED_CALLS = 10
"""SQLite's parser overflows at about 30 nested calls."""


class Cells:
    """Reads the columns of the table `t`."""

    def __init__(self, stages: Stages, dialect: str) -> None:
        self._stages = stages
        self._dialect = dialect

    def read(self, attribute: Attribute) -> str:
        """The name of a value that holds the cell's level, or its number with NULL for a missing one."""
        cell = f"t.{identifier(attribute.name)}"  # unqualified, SQLite would take an absent column for a string
        if isinstance(attribute, Nominal):
            return self._stages.define(attribute.name, self._level(cell, attribute))
        value = _days(cell, self._dialect) if attribute.is_date else _number(cell)
        return self._stages.define(f"raw {attribute.name}", value)

    def _level(self, cell: str, attribute: Nominal) -> str:
        """The level that the text is exactly, or else the one that it is when stripped and lower-cased.

        Both tables of spellings come from asking `encode`, so that SQL follows it.
        """
        known = [level for level in attribute.levels if level is not None]
        spellings = list(dict.fromkeys([*known, *map(_folded, known), *_TRUTH_SPELLINGS]))
        exact = dict(zip(spellings, _encoded(attribute, spellings), strict=True))
        padding = " " * (1 + max(map(len, spellings)))  # longer than any level, so never an exact match
        padded = _encoded(attribute, [spelling + padding for spelling in spellings])
        loose = {_folded(text): level for text, level in zip(spellings, padded, strict=True) if level != attribute.fill}

        numbers = [text for text in spellings if _is_label_of_number(text) and exact[text] != attribute.fill]
        text = self._stages.define(f"{attribute.name} as text", _text(cell, numbers))
        level = string(level_name(attribute, attribute.fill))
        if loose:
            level = _look_up(self._fold(attribute.name, text, set("".join(loose))), loose, attribute, level)
        exceptions = {
            key: meaning for key, meaning in exact.items() if meaning != loose.get(_folded(key), attribute.fill)
        }
        return _look_up(text, exceptions, attribute, level) if exceptions else level

    def _fold(self, name: str, text: str, letters: set[str]) -> str:
        """The name of the text once `_folded`, wherever that holds only these letters.

        SQLite's LOWER knows only ASCII, so each other capital that could matter is replaced by itself.
        """
        capitals = [(capital, small) for capital, small in _capitals() if not letters.isdisjoint(small)]
        for count, (capital, small) in enumerate(capitals, 1):
            text = f"REPLACE({text}, {string(capital)}, {string(small)})"
            if count % _NESTED_CALLS == 0:
                text = self._stages.define(f"{name} part {count // _NESTED_CALLS}", text)
        return self._stages.define(f"{name} folded", f"LOWER(TRIM({text}, {self._white_space}))")

    @cached_property
    def _white_space(self) -> str:
        """The characters stand as they are, since the engines share no way to escape them."""
        return self._stages.define("white space", string("".join(filter(str.isspace, _characters(_LAST_WHITE_SPACE)))))


def _number(cell: str) -> str:
    """NULL for NaN, and for the blank text that SQLite imports from an empty cell and would read as 0."""
    is_known = f"LOWER(TRIM(CAST({cell} AS VARCHAR))) NOT IN ('', 'nan', '-nan')"
    return f"CASE WHEN {is_known} THEN CAST({cell} AS DOUBLE PRECISION) END"


def _days(cell: str, dialect: str) -> str:
    """Days since 1970-01-01 in UTC. Whole ticks are divided once, so that a date on a threshold stays on it."""
    if dialect == "sqlite":  # it reads an offset only in the form +05:30
        stamp = (
            f"CASE WHEN {cell} GLOB '*:*[+-][0-9][0-9]' THEN {cell} || ':00'"
            f" WHEN {cell} GLOB '*:*[+-][0-9][0-9][0-9][0-9]'"
            f" THEN SUBSTR({cell}, 1, LENGTH({cell}) - 2) || ':' || SUBSTR({cell}, -2) ELSE {cell} END"
        )
        return f"ROUND((JULIANDAY({stamp}) - 2440587.5) * 864e5) / 864e5"
    text = f"CAST({cell} AS VARCHAR)"
    closed_up = rf"REGEXP_REPLACE({text}, ' +([-+Z])', '\1')"  # DuckDB takes what follows a blank for a zone's name
    return (
        f"CASE WHEN REGEXP_MATCHES({text}, ':[0-9.]+ +([-+]|Z$)') THEN EPOCH_US(CAST({closed_up} AS TIMESTAMPTZ))"
        f" WHEN REGEXP_MATCHES({text}, ':[0-9.]+[-+]') THEN EPOCH_US(CAST({cell} AS TIMESTAMPTZ))"
        f" ELSE EPOCH_US(CAST({cell} AS TIMESTAMP)) END / 864e8"
    )


def _text(cell: str, numbers: list[str]) -> str:
    """The cell's label, to be compared letter by letter whatever the column's collation."""
    text = f"CAST({cell} AS VARCHAR)"
    if numbers:  # as text, the number 4.0 would not be the level "4"
        is_real = f"LOWER(SUBSTR(TYPEOF({cell}), 1, 4)) IN ('real', 'doub', 'floa', 'deci')"
        labels = " ".join(f"WHEN {number(float(label))} THEN {string(label)}" for label in numbers)
        text = f"CASE WHEN {is_real} THEN CASE CAST({cell} AS DOUBLE PRECISION) {labels} END ELSE {text} END"
    return f'{text} COLLATE "binary"'


def _look_up(subject: str, levels: dict[str, Level], attribute: Nominal, otherwise: str) -> str:
    cases = " ".join(f"WHEN {string(key)} THEN {string(level_name(attribute, level))}" for key, level in levels.items())
    return f"CASE {subject} {cases} ELSE {otherwise} END"


def _encoded(attribute: Nominal, texts: list[str]) -> list[Level]:
    positions = encode(Table(np.array(texts, object)[:, None]), [attribute], [0])[0]
    return [attribute.levels[int(position)] for position in positions]


def _folded(text: str) -> str:
    """SQL cannot see where a word ends, so the two small forms of the Greek sigma count as one."""
    return text.strip().lower().replace("ς", "σ")


@cache
def _capitals() -> list[tuple[str, str]]:
    """Each character beyond ASCII that `_folded` changes into others."""
    pairs = ((character, _folded(character)) for character in _characters(_LAST_CAPITAL) if not character.isascii())
    return [(character, small) for character, small in pairs if small not in ("", character)]


def _characters(last: int) -> str:
    return "".join(map(chr, range(last + 1)))


def _is_label_of_number(text: str) -> bool:
    try:
        return math.isfinite(float(text)) and label_of(float(text)) == text
    except ValueError:
        return False
