import inspect
import pickle
import re
from decimal import Decimal
from graphlib import TopologicalSorter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from r2hybrid.data.schema import Numeric
from r2hybrid.theory.decimals import simplest_between
from r2hybrid.theory.rules import Factor, Interval, Model, Rule, Term
from r2hybrid.theory.theory import Theory

X = Numeric("x", 5.0, 0.0, 10.0, 3.0)
OVERLAPPING = Theory(
    target=replace(X, name="y"),
    attributes=(X,),
    rules=(
        Rule((Interval("x", 2.0, 6.0),), Model(10.0), 40, 3.0),
        Rule((Interval("x", 4.0),), Model(0.0, (Term(4.0, (Factor("x"),)),)), 60, 1.0),
    ),
    combination="best",
    fallback=Rule((), Model(-1.0), 100, 0.5),
)


@pytest.mark.parametrize(("conflict", "where_both_apply"), [("best", 20), ("average", 15), ("weighted", 17.5)])
def test_conflicts_and_the_fallback(conflict, where_both_apply):
    predictions = replace(OVERLAPPING, combination=conflict).predict(np.array([[2.0], [3], [5], [np.nan], [7]]))
    assert predictions == pytest.approx([-1, 10, where_both_apply, where_both_apply, 28])


def test_size_counts_bounds_and_coefficients():
    assert OVERLAPPING.size == (2 + 1) + (1 + 2) + 1


def test_a_theory_cannot_be_changed():
    with pytest.raises(AttributeError):
        OVERLAPPING.rules[0].model.intercept = 0.0


def test_a_theory_survives_pickling_and_prints_itself():
    OVERLAPPING.predict(np.zeros((1, 1)))
    copy = pickle.loads(pickle.dumps(OVERLAPPING))
    assert type(copy) is Theory
    assert copy == OVERLAPPING != replace(OVERLAPPING, combination="average")
    assert hash(copy) == hash(OVERLAPPING)
    assert copy.predict(np.array([[7.0]])) == [28]
    assert "2 < x <= 6" in str(copy) == repr(copy)
    assert "2 &lt; x &lt;= 6" in copy._repr_html_()


def test_no_modules_of_the_theory_import_each_other_in_a_circle():
    files = Path(inspect.getfile(Theory)).parent.glob("*.py")
    imports = {
        file.stem: re.findall(r"from r2hybrid\.theory(?:\.| import )(\w+)", file.read_text("utf-8")) for file in files
    }
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("ruleset") < order.index("lowering") < order.index("theory")


@given(st.integers(-(10**6), 10**6), st.integers(1, 3000), st.integers(-12, 8))
def test_no_decimal_in_a_gap_is_shorter_than_the_threshold(start, width, exponent):
    def digits(number):
        return len(Decimal(repr(number)).normalize().as_tuple().digits) if number else 0

    inside = [float(f"{steps}e{exponent}") for steps in range(start, start + width + 1)]
    low, high = inside[0], inside.pop()
    threshold = simplest_between(low, high, (low + high) / 2)
    assert low <= threshold < high
    assert digits(threshold) <= min(map(digits, inside))
