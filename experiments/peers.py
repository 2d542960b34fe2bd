"""Each learner of the benchmark, with the preparation that is fair to it and a count of its size."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from r2hybrid import AdditiveR2Regressor, R2Regressor, baselines
from r2hybrid.evaluation.folds import size_of


class Prepared(NamedTuple):
    train: pd.DataFrame
    test: pd.DataFrame
    target_scale: float = 1.0


def as_they_are(train: pd.DataFrame, test: pd.DataFrame, y: np.ndarray) -> Prepared:
    return Prepared(train, test)


def with_plain_names(train: pd.DataFrame, test: pd.DataFrame, y: np.ndarray) -> Prepared:
    names = [f"c{position}" for position in range(train.shape[1])]
    return Prepared(train.set_axis(names, axis=1), test.set_axis(names, axis=1))


def for_cubist(train: pd.DataFrame, test: pd.DataFrame, y: np.ndarray) -> Prepared:
    """Cubist passes tables as text. So it gets plain names and levels, no unseen level, and no tiny numbers."""
    train, test, _ = with_plain_names(train, test, y)
    for name in train.columns:
        if isinstance(train[name].dtype, pd.CategoricalDtype):
            known, new = (_plain_levels(part[name]) for part in (train, test))
            train[name], test[name] = known, new.where(new.isin(known), known.value_counts().index[0])
        else:
            scale = _power_of_ten_to_reach(1, train[name].astype(float).std())
            train[name], test[name] = train[name] * scale, test[name] * scale
    return Prepared(train, test, _power_of_ten_to_reach(100, y.std()))


def _plain_levels(column: pd.Series) -> pd.Series:
    return pd.Series(["NAx" if code < 0 else f"v{code}" for code in column.cat.codes], column.index, object)


def _power_of_ten_to_reach(wanted: float, spread: float) -> float:
    return float(10 ** np.ceil(np.log10(wanted / spread))) if 0 < spread < wanted else 1.0


def _cubist(**settings: Any) -> Any:
    from cubist import Cubist

    return Cubist(random_state=0, **settings)


def _cubist_size(model: Any) -> float:
    """Its model is text, where a rule states how many conditions it has, and then each coefficient."""
    return sum(int(count or 1) for count in re.findall(r'conds="(\d+)"|coeff=', model.model_))


def _lightgbm() -> Any:
    from lightgbm import LGBMRegressor

    return LGBMRegressor(n_jobs=1, verbose=-1)


def _lightgbm_size(model: Any) -> float:
    """Splits and leaves."""
    return sum(2 * tree["num_leaves"] - 1 for tree in model.booster_.dump_model()["tree_info"])


class Entrant(NamedTuple):
    title: str
    make: Callable[[], Any]
    prepare: Callable[[pd.DataFrame, pd.DataFrame, np.ndarray], Prepared] = as_they_are
    size: Callable[[Any], float] = size_of
    package: str = "r2hybrid"


ENTRANTS = {
    "additive": Entrant("additive rules", AdditiveR2Regressor),
    "committee": Entrant("committee of 10", partial(AdditiveR2Regressor, n_committees=10, n_jobs=2)),
    "r2": Entrant("R²", R2Regressor),
    "m5": Entrant("M5", baselines.M5Regressor),
    "cubist": Entrant("Cubist", _cubist, for_cubist, _cubist_size, "cubist"),
    "cubist20": Entrant("Cubist, 20 committees", partial(_cubist, n_committees=20), for_cubist, _cubist_size, "cubist"),
    "lightgbm": Entrant("LightGBM", _lightgbm, with_plain_names, _lightgbm_size, "lightgbm"),
}
