"""The most honest predictions to be had for a table, and the words that say what they are."""

import math
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from r2hybrid.data.schema import Floats
from r2hybrid.errors import BackgroundError, DataError, R2Error
from r2hybrid.estimators.base import RuleRegressor
from r2hybrid.theory.storage import digest_of


class Evidence(NamedTuple):
    rows: str
    """Which rows these are, as a heading has it."""
    note: str
    actual: Floats
    predicted: Floats


def evidence(model: RuleRegressor, X: Any, y: Floats, groups: Any, background: Any = None) -> Evidence:
    """Cross-validated predictions for the training table, and the model's own for any other."""
    if digest_of(y) != model.saved().target_digest:
        note = "This is not the training table. Its rows are a fair test only if the model was fitted on none of them."
        return Evidence("this table's rows", note, y, model.theory_.predict(X))
    try:
        predicted, how = _cross_validated(model, X, y, groups, background)
    except (R2Error, OSError) as error:
        if groups is not None and isinstance(error, DataError):
            raise
        note = f"The model has seen these rows, so the errors flatter it. It could not be cross-validated: {error}"
        return Evidence("training rows", note, y, model.theory_.predict(X))
    held = ~np.isnan(predicted)
    note = f"This is the training table, so each row is predicted by rules learned without it. {how}"
    return Evidence("held-out rows", note, y[held], predicted[held])


def _cross_validated(model: RuleRegressor, X: Any, y: Floats, groups: Any, background: Any) -> tuple[Floats, str]:
    if groups is None and (kept := _kept_predictions(model, y)) is not None:
        return kept, "The predictions come from the cross-validation that was part of the fit."
    if model.background is not None and background is None:
        raise BackgroundError("that needs its background file (--background).")
    if hasattr(X, "columns") and hasattr(model, "feature_names_in_"):
        X = X[[name for name in model.feature_names_in_ if name in X.columns]]
    refitted = clone(model).set_params(intervals=True, trace=False, background=background).fit(X, y, groups=groups)
    together = "rows held out at random" if groups is None else "each group held out whole"
    return (
        refitted.held_out_predictions_,
        f"The same settings were cross-validated, without weights and with {together}.",
    )


def _kept_predictions(model: RuleRegressor, y: Floats) -> Floats | None:
    """The digest ignores the order of the rows. Only in the order of the fit do they give the error that it found."""
    predicted, error = model.held_out_predictions_, model.held_out_error_
    if predicted is None or error is None or len(predicted) != len(y):
        return None
    return predicted if math.isclose(np.nanmean(np.abs(y - predicted)), error.mae, rel_tol=1e-9) else None
