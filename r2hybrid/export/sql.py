"""A theory as one SELECT, for SQLite and DuckDB.

The prediction is a subquery for each row, so the steps on its way never show among the table's columns.
"""

from collections import Counter

from r2hybrid.data.schema import Attribute, Nominal, Numeric
from r2hybrid.errors import DataError
from r2hybrid.export.sql_values import identifier, level, number, operation, read_days, read_level, read_number
from r2hybrid.theory.explanation import rule_labels
from r2hybrid.theory.features import Expression, Operation
from r2hybrid.theory.rules import Concept, Condition, Factor, Limit, Missing, Model, OneOf, Rule
from r2hybrid.theory.theory import Theory

DIALECTS = ("standard", "sqlite")
_CHAIN = 40
"""A longer sum is bracketed in groups, since both engines refuse an expression that is 1,000 deep."""
_NEW_RULE, _NEW_TERM = "\n      ", "\n          "


def to_sql(theory: Theory, table: str, dialect: str = "standard") -> str:
    """The table's rows and columns, with a column `prediction`. The dialects differ only in how they read dates."""
    if dialect not in DIALECTS:
        raise DataError(f"The dialect must be one of {', '.join(map(repr, DIALECTS))}, but it is {dialect!r}.")
    if not isinstance(table, str) or not table:
        raise DataError(f"The table needs a name, but it is {table!r}.")
    _refuse_names_alike(theory)
    query = _Query(theory, dialect)
    return (
        f"SELECT t.*, (\n  WITH {query.steps()}\n  SELECT {_held('total', *(theory.limits or (None, None)))}"
        f" FROM combined\n) AS prediction\nFROM {identifier(table)} AS t\n"
        "ORDER BY ROW_NUMBER() OVER ()"  # DuckDB would otherwise return the rows in the order of a join
    )


class _Query:
    """Stages, each a mapping from a new name to its expression over the stage before."""

    def __init__(self, theory: Theory, dialect: str) -> None:
        self._theory, self._dialect = theory, dialect
        self._taken: set[bytes] = set()
        self._stages: list[dict[str, str]] = []
        self._names: dict[str, str] = {}
        self._flags: dict[str, str] = {}
        self._tested_for_missing = {t.attribute for rule in theory.rules for t in rule.tests if isinstance(t, Missing)}
        for attribute in theory.inputs:
            self._add_attribute(attribute, self._read(attribute), 0)
        for feature in theory.features:
            self._add_attribute(feature.attribute, *self._expression(feature.expression))

    def steps(self) -> str:
        steps, source = [], ""
        for position, stage in enumerate(filter(None, self._stages)):
            kept = ["*"] if source and stage is not self._stages[1] else []  # the raw cells are needed only once
            columns = ",\n      ".join([*kept, *(f"{value} AS {name}" for name, value in stage.items())])
            # DISTINCT stops SQLite from pasting each expression into every place that uses its name.
            steps.append(f"step{position} AS (\n    SELECT DISTINCT\n      {columns}{source}\n  )")
            source = f"\n    FROM step{position}"
        return ", ".join([*steps, f"combined AS (\n    SELECT DISTINCT\n      {self._total()} AS total{source}\n  )"])

    def _read(self, attribute: Attribute) -> str:
        cell = f"t.{identifier(attribute.name)}"  # unqualified, SQLite would take an absent column for a string
        if isinstance(attribute, Nominal):
            return read_level(cell, attribute)
        return read_days(cell, self._dialect) if attribute.is_date else read_number(cell)

    def _add_attribute(self, attribute: Attribute, value: str, stage: int) -> None:
        """Compute a value in one stage, and give it its stand-in in the next."""
        raw = self._define(f"raw {attribute.name}", value, stage)
        filled = f"COALESCE({raw}, {number(attribute.fill)})" if isinstance(attribute, Numeric) else raw
        self._names[attribute.name] = self._define(attribute.name, filled, stage + 1)
        if attribute.name in self._tested_for_missing:
            self._flags[attribute.name] = self._define(f"{attribute.name} missing", f"{raw} IS NULL", stage + 1)

    def _define(self, name: str, value: str, stage: int) -> str:
        while _folded(name) in self._taken:
            name += "_"
        self._taken.add(_folded(name))
        self._stages += [{} for _ in range(len(self._stages), stage + 1)]
        self._stages[stage][identifier(name)] = value
        return identifier(name)

    def _expression(self, expression: Expression) -> tuple[str, int]:
        """Its SQL, and the first stage that can compute it. Stages 0 and 1 read the inputs."""
        if not isinstance(expression, Operation):
            return self._names[expression] if isinstance(expression, str) else number(expression), 2
        arguments, first = [], 2
        for argument in expression.arguments:
            value, stage = self._expression(argument)
            if isinstance(argument, Operation):
                value, stage = self._define(f"part {len(self._taken)}", value, stage), stage + 1
            arguments.append(value)
            first = max(first, stage)
        return operation(expression.operator, arguments), first

    def _total(self) -> str:
        theory = self._theory
        rules = [(f"/* {label} */", rule) for label, rule in zip(rule_labels(theory), theory.rules, strict=False)]
        fallback = self._model(theory.fallback.model) if theory.fallback else "NULL"
        if theory.combination == "sum":
            return _sum([f"{note} {self._where(rule, self._model(rule.model))}" for note, rule in rules], _NEW_RULE)
        if theory.combination == "best":
            cases = (
                f"{note} WHEN {self._all(rule.conditions)}{_NEW_TERM}THEN {self._model(rule.model)}"
                for note, rule in sorted(rules, key=lambda pair: pair[1].mad)
            )
            return _NEW_RULE.join(["CASE", *cases, f"ELSE {fallback}", "END"])
        values, votes = [], []
        for (note, rule), vote in zip(rules, map(number, theory.votes), strict=True):
            values.append(f"{note} {self._where(rule, f'{vote} * ({self._model(rule.model)})')}")
            votes.append(f"{note} {self._where(rule, vote)}")
        mean = f"({_sum(values, _NEW_RULE)}){_NEW_RULE}/ NULLIF({_sum(votes, _NEW_RULE)}, 0)"
        return f"COALESCE({mean},{_NEW_RULE}{fallback})"

    def _where(self, rule: Rule, value: str) -> str:
        if not rule.conditions:
            return f"({value})"
        return f"CASE WHEN {self._all(rule.conditions)}{_NEW_TERM}THEN {value} ELSE 0 END"

    def _all(self, conditions: tuple[Condition, ...]) -> str:
        """True where all hold. Elsewhere it is false or NULL."""
        return " AND ".join(map(self._condition, conditions)) or "1 = 1"

    def _condition(self, condition: Condition) -> str:
        if isinstance(condition, Concept):
            holds = self._all(condition.conditions)
            return f"CASE WHEN {holds} THEN 1 ELSE 0 END = 0" if condition.negated else f"({holds})"
        if isinstance(condition, Missing):
            return "NOT " * condition.negated + self._flags[condition.attribute]
        name = self._names[condition.attribute]
        if isinstance(condition, OneOf):
            listed = f"{name} IN ({', '.join(map(level, condition.levels or (None,)))})"
            return f"({name} IS NULL OR {listed})" if None in condition.levels else listed
        bounds = ((">", condition.above), ("<=", condition.up_to))
        return " AND ".join(f"{name} {sign} {number(bound)}" for sign, bound in bounds if bound is not None)

    def _model(self, model: Model) -> str:
        limits = {limit.attribute: limit for limit in model.limits}
        terms = (
            " * ".join([number(term.coefficient), *(self._factor(f, limits.get(f.attribute)) for f in term.factors)])
            for term in model.terms
        )
        return _sum([number(model.intercept), *terms], _NEW_TERM)

    def _factor(self, factor: Factor, limit: Limit | None) -> str:
        name = self._names[factor.attribute]
        value = _held(name, limit.low, limit.high) if limit else name
        return f"({value} - {number(factor.centre)})" if factor.centre else value


def _held(name: str, low: float | None, high: float | None) -> str:
    """SQLite lacks LEAST and GREATEST."""
    ends = [(sign, number(end)) for sign, end in (("<", low), (">", high)) if end is not None]
    cases = "".join(f"WHEN {name} {sign} {end} THEN {end} " for sign, end in ends)
    return f"CASE {cases}ELSE {name} END" if cases else name


def _sum(parts: list[str], line_break: str) -> str:
    if len(parts) <= _CHAIN:
        return f"{line_break}+ ".join(parts)
    return _sum([f"({_sum(parts[i : i + _CHAIN], line_break)})" for i in range(0, len(parts), _CHAIN)], line_break)


def _folded(name: str) -> bytes:
    """Both engines ignore the case of ASCII letters, even in a quoted name."""
    return name.encode(errors="surrogatepass").lower()


def _refuse_names_alike(theory: Theory) -> None:
    counts = Counter(_folded(attribute.name) for attribute in theory.attributes)
    for attribute in theory.inputs:
        if counts[_folded(attribute.name)] > 1:
            raise DataError(f"SQL ignores case, so it cannot tell {attribute.name!r} from another column. Rename one.")
