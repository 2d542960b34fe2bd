import ctypes
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from r2hybrid.bridge.engine import run
from r2hybrid.errors import PrologError


def asked(question, answer):
    return run("r2_bridge", ("ask", question), answer)


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_a_python_exception_propagates_and_leaves_no_engine(error):
    def fail(_):
        raise error

    before = run("r2_bridge", ("statistics", "engines"))
    with pytest.raises(error):
        asked(1, fail)
    assert run("r2_bridge", ("statistics", "engines")) == before


def test_a_run_leaves_the_signal_stack_as_it_was():
    def signal_stack():
        stack = ctypes.create_string_buffer(64)
        ctypes.CDLL(None).sigaltstack(None, stack)
        return stack.raw

    def before_during_and_after():
        seen = [signal_stack()]
        asked(1, lambda _: asked(2, lambda _: seen.append(signal_stack()) or 3))  # the inner run needs a new engine
        return {*seen, signal_stack()}

    assert len(before_during_and_after()) == 1
    with ThreadPoolExecutor(1) as thread:
        assert len(thread.submit(before_during_and_after).result()) == 1


def test_runs_nest():
    assert asked(1, lambda outer: asked(outer + 1, lambda inner: inner * 10)) == 20


def test_an_engine_serves_the_main_threads_next_run_unless_its_goal_went_wrong():
    def engines_made():
        return run("r2_bridge", ("statistics", "engines_created"))

    first = engines_made()
    assert engines_made() == first
    with pytest.raises(PrologError, match="failed"):
        run("r2_bridge", ("current_prolog_flag", "no_such_flag"))
    assert engines_made() == first + 1
    with ThreadPoolExecutor(1) as thread:
        assert [thread.submit(engines_made).result() for _ in range(2)] == [first + 2, first + 3]


def test_a_prolog_error_is_worded():
    with pytest.raises(PrologError, match="Type error"):
        run("r2_bridge", ("atom_length", ("f", "x")))


def python(code, **variables):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | variables)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_booting_leaves_the_process_as_it_was_and_a_fork_works():
    code = """
import locale, os, sys
from r2hybrid.bridge.engine import run
before = locale.setlocale(locale.LC_ALL), sys.exit, dict(os.environ)
assert run("r2_bridge", ("succ", 1)) == 2
assert before == (locale.setlocale(locale.LC_ALL), sys.exit, dict(os.environ))
if not os.fork():
    os._exit(run("r2_bridge", ("succ", 6)))
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert python(code, LANG="C.UTF-8", SWI_HOME_DIR="/no/such/place") == "7\n"


@pytest.mark.skipif(os.path.exists(f"{sys.prefix}/bin/swipl"), reason="this environment has its own Prolog")
def test_without_prolog_fitting_says_how_to_install_it_and_the_rest_works(tmp_path):
    code = f"""
from r2hybrid import R2Regressor, datasets, load
X, y = datasets.make("L1")
R2Regressor(engine="numeric", intervals=True).fit(X, y).save({str(tmp_path / "model.json")!r})
model = load({str(tmp_path / "model.json")!r})
assert model.score(X, y) > 0.9 and "theory_rule" in model.to_prolog()
try:
    R2Regressor().fit(X, y)
except RuntimeError as error:
    print(error)
"""
    assert "apt install swi-prolog-nox" in python(code, PATH=str(tmp_path))
