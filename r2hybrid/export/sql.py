"""A theory's tree as one SELECT, for SQLite and DuckDB.

The prediction is a subquery for each row, so the steps on its way never show among the table's columns.
"""

from collections import Counter
from itertools import count, pairwise
from typing import assert_never

from r2hybrid.errors import DataError
from r2hybrid.export.sql_cells import DIALECTS, Cells, date_part
from r2hybrid.export.sql_look_up import MOST_CASES, look_up
from r2hybrid.export.sql_stages import Stages
from r2hybrid.export.sql_values import folded_name, identifier, level_name, number, operation, string
from r2hybrid.theory import tree
from r2hybrid.theory.date_parts import DATE_PARTS
from r2hybrid.theory.lowering import Lowered, lower
from r2hybrid.theory.ruleset import RuleSet

_CHAIN = 40
"""A longer sum is bracketed in groups, since both engines refuse an expression that is 1,000 deep."""
_SHORT_LIST = 4
"""DuckDB plans a join for each longer IN list, and hundreds of joins take minutes to plan."""
_NEW_RULE, _NEW_TERM, _NEW_SEGMENT = "\n      ", "\n          ", "\n                 "


def to_sql(theory: RuleSet, table: str, dialect: str = "standard") -> str:
    """The table's rows and columns, with a column `prediction`. The dialects read dates and times differently."""
    if dialect not in DIALECTS:
        raise DataError(f"The dialect must be one of {', '.join(map(repr, DIALECTS))}, but it is {dialect!r}.")
    if not isinstance(table, str) or not table:
        raise DataError(f"The table needs a name, but it is {table!r}.")
    _refuse_names_alike(theory)
    return (
        f"SELECT t.*, (\n  {_Printer(lower(theory), dialect).query()}\n) AS prediction\nFROM {identifier(table)} AS t\n"
        "ORDER BY ROW_NUMBER() OVER ()"  # DuckDB would otherwise return the rows in the order of a join
    )


class _Printer:
    """Steps become the columns of `Stages`, and missing numbers are NULL."""

    def __init__(self, lowered: Lowered, dialect: str) -> None:
        self._prediction = lowered.prediction
        self._contributions = set(lowered.contributions)
        self._dialect = dialect
        self._stages = Stages()
        self._cells = Cells(self._stages, dialect)
        self._names: dict[tree.Node, str] = {}

    def query(self) -> str:
        return self._stages.select(self._sql(self._prediction))

    def _sql(self, node: tree.Node) -> str:
        sql = self._sql
        match node:
            case float():
                return number(node)
            case tree.Step(label, value) if node in self._contributions:  # SQLite allows only 2,000 columns
                return f"/* {label} */ {self._operand(value)}"
            case tree.Step() | tree.Column():
                return self._name(node)
            case tree.Filled(value, stand_in):
                return f"COALESCE({sql(value)}, {number(stand_in)})"
            case tree.Call(operator, (days,)) if operator in DATE_PARTS:
                return date_part(operator, self._name(days), self._dialect)
            case tree.Call(operator, arguments):
                return operation(operator, [self._name(argument) for argument in arguments])
            case tree.Clip(value, low, high):
                return _clipped(self._name(value), low, high)
            case tree.Centred(value, centre):
                return f"({sql(value)} - {number(centre)})"
            case tree.Sum(parts):
                line_break = _NEW_TERM if isinstance(parts[0], float) else _NEW_RULE
                return _sum([sql(part) for part in parts], line_break)
            case tree.Product(factors):
                return " * ".join(map(self._operand, factors))
            case tree.Ratio(numerator, denominator):
                return f"({self._operand(numerator)} / {self._name(denominator)})"
            case tree.Cases(branches, otherwise):
                cases = (f"WHEN {sql(condition)}{_NEW_TERM}THEN {sql(value)}" for condition, value in branches)
                return f"CASE {_NEW_RULE.join(cases)} ELSE {sql(otherwise)} END"
            case tree.Between(value, above, up_to):
                bounds = [(sign, bound) for sign, bound in ((">", above), ("<=", up_to)) if bound is not None]
                return " AND ".join(f"{self._name(value)} {sign} {number(bound)}" for sign, bound in bounds)
            case tree.Equals(value, constant):
                return f"{sql(value)} = {number(constant)}"
            case tree.Among(subject):
                return _among(self._level(subject), node)
            case tree.LookUp(subject):
                return _amount_of_level(self._level(subject), node)
            case tree.Interpolated(value, points):
                return _interpolated(self._name(value), points)
            case tree.IsMissing(value):
                return f"{sql(value)} IS NULL"
            case tree.Not(condition):
                return f"NOT ({sql(condition)})"
            case tree.All(conditions):
                return " AND ".join(map(sql, conditions)) or "1 = 1"
            case _:
                assert_never(node)

    def _operand(self, node: tree.Node) -> str:
        return f"({self._sql(node)})" if isinstance(node, tree.Sum) else self._sql(node)

    def _level(self, subject: tree.Levelled) -> str:
        """SQL for the level's name. A column holds that already, and a feature holds its position."""
        name = self._name(subject.value)
        if isinstance(subject.value, tree.Column):
            return name
        labels = (level_name(subject.attribute, level) for level in subject.attribute.levels)
        return look_up(name, [(str(position), string(label)) for position, label in enumerate(labels)], "NULL")

    def _name(self, node: tree.Node) -> str:
        """SQL that is short enough to repeat: a literal, or the name of a value that is computed once."""
        if isinstance(node, float):
            return number(node)
        if node not in self._names:
            if isinstance(node, tree.Column):
                self._names[node] = self._cells.read(node.attribute)
            elif isinstance(node, tree.Step):
                self._names[node] = self._stages.define(node.name, self._sql(node.value))
            else:
                sql = self._sql(node)
                self._names[node] = self._stages.define(f"part {len(self._names)}", sql)
        return self._names[node]


def _clipped(name: str, low: float | None, high: float | None) -> str:
    """SQLite lacks LEAST and GREATEST."""
    ends = [(sign, number(end)) for sign, end in (("<", low), (">", high)) if end is not None]
    cases = "".join(f"WHEN {name} {sign} {end} THEN {end} " for sign, end in ends)
    return f"CASE {cases}ELSE {name} END" if cases else name


def _sum(parts: list[str], line_break: str) -> str:
    if len(parts) <= _CHAIN:
        return f"{line_break}+ ".join(parts)
    return _sum([f"({_sum(parts[i : i + _CHAIN], line_break)})" for i in range(0, len(parts), _CHAIN)], line_break)


def _interpolated(name: str, points: tuple[tuple[float, float], ...]) -> str:
    lines = [
        (number(x1), f"{number(y0)} + {number((y1 - y0) / (x1 - x0))} * ({name} - {number(x0)})")
        for (x0, y0), (x1, y1) in pairwise(points)
    ]
    cases = "".join(f"WHEN {name} < {end} THEN {line}{_NEW_SEGMENT}" for end, line in lines[:-1])
    _, last = lines[-1]
    return f"CASE {cases}ELSE {last} END" if cases else f"({last})"


def _amount_of_level(name: str, node: tree.LookUp) -> str:
    """The group with the most levels need not list them."""
    largest = max(node.groups, key=lambda group: len(group.levels))
    entries = []
    for group in node.groups:
        if group is not largest:
            value = number(group.value)
            entries += [(string(level_name(node.subject.attribute, level)), value) for level in group.levels]
    return look_up(name, entries, number(largest.value))


def _among(name: str, node: tree.Among) -> str:
    """A list of middling length is searched as one text, between separators that no level of the column holds."""
    levels = [level_name(node.subject.attribute, level) for level in node.levels]
    if len(levels) <= _SHORT_LIST:
        return f"{name} IN ({', '.join(map(string, levels))})" if levels else "1 = 0"
    if len(levels) > MOST_CASES:
        return f"{look_up(name, [(string(level), '1') for level in dict.fromkeys(levels)], '0')} = 1"
    used = set("".join(filter(None, node.subject.attribute.levels)))
    bar = next(
        character for character in map(chr, count(ord("|"))) if character.isprintable() and character not in used
    )
    return f"INSTR({string(bar + bar.join(levels) + bar)}, {string(bar)} || {name} || {string(bar)}) > 0"


def _refuse_names_alike(theory: RuleSet) -> None:
    counts = Counter(folded_name(attribute.name) for attribute in theory.attributes)
    for attribute in theory.inputs:
        if counts[folded_name(attribute.name)] > 1:
            raise DataError(f"SQL ignores case, so it cannot tell {attribute.name!r} from another column. Rename one.")
