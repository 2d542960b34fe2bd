"""Plots of a fitted model. Each draws on `ax`, or on a new pyplot figure, and returns the axes."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from r2hybrid.data.columns import MICROSECONDS_A_DAY
from r2hybrid.data.schema import Floats, Nominal, Numeric
from r2hybrid.errors import DataError, suggestion
from r2hybrid.evaluation.metrics import paired
from r2hybrid.theory.theory import Theory

__all__ = ["effect", "fold_scores", "predicted_against_actual", "residuals", "rule_map"]

MAX_POINTS = 5000
_INK, _ACCENT = "#2563a8", "#c2410c"
_EFFECT_ROWS, _GRID, _BINS = 500, 60, 50
_MAX_LEVELS, _MAX_RULES, _MAX_LABEL = 15, 40, 32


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
        _name_rows(ax, ["(missing)" if levels[k] is None else levels[k] or '""' for k in order])
        return _labelled(ax, predicted, attribute)
    x: Any = grid
    if varied.is_date:
        x = (grid * MICROSECONDS_A_DAY).astype("M8[us]")
        ax.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=7))
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    ax.fill_between(x, lows, highs, color=_INK, alpha=0.15, linewidth=0)
    ax.plot(x, means, color=_INK, marker="o" if len(grid) < _GRID else None, markersize=4)
    return _labelled(ax, attribute, predicted)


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


def _encoded(model: Any, X: Any) -> tuple[Theory, Floats]:
    theory = model if isinstance(model, Theory) else getattr(model, "theory_", None)
    if theory is None:
        raise DataError("This plot needs a fitted rule learner, or its theory.")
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
