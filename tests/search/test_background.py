import numpy as np
import pandas as pd
import pytest

from r2hybrid import AdditiveR2Regressor, R2Regressor, load
from r2hybrid.errors import BackgroundError
from r2hybrid.theory.rules import Concept, Interval, OneOf

pytestmark = pytest.mark.filterwarnings("error")
both = pytest.mark.parametrize("learner", [AdditiveR2Regressor, R2Regressor])

DESIGN = """
feature(power_to_weight, horsepower / weight).
feature(log(A), log(A)) :- attribute(A, numeric).
concept(imported, [origin in [europe, japan]]).
forbid(condition(model_year)).
forbid(term(weight)).
forbid(rule(Conditions)) :- memberchk(weight > _, Conditions), memberchk(origin in _, Conditions).
known_rule([cylinders =< 4, imported]).
"""


@pytest.fixture
def background(tmp_path):
    def write(text):
        path = tmp_path / "it's known ö.pl"
        path.write_text(text, encoding="utf-8")
        return path

    return write


@both
def test_the_theory_obeys_the_file_and_then_does_without_it(learner, cars, background, tmp_path):
    X, y = cars
    path = background(DESIGN)
    model = learner(background=path, intervals=True).fit(X, y)
    imported = Concept("imported", (OneOf("origin", ("europe", "japan")),))
    known = [rule for rule in model.theory_.rules if rule.conditions == (Interval("cylinders", None, 4), imported)]
    assert [rule.coverage for rule in known] == [((X.cylinders <= 4) & (X.origin != "usa")).sum()]
    for rule in model.theory_.all_rules:
        assert "model_year" not in [test.attribute for test in rule.tests]
        assert "weight" not in rule.model.attributes
    assert "cylinders <= 4 AND imported" in str(model.theory_)
    assert "log(weight)" in str(model.theory_)
    model.save(tmp_path / "model.json")
    path.unlink()
    np.testing.assert_array_equal(load(tmp_path / "model.json").predict(X), model.predict(X))


@both
def test_a_forbidden_pair_of_conditions_never_appears(learner, background):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((1500, 3)), columns=["a", "b", "c"])
    y = 10 * ((X.a > 0.5) & (X.b > 0.5)) + rng.normal(0, 0.5, 1500)

    def has_pair(model):
        return any({"a", "b"} <= {c.attribute for c in rule.conditions} for rule in model.theory_.rules)

    path = background("forbid(rule(Cs)) :- member(A, Cs), arg(1, A, a), member(B, Cs), arg(1, B, b).")
    assert has_pair(learner().fit(X, y))
    assert not has_pair(learner(background=path).fit(X, y))


@both
def test_an_undefined_feature_is_missing(learner, background):
    rng = np.random.default_rng(1)
    X = pd.DataFrame({"a": rng.uniform(1, 9, 400), "b": rng.integers(0, 6, 400)})
    y = np.where(X.b == 0, -20, X.a / X.b.clip(1))
    text = "feature(ratio, a / b).\nforbid(condition(b)).\nforbid(term(b))."
    model = learner(background=background(text)).fit(X, y)
    assert "ratio is" in str(model.theory_)
    np.testing.assert_allclose(model.predict(pd.DataFrame({"a": [3, 3], "b": [0, 2]})), [-20, 1.5], atol=0.01)


@both
def test_a_known_rule_keeps_its_own_bounds(learner, cars, background):
    X, y = cars
    model = learner(background=background("known_rule([weight < 3001.5, origin = usa, cylinders >= 6]).")).fit(X, y)
    assert "cylinders >= 6 AND weight < 3001.5 AND origin = usa" in str(model.theory_)
    assert ((X.cylinders >= 6) & (X.weight < 3001.5) & (X.origin == "usa")).sum() in [
        r.coverage for r in model.theory_.rules
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("% fine\nfeature(a, weight +).", r"\.pl:2: Syntax error"),
        ("\n\nfeature(a, wieght * 2).", r"\.pl:3: .*no attribute 'wieght'.*'weight'"),
        ("concept(c, [origin in [europa]]).", r"\.pl:1: .*no level 'europa'.*'europe'"),
        ("\nforbid(term(wait)).", r"\.pl:2: .*no attribute 'wait'"),
        ("forbid(rule(C)) :- memberchk(wieght > _, C).", "no attribute 'wieght'"),
        ("forbid(weight).", "none of condition"),
        ("feature(a, origin + 1).", "'origin' is nominal"),
        ("feature(a, shell(weight)).", "none of the functions"),
        ("feature(weight, weight * 2).", "is taken"),
        ("feature(a, b + 1).\nfeature(b, a + 1).", "refers to itself"),
        ("feature(a, _).", "unbound variable"),
        ("\nfeature(a, weight) :- helper.", r"\.pl:2: .*helper/0"),
        ("feature(f(N), weight * N) :- between(1, inf, N).", "more than 10,000"),
        ("known_rule([weight > 1.0e6]).", "no training row"),
        ("known_rule([heavy]).", "heavy is no condition"),
        ("% nothing", "gives no feature/2"),
        (":- halt.", "halted"),
        (":- abort.", "halted|abort"),
        ("\nforbid(term(_*_)).", r"\.pl:2: forbid\(term\(_\*_\)\) matches no name"),
        ("forbid(term(weight)). forbid(term(_*_)).", "matches no name"),
        ("\nforbid(rule(C)) :- sumlist(C, _).", r"\.pl:2: "),
        (":- module(own, [forbid/1]).\nforbid(term(weight)).", "module own has no effect"),
        ('forbid(condition("weight")).', r"\.pl:1: .*no attribute"),
        ("forbid(term(A)) :- member(A, [weight, horspower]).", "no attribute 'horspower'"),
        ("forbid(term(weight)).\nforbid(term(A)) :- attribute(A, numerical).", r"\.pl:2: .*matches no name"),
        ("forbid(X) :- banned(X).\nbanned(weight).", r"\.pl:1: .*none of condition"),
        ("forbid(term(weight)).\nknown_rule([origin = usa], 5000).", r"\.pl:2: .*known_rule/2.*known_rule/1"),
        ("forbid(term(weight)).\nfeatures(a, weight).", r"\.pl:2: nothing calls features/2.*feature/2"),
        (":- dynamic forbids/1.\nforbids(term(weight)).\nforbid(term(origin)).", r"\.pl:2: nothing calls forbids/1"),
        ("forbid(term(A)) :- bad(A).\nbad(weight).\nbad(origin, usa).", r"\.pl:3: nothing calls bad/2"),
        ("forbid(term(weight)).\nping :- pong.\npong :- ping.", r"\.pl:2: nothing calls ping/0"),
        ("forbid(term(weight)).\nuser:forbid(term(origin)).", r"\.pl:2: .*module user"),
        ("\nfeature(log(A), log(A)) :- attribute(A, number).", r"\.pl:2: .*no solution"),
        ("known_rule([]).", "at least one condition"),
        ("\nforbid(rule(C)) :- memberchk(weight >= _, C).", r"\.pl:2: .*no condition ever matches weight>=_"),
        ("forbid(rule(C)) :- memberchk(weight > T, C), T > 9, memberchk(origin = usa, C).", "ever matches origin=usa"),
        ("forbid(rule(C)) :- bad(B), memberchk(B, C).\nbad(weight < _).", "ever matches weight<_"),
        ("forbid(rule(C)) :- member(_ < _, C).", "ever matches _<_"),
        ("forbid(rule(C)) :- memberchk(not(weight > _), C).", "ever matches not"),
        ("concept(heavy, [weight > 9]).\nforbid(rule(C)) :- memberchk(haevy, C).", "ever matches haevy.*'heavy'"),
        ("forbid(rule(C)) :- memberchk(weight > 3000, C).", "none is 3000. Match weight > T"),
        ("forbid(rule(C)) :- memberchk(cylinders > 4.123, C).", "none is 4.123"),
        ("forbid(rule(C)) :- memberchk(origin > _, C).", "'origin' is nominal"),
        ("forbid(rule(C)) :- memberchk(cylinders in _, C).", "'cylinders' is numeric"),
        ("forbid(rule(C)) :- memberchk(missing(origin), C).", "missing level"),
        ("forbid(rule(C)) :- memberchk(origin in usa, C).", r"write \[usa\]"),
        ("forbid(rule(C)) :- memberchk(origin in [usa, japan], C).", r"order \[japan,usa\]"),
        ("forbid(rule(C)) :- memberchk(origin in L, C), memberchk(ussa, L).", "no level 'ussa'"),
        ("forbid(rule([origin in _, weight > _])).", r"order \[weight>_,origin in _\]"),
        ("forbid(rule(weight > _)).", "are a list"),
        ("deep(s(X)) :- deep(X), true(X).\nfeature(a, weight) :- deep(_).", r"\.pl:2: this does not finish"),
        ("loop :- loop.\n\n:- loop.", r"\.pl:3: this does not finish"),
        ("forbid(rule(_)) :- atom_length(_, _).", r"\.pl:1: .*instantiated"),
    ],
)
def test_a_fault_names_its_place(text, message, cars, background):
    with pytest.raises(BackgroundError, match=message):
        AdditiveR2Regressor(background=background(text)).fit(*cars)


def test_a_column_with_a_capital_is_not_taken_for_any_column(cars, background):
    X, y = cars
    with pytest.raises(BackgroundError, match=r"\.pl:1: Weight is a variable.*'Weight'"):
        R2Regressor(background=background("forbid(term(Weight)).")).fit(X.rename(columns={"weight": "Weight"}), y)


@pytest.mark.parametrize(
    "text",
    [
        "forbid(rule(C)) :- member(One, C), on(One, weight).\n"
        "on(A > _, A). on(A >= _, A). on(A =< _, A). on(A in _, A). on(A, A). on(not(C), A) :- on(C, A).",
        "forbid(rule(C)) :- include(is_heavy, C, [_|_]).\nis_heavy(C) :- arg(1, C, weight).",
        "forbid(rule(C)) :- attribute(A, _), (memberchk(A > T, C) ; memberchk(A =< T, C)), T >= 1000.",
        "forbid(rule(C)) :- phrase(heavy, C, _).\nheavy --> [weight > _] ; [weight =< _] ; [_], heavy.",
        ":- table bad/1.\nbad(weight).\nforbid(condition(A)) :- bad(A).",
        "ban(A) :- assertz(forbid(condition(A))).\n:- maplist(ban, [weight]).",
        "check(heavy).\nheavy(weight).\nforbid(condition(A)) :- check(Test), call(Test, A).",
        ":- public is_bad/1.\nis_bad(weight).\nforbid(condition(A)) :- atom_concat(is_, bad, P), call(P, A).",
        "forbid(condition(origin)) :- !, fail.\nforbid(condition(A)) :- A \\== cylinders.",
        "forbid(condition(weight)).\nforbid(condition(A)) :- sub_atom(A, 0, _, _, wei).",
        "feature(f(a), weight).\nforbid(condition(f(_))).\nforbid(condition(weight)).",
    ],
)
def test_a_files_own_helpers_are_obeyed(text, background):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"weight": rng.uniform(1500, 5000, 300), "cylinders": rng.integers(3, 9, 300), "origin": "usa"})
    y = 10 * (X.weight > 3000) + 5 * (X.cylinders > 5) + rng.normal(0, 0.1, 300)
    theory = AdditiveR2Regressor(background=background(text)).fit(X, y).theory_
    assert {test.attribute for rule in theory.rules for test in rule.tests} == {"cylinders"}


def visits():
    """Eight weeks of hours, with more visits in the evening and at the weekend."""
    seen = pd.date_range("2024-01-01", periods=8 * 7 * 24, freq="h")
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"seen": seen, "rain": rng.random(len(seen))})
    return X, 5.0 * (seen.hour > 17) + 3.0 * (seen.day_of_week > 4) + X.rain + rng.normal(0, 0.1, len(seen))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("feature(late, hour(seen) * 2).", "cannot be part of an expression"),
        ("feature(late, 'hour(seen)' * 2).", "cannot be part of an expression"),
        ("feature(next_day, weekday(seen + 1)).", "cannot be part of an expression"),
        ("forbid(rule(C)) :- memberchk('hour(seen)' > _, C).", r"in quotes. Write hour\(seen\)"),
        ("forbid(rule(C)) :- memberchk(weekday(seen) in ['Sundy'], C).", "no level 'Sundy'"),
        ("forbid(term(hour(rain))).", "no attribute"),
    ],
)
def test_a_misused_part_of_a_date_is_a_fault(text, message, background):
    with pytest.raises(BackgroundError, match=message):
        AdditiveR2Regressor(background=background(text)).fit(*visits())


def test_bans_and_known_rules_reach_the_parts_of_a_date(background):
    def used(text):
        theory = AdditiveR2Regressor(background=background(text)).fit(*visits()).theory_
        return {name for rule in theory.rules for name in rule.attributes}

    assert used("forbid(term(rain)).") >= {"hour(seen)", "weekday(seen)"}
    assert used("forbid(term(seen)).\nforbid(condition(seen)).") <= {"rain"}
    assert "weekday(seen)" not in used("forbid(rule(C)) :- memberchk(weekday(seen) in _, C).")
    assert "day_of_year(seen)" in used("known_rule([day_of_year(seen) > 40]).")


@pytest.mark.parametrize("ban", ["forbid(condition(origin)).", "forbid(rule(C)) :- memberchk(origin in _, C)."])
def test_a_table_of_levels_does_not_get_round_a_ban(ban, cars, background):
    X, y = cars
    theory = AdditiveR2Regressor(background=background(ban)).fit(X, y + 20 * (X.origin == "usa")).theory_
    assert "origin" not in [attribute.name for attribute in theory.inputs]


@pytest.mark.parametrize("level", ["europe", "japan", "usa"])
def test_a_ban_on_any_one_level_bans_the_table(level, cars, background):
    X, y = cars
    ban = f"forbid(rule(C)) :- memberchk(origin in [{level}], C)."
    theory = AdditiveR2Regressor(background=background(ban)).fit(X, y + 20 * (X.origin == "usa")).theory_
    assert "origin" not in [effect.attribute for effect in theory.rules[0].model.effects]


def test_the_numeric_engine_refuses_a_file(cars, background):
    with pytest.raises(BackgroundError, match='engine="prolog"'):
        R2Regressor(engine="numeric", background=background(DESIGN)).fit(*cars)
