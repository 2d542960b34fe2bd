"""The command line, run inside the test's process on a table whose rules are plain."""

import io
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from r2hybrid.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def frame(self):
        assert self.status == 0, self.err
        return pd.read_csv(io.StringIO(self.out), keep_default_na=False)

    @property
    def error(self):
        """The one line with which a refusal ends."""
        assert self.status == 1 and not self.out and self.err.count("Error: ") == 1, self
        return self.err.splitlines()[-1]


@pytest.fixture(scope="session")
def run():
    def run(*arguments):
        out, err = io.StringIO(), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as ending:
            main(list(map(str, arguments)))
        return Outcome(ending.value.code, out.getvalue(), err.getvalue())

    return run


@pytest.fixture(scope="session")
def cars():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"weight": rng.integers(1500, 5000, 200), "origin": rng.choice(["usa", "None", "japan"], 200)})
    shift = frame.origin.map({"usa": 0, "None": 10, "japan": 20})
    return frame.assign(colour="red", mpg=(40 - frame.weight / 200 + shift + rng.normal(0, 0.5, 200)).round(2))


@pytest.fixture(scope="session")
def table(cars, tmp_path_factory):
    path = tmp_path_factory.mktemp("cars") / "cars.csv"
    cars.to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def model(run, table):
    outcome = run("fit", table, "--target", "mpg", "-o", table.with_name("model.json"))
    assert outcome.status == 0, outcome.err
    return table.with_name("model.json")


@pytest.fixture
def write(tmp_path):
    def write(content, name="new.csv"):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write
