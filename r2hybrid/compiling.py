"""Compile kernels with numba, once for each installation."""

import sys
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_jit = partial(numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True)


def kernel(function: Function, **options: Any) -> Function:
    """Compile on first use, release the GIL, and keep the machine code on disk."""
    try:
        return cast(Function, _jit(function, cache=True, **options))
    except RuntimeError:  # neither the installation nor the user's cache folder can be written
        return cast(Function, _jit(function, **options))


def reordering_kernel(function: Function) -> Function:
    """A kernel whose sums may be added up in any order, so that they use vector instructions."""
    return kernel(function, fastmath={"reassoc", "nsz"})


def helper(function: Function) -> Function:
    """A function that only kernels call."""
    return cast(Function, _jit(function, no_cpython_wrapper=True))


def inlined(function: Function) -> Function:
    """A helper for inner loops."""
    return cast(Function, _jit(function, forceinline=True, no_cpython_wrapper=True))


class _Notice(event.Listener):
    """Says once why the first fit is slow."""

    def __init__(self) -> None:
        self._unsaid = threading.Lock()

    def on_start(self, compilation: event.Event) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        if module.startswith("r2hybrid.") and self._unsaid.acquire(blocking=False):
            print("r2hybrid: compiling its numeric kernels. This happens once.", file=sys.stderr, flush=True)

    def on_end(self, compilation: event.Event) -> None:
        pass


event.register("numba:compile", _Notice())
