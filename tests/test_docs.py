"""The examples in the docs run as they are written."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from r2hybrid import AdditiveR2Regressor, R2Regressor

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(compile(block, str(page), "exec"), namespace)


def test_the_readmes_commands_run(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    lines = [line for block in blocks(PAGES[0], "sh") for line in block.splitlines() if line.startswith("r2hybrid ")]
    output = ""
    for line in lines:
        command = [sys.executable, "-m", *shlex.split(line, comments=True)]
        output += subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert len(lines) > 3
    assert all(text in output for text in ("THEN add", "held-out rows", "prediction,lower,upper", "SELECT", "High = "))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / link).exists(), link


@pytest.mark.parametrize("learner", [AdditiveR2Regressor, R2Regressor])
def test_the_right_feature_halves_the_pendulums_error(learner):
    plain, informed, model = runpy.run_path(str(ROOT / "examples" / "pendulum.py"))["errors"](learner, range(4))
    assert informed < plain / 2
    assert "root_of_ratio" in str(model.theory_)
