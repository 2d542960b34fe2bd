"""Queries from Python, and the shell."""

import math
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from theories import random_rows, random_theory

from r2hybrid.bridge.locate import environment, swipl
from r2hybrid.data.schema import Nominal, Numeric
from r2hybrid.errors import DataError, PrologError
from r2hybrid.export.prolog import to_prolog
from r2hybrid.query import worker
from r2hybrid.query.banner import sample_queries
from r2hybrid.query.session import query, solution_text
from r2hybrid.theory.rules import Factor, Interval, Model, OneOf, Rule, Term
from r2hybrid.theory.theory import Theory

THEORY = Theory(
    Numeric("mpg", 23.0, 9.0, 47.0, 8.0),
    (
        Numeric("weight", 3000.0, 1500.0, 5000.0, 800.0),
        Nominal("origin", ("japan", "usa"), "usa"),
        Numeric("sold", 19000.0, 18000.0, 20000.0, 300.0, is_date=True),
    ),
    (
        Rule((), Model(50.0, (Term(-1 / 128, (Factor("weight"),)),)), 400, 2.0),
        Rule((Interval("weight", 3200.0), OneOf("origin", ("usa",))), Model(2.0), 100, 1.0),
    ),
    "sum",
)
ROWS = pd.DataFrame(
    {"origin": ["usa", None, "mars"], "weight": [3840, 2560, None], "sold": pd.to_datetime(["2021-03-04", None, None])}
)


def ask(text, *table, theory=THEORY, **options):
    return list(query(theory, text, *table, **options))


def python(script, **options):
    """Another interpreter, in which `THEORY` and `ROWS` are known."""
    lead = f"import sys; sys.path[:0] = {[str(Path(__file__).parent), str(Path(__file__).parents[1])]}\n"
    command = [sys.executable, "-c", f"{lead}from test_session import *\n{script}"]
    return subprocess.Popen(command, text=True, stdout=subprocess.PIPE, **options)


def test_terms_become_plain_values():
    (found,) = ask("""
        A = 2, B is 2**70, C = -0.5, D = 'Größe 😀\\n', E = "text", F = [1, [], [a]], G = [a=1, b=x], H = f(x > 1),
        I = _, J is inf, K is 1 rdiv 4, L = [a=1, a=2], _Hidden = 1, M = f(M), N is nan.  % a comment
    """)
    assert math.isnan(found.pop("N")) and isinstance(found.pop("M"), str)
    assert found == {
        **{"A": 2, "B": 2**70, "C": -0.5, "D": "Größe 😀\n", "E": "text", "F": [1, [], ["a"]], "G": {"a": 1, "b": "x"}},
        **{"H": "f(x>1)", "I": None, "J": math.inf, "K": 0.25, "L": ["a=1", "a=2"]},
    }


def test_solutions_print_as_prolog():
    assert [solution_text(found) for found in ask("theory_rule(2, If, Then), Name = 'New York'")] == [
        "If = [weight>3200, origin in [usa]], Then = 2, Name = 'New York'"
    ]
    assert [solution_text(found) for found in ask("?- mentions(2, weight).")] == ["true"]
    assert ask("mentions(1, origin)") == []


def test_rows_become_examples():
    assert ask("example(Row, Case, Actual)", ROWS, pd.Series([20.5, 31, None])) == [
        {"Row": 1, "Case": {"weight": 3840, "origin": "usa", "sold": "2021-03-04"}, "Actual": 20.5},
        {"Row": 2, "Case": {"weight": 2560}, "Actual": 31},
        {"Row": 3, "Case": {"origin": "mars"}, "Actual": "missing"},
    ]
    predictions = [found["Y"] for found in ask("example(_, _Case, _), predict(_Case, Y)", ROWS[["weight", "origin"]])]
    assert predictions == THEORY.predict(ROWS).tolist()
    assert ask("example(_, _, _)") == []


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ((ROWS.rename(columns={"weight": "wieght"}),), "needs a column 'weight'"),
        ((ROWS, [1.0]), "3 rows, but y has 1"),
        ((ROWS, ["a", "b", "c"]), "finite numbers"),
        ((None, [1.0]), "pass X"),
        ((None, None, -1), "limit"),
    ],
)
def test_a_faulty_table_is_refused_at_once(table, message):
    with pytest.raises(DataError, match=message):
        query(THEORY, "true", *table)


def test_what_prolog_prints_reaches_python(capsys):
    assert ask("why([weight=3840]), write('no line end, é')") == [{}]
    assert capsys.readouterr().out.splitlines() == [
        "mpg is predicted as 22.",
        "  origin is missing, and counts as usa",
        "  rule 1 (always) adds 20",
        "    the baseline is 50",
        "    weight adds -30",
        "  rule 2 (weight > 3200, origin in [usa]) adds 2",
        "no line end, é",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("predict([weight=1, Y)", "Syntax error"),
        ("", "empty"),
        ("% only a comment", "empty"),
        ("true. fail.", "one goal"),
        ("predict([wieght=1], Y)", "wieght.*did you mean weight"),
        ("predict([weight=heavy], Y)", "number.*heavy.*for weight"),
        ("prodict([], Y)", "Unknown procedure: prodict/2"),
        ("throw(ball)", "threw ball"),
        ("halt", "halted"),
        ("halt(3)", "halted"),
        ("abort", "abort"),
        ("set_prolog_flag(stack_limit, 1000000), numlist(1, 1000000, _L), length(_L, _)", "Stack limit"),
        ("set_prolog_flag(r2_search_budget, 1), bounds([], _, _)", r"nothing is proved.*\s+bounds\("),
    ],
)
def test_a_bad_query_is_an_error_and_the_next_is_answered(text, message):
    with pytest.raises(PrologError, match=message):
        ask(text)
    assert ask("predict([weight=2560], Y)") == [{"Y": 30.0}]


AWKWARD = replace(
    THEORY,
    attributes=(
        *THEORY.attributes,
        *(Numeric(name, 0.0, -90.0, 90.0, 9.0) for name in ("Garage", "Lot_Area", "table", "lat", "floor area", "2nd")),
        Nominal("region", ("North East", "West", "south-east"), "West"),
    ),
)
MISTYPED = [
    ("predict([Lot_Area=9000], Y)", "write 'Lot_Area'"),
    ("predict([Weight=3000], Y)", "write weight"),
    ("predict([region=West], Y)", "write 'West'"),
    ("bounds([Lot_Area > 1], Low, High)", "write 'Lot_Area'"),
    ("counterfactual([], at_least(40), [Lot_Area], New)", "write 'Lot_Area'"),
    ("predict([region=south-east], Y)", "quotes: 'south-east'"),
    ("predict([table=3], Y)", "quotes: 'table'"),
    ("predict([lat=-23.1], Y)", 'write "= -"'),
    ("bounds([lat>-23.1], Low, High)", 'write "> -"'),
    ("bounds([lat <= 3], Low, High)", 'Write "=<"'),
    ("predict([floor area=3], Y)", "quotes: 'floor area'"),
    ("predict([2nd=3], Y)", "quotes: '2nd'"),
    ("predict([region=North East], Y)", "quotes: 'North East'"),
]


@pytest.mark.parametrize(("text", "advice"), MISTYPED)
def test_an_error_says_what_to_type(text, advice):
    with pytest.raises(PrologError, match=advice):
        ask(text, theory=AWKWARD)


def test_the_exported_file_says_what_to_type_at_the_toplevel(tmp_path):
    (tmp_path / "model.pl").write_text(to_prolog(AWKWARD), encoding="utf-8")
    typed = "".join(f"{text}.\n" for text, _ in MISTYPED)
    command = [swipl(), "-q", "-f", "none", tmp_path / "model.pl"]
    errors = subprocess.run(command, input=typed, text=True, capture_output=True, env=environment()).stderr
    assert [advice for _, advice in MISTYPED if advice not in errors] == []


def test_a_query_cannot_read_the_requests():
    assert ask("read(X)") == [{"X": "end_of_file"}]


def test_endless_solutions_stop_at_the_limit_or_when_abandoned():
    assert ask("between(1, inf, N)", limit=2) == [{"N": 1}, {"N": 2}]
    assert ask("between(1, inf, N)", limit=0) == []
    endless = query(THEORY, "between(1, inf, N)")
    assert next(endless) == {"N": 1}
    assert ask("N = inner") == [{"N": "inner"}]
    assert next(endless) == {"N": 2}
    endless.close()
    assert ask("N = after") == [{"N": "after"}]


def test_a_query_leaves_nothing_behind():
    measure = "garbage_collect_clauses, garbage_collect_atoms, statistics(modules, M), statistics(clauses, C)"
    litter = "assertz(litter(1)), nb_setval(litter, 1), set_prolog_flag(r2_search_budget, 1), example(1, _, _)"
    ask(litter, ROWS), ask(measure)
    (before,) = ask(measure)
    for _ in range(200):
        ask(litter, ROWS)
    (after,) = ask(measure)
    assert after["M"] <= before["M"] + 20 and after["C"] <= before["C"] + 100
    assert ask("\\+ current_predicate(litter/1), \\+ nb_current(litter, _), bounds([], _, _)") == [{}]


def test_many_theories_in_many_threads_never_mix():
    theories = [replace(THEORY, rules=(Rule((), Model(float(n)), 1, 0.0),)) for n in range(worker.MAX_IDLE + 2)]
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(lambda theory: ask("predict([], Y)", theory=theory)[0]["Y"], theories * 2))
    assert answers == list(range(len(theories))) * 2
    assert len(worker._idle) <= worker.MAX_IDLE


def test_ctrl_c_stops_an_endless_query():
    script = """
try:
    sys.stdout.reconfigure(line_buffering=True)
    ask("writeln(started), flush_output, repeat, catch(fail, _, true), fail")
except KeyboardInterrupt:
    print(ask("predict([weight=2560], Y)"))
"""
    with python(f"signal.signal(signal.SIGINT, signal.default_int_handler){script}") as process:
        assert process.stdout.readline() == "started\n"
        process.send_signal(signal.SIGINT)
        assert process.stdout.read() == "[{'Y': 30.0}]\n"


def test_an_endless_query_ends_with_python():
    script = "sys.stdout.reconfigure(line_buffering=True); ask('writeln(started), flush_output, repeat, fail')"
    with python(script, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == "started\n"
        process.kill()
        assert process.communicate(timeout=30) == ("", "")  # Prolog shares standard error, which ends when it does


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_has_its_own_prolog():
    script = """
whose = lambda: ask("current_prolog_flag(pid, P)")
mine = whose()
if not os.fork():
    print(whose() != mine, flush=True)
    sys.exit()
os.wait()
print(whose() == mine)
"""
    with python(script) as process:
        assert process.stdout.read() == "True\nTrue\n"


@pytest.mark.parametrize("seed", range(12))
def test_the_banners_queries_have_answers(seed):
    rng = np.random.default_rng(seed)
    options = {"combination": "sum", "effects": True, "calendar": True} if seed % 3 == 2 else {}
    theory = random_theory(rng, awkward=True, n_numeric=1 + seed % 4, n_rules=1 + seed, **options)
    rows = random_rows(theory, rng, 2)
    assert [text for text in sample_queries(theory, True) if not ask(text, rows, theory=theory, limit=1)] == []


def test_the_shell_has_the_theory_and_the_rows_and_returns_its_status():
    script = "from r2hybrid.query.session import shell; sys.exit(shell(THEORY, ROWS, [1, 2, 3]))"
    with python(script, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        answers, banner = process.communicate("once((example(2, Case, _), predict(Case, Y))).\nhalt(7).\n")
    assert "Y = 30.0" in answers
    assert "2 rules for mpg. Try:" in banner and "bounds([weight >= 3000], Low, High)." in banner
    assert process.returncode == 7
