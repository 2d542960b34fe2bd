"""Which known level a new value counts as, and what is said when it is none."""

import warnings

import numpy as np
import pandas as pd
import pytest

from r2hybrid import R2Regressor
from r2hybrid.data.levels import level_matcher
from r2hybrid.errors import DataWarning
from r2hybrid.evaluation.comparison import compare

X = pd.DataFrame({"garage": ["no", "no", "yes"] * 20 + ["shared"]})
Y = np.where(X.garage == "yes", 10.0, 0.0)


@pytest.mark.parametrize(
    ("text", "level"),
    [("Yes", "yes"), (" YES\t", "yes"), ("a", "a"), ("A", "A"), (" a", None), ("Padded", " padded"), ("ye s", None)],
)
def test_case_and_padding_count_only_where_they_tell_levels_apart(text, level):
    assert level_matcher(["yes", "a", "A", " padded", None])(text) == level


@pytest.mark.filterwarnings("error")
def test_another_case_is_the_same_level():
    model = R2Regressor(engine="numeric").fit(X, Y)
    assert model.predict(pd.DataFrame({"garage": ["Yes", " yes ", "NO", None]})) == pytest.approx([10, 10, 0, 0])


def test_an_unseen_level_is_reported_once_and_never_by_cross_validation():
    with warnings.catch_warnings(action="error", category=DataWarning):
        model = R2Regressor(engine="numeric", intervals=True).fit(X, Y)
    with warnings.catch_warnings(record=True, action="always") as caught:
        compare({"r2": R2Regressor(engine="numeric")}, X, Y, cv=3)
        model.predict_interval(pd.DataFrame({"garage": ["yes", "maybe", "perhaps"]}))
    assert [str(warning.message) for warning in caught] == [
        "Column 'garage', row 1: the model does not know 'maybe'. Unknown levels count as 'no'."
    ]
