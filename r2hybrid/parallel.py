"""Run fits through joblib, on whichever back end the user configured."""

from collections.abc import Iterable
from typing import Any

from joblib.parallel import Parallel, ThreadingBackend, get_active_backend

_ROWS_WORTH_THREADS = 3000
"""A smaller fit holds the GIL most of the time, so threads would only slow each other."""


def results_in_order(jobs: Iterable[Any], n_jobs: int | None, prefer: str | None = None) -> Iterable[Any]:
    """The results of `joblib.delayed` jobs, each as soon as the back end can give it."""
    backend, _ = get_active_backend(prefer=prefer)
    return_as = "generator" if backend.supports_return_generator else "list"
    results: Iterable[Any] = Parallel(n_jobs, prefer=prefer, max_nbytes=None, return_as=return_as)(jobs)
    return results


def fits_in_order(jobs: Iterable[Any], n_jobs: int | None, n_rows: int) -> Iterable[Any]:
    """Like `results_in_order`, for our own fits on `n_rows` rows. By default they share one process."""
    backend, _ = get_active_backend(prefer="threads")
    if n_rows < _ROWS_WORTH_THREADS and isinstance(backend, ThreadingBackend):
        n_jobs = 1
    return results_in_order(jobs, n_jobs, prefer="threads")
