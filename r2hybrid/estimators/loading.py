"""From a model file back to a fitted estimator."""

import os

import numpy as np

from r2hybrid.errors import ModelFileError
from r2hybrid.estimators.additive import AdditiveR2Regressor
from r2hybrid.estimators.base import RuleRegressor
from r2hybrid.estimators.r2 import R2Regressor
from r2hybrid.theory.storage import SavedModel, read_model


def load(path: str | os.PathLike[str]) -> RuleRegressor:
    """The fitted estimator that `save` wrote. This needs no Prolog, and runs nothing from the file."""
    return restored(read_model(path))


def restored(saved: SavedModel) -> RuleRegressor:
    model = R2Regressor() if saved.learner == "R2Regressor" else AdditiveR2Regressor()
    for name in saved.settings.keys() - model.get_params().keys():
        raise ModelFileError(f"The model file is damaged: {saved.learner} has no setting {name!r}.")
    model.set_params(**saved.settings)
    model.theory_, model.n_features_in_ = saved.theory, len(saved.theory.attributes)
    model.intervals_, model.held_out_error_, model.held_out_predictions_ = saved.intervals, saved.held_out_error, None
    model._target_digest, model._importances, model._glimpse = saved.target_digest, np.array(saved.importances), None
    model.set_aside_ = saved.set_aside
    model.n_copies_ = saved.n_copies
    if saved.has_column_names:
        model.feature_names_in_ = np.array([attribute.name for attribute in saved.theory.attributes], dtype=object)
    return model
