"""The rule learners by their names on the command line."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option

from r2hybrid.errors import R2Error

if TYPE_CHECKING:
    from r2hybrid.estimators.base import RuleRegressor

_LEAST_DETAIL, _MOST_DETAIL = 0.001, 1000


def _checked_detail(value: float | None) -> float | None:
    """An option's own `min` and `max` let NaN through."""
    if value is not None and not _LEAST_DETAIL <= value <= _MOST_DETAIL:
        raise BadParameter(f"{value:g} is not a number from {_LEAST_DETAIL} to {_MOST_DETAIL}.")
    return value


Background = Annotated[Path | None, Option(metavar="FILE", help="A Prolog file of features, concepts and constraints.")]
MaxRules = Annotated[int | None, Option(min=1, metavar="N", help="At most this many additive rules.")]
Detail = Annotated[
    float | None,
    Option(
        metavar="NUMBER",
        callback=_checked_detail,
        help="Below 1, a shorter additive theory; above 1, a longer and closer one.",
    ),
]
Committees = Annotated[int, Option(min=1, max=1000, metavar="N", help="Average this many additive theories.")]


class Learner(StrEnum):
    ADDITIVE = "additive"
    R2 = "r2"
    R2_NUMERIC = "r2-numeric"


def estimator(
    learner: Learner,
    background: Path | None,
    max_rules: int | None = None,
    detail: float | None = None,
    committees: int = 1,
    jobs: int | None = None,
) -> "RuleRegressor":
    if learner is not Learner.ADDITIVE and (max_rules or detail or committees > 1):
        raise R2Error("--max-rules, --detail and --committees need --learner additive.")
    if learner is Learner.R2_NUMERIC and background:
        raise R2Error("--background is a Prolog program, so it needs --learner additive or r2.")
    from r2hybrid import AdditiveR2Regressor, R2Regressor

    if learner is Learner.ADDITIVE:
        return AdditiveR2Regressor(max_rules, committees, background, jobs, detail=detail or 1.0)
    return R2Regressor("prolog" if learner is Learner.R2 else "numeric", background=background)
