"""Compile each kernel with numba when it is first needed, and keep it for later runs."""

import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from r2hybrid.kernel_cache import KernelCache, note_sources

Function = TypeVar("Function", bound=Callable[..., Any])

_KEPT = "r2hybrid: compiling the numeric code that this job needs. Later runs reuse it."
_NOT_KEPT = (
    "r2hybrid: compiling the numeric code that this job needs. Every run will, until NUMBA_CACHE_DIR names a folder "
    "that can be written."
)


def _jit(function: Callable[..., Any], **options: Any) -> Any:
    note_sources(function)
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return numba.njit(function, **options)


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and keep the machine code on disk.

    No kernel may use numba's `fastmath`. Each caller optimises its own copy of a kernel, and would order the sums
    one way from fresh code and another from cached code. A sum that needs vector instructions uses `lanes`.
    """
    dispatcher = _jit(function)
    with suppress(RuntimeError):  # neither the installation nor the user's cache folder can be written
        dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


def helper(function: Function) -> Function:
    """A function that only kernels call."""
    return cast(Function, _jit(function, no_cpython_wrapper=True))


def inlined(function: Function) -> Function:
    """A helper for inner loops. It counts no references to arrays, so it must neither make nor be returned one."""
    return cast(Function, _jit(function, forceinline=True, no_cpython_wrapper=True, _nrt=False))


class _Notice(event.Listener):
    """Says why a run is slow, at its first compilation. Another learner may need other kernels in a later run."""

    def __init__(self) -> None:
        self._unsaid = threading.Lock()

    def on_start(self, compilation: event.Event) -> None:
        dispatcher = compilation.data["dispatcher"]
        module = dispatcher.py_func.__module__ or ""
        if module.startswith("r2hybrid.") and self._unsaid.acquire(blocking=False):
            is_kept = isinstance(dispatcher._cache, KernelCache)
            print(_KEPT if is_kept else _NOT_KEPT, file=sys.stderr, flush=True)

    def on_end(self, compilation: event.Event) -> None:
        pass


event.register("numba:compile", _Notice())
