"""A Dask cluster takes folds, committee members and tables unchanged, and gives what one process gives."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.base import clone

from r2hybrid import AdditiveR2Regressor, R2Regressor, baselines, compare, datasets

distributed = pytest.importorskip("distributed")
dask_frames = pytest.importorskip("dask.dataframe")

PROJECT = Path(__file__).parents[2]
X, y = datasets.make("NL1", 200)


@pytest.fixture(scope="module")
def client():
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **local) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@contextmanager
def on_the_workers(client):
    def tasks_done():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    before = tasks_done()
    with parallel_config("dask"):
        yield
    assert tasks_done() > before


def test_compare(client):
    learners = {"additive": AdditiveR2Regressor(), "r2": R2Regressor(), "M5": baselines.M5Regressor()}
    with on_the_workers(client):
        spread = compare(learners, X, y, cv=4, n_jobs=-1).folds
    assert spread["failure"].isna().all()
    alone = compare(learners, X, y, cv=4).folds
    pd.testing.assert_frame_equal(spread.drop(columns="seconds"), alone.drop(columns="seconds"), check_exact=True)


def test_a_committee(client):
    with on_the_workers(client):
        spread = AdditiveR2Regressor(n_committees=4, n_jobs=-1).fit(X, y)
    assert spread.theory_ == AdditiveR2Regressor(n_committees=4).fit(X, y).theory_


@pytest.mark.parametrize("learner", [AdditiveR2Regressor(intervals=True), R2Regressor(intervals=True)])
def test_intervals(client, learner):
    with on_the_workers(client):
        spread = clone(learner).fit(X, y)
    np.testing.assert_array_equal(spread.predict_interval(X), clone(learner).fit(X, y).predict_interval(X))


def test_prediction_over_a_dask_frame(client):
    model = AdditiveR2Regressor().fit(X, y)
    parts = dask_frames.from_pandas(X, npartitions=3)
    predicted = parts.map_partitions(lambda part: part.assign(prediction=model.predict(part))).compute()
    np.testing.assert_allclose(predicted["prediction"], model.predict(X), rtol=1e-12)


def test_the_benchmark(client, tmp_path):
    def errors(*options):
        script = [sys.executable, PROJECT / "experiments" / "benchmark.py", PROJECT / "examples", "--only", "auto_mpg"]
        choice = ["--learners", "r2", "--against", "m5", "--fresh", "--results", tmp_path]
        subprocess.run([*script, *choice, *options], check=True, capture_output=True)
        return pd.read_csv(tmp_path / "benchmark.csv")["RMSE"].tolist()

    with on_the_workers(client):
        spread = errors("--scheduler", client.scheduler.address)
    assert spread == errors()
