"""Find SWI-Prolog and this package's Prolog sources, without starting either."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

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


class Installation(NamedTuple):
    program: str
    library: str
    home: str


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


def installation() -> Installation:
    program = swipl()
    dump = subprocess.run([program, "--dump-runtime-variables"], capture_output=True, text=True, env=environment())
    variables = dict(re.findall(r'^(\w+)="(.*)";$', dump.stdout, re.MULTILINE))
    if int(variables.get("PLVERSION", 0)) < _OLDEST_VERSION or not variables.get("PLLIBSWIPL"):
        raise PrologMissingError(f"{program} is too old, or has no shared library. {_HOW_TO_INSTALL}")
    return Installation(program, variables["PLLIBSWIPL"], variables["PLBASE"])
