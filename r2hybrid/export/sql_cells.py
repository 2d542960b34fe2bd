"""SQL that reads a table's cells as `data.encoding` does. All that differs between the dialects is here."""

import math
from functools import cache, cached_property

from r2hybrid.data.columns import label_of
from r2hybrid.data.encoding import missing_values
from r2hybrid.data.levels import level_spellings
from r2hybrid.data.schema import SECONDS_A_UNIT, Attribute, Nominal
from r2hybrid.export.sql_look_up import look_up
from r2hybrid.export.sql_stages import Stages
from r2hybrid.export.sql_values import identifier, level_name, number, string

DIALECTS = ("standard", "sqlite")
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
        if attribute.is_date:
            text = self._stages.define(f"{attribute.name} as text", f"CAST({cell} AS VARCHAR)")
            value = _days(self._stages.define(f"{attribute.name} start", _start_of_period(text)), self._dialect)
        elif attribute.time_kind:
            value = self._time(cell, attribute.name, 1e6 * SECONDS_A_UNIT[attribute.time_kind])
        else:
            value = _number(cell)
        for mark in missing_values(attribute):
            value = f"NULLIF({value}, {number(mark)})"
        return self._stages.define(f"raw {attribute.name}", value)

    def _time(self, cell: str, name: str, microseconds_a_unit: float) -> str:
        """A length of time or a time of day, in the column's unit. A bare number is in that unit already."""
        text = self._stages.define(f"{name} as text", f"TRIM(CAST({cell} AS VARCHAR))")
        unit = number(microseconds_a_unit)
        if self._dialect != "sqlite":
            is_bare = f"{text} = '' OR TRY_CAST({text} AS DOUBLE) IS NOT NULL"
            interval = f"CAST(REPLACE(REPLACE({text}, ', ', ' '), '+', '') AS INTERVAL)"
            return f"CASE WHEN {is_bare} THEN {_number(cell)} ELSE EPOCH_US({interval}) / {unit} END"
        is_bare = f"{text} NOT GLOB '*[^0-9.e+-]*'"
        return f"CASE WHEN {is_bare} THEN {_number(cell)} ELSE {self._sqlite_microseconds(name, text)} / {unit} END"

    def _sqlite_microseconds(self, name: str, text: str) -> str:
        """Takes "1 day, 2:30:00" apart, and gives NULL for other forms. CAST reads the number that starts a text."""
        day_at = f"INSTR({text}, 'day')"
        after_days = f"CASE WHEN {day_at} THEN LTRIM(SUBSTR({text}, {day_at}), 'days, +') ELSE {text} END"
        clock = self._stages.define(f"{name} clock", after_days)
        days = f"CASE WHEN {day_at} THEN CAST({text} AS REAL) ELSE 0 END"
        sign = f"CASE WHEN {clock} LIKE '-%' THEN -1 ELSE 1 END"
        hours = f"ABS(CAST({clock} AS INTEGER))"
        minutes = f"CAST(SUBSTR({clock}, INSTR({clock}, ':') + 1, 2) AS INTEGER)"
        seconds = f"CAST(SUBSTR({clock}, INSTR({clock}, ':') + 4) AS REAL)"
        total = f"86400 * {days} + {sign} * (3600 * {hours} + 60 * {minutes} + {seconds})"
        is_clock = f"({clock} GLOB '*:[0-9][0-9]' OR {clock} GLOB '*:*:*') AND {clock} NOT GLOB '*[^0-9:.-]*'"
        return f"CASE WHEN {clock} = '' OR {is_clock} THEN ROUND(({total}) * 1e6) END"

    def _level(self, cell: str, attribute: Nominal) -> str:
        """The level that the text is exactly, or else the only one that it equals but for padding and case."""
        exact, alike = level_spellings(attribute.levels)
        alike = {_folded(key): level for key, level in alike.items()}
        numbers = sorted(filter(_is_label_of_number, {*exact, *alike}))
        text = self._stages.define(f"{attribute.name} as text", self._text(cell, attribute.name, numbers))
        sql = string(level_name(attribute, attribute.fill))
        if alike:
            sql = _look_up(self._fold(attribute.name, text, set("".join(alike))), alike, sql)
        exceptions = {key: level for key, level in exact.items() if alike.get(_folded(key)) != level}
        return _look_up(text, exceptions, sql) if exceptions else sql

    def _text(self, cell: str, name: str, numbers: list[str]) -> str:
        """The cell's label, to be compared letter by letter whatever the column's collation."""
        text = f"CAST({cell} AS VARCHAR)"
        if numbers:  # as text, the number 4.0 would not be the level "4"
            is_real = f"LOWER(SUBSTR(TYPEOF({cell}), 1, 4)) IN ('real', 'doub', 'floa', 'deci')"
            real = f"CASE WHEN {is_real} THEN CAST({cell} AS DOUBLE PRECISION) END"
            labels = [(number(float(label)), string(label)) for label in numbers]
            label = look_up(self._stages.define(f"{name} as number", real), labels, "NULL")
            text = f"CASE WHEN {is_real} THEN {label} ELSE {text} END"
        return f'{text} COLLATE "binary"'

    def _fold(self, name: str, text: str, letters: set[str]) -> str:
        """The name of the text once `_folded`, wherever that holds only these letters.

        SQLite's LOWER knows only ASCII, so each other capital that could matter gets a REPLACE.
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


def _start_of_period(text: str) -> str:
    """The first day of "2024Q3", "2024-07" or "2024-07-01/2024-07-07". Any other text stays as it is."""
    quarters = ((1, "01"), (2, "04"), (3, "07"), (4, "10"))
    cases = [f"WHEN {text} LIKE '____Q{n}' THEN SUBSTR({text}, 1, 4) || '-{month}-01'" for n, month in quarters]
    cases.append(f"WHEN {text} LIKE '____-__' THEN {text} || '-01'")
    cases.append(f"WHEN {text} LIKE '____-__-__/%' THEN SUBSTR({text}, 1, 10)")
    return f"CASE {' '.join(cases)} ELSE {text} END"


def _days(text: str, dialect: str) -> str:
    """Days since 1970-01-01 in UTC. Whole ticks are divided once, so that a date on a threshold stays on it."""
    if dialect == "sqlite":  # it reads an offset only in the form +05:30
        stamp = (
            f"CASE WHEN {text} GLOB '*:*[+-][0-9][0-9]' THEN {text} || ':00'"
            f" WHEN {text} GLOB '*:*[+-][0-9][0-9][0-9][0-9]'"
            f" THEN SUBSTR({text}, 1, LENGTH({text}) - 2) || ':' || SUBSTR({text}, -2) ELSE {text} END"
        )
        return f"ROUND((JULIANDAY({stamp}) - 2440587.5) * 864e5) / 864e5"
    closed_up = rf"REGEXP_REPLACE({text}, ' +([-+Z])', '\1')"  # DuckDB takes what follows a blank for a zone's name
    return (
        f"CASE WHEN REGEXP_MATCHES({text}, ':[0-9.]+ *([-+]|Z$)') THEN EPOCH_US(CAST({closed_up} AS TIMESTAMPTZ))"
        f" ELSE EPOCH_US(CAST({text} AS TIMESTAMP)) END / 864e8"
    )


def date_part(part: str, days: str, dialect: str) -> str:
    """One of `date_parts.DATE_PARTS`. The year 2000 stands for any leap year."""
    if dialect == "sqlite":
        stamp = f"{days} + 2440587.5"
        sql = {
            "weekday": f"(STRFTIME('%w', {stamp}) + 6) % 7",
            "day_of_year": f"STRFTIME('%j', STRFTIME('2000-%m-%d', {stamp}))",
            "hour": f"STRFTIME('%H', {stamp})",
        }
    else:
        stamp = f"MAKE_TIMESTAMP(CAST({days} * 864e8 AS BIGINT))"
        sql = {
            "weekday": f"ISODOW({stamp}) - 1",
            "day_of_year": f"DAYOFYEAR(MAKE_DATE(2000, MONTH({stamp}), DAY({stamp})))",
            "hour": f"HOUR({stamp})",
        }
    return f"CAST({sql[part]} AS DOUBLE PRECISION)"


def _look_up(subject: str, levels: dict[str, str], otherwise: str) -> str:
    return look_up(subject, [(string(key), string(level)) for key, level in sorted(levels.items())], otherwise)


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
