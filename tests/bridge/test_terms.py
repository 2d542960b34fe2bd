from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from r2hybrid.bridge.engine import run
from r2hybrid.bridge.terms import decode, encode
from r2hybrid.errors import PrologError

atoms = st.text(st.characters(exclude_categories=["Cs", "Cn"]), max_size=6) | st.sampled_from(
    ["[]", "{}", "-", ",", "|", "'", "a b", "X", "é", "+é", "halt.", "1", "\\x41\\"]
)
terms = st.recursive(
    st.integers() | st.floats(allow_nan=False, allow_infinity=False) | atoms,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.builds(lambda name, rest: (name, *rest), atoms, st.lists(inner, min_size=1, max_size=3))
    ),
    max_leaves=12,
)


@given(terms)
def test_a_term_survives_the_trip_through_prolog(term):
    assert run("r2_bridge", ("=", ("f", term))) == ("f", term)


@given(terms, st.data())
def test_a_truncated_term_is_an_error(term, data):
    text = encode(("f", term))
    with pytest.raises(PrologError, match="no whole ground term"):
        decode(text[: data.draw(st.integers(0, len(text) - 1).filter(lambda n: n != len("'f'")))])


@given(terms, st.data())
def test_a_damaged_term_is_an_error_or_some_other_term(term, data):
    text = encode(("f", term))
    place = data.draw(st.integers(0, len(text) - 1))
    damaged = text[:place] + data.draw(st.text("[](),'\\ X_.e-0\0", max_size=2)) + text[place + 1 :]
    with suppress(PrologError):
        read = decode(damaged)
        assert decode(encode(read)) == read


@pytest.mark.parametrize(
    "text", ["", "[1,]", "[,1]", "f()", "[1 2]", "f(_123)", "[1)", "1,2", "[a|b]", "1.0e999", "'\\x110000\\'"]
)
def test_malformed_text_is_refused(text):
    with pytest.raises(PrologError):
        decode(text)


@pytest.mark.parametrize("value", [float("inf"), float("nan"), None, ("lonely",), {"a": 1}])
def test_what_prolog_cannot_hold_is_refused(value):
    with pytest.raises(PrologError, match="cannot be sent"):
        encode([value])
