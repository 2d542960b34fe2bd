"""A program's own pyswip beside ours. Each test is a process of its own, since a process boots Prolog only once."""

import os
import subprocess
import sys

import pytest

from r2hybrid import AdditiveR2Regressor, R2Regressor, datasets

PRELUDE = """
import sys, threading
from concurrent.futures import ThreadPoolExecutor
from r2hybrid.bridge.engine import run

def ours():
    assert run("r2_bridge", ("ask", ["it's", 0.1]), lambda question: question) == ["it's", 0.1]

def theirs():
    from pyswip import Prolog
    assert [row["X"] for row in Prolog.query("member(X, [1, 2])")] == [1, 2]

def in_thread(function):
    with ThreadPoolExecutor(1) as thread:
        thread.submit(function).result()
"""
ORDERS = [
    "theirs(); ours(); theirs()",
    "ours(); theirs(); ours()",
    "in_thread(ours); theirs(); ours()",
    "in_thread(theirs); ours(); theirs()",
    "ours(); in_thread(theirs); in_thread(ours); theirs()",
]


def python(code, status=0, **variables):
    command = [sys.executable, "-c", PRELUDE + code]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables, timeout=300)
    assert (done.returncode, done.stderr) == (status, ""), done.stderr
    return done.stdout


@pytest.mark.parametrize("order", ORDERS)
def test_either_may_start_prolog_and_the_exit_is_clean(order, tmp_path):
    code = f"""{order}
from pyswip import Prolog
list(Prolog.query("at_halt(write(bye)), open('{tmp_path}/left_open', write, _Out), write(_Out, kept)"))
sys.exit(3)
"""
    assert python(code, status=3) == "bye"
    assert (tmp_path / "left_open").read_text() == "kept"


@pytest.mark.parametrize("order", ORDERS[:2])
def test_python_may_exit_during_a_run_and_with_a_query_open(order):
    code = f"""{order}
from pyswip import Prolog
def forever():
    while True:
        ours()
threading.Thread(target=forever, daemon=True).start()
unfinished = Prolog.query("between(1, inf, X)")
next(unfinished)
sys.exit(4)
"""
    python(code, status=4)


def test_a_program_that_imports_pyswip_later_has_prologs_main_thread():
    assert python("ours()\nfrom pyswip import Prolog\nprint(next(Prolog.query('thread_self(T)'))['T'])") == "main\n"


def test_a_program_that_imports_pyswip_later_finds_files_where_it_is_then(tmp_path):
    (tmp_path / "facts.pl").write_text("fact(1).")
    code = f"""
import os
ours()
os.chdir({str(tmp_path)!r})
from pyswip import Prolog
Prolog.consult("facts.pl")
print(next(Prolog.query("fact(X)"))["X"])
"""
    assert python(code) == "1\n"


def test_runs_and_queries_nest_either_way():
    code = """
from pyswip import Prolog, registerForeign
for row in Prolog.query("between(1, 3, X)"):
    ours()
    in_thread(ours)
    print(row["X"])
registerForeign(lambda: ours() or True, name="ours", arity=0)
print(len(list(Prolog.query("between(1, 4, _), ours"))))

opened = Prolog.query("between(5, 9, X)")
print(run("r2_bridge", ("ask", 0), lambda _: next(opened)["X"]), next(opened)["X"])
"""
    assert python(code).split() == ["1", "2", "3", "4", "5", "6"]


def test_queries_runs_and_forks_overlap():
    code = """
import os, warnings
warnings.simplefilter("ignore", DeprecationWarning)
ours()
with ThreadPoolExecutor(3) as threads:
    runs = [threads.submit(ours) for _ in range(1500)]
    for _ in range(20):
        theirs()
        if not os.fork():
            ours()
            os._exit(7)
        assert os.waitstatus_to_exitcode(os.wait()[1]) == 7
    for done in runs:
        done.result()
"""
    python(code)


SETTINGS = """
:- op(700, xfx, in), op(900, fy, [ask, done, rows, learn]), op(200, xfy, -), op(0, xfx, =<).
must_be(_, _) :- throw(theirs).
append(_, _, _) :- throw(theirs).
sum_list(_, _) :- throw(theirs).
last(_, _) :- throw(theirs).
step(mine, too).
goal_expansion(_ is _, throw(expanded)).
term_expansion((_ :- _), []).
"""
FLAGS = {
    "double_quotes": "codes",
    "prefer_rationals": "true",
    "occurs_check": "error",
    "float_overflow": "infinity",
    "float_zero_div": "infinity",
    "float_format": "'~2f'",
    "character_escapes": "false",
    "autoload": "false",
    "stack_limit": "200000",
    "iso": "true",
}


@pytest.mark.parametrize("first", ["theirs()", "ours()"])
def test_the_programs_settings_and_a_fit_leave_each_other_alone(first, tmp_path):
    (tmp_path / "settings.pl").write_text(SETTINGS)
    code = f"""{first}
from pyswip import Prolog
from r2hybrid import AdditiveR2Regressor, R2Regressor, datasets
Prolog.consult({str(tmp_path / "settings.pl")!r})
for flag, value in {FLAGS}.items():
    assert list(Prolog.query(f"set_prolog_flag({{flag}}, {{value}})"))
ours()
for flag in ("prefer_rationals", "occurs_check", "iso"):
    assert run("r2_bridge", ("current_prolog_flag", flag)) == "false"
for learner in (AdditiveR2Regressor, R2Regressor):
    print(repr(learner().fit(*datasets.make("L1")).theory_.rules))
for flag, value in {FLAGS}.items():
    assert list(Prolog.query(f"current_prolog_flag({{flag}}, {{value}})")), flag
assert list(Prolog.query("step(mine, X), lists:list_to_set([X], _)")) == [{{"X": "too"}}]
"""
    expected = [learner().fit(*datasets.make("L1")).theory_.rules for learner in (AdditiveR2Regressor, R2Regressor)]
    assert python(code).splitlines() == list(map(repr, expected))


def test_ctrl_c_during_the_boot_arrives_after_it():
    code = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
def interrupt_half_way(event, details):
    if event == "import" and details[0] == "pyswip.easy":
        signal.raise_signal(signal.SIGINT)
sys.addaudithook(interrupt_half_way)
try:
    ours()
except KeyboardInterrupt:
    print("pyswip" in sys.modules)
ours(); theirs()
"""
    assert python(code) == "True\n"


def test_pyswip_loads_the_prolog_that_we_run_as_a_program():
    code = """
import subprocess
from r2hybrid.bridge.locate import swipl
print(run("r2_bridge", ("current_prolog_flag", "version")), flush=True)
subprocess.run([swipl(), "-g", "current_prolog_flag(version, V), print(V)", "-t", "halt"])
"""
    embedded, program = python(code).split()
    assert embedded == program


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_many_questions_on_one_thread_take_no_more_memory():
    code = """
import mmap, pathlib
def megabytes_after(runs):
    for _ in range(runs):
        run("r2_bridge", ("ask", "x" * 10_000), lambda _: 0)
    return int(pathlib.Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE / 2**20
before = megabytes_after(200)
print(megabytes_after(1000) - before)
"""
    assert float(python(code)) < 5
