"""What macOS and Windows do differently, simulated."""

import ctypes
import subprocess
import sys
from types import SimpleNamespace

import pytest

from r2hybrid.bridge import signal_stack


class MacStack(ctypes.Structure):
    _fields_ = (("ss_sp", ctypes.c_void_p), ("ss_size", ctypes.c_size_t), ("ss_flags", ctypes.c_int))


def simulate_macos(monkeypatch, least_size):
    """A thread whose stack is disabled. Returns the flags of each stack that is then installed."""
    installed = []

    def sigaltstack(new, old):
        if old:
            ctypes.cast(old, ctypes.POINTER(MacStack))[0] = MacStack(None, 0, 4)
        if new:
            stack = ctypes.cast(new, ctypes.POINTER(MacStack))[0]
            if stack.ss_size < least_size:
                return -1
            installed.append(stack.ss_flags)
        return 0

    monkeypatch.setattr(signal_stack, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(signal_stack, "_sigaltstack", lambda: sigaltstack)
    return installed


def test_macos_gets_its_disabled_signal_stack_back(monkeypatch):
    installed = simulate_macos(monkeypatch, least_size=32_768)
    with signal_stack.signal_stack_kept():
        pass
    assert installed == [4]


def test_a_refused_signal_stack_is_an_error(monkeypatch):
    simulate_macos(monkeypatch, least_size=10**9)
    with pytest.raises(OSError, match="sigaltstack"), signal_stack.signal_stack_kept():
        pass


def test_all_that_needs_no_prolog_works_on_windows(tmp_path):
    code = """
import ctypes, os, signal, sys
import joblib, numba, pandas, sklearn.base  # they would choose their own code for Windows

open_library = ctypes.CDLL.__init__
def open_by_name_only(self, name, *others, **options):
    if name is None:
        raise TypeError("LoadLibrary() argument 1 must be str, not None")
    open_library(self, name, *others, **options)
ctypes.CDLL.__init__ = open_by_name_only
del os.fork, os.register_at_fork, os.killpg, signal.SIGKILL, signal.pthread_sigmask
sys.modules.update(dict.fromkeys(["fcntl", "pty", "resource", "termios", "pyswip"]))

import r2hybrid.cli.app
from r2hybrid import R2Regressor, datasets, load
X, y = datasets.make("L1")
R2Regressor(engine="numeric").fit(X, y).save("model.json")
model = load("model.json")
assert model.score(X, y) > 0.9 and "SELECT" in model.to_sql("t") and "theory_rule" in model.to_prolog()
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
