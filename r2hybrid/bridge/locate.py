"""Find SWI-Prolog and this package's Prolog sources, without starting either."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from r2hybrid.errors import PrologMissingError

_OLDEST_VERSION = 90004
_HOW_TO_INSTALL = (
    "Install SWI-Prolog 9.0.4 or later: `sudo apt install swi-prolog-nox` on Debian or Ubuntu, "
    "`brew install swi-prolog` on macOS, or `conda install -c conda-forge swi-prolog`. "
    'Saved models predict without it, and R2Regressor(engine="numeric") (--learner r2-numeric) fits without it.'
)

_PACKAGE = Path(__file__).resolve().parent.parent
SOURCES = _PACKAGE / "prolog" if (_PACKAGE / "prolog").is_dir() else _PACKAGE.parent / "prolog"
"""Inside the package in a wheel, and beside it in a checkout."""


def swipl() -> str:
    """The program. One in Python's own environment comes first, even if that environment is not activated."""
    search_path = os.pathsep.join([os.path.join(sys.prefix, "bin"), os.environ.get("PATH", os.defpath)])
    program = shutil.which("swipl", path=search_path)
    if program is None:
        raise PrologMissingError(f"SWI-Prolog was not found. {_HOW_TO_INSTALL}")
    return program


def environment() -> dict[str, str]:
    """For running `swipl`, which aborts if SWI_HOME_DIR belongs to another installation."""
    return {name: value for name, value in os.environ.items() if name != "SWI_HOME_DIR"}


def pyswip_variables() -> dict[str, str]:
    """Environment variables that lead pyswip to the library of `swipl()`, unless the user has set both already."""
    if os.environ.get("LIBSWIPL_PATH") and os.environ.get("SWI_HOME_DIR"):
        return {}
    program = swipl()
    dump = subprocess.run([program, "--dump-runtime-variables"], capture_output=True, text=True, env=environment())
    variables = dict(re.findall(r'^(\w+)="(.*)";$', dump.stdout, re.MULTILINE))
    check_version(int(variables.get("PLVERSION", 0)), program)
    if not variables.get("PLLIBSWIPL"):
        raise PrologMissingError(f"{program} has no shared library. {_HOW_TO_INSTALL}")
    return {"LIBSWIPL_PATH": variables["PLLIBSWIPL"], "SWI_HOME_DIR": variables["PLBASE"]}


def check_version(version: int, name: str) -> None:
    if version < _OLDEST_VERSION:
        raise PrologMissingError(f"{name} is too old. {_HOW_TO_INSTALL}")
