"""Readable regression rules: Prolog searches, Python fits.

Names load on first use, so that predicting from a saved theory never waits for scikit-learn, numba or Prolog.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from r2hybrid import baselines
    from r2hybrid.data import datasets
    from r2hybrid.data.reading import read_table
    from r2hybrid.estimators.additive import AdditiveR2Regressor
    from r2hybrid.estimators.loading import load
    from r2hybrid.estimators.r2 import R2Regressor
    from r2hybrid.evaluation import metrics, plots
    from r2hybrid.evaluation.comparison import compare
    from r2hybrid.evaluation.report import report_html

__all__ = [
    "AdditiveR2Regressor",
    "R2Regressor",
    "baselines",
    "compare",
    "datasets",
    "load",
    "metrics",
    "plots",
    "read_table",
    "report_html",
]

_MODULES = {
    "baselines": "baselines",
    "datasets": "data.datasets",
    "metrics": "evaluation.metrics",
    "plots": "evaluation.plots",
}
_MEMBERS = {
    "AdditiveR2Regressor": "estimators.additive",
    "R2Regressor": "estimators.r2",
    "compare": "evaluation.comparison",
    "load": "estimators.loading",
    "report_html": "evaluation.report",
    "read_table": "data.reading",
}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__name__}.{_MODULES[name]}")
    if name in _MEMBERS:
        return getattr(import_module(f"{__name__}.{_MEMBERS[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
