import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from r2hybrid import load
from r2hybrid.errors import ModelFileError
from r2hybrid.theory import storage

FORMAT_1 = Path(__file__).parent / "format_1"
KINDS = ["additive", "committee", "r2", "published", "background"]
SAVED = (FORMAT_1 / "background.json").read_bytes()
reusing_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300)


def cases():
    return pd.read_csv(FORMAT_1 / "cases.csv", parse_dates=["built"])


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_in_format_1_still_opens_whole(kind, tmp_path):
    model, table = load(FORMAT_1 / f"{kind}.json"), cases()
    X = table[model.feature_names_in_]
    np.testing.assert_allclose(model.predict(X), table[kind], rtol=1e-12)
    np.testing.assert_allclose(model.predict_interval(X)[:, 1], table[f"{kind}_high"], rtol=1e-12)
    model.save(tmp_path / "again.json")
    old, again = storage.read_model(FORMAT_1 / f"{kind}.json"), storage.read_model(tmp_path / "again.json")
    assert old.settings.items() <= again.settings.items()  # newer settings are saved with their defaults
    assert replace(again, settings=old.settings) == old


@reusing_folder
@given(length=st.integers(0, len(SAVED) - 2))
def test_a_truncated_file_is_a_clear_error(tmp_path, length):
    (tmp_path / "cut.json").write_bytes(SAVED[:length])
    with pytest.raises(ModelFileError, match=r"cut\.json is damaged"):
        load(tmp_path / "cut.json")


@reusing_folder
@given(
    random=st.randoms(use_true_random=False),
    value=st.sampled_from([None, -1, 0, 1e308, "weight", "origin", "?", [], {}, True]),
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_damaged_file_is_a_clear_error_or_a_model_that_works(tmp_path, random, value):
    document = node = json.loads(SAVED)
    while True:
        key = (
            "theory"
            if node is document and random.random() < 0.7
            else random.choice(list(node) if isinstance(node, dict) else range(len(node)))
        )
        if not isinstance(node[key], dict | list) or not node[key] or random.random() < 0.1:
            break
        node = node[key]
    node[key] = value
    (tmp_path / "damaged.json").write_text(json.dumps(document))
    with suppress(ModelFileError):
        theory = load(tmp_path / "damaged.json").theory_
        assert "Rule 1" in str(theory)
        assert theory.predictor.predict(np.zeros((len(theory.inputs), 2))).shape == (2,)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"format": "r2hybrid", "version": 3}', "format version 3"),
        (b'{"rules": []}', "no r2hybrid model file"),
        (b"\x80\x04pickle", "damaged"),
        (b'{"x":' + b"[" * 100_000, "nested too deeply"),
    ],
)
def test_foreign_files_are_named(content, message, tmp_path):
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(ModelFileError, match=message):
        load(tmp_path / "model.json")


def test_a_huge_file_is_refused_unread(tmp_path):
    (tmp_path / "model.json").touch()
    os.truncate(tmp_path / "model.json", 50 * storage.MAX_BYTES)
    with pytest.raises(ModelFileError, match="limit"):
        load(tmp_path / "model.json")


@pytest.mark.parametrize(
    ("accident", "status"),
    [
        ("os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)", -signal.SIGKILL),
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))", 1),
    ],
    ids=["killed", "no room"],
)
def test_a_save_that_fails_leaves_the_old_model_whole(accident, status, tmp_path):
    path = tmp_path / "model.json"
    path.write_bytes(SAVED)
    code = f"""
import os, resource, signal
from r2hybrid.theory.storage import read_model, write_model
model = read_model({str(FORMAT_1 / "r2.json")!r})
{accident}
write_model(model, {str(path)!r})
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == status
    assert status < 0 or "File too large" in done.stderr
    assert path.read_bytes() == SAVED
