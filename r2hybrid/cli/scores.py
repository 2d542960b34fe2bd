"""A saved model's errors on a table."""

import numpy as np

from r2hybrid.cli.arguments import TableInput
from r2hybrid.cli.examples import cases_of, report_rows_without_target, target_of
from r2hybrid.cli.terminal import say
from r2hybrid.data.columns import Table
from r2hybrid.data.encoding import encode
from r2hybrid.evaluation import metrics
from r2hybrid.theory.storage import SavedModel, digest_of
from r2hybrid.theory.totals import total_ratio, total_text

_LEVEL = 0.9


def score_lines(saved: SavedModel, table: TableInput, target_name: str | None) -> list[str]:
    theory, target, batches = saved.theory, target_of(saved.theory, target_name), []
    intervals = saved.intervals
    for frame, matrix, _ in cases_of(table, theory, None, target, optional=intervals.inputs if intervals else ()):
        if intervals and any(attribute.name not in frame for attribute in intervals.inputs):
            intervals = None
        (actual,), predictions = encode(Table(frame), [target], [len(theory.inputs)]), theory.predictor.predict(matrix)
        bounds = intervals.around(predictions, Table(frame), _LEVEL, target).T if intervals else ()
        batches.append(np.array([actual, predictions, *bounds]))
    results = np.hstack(batches)
    lacking = np.isnan(results[0])
    report_rows_without_target(int(lacking.sum()), len(lacking), target.name)
    y, predicted, *ends = results[:, ~lacking]
    if digest_of(y) == saved.target_digest:
        say("This looks like the training table, so these errors are too low. `r2hybrid show` gives the honest ones.")
    scores = {"MAE": metrics.mae, "MSE": metrics.mse, "RMSE": metrics.rmse}
    if np.ptp(y):
        scores |= {"NMSE": metrics.nmse, "R²": metrics.r2}
    lines = [f"rows  {len(y)}", *(f"{name:<4}  {score(y, predicted):.6g}" for name, score in scores.items())]
    if (ratio := total_ratio(y, predicted)) is not None:
        lines.append(total_text(ratio))
    if ends and np.isfinite(ends).all():
        lines.append(f"The {_LEVEL:.0%} intervals hold {np.mean((ends[0] <= y) & (y <= ends[1])):.1%} of these rows.")
    return lines
