"""The rule learners by their names on the command line."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from r2hybrid.errors import R2Error

if TYPE_CHECKING:
    from r2hybrid.estimators.base import RuleRegressor

Background = Annotated[Path | None, Option(metavar="FILE", help="A Prolog file of features, concepts and constraints.")]
MaxRules = Annotated[int | None, Option(min=1, metavar="N", help="At most this many additive rules.")]
Committees = Annotated[int, Option(min=1, max=1000, metavar="N", help="Average this many additive theories.")]


class Learner(StrEnum):
    ADDITIVE = "additive"
    R2 = "r2"
    R2_NUMERIC = "r2-numeric"


def estimator(
    learner: Learner,
    background: Path | None,
    max_rules: int | None = None,
    committees: int = 1,
    jobs: int | None = None,
) -> "RuleRegressor":
    if learner is not Learner.ADDITIVE and (max_rules or committees > 1):
        raise R2Error("--max-rules and --committees need --learner additive.")
    if learner is Learner.R2_NUMERIC and background:
        raise R2Error("--background is a Prolog program, so it needs --learner additive or r2.")
    from r2hybrid import AdditiveR2Regressor, R2Regressor

    if learner is Learner.ADDITIVE:
        return AdditiveR2Regressor(max_rules, committees, background, jobs)
    return R2Regressor("prolog" if learner is Learner.R2 else "numeric", background=background)
