"""A fitted model as one HTML page that needs no network."""

import base64
import io
import math
import warnings
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from typing import Any

import jinja2
from matplotlib import style
from matplotlib.figure import Figure

from r2hybrid.data.columns import Table
from r2hybrid.errors import DataError
from r2hybrid.estimators.base import RuleRegressor
from r2hybrid.estimators.examples import Examples
from r2hybrid.evaluation import metrics, plots
from r2hybrid.evaluation.held_out import evidence
from r2hybrid.theory.html import theory_html
from r2hybrid.theory.tariff import Tariff

_MAIN_ATTRIBUTES = 6
_STYLE: list[Any] = ["default", {"svg.fonttype": "none", "svg.hashsalt": "r2hybrid", "font.size": 9}]
"""Text stays text, so the browser's fonts draw any script. The salt makes the page the same each time."""


def report_html(model: RuleRegressor, X: Any, y: Any, groups: Any = None, background: Any = None) -> str:
    """The rules, their errors, the main attributes' effects, and where the rules apply.

    Given its training table, the model's settings are cross-validated, with the rows of each of `groups` held out
    together. Any other table is predicted by the model itself. A model file may come from anyone, so the background
    file that it names is never run: pass it as `background`.
    """
    if not isinstance(model, RuleRegressor):
        raise DataError(f"A report needs a fitted rule learner, but got {type(model).__name__}.")
    importances, theory = model.feature_importances_, model.theory_
    shown = evidence(model, X, Examples(Table(X), y, None).y, groups, background)
    pair, target = (shown.actual, shown.predicted), theory.target.name
    shares = sorted(zip(importances.tolist(), (a.name for a in theory.attributes), strict=True), reverse=True)
    effects = [
        (name, share, _picture(partial(plots.effect, theory, X, name), 3.6, 2.7))
        for share, name in shares[:_MAIN_ATTRIBUTES]
        if share > 0
    ]
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["figure"] = _figure
    return environment.from_string((files("r2hybrid.evaluation") / "report.html.jinja").read_text("utf-8")).render(
        target=target,
        learner=type(model).__name__,
        theory=theory,
        rules=theory_html(theory, full=True),
        tariff=_drawing(partial(plots.effects, theory)) if Tariff(theory).entries else None,
        shown=shown,
        errors={"MAD": metrics.mae(*pair), "RMSE": metrics.rmse(*pair), "R²": metrics.r2(*pair)},
        fitted_error=model.held_out_error_,
        max_points=plots.MAX_POINTS,
        scatter=_picture(partial(plots.predicted_against_actual, *pair, name=target), 4.6, 3.6),
        residuals=_picture(partial(plots.residuals, *pair, name=target), 4.6, 3.6),
        effects=effects,
        rule_map=_picture(partial(plots.rule_map, theory, X), 5.6, min(7.5, 2.8 + 0.14 * len(theory.all_rules))),
    )


def _picture(draw: Callable[..., object], width: float, height: float) -> str:
    return _drawing(lambda figure: draw(ax=figure.add_subplot()), (width, height))


def _drawing(draw: Callable[[Figure], object], inches: tuple[float, float] | None = None) -> str:
    """A data URI."""
    svg = io.BytesIO()
    with style.context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(inches, layout="constrained")
        draw(figure)
        figure.savefig(svg, format="svg", dpi=150, metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"


def _figure(value: float) -> str:
    if math.isnan(value):
        return "undefined"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.3g}"
