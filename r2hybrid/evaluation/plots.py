"""Plots of a fitted model. Each but `effects` draws on `ax`, or on a new pyplot figure, and returns the axes."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from r2hybrid.data.columns import MICROSECONDS_A_DAY
from r2hybrid.data.schema import Floats, Level, Nominal, Numeric
from r2hybrid.errors import DataError, suggestion
from r2hybrid.evaluation.metrics import paired
from r2hybrid.theory.calendar import WEEKDAYS, part_text
from r2hybrid.theory.rules import LevelTable
from r2hybrid.theory.tariff import HeldCurve, Slope, Switch, Tariff
from r2hybrid.theory.theory import Theory
from r2hybrid.theory.wording import Wording

__all__ = ["effect", "effects", "fold_scores", "predicted_against_actual", "residuals", "rule_map"]

MAX_POINTS = 5000
_INK, _ACCENT = "#2563a8", "#c2410c"
_EFFECT_ROWS, _GRID, _BINS = 500, 60, 50
_MAX_LEVELS, _MAX_RULES, _MAX_LABEL = 15, 40, 32
_PANEL_INCHES, _PANELS_ACROSS = (2.5, 2.1), 4
_MAX_BARS, _LETTERS_ACROSS = 12, 26
_PART_TICKS: dict[str | None, tuple[int, ...]] = {"day_of_year": (1, 92, 183, 275, 366), "hour": (0, 6, 12, 18, 23)}


def predicted_against_actual(y_true: Any, y_pred: Any, ax: Axes | None = None, name: str = "value") -> Axes:
    """A dot for each row, or for a fixed sample of many rows. Exact predictions lie on the line."""
    actual, predicted = paired(y_true, y_pred)
    ax = _scatter(predicted, actual, ax)
    ends = min(actual.min(), predicted.min()), max(actual.max(), predicted.max())
    ax.plot(ends, ends, color=_ACCENT, linewidth=1)
    return _labelled(ax, f"predicted {name}", f"actual {name}")


def residuals(y_true: Any, y_pred: Any, ax: Axes | None = None, name: str = "value") -> Axes:
    """Errors against predictions. A bend is something that the model missed; a funnel is uneven noise."""
    actual, predicted = paired(y_true, y_pred)
    ax = _scatter(predicted, actual - predicted, ax)
    ax.axhline(0, color=_ACCENT, linewidth=1)
    return _labelled(ax, f"predicted {name}", "actual − predicted")


def effect(model: Any, X: Any, attribute: str, ax: Axes | None = None) -> Axes:
    """Partial dependence: the mean prediction when all rows take the same value of one attribute.

    A band or bar spans the middle 80% of the rows' predictions. Of many levels, the commonest are shown.
    """
    theory, matrix = _encoded(model, X)
    names = [used.name for used in theory.inputs]
    if attribute not in names:
        raise DataError(f"The rules use no column {attribute!r}.{suggestion(str(attribute), names)}")
    position = names.index(attribute)
    varied, column, rows = theory.inputs[position], matrix[position], matrix[:, _sample(matrix.shape[1], _EFFECT_ROWS)]
    grid = _grid(varied, column)
    cases = np.tile(rows, len(grid))
    cases[position] = np.repeat(grid, rows.shape[1])
    predictions = theory.predictor.predict(cases).reshape(len(grid), -1)
    means, (lows, highs) = predictions.mean(axis=1), np.quantile(predictions, [0.1, 0.9], axis=1)
    ax, predicted = _axes(ax), f"predicted {theory.target.name}"
    if isinstance(varied, Nominal):
        order, levels = np.argsort(-means), [varied.levels[int(code)] for code in grid]
        ax.hlines(range(len(grid)), lows[order], highs[order], color=_INK, alpha=0.25, linewidth=7)
        ax.plot(means[order], range(len(grid)), "o", color=_INK)
        _name_rows(ax, [_level_name(levels[k]) for k in order])
        return _labelled(ax, predicted, attribute)
    x = _on_date_axis(ax, grid, 7) if varied.is_date else grid
    ax.fill_between(x, lows, highs, color=_INK, alpha=0.15, linewidth=0)
    ax.plot(x, means, color=_INK, marker="o" if len(grid) < _GRID else None, markersize=4)
    return _labelled(ax, attribute, predicted)


def effects(model: Any, figure: Figure | None = None) -> Figure:
    """A panel for each effect of a sum, strongest first, all on one vertical scale. It needs no table.

    A given `figure` is resized to suit the panels.
    """
    theory = _theory_of(model)
    wording = Wording(theory, full=False)
    entries = wording.tariff.entries
    if not entries:
        raise DataError("This theory has no effects to draw. plots.effect shows what a column does in any theory.")
    if figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure()
    n_rows = math.ceil(len(entries) / _PANELS_ACROSS)
    n_columns = math.ceil(len(entries) / n_rows)
    figure.set_size_inches(0.7 + _PANEL_INCHES[0] * max(n_columns, 2), 0.4 + _PANEL_INCHES[1] * n_rows)
    figure.set_layout_engine("constrained", wspace=0.07, hspace=0.09, h_pad=0.07)
    panels = figure.subplots(n_rows, n_columns, sharey=True, squeeze=False).ravel()
    for ax, entry in zip(panels, entries, strict=False):
        match entry:
            case Switch():
                _bars(ax, ["0", "1"], [entry.when_0, entry.when_1])
            case LevelTable():
                _levels(ax, theory, entry)
            case _:
                _line(ax, wording.tariff, entry)
        ax.axhline(0, color="0.4", linewidth=0.8)
        ax.set_title(_short(entry.attribute, _LETTERS_ACROSS), loc="left", size=10, weight="bold", parse_math=False)
        ax.grid(axis="y", color="0.9")
        ax.set_axisbelow(True)
        ax.tick_params(labelsize=8, length=0)
        ax.spines[:].set_visible(False)
    for ax in panels[len(entries) :]:
        ax.remove()
    title = f"What each column adds to {_short(theory.target.name)}, from a baseline of {wording.baseline()}"
    figure.suptitle(title, size=11, parse_math=False)
    return figure


def _line(ax: Axes, tariff: Tariff, entry: Slope | HeldCurve) -> None:
    attribute = tariff.numeric(entry.attribute)
    if isinstance(entry, Slope):
        low, high = entry.limit.low, entry.limit.high
        xs = np.array([attribute.low if low is None else low, attribute.high if high is None else high])
        ys = np.array([entry.height(x) for x in xs])
    else:
        xs, ys = np.array(entry.points).T
    if (part := tariff.date_parts.get(entry.attribute)) in _PART_TICKS:
        ax.set_xticks(_PART_TICKS[part], [f"{part_text(part, tick)}" for tick in _PART_TICKS[part]])
    elif attribute.is_date:
        xs = _on_date_axis(ax, xs, 5)
    else:
        ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10], integer=attribute.is_whole))
    ax.fill_between(xs, ys, color=_INK, alpha=0.12, linewidth=0)
    ax.plot(xs, ys, color=_INK, marker="o" if isinstance(entry, HeldCurve) else None, markersize=3)


def _levels(ax: Axes, theory: Theory, table: LevelTable) -> None:
    """A bar for each level if they are few, and otherwise for each group. Many groups become one flight of steps."""
    attribute = theory.by_name[table.attribute]
    assert isinstance(attribute, Nominal)
    if len(attribute.levels) <= _MAX_BARS:
        value_of = {level: group.value for group in table.groups for level in group.levels}
        levels = attribute.levels if attribute.is_ordered else tuple(value_of)
        names = [name[:3] for name in WEEKDAYS] if levels == WEEKDAYS else list(map(_level_name, levels))
        _bars(ax, names, [value_of[level] for level in levels])
    elif len(table.groups) <= _MAX_BARS:
        sizes = [len(group.levels) for group in table.groups]
        firsts = [_level_name(group.levels[0]) for group in table.groups]
        names = [first if size == 1 else f"{size:,} levels" for first, size in zip(firsts, sizes, strict=True)]
        _bars(ax, names, [group.value for group in table.groups])
    else:
        edges = np.cumsum([0, *(len(group.levels) for group in table.groups)])
        ax.stairs([group.value for group in table.groups], edges, fill=True, color=_INK)
        ax.set_xticks([edges[-1] / 2], [f"{edges[-1]:,} levels in {len(table.groups):,} groups"])


def _bars(ax: Axes, names: list[str], values: list[float]) -> None:
    names = [_short(name, _LETTERS_ACROSS // 2) for name in names]
    is_crowded = max(map(len, names)) * len(names) > _LETTERS_ACROSS
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    ax.bar(range(len(names)), values, 0.65, color=_INK)
    ax.set_xticks(range(len(names)), names, parse_math=False, **slant)


def rule_map(model: Any, X: Any, ax: Axes | None = None) -> Axes:
    """Where each rule applies, among the rows sorted by their predictions. Of many rules, the broadest are shown."""
    theory, matrix = _encoded(model, X)
    matrix = matrix[:, _sample(matrix.shape[1], MAX_POINTS)]
    predictions, applies = theory.predictor.predict(matrix), theory.predictor.applies(matrix)
    shown = np.sort(np.argsort(-applies.sum(axis=1), kind="stable")[:_MAX_RULES])
    bins = np.array_split(np.argsort(predictions, kind="stable"), min(_BINS, len(predictions)))
    shares = np.column_stack([applies[np.ix_(shown, rows)].mean(axis=1) for rows in bins])
    ax, labels = _axes(ax), theory.labels
    colours = LinearSegmentedColormap.from_list("share", ["white", _INK])
    extent = (0, 1, len(shown) - 0.5, -0.5)
    image = ax.imshow(shares, colours, aspect="auto", interpolation="nearest", vmin=0, vmax=1, extent=extent)
    ax.figure.colorbar(image, ax=ax, label="share of the rows where the rule applies", aspect=40)
    quantiles = np.linspace(0, 1, 5)
    ax.set_xticks(quantiles, [f"{float(f'{value:.3g}'):g}" for value in np.quantile(predictions, quantiles)])
    _name_rows(ax, [labels[rule] for rule in shown])
    some = f"the {len(shown)} broadest of {len(labels)} rules" if len(shown) < len(labels) else ""
    return _labelled(ax, f"rows, sorted by predicted {_short(theory.target.name)}", some)


def fold_scores(scores: pd.DataFrame, metric: str, ax: Axes | None = None) -> Axes:
    """For each column of `scores`, a dot for each fold, with their mean and standard deviation."""
    ax, rows = _axes(ax), np.arange(scores.shape[1])
    ax.plot(scores.to_numpy().ravel(), np.tile(rows + 0.15, len(scores)), ".", color=_INK, alpha=0.5)
    ax.errorbar(scores.mean(skipna=False), rows, xerr=scores.std(skipna=False), fmt="o", color=_ACCENT, capsize=3)
    _name_rows(ax, list(map(str, scores.columns)))
    return _labelled(ax, f"{metric}: folds, and their mean ± sd", "")


def _theory_of(model: Any) -> Theory:
    theory = model if isinstance(model, Theory) else getattr(model, "theory_", None)
    if theory is None:
        raise DataError("This plot needs a fitted rule learner, or its theory.")
    return theory


def _encoded(model: Any, X: Any) -> tuple[Theory, Floats]:
    theory = _theory_of(model)
    matrix = theory.predictor.encode(X)
    if not matrix.shape[1]:
        raise DataError("The table has no rows.")
    return theory, matrix


def _grid(attribute: Numeric | Nominal, column: Floats) -> Floats:
    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    if isinstance(attribute, Nominal):
        return values[np.argsort(-counts, kind="stable")[:_MAX_LEVELS]]
    if len(values) < _GRID:
        return values if len(values) else np.array([attribute.fill])
    low, high = np.nanquantile(column, [0.01, 0.99])
    return np.linspace(low, high, _GRID)


def _sample(count: int, most: int) -> Any:
    return slice(None) if count <= most else np.random.default_rng(0).choice(count, most, replace=False)


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot  # it picks a window system, which a caller with axes may not want

    return pyplot.subplots(layout="constrained")[1]


def _scatter(x: Floats, y: Floats, ax: Axes | None) -> Axes:
    ax, rows = _axes(ax), _sample(len(x), MAX_POINTS)
    size, alpha = (6, 0.25) if len(x) > 1000 else (14, 0.55)
    ax.scatter(x[rows], y[rows], size, _INK, alpha=alpha, linewidths=0, rasterized=True)
    return ax


def _on_date_axis(ax: Axes, days: Floats, most_ticks: int) -> Any:
    locator = AutoDateLocator(minticks=most_ticks // 2, maxticks=most_ticks)
    ax.xaxis.set_major_locator(locator)
    ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    return (days * MICROSECONDS_A_DAY).astype("M8[us]")


def _level_name(level: Level) -> str:
    return "(missing)" if level is None else level or '""'


def _short(text: str, most: int = _MAX_LABEL) -> str:
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= most else f"{text[: most - 1]}…"


def _name_rows(ax: Axes, names: list[str]) -> None:
    ax.set_yticks(range(len(names)), [_short(name) for name in names], parse_math=False)
    ax.set_ylim(len(names) - 0.5, -0.5)


def _labelled(ax: Axes, x: str, y: str) -> Axes:
    """Text between dollar signs is the user's, and no formula."""
    ax.set_xlabel(_short(x, 2 * _MAX_LABEL), parse_math=False)
    ax.set_ylabel(_short(y, 2 * _MAX_LABEL), parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)
    return ax
