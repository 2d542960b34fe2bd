"""Keep a thread's signal stack from being replaced by Prolog's.

Each new engine makes its own memory the signal stack of the thread that created it, and frees that memory when it ends.
Python's signal handlers run on that stack, so any later signal would write into freed memory.
"""

import ctypes
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

_LEAST_SIZE = 32_768
"""MINSIGSTKSZ on macOS, which refuses a smaller size even for a disabled stack, though it reports one as 0."""


class _LinuxStack(ctypes.Structure):
    _fields_ = (("start", ctypes.c_void_p), ("flags", ctypes.c_int), ("size", ctypes.c_size_t))


class _BsdStack(ctypes.Structure):
    _fields_ = (("start", ctypes.c_void_p), ("size", ctypes.c_size_t), ("flags", ctypes.c_int))


@contextmanager
def signal_stack_kept() -> Iterator[None]:
    """Put this thread's signal stack back afterwards. Windows has none."""
    if sys.platform == "win32":
        yield
        return
    stack = _LinuxStack() if sys.platform == "linux" else _BsdStack()
    _exchange(None, ctypes.pointer(stack))
    if not stack.size:
        stack.size = _LEAST_SIZE
    try:
        yield
    finally:
        _exchange(ctypes.pointer(stack), None)


def _exchange(new: object, old: object) -> None:
    if _sigaltstack()(new, old) != 0:
        number = ctypes.get_errno()
        raise OSError(number, f"sigaltstack: {os.strerror(number)}")


@cache
def _sigaltstack() -> Callable[[object, object], int]:
    return ctypes.PyDLL(None, use_errno=True).sigaltstack
