"""How the command line behaves among other programs."""

import gzip
import io
import os
import signal
import subprocess
import sys

import pytest

from r2hybrid.cli.output import CsvWriter
from r2hybrid.cli.terminal import progress_bar

COMMAND = [sys.executable, "-m", "r2hybrid"]
NAMES = ["fit", "predict", "show", "evaluate", "explain", "export", "report", "shell", "query", "compare"]


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("name", NAMES)
def test_help_has_an_example(run, name):
    assert f"  r2hybrid {name} " in run(name, "--help").out


def imported_by(*arguments):
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); from r2hybrid.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, check=True)
    return set(done.stdout.decode().splitlines()[-1].split())


def test_help_imports_nothing_heavy():
    assert not imported_by("--help") & {"numpy", "pandas"}


@pytest.mark.parametrize("name", ["predict", "evaluate", "explain", "show", "export"])
def test_a_saved_model_needs_no_learner(name, model, table):
    modules = imported_by(name, model, *([] if name in ("show", "export") else [table]))
    assert "r2hybrid.theory.storage" in modules and not modules & {"sklearn", "scipy", "numba", "pyswip"}


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
@pytest.mark.parametrize("victim", ["table", "model", "background"])
def test_no_input_is_overwritten(run, model, table, write, tmp_path, victim, link):
    files = {"table": table, "model": model, "background": write("% none\n", "known.pl")}
    output, before = files[victim], files[victim].read_bytes()
    if link:
        link(files[victim], output := tmp_path / "alias")
    command = (
        ["fit", table, "-t", "mpg", "--background", files[victim]]
        if victim == "background"
        else ["predict", model, table]
    )
    assert "will not be overwritten" in run(*command, "-o", output).error
    assert files[victim].read_bytes() == before


def test_files_that_cannot_be_used(run, model, table, write, tmp_path):
    assert run("show", tmp_path / "none").error == f"Error: {tmp_path / 'none'}: No such file or directory."
    assert "Is a directory" in run("predict", model, tmp_path).error
    assert "No such file" in run("fit", table, "-t", "mpg", "-o", tmp_path / "no" / "m").error
    assert "damaged" in run("predict", write(model.read_text()[:200], "cut.json"), table).error
    assert "Name a table" in run("predict", model).error


def test_a_cell_cannot_steer_the_terminal(run, write):
    outcome = run("fit", write("\x1b[2J[bold]x,y\n" + "\x1b[31ma,1\n[red]b,9\n" * 20), "-t", "y", "--encoding", "utf-8")
    assert outcome.status == 0 and "[red]b" in outcome.err and "\x1b" not in outcome.out + outcome.err
    CsvWriter(terminal := Terminal()).write({"id": ["\x1b[31m"]}, ["n"], [[1]])
    assert terminal.getvalue() == "id,n\n\\x1b[31m,1\n"


@pytest.mark.parametrize("stream", [Terminal, io.StringIO])
def test_progress_shows_only_on_a_terminal(monkeypatch, stream):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", stream())
    with progress_bar("Fitting") as advance:
        advance(1, 2)
    assert ("Fitting" in sys.stderr.getvalue()) == (stream is Terminal)


def test_standard_input_may_be_gzipped(run, model, table):
    done = subprocess.run(
        [*COMMAND, "predict", model, "-"], input=gzip.compress(table.read_bytes()), capture_output=True
    )
    assert (done.stdout.decode(), done.stderr) == (run("predict", model, table).out, b"")


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_a_closed_pipe_and_ctrl_c_end_quietly(model, write, is_interrupted):
    command = [*COMMAND, "predict", model, write("weight,origin\n" + "2000,usa\n" * 50_000)]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),  # a background job ignores it
    ) as process:
        assert process.stdout.readline() == b"prediction\n"
        if is_interrupted:
            process.send_signal(signal.SIGINT)
            process.stdout.read()
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 130 if is_interrupted else process.returncode != 0


def test_shell_answers_goals_from_standard_input(model, table):
    goal = b"aggregate_all(count, example(_, _, _), N).\n"
    done = subprocess.run([*COMMAND, "shell", model, table], input=goal, capture_output=True, timeout=60)
    assert done.returncode == 0 and b"N = 200" in done.stdout + done.stderr
