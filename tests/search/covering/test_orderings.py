"""An ordered category is cut only in its order."""

import numpy as np
import pytest

from r2hybrid import R2Regressor
from r2hybrid.data.schema import Nominal
from r2hybrid.search.training import Training

GRADES = ("poor", "fair", "good", "fine", "best", None)


def groups(means, is_ordered=True):
    """The sets of levels that the rules test."""
    rng = np.random.default_rng(0)
    levels = rng.integers(0, len(GRADES), 600)
    y = np.array(means)[levels] + rng.normal(0, 0.1, 600)
    grade = Nominal("grade", GRADES, None, is_ordered)
    hybrid, numeric = (
        R2Regressor(engine).learn(Training((grade,), levels[None].astype(float), "y", y, np.ones(600)))
        for engine in ("prolog", "numeric")
    )
    assert hybrid == numeric
    return {rule.conditions[0].levels for rule in hybrid.rules}


def test_levels_that_are_alike_but_apart_share_no_rule():
    means = [0, 0, 5, 0, 0, 5]
    assert groups(means, is_ordered=False) == {("poor", "fair", "fine", "best"), ("good", None)}
    assert {tuple(filter(None, group)) for group in groups(means)} - {()} == {GRADES[:2], ("good",), GRADES[3:5]}


@pytest.mark.parametrize(
    ("missing", "expected"), [(0, {(*GRADES[:2], None), GRADES[2:5]}), (5, {GRADES[:2], GRADES[2:]})]
)
def test_missing_goes_either_way(missing, expected):
    assert groups([0, 0, 5, 5, 5, missing]) == expected
