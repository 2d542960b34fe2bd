import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from r2hybrid import datasets


@pytest.mark.parametrize(
    ("name", "columns", "linear_mad"), [("L1", 1, 3.6), ("L2", 4, 9.6), ("NL1", 5, 1.1), ("NL2", 3, 12)]
)
def test_sets_are_seeded_and_as_hard_as_described(name, columns, linear_mad):
    X, y = datasets.make(name, n=5000, seed=1)
    assert X.shape == (5000, columns)
    assert y.equals(datasets.make(name, n=5000, seed=1)[1])
    assert not y.equals(datasets.make(name, n=5000, seed=2)[1])
    assert np.abs(LinearRegression().fit(X, y).predict(X) - y).mean() == pytest.approx(linear_mad, rel=0.15)


def test_an_unknown_set_lists_the_known_ones():
    with pytest.raises(ValueError, match="L1, L2, NL1, NL2"):
        datasets.make("L3")
