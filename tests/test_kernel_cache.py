"""Upgrades of a tiny installation, which has our compiler and one kernel."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import r2hybrid

SOURCES = {
    "__init__": "",
    "shapes": """
from typing import NamedTuple
SCALE = 10
UNUSED = 1
class Pair(NamedTuple):
    a: int
    b: int
""",
    "callee": """
from r2hybrid.compiling import helper
from r2hybrid.shapes import SCALE
@helper
def scaled(x):
    return SCALE * x + 1
""",
    "caller": """
from r2hybrid.callee import scaled
from r2hybrid.compiling import kernel
from r2hybrid.shapes import Pair
@kernel
def first(pair: Pair):
    return scaled(pair.a)
""",
}
IMPORTS = "from r2hybrid.caller import *\n"
CALL = "print(first(Pair(a=2, b=3)))"


class Installation:
    def __init__(self, root):
        self.root = root
        self.package = root / "r2hybrid"
        self.package.mkdir()
        for name in ("compiling.py", "kernel_cache.py"):
            shutil.copy(Path(r2hybrid.__file__).with_name(name), self.package)
        for name, source in SOURCES.items():
            (self.package / f"{name}.py").write_text(source)

    def edit(self, module, old, new):
        path = self.package / f"{module}.py"
        path.write_text(path.read_text().replace(old, new))

    def run(self, code=IMPORTS + CALL):
        """The result, and what was said about compiling."""
        variables = {"PYTHONPATH": str(self.root), "HOME": str(self.root / "home")}
        variables |= {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ}
        done = subprocess.run(
            [sys.executable, "-Bc", code], cwd=self.root, env=variables, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return int(done.stdout), done.stderr

    def cached(self):
        return list(self.root.rglob("*.nb[ic]"))


@pytest.fixture
def installed(tmp_path):
    return Installation(tmp_path)


def test_a_kernel_is_compiled_again_exactly_when_something_in_it_changes(installed):
    result, notice = installed.run()
    assert result == 21 and notice.count("Later runs reuse it") == 1
    installed.edit("shapes", "UNUSED = 1", "UNUSED = 2")
    assert installed.run() == (21, "")
    installed.edit("callee", "+ 1", "+ 2")
    assert installed.run() == (22, notice)
    installed.edit("shapes", "SCALE = 10", "SCALE = 20")
    assert installed.run() == (42, notice)
    installed.edit("shapes", "a: int\n    b: int", "b: int\n    a: int")
    assert installed.run() == (42, notice)
    assert len(installed.cached()) == 2


def test_a_read_only_installation_runs_the_new_code_and_drops_what_is_gone(installed):
    (installed.package / "__pycache__").touch()  # unlike a permission, this stops root too
    installed.run()
    folder = installed.cached()[0].parent
    for name in ("gone.first-7.py311.nbi", "caller.gone-7.py311.1.nbc"):
        (folder / name).touch()
    installed.edit("callee", "+ 1", "+ 2")
    assert installed.run()[0] == 22
    assert folder.is_relative_to(installed.root / "home") and len(installed.cached()) == 2


def test_a_process_that_outlives_an_upgrade_does_not_save_old_code_as_new(installed):
    upgrade = f"open('r2hybrid/callee.py', 'w').write({SOURCES['callee'].replace('+ 1', '+ 2')!r})\n"
    assert installed.run(IMPORTS + upgrade + CALL)[0] == 21
    assert installed.run()[0] == 22


def test_the_notice_says_when_nothing_can_be_kept(installed):
    (installed.package / "__pycache__").touch()
    (installed.root / "home").touch()
    result, notice = installed.run()
    assert result == 21 and "Every run will" in notice


def test_fresh_and_cached_kernels_give_the_same_digits(tmp_path):
    code = """
import numpy as np
from r2hybrid.compiling import kernel
from r2hybrid.fitting import ridge

@kernel
def enter_all(system):
    for slot in range(len(system.gram)):
        ridge.enter(system, slot, slot + 1)

system = ridge.empty_system(61)
system.gram[:] = np.tril(np.random.default_rng(0).random((61, 61)) + 61 * np.eye(61))
enter_all(system)
print(system.inverse.tobytes().hex())
"""
    script = tmp_path / "script.py"
    script.write_text(code)
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    fresh, cached = (subprocess.check_output([sys.executable, script], env=variables) for _ in range(2))
    assert len({fresh, cached}) == 1
