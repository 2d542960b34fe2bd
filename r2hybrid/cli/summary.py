"""What `fit` and `compare` say about the table that they were given."""

import pandas as pd

from r2hybrid.cli.examples import Examples
from r2hybrid.cli.terminal import counted, say
from r2hybrid.data.encoding import FEW_LEVELS, MIN_LEVEL_ROWS
from r2hybrid.theory.text import name_text

_LISTED_COLUMNS = 100
_LISTED_LEVELS = 4
_NAME_WIDTH = 30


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
        numbers, dates = kinds.count("f"), kinds.count("M")
        say(f"  and {len(kinds):,} more: {numbers:,} of numbers, {dates:,} of dates, {kinds.count('O'):,} of levels")
    say("")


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
    ends = cells.min(), cells.max()
    return " to ".join(str(end.date()) if isinstance(end, pd.Timestamp) else f"{end:.10g}" for end in ends)


def _levels_text(cells: pd.Series) -> str:
    counts = cells.value_counts().loc[lambda rows: rows > 0]
    if len(counts) > FEW_LEVELS and counts.max() < MIN_LEVEL_ROWS:
        return f"{len(counts):,} different texts, each too rare to learn from"
    commonest = ", ".join(name_text(level[:_NAME_WIDTH]) for level in counts.index[:_LISTED_LEVELS])
    return f"{counted(len(counts), 'level')}: {commonest}{', ...' * (len(counts) > _LISTED_LEVELS)}"
