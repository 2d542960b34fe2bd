"""The five rivals of Torgo (1995). All take numbers, categories, dates and missing values.

`PAPER` maps the paper's names to unfitted estimators. Clone one before you fit it, as `compare` does.
"""

from r2hybrid.baselines.regressors import PAPER, LinearRegressor, M5Regressor, NearestRegressor

__all__ = ["PAPER", "LinearRegressor", "M5Regressor", "NearestRegressor"]
