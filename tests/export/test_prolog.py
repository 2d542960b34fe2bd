"""The exported file, in a plain `swipl`."""

import subprocess

import numpy as np
import pandas as pd
import pytest
from theories import AWKWARD_NAMES, random_rows, random_theory

from r2hybrid import AdditiveR2Regressor, R2Regressor, datasets
from r2hybrid.bridge.locate import environment, swipl
from r2hybrid.bridge.terms import atom
from r2hybrid.data.schema import Nominal, Numeric
from r2hybrid.export.prolog import to_prolog
from r2hybrid.export.prolog_terms import example_facts
from r2hybrid.query.session import query
from r2hybrid.theory.features import Feature, Operation
from r2hybrid.theory.rules import Concept, Factor, Interval, Limit, Missing, Model, OneOf, Rule, Term
from r2hybrid.theory.theory import Theory

TARGET = Numeric("y", 0.0, 0.0, 10.0, 1.0)
PRINT_PREDICTIONS = "forall(example(_, Case, _), (predict(Case, Y), print(Y), nl))"


def run_swipl(folder, goal, *files, locale="C"):
    """What the goal prints. Anything on standard error, such as a warning, fails the test."""
    command = [swipl(), "-q", "-f", "none", "-g", goal, "-t", "halt", *files]
    done = subprocess.run(command, cwd=folder, env={**environment(), "LC_ALL": locale}, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def assert_same_predictions(folder, theory, rows, locale="C"):
    (folder / "model.pl").write_text(to_prolog(theory) + "".join(example_facts(theory, rows, None)), encoding="utf-8")
    printed = np.array(run_swipl(folder, PRINT_PREDICTIONS, "model.pl", locale=locale).split(), float)
    np.testing.assert_allclose(printed, theory.predict(rows), rtol=0, atol=1e-9 * theory.target.spread)


def summed(attributes, *rules, **options):
    return Theory(TARGET, tuple(attributes), tuple(Rule(*rule, 1, 0.5) for rule in rules), "sum", **options)


@pytest.mark.parametrize("seed", range(24))
def test_random_theories_predict_as_in_python(seed, tmp_path):
    rng = np.random.default_rng(seed)
    theory = random_theory(rng, awkward=seed % 4 > 0, n_rules=8)
    assert_same_predictions(tmp_path, theory, random_rows(theory, rng, 150), locale=("C", "C.UTF-8")[seed % 2])


@pytest.mark.parametrize("seed", range(16))
def test_effects_and_parts_of_dates_predict_as_in_python(seed, tmp_path):
    rng = np.random.default_rng(seed)
    combination = "sum" if seed % 4 else None
    theory = random_theory(rng, combination=combination, awkward=seed % 3 > 0, effects=True, calendar=seed % 2 == 0)
    assert_same_predictions(tmp_path, theory, random_rows(theory, rng, 150))


@pytest.mark.parametrize("learner", [AdditiveR2Regressor(n_committees=3), R2Regressor(conflict="weighted")], ids=repr)
def test_learned_theories_predict_as_in_python(learner, tmp_path):
    theory = learner.fit(*datasets.make("NL1", n=300, seed=0)).theory_
    assert_same_predictions(tmp_path, theory, random_rows(theory, np.random.default_rng(0), 200))


def test_no_name_is_read_as_an_operator_or_a_constant(tmp_path):
    operators = run_swipl(tmp_path, "forall(current_op(_, _, Name), writeln(Name))").split()
    names = sorted({*AWKWARD_NAMES, *operators, "none", "otherwise", "x", "nan", "random", "{}", "", "\0"})
    rules = [
        (
            (Interval(name, 0.25), Missing(name, negated=True)),
            Model(1.0, (Term(2.0, (Factor(name), Factor(name))), Term(-1.0, (Factor(name, -1.0),))), (Limit(name, 0),)),
        )
        for name in names
    ]
    features = [
        Feature(Numeric(f"from {name}", 0.0, 0.0, 1.0, 1.0), Operation("*", (name, Operation("-", (name,)))))
        for name in names
    ]
    rules += [((), Model(0.0, (Term(1.0, (Factor(feature.attribute.name),)),))) for feature in features]
    theory = summed([Numeric(name, 0.5, 0.0, 1.0, 0.3) for name in names], *rules, features=tuple(features))
    assert_same_predictions(tmp_path, theory, random_rows(theory, np.random.default_rng(0), 20))


@pytest.mark.parametrize(
    "expression",
    [
        Operation("/", ("a", "b")),
        Operation("**", ("a", "b")),
        Operation("log", ("a",)),
        Operation("sqrt", ("a",)),
        Operation("min", (Operation("exp", ("a",)), "b")),
        Operation("**", (Operation("/", (1.0, "a")), 0.0)),
    ],
    ids=lambda expression: expression.operator,
)
def test_features_are_undefined_where_they_are_in_python(expression, tmp_path):
    model = Model(0.0, (Term(1.0, (Factor("f"),)),), (Limit("f", -50.0, 50.0),))
    columns = [Numeric(name, 1.0, -2.0, 2.0, 1.0) for name in "ab"]
    feature = Feature(Numeric("f", 7.0, 0.0, 9.0, 1.0), expression)
    theory = summed(columns, ((), model), ((Missing("f"),), Model(100.0)), features=(feature,))
    values = [0.0, -0.0, 1.0, -1.0, 0.5, -2.0, 3.0, 240.0, 800.0, -801.0, 1e-300, 1e100, np.nan]
    assert_same_predictions(tmp_path, theory, pd.MultiIndex.from_product([values] * 2, names=["a", "b"]).to_frame())


def test_a_theory_without_inputs_answers_every_question():
    theory = summed([Numeric("a", 0.0, 0.0, 1.0, 0.5)], ((), Model(4.0)))
    (found,) = query(theory, "predict([a=3], Y), bounds([a > 0.5], Low, High), \\+ monotonicity_violation(_, _, _, _)")
    assert found == pytest.approx({"Y": 4, "Low": 4, "High": 4})
    assert not list(query(theory, "counterfactual([], at_least(5), [a], _)"))


def test_rules_come_first_and_read_as_rules():
    columns = [
        Numeric("weight", 2800.0, 1600.0, 5100.0, 850.0, has_missing=True),
        Nominal("origin", ("japan", "usa", None), None),
        Numeric("sold", 19000.0, 18000.0, 20000.0, 300.0, is_date=True),
    ]
    heavy = (Interval("weight", 3200.0, 4000.0), OneOf("origin", ("usa", None)))
    recent = (Missing("weight", negated=True), Concept("recent", (Interval("sold", 19000.0),), negated=True))
    model = Model(4.1, (Term(-0.002, (Factor("weight"),)), Term(0.5, (Factor("sold", 19000.5),) * 2)))
    text = " ".join(to_prolog(summed(columns, (heavy, model), (recent, Model(-1.0)))).split())
    rules = text[: text.index("The rest of this file")]
    assert (
        "theory_rule(1, [weight > 3200, weight =< 4000, origin in [usa, missing(origin)]], "
        "4.1 - 0.002*weight + 0.5*(sold - '2022-01-08 12:00')^2)."
    ) in rules
    assert "theory_rule(2, [not(missing(weight)), not(recent)], -1)." in rules
    assert "concept(recent, [sold > '2022-01-08'])." in rules


@pytest.mark.parametrize(
    ("levels", "given", "cell"),
    [
        (("4", "6"), "4", 4),
        (("4", "6"), "4.0", 4.0),
        (("4", "6"), '"4"', "4"),
        (("4.5", "6"), "4.5", 4.5),
        (("007", "8"), "7", 7),
        (("false", "true"), "false", False),
        (("false", "true"), "0", 0),
        (("false", "true"), "'FALSE'", "FALSE"),
    ],
)
def test_a_level_may_be_given_as_python_would_take_it(levels, given, cell):
    theory = summed([Nominal("kind", levels, levels[1])], ((OneOf("kind", levels[:1]),), Model(1.0)))
    expected = theory.predict(pd.DataFrame({"kind": [cell]}))[0]
    assert list(query(theory, f"predict([kind = {given}], Y)")) == [{"Y": expected}]


def test_a_level_may_differ_in_case_and_padding_in_any_locale(tmp_path):
    levels = ("Yes", "a", "A", " padded ", "École", "οδος", "i̇z", "straße", "iş", "kelvin", "other")
    given = ["yes", " YES\t", "\xa0yes\u3000", "y es", "a", "A", "a ", "PADDED", "éCOLE", "ecole", "ΟΔΟΣ", "οδοσ"]
    given += ["İZ", "İŞ", "IŞ", "STRASSE", "STRAẞE", "\u212aelvin", ""]
    rules = [((OneOf("kind", (level,)),), Model(float(position))) for position, level in enumerate(levels)]
    theory = summed([Nominal("kind", levels, "other")], *rules)

    def meant(value):
        alike = [level for level in levels if level.strip().lower() == value.strip().lower()]
        return value if value in levels else alike[0] if len(alike) == 1 else "other"

    facts = "".join(f"example(0, [kind = {atom(value)}], 0).\n" for value in given)
    (tmp_path / "model.pl").write_text(to_prolog(theory) + facts, encoding="utf-8")
    for locale in ("C", "C.UTF-8"):
        printed = run_swipl(tmp_path, PRINT_PREDICTIONS, "model.pl", locale=locale).split()
        assert [levels[int(float(text))] for text in printed] == [meant(value) for value in given]
    assert_same_predictions(tmp_path, theory, pd.DataFrame({"kind": given}))


def test_a_file_edited_by_hand_loads_again_and_later_modules_stay_modules(tmp_path):
    text = to_prolog(summed([Numeric("a", 0.0, 0.0, 1.0, 1.0)], ((), Model(1.5, (Term(1.0, (Factor("a"),)),)))))
    (tmp_path / "model.pl").write_text(text, encoding="utf-8")
    (tmp_path / "edited.pl").write_text(text.replace("1.5 + 1*a", "2.5 + 2*a"), encoding="utf-8")
    (tmp_path / "own.pl").write_text(":- module(own, []).\nsecret.\n")
    show = "predict([a=1], Y), bounds([], Low, _), format('~1f ~1f ', [Y, Low])"
    goal = f"forall(({show}), true), rename_file('edited.pl', 'model.pl'), consult(model), {show}"
    assert run_swipl(tmp_path, f"{goal}, use_module(own), own:secret, \\+ current_predicate(secret/0)", "model.pl") == (
        "2.5 1.5 4.5 2.5 "
    )


def test_two_files_in_two_modules_never_mix_and_a_file_loads_twice(tmp_path):
    for name, value in [("one", 1.5), ("two", 2.5)]:
        theory = summed([Numeric(name, 0.0, 0.0, 1.0, 1.0)], ((), Model(value, (Term(1.0, (Factor(name),)),))))
        (tmp_path / f"{name}.pl").write_text(to_prolog(theory), encoding="utf-8")
    ask = "a:predict([], A), b:predict([], B), a:bounds([], _, C), b:bounds([], _, D)"
    ask += ", format('~2f ~2f ~2f ~2f', [A, B, C, D])"
    assert run_swipl(tmp_path, f"a:consult(one), b:consult(two), a:consult(one), {ask}") == "1.50 2.50 2.50 3.50"


def test_the_library_calls_nothing_that_it_lacks(tmp_path):
    (tmp_path / "model.pl").write_text(to_prolog(random_theory(np.random.default_rng(0))), encoding="utf-8")
    assert run_swipl(tmp_path, "list_undefined", "model.pl") == ""


def test_text_never_becomes_code(tmp_path):
    hostile = "x'). :- writeln(ran). %\n:- writeln(ran).\n\\"
    theory = Theory(
        Numeric(hostile + "y", 0.0, 0.0, 1.0, 1.0),
        (Nominal(hostile, (hostile, "other"), "other"),),
        (Rule((Concept(hostile, (OneOf(hostile, (hostile,)),)),), Model(1.0), 1, 0.0),),
        "sum",
    )
    assert_same_predictions(tmp_path, theory, pd.DataFrame({hostile: [hostile, "other"]}))
    assert list(query(theory, f"attribute({atom(hostile)}, Type)")) == [{"Type": "nominal"}]
