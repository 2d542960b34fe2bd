import subprocess
from pathlib import Path

import pytest

from r2hybrid.bridge.locate import SOURCES, environment, swipl


def prolog(*arguments):
    command = [swipl(), "-f", "none", "--on-error=status", "--on-warning=status", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, env=environment())
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize("path", sorted(Path(__file__).parent.glob("*.plt")), ids=lambda path: path.stem)
def test_plunit(path):
    assert "passed" in prolog("-g", "run_tests", "-t", "halt", path)


@pytest.mark.parametrize("path", sorted(SOURCES.rglob("*.pl")), ids=lambda path: path.stem)
def test_a_module_loads_without_a_warning_and_calls_nothing_undefined(path):
    assert prolog("-q", "-g", "list_undefined", "-t", "halt", path) == ""
