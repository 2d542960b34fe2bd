"""Have pyswip start SWI-Prolog, unless the program has done so, and undo what that does to the process."""

import locale
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType

from r2hybrid.bridge.locate import check_version, pyswip_variables


def bindings() -> ModuleType:
    """`pyswip.core`, with its Prolog running. A process has one Prolog, so we share it with the program."""
    if "pyswip" not in sys.modules:
        with _process_restored(pyswip_variables()):
            import_module("pyswip")
    core = import_module("pyswip").core
    check_version(core.PL_VERSION, "The SWI-Prolog that pyswip loaded")
    return core


@contextmanager
def _process_restored(variables: dict[str, str]) -> Iterator[None]:
    """Set environment variables for the boot, which itself changes the locale and replaces sys.exit."""
    old_locale = locale.setlocale(locale.LC_ALL)
    old_exit = sys.exit
    old_variables = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        locale.setlocale(locale.LC_ALL, old_locale)
        sys.exit = old_exit
        for name in variables:
            del os.environ[name]
        os.environ.update(old_variables)
