"""What `fit` and `compare` say about the table that they were given."""

import numpy as np
import pandas as pd

from r2hybrid.cli.examples import Examples
from r2hybrid.cli.terminal import counted, say
from r2hybrid.data.columns import Numbers, column_of
from r2hybrid.data.encoding import MIN_LEVEL_ROWS
from r2hybrid.data.schema import FEW_LEVELS
from r2hybrid.theory.text import name_text, unit_text

_LISTED_COLUMNS = 100
_LISTED_LEVELS = 4
_NAME_WIDTH = 30
_LEAST_DISTINCT = 10
"""Among fewer values, one that stands apart is likely to be a real setting."""
_STEPS_APART = 3
"""A stand-in lies at least this many of the mean steps between distinct values away from them."""


def describe(examples: Examples) -> None:
    X, y, weights, groups = examples
    say(f"Read {counted(len(X), 'row')}. The columns are taken as:")
    lines = [(name, _kind_text(X[name])) for name in X.columns[:_LISTED_COLUMNS]]
    lines.append((y.name, f"the target, {_range_text(y)}"))
    if weights is not None:
        lines.append((weights.name, f"weights, {_range_text(weights)}"))
    if groups is not None:
        lines.append((groups.name, counted(groups.nunique(dropna=False), "group")))
    width = min(_NAME_WIDTH, max(len(name_text(name)) for name, _ in lines))
    for name, text in lines:
        say(f"  {name_text(name):<{width}}  {text}")
    if kinds := [dtype.kind for dtype in X.dtypes.iloc[_LISTED_COLUMNS:]]:
        numbers, dates = kinds.count("f") + kinds.count("m"), kinds.count("M")
        say(f"  and {len(kinds):,} more: {numbers:,} of numbers, {dates:,} of dates, {kinds.count('O'):,} of levels")
    for cells in (*(X[name] for name in X), y):
        if cells.dtype.kind in "fM" and (value := _likely_stand_in(cells)) is not None:
            text = str(value).removesuffix(" 00:00:00").removesuffix(".0")  # in full, so that it matches
            rows = counted(int((cells == value).sum()), "row")
            fact = f"{name_text(cells.name)} is {text} on {rows}, far from its other values."
            say(f"{fact} If that marks a gap, add --missing {text}.")
    say("")


def _likely_stand_in(cells: pd.Series) -> float | pd.Timestamp | None:
    """A repeated extreme that lies farther from its neighbour than the middle half of the rest is wide.

    A column's only negative value need not lie so far.
    """
    for end in (cells.min(), cells.max()):
        is_end = cells == end
        if is_end.sum() < 2:
            continue
        rest = cells[~is_end].dropna()
        if rest.nunique() < _LEAST_DISTINCT:
            continue
        gap = min(abs(end - rest.min()), abs(end - rest.max()))
        low, high = rest.quantile([0.25, 0.75])
        step = (rest.max() - rest.min()) / rest.nunique()
        is_lone_negative = cells.dtype.kind == "f" and end < 0 <= rest.min()
        if gap > _STEPS_APART * step and (is_lone_negative or gap > high - low):
            return end
    return None


def _kind_text(cells: pd.Series) -> str:
    lacking = int(cells.isna().sum())
    if lacking == len(cells):
        return "empty"
    if cells.dtype == "category":
        text = _levels_text(cells)
    else:
        text = f"{'dates' if cells.dtype.kind == 'M' else 'numbers'}, {_range_text(cells)}"
        if cells.dtype.kind == "f" and len(cells) > FEW_LEVELS and (cells.diff().iloc[1:] == 1).all():
            text += "; if it only counts the rows, --ignore it"
    return text + f"; {lacking:,} missing" * (lacking > 0)


def _range_text(cells: pd.Series) -> str:
    column = column_of(cells, str(cells.name))
    assert isinstance(column, Numbers)
    ends = (cells.min(), cells.max()) if column.is_date else (np.nanmin(column.values), np.nanmax(column.values))
    unit = unit_text(column.spelling.time_kind, column.spelling.unit)
    return f"{' to '.join(map(_value_text, ends))} {unit}".rstrip()


def _value_text(value: float | pd.Timestamp) -> str:
    return str(value.date()) if isinstance(value, pd.Timestamp) else f"{value:.10g}"


def _levels_text(cells: pd.Series) -> str:
    counts = cells.value_counts().loc[lambda rows: rows > 0]
    if len(counts) > FEW_LEVELS and counts.max() < MIN_LEVEL_ROWS:
        return f"{len(counts):,} different texts, each too rare to learn from"
    commonest = ", ".join(name_text(level[:_NAME_WIDTH]) for level in counts.index[:_LISTED_LEVELS])
    return f"{counted(len(counts), 'level')}: {commonest}{', ...' * (len(counts) > _LISTED_LEVELS)}"
