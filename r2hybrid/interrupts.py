"""Let Ctrl-C arrive only where it does no harm."""

import _thread
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_DELICATE = ("numba.core.serialize", "llvmlite.binding", "r2hybrid.bridge.boot", "r2hybrid.bridge.engine", __name__)
"""As a kernel returns an array, Ctrl-C becomes a SystemError; in LLVM's callbacks it is lost; in the bridge it may
skip a clean-up. This module's handler may itself be running inside any of those."""


def _send_again() -> None:
    time.sleep(0.001)
    _thread.interrupt_main()


@contextmanager
def interruptible() -> Iterator[None]:
    """A Ctrl-C that lands in delicate code is sent again a moment later."""
    previous = signal.getsignal(signal.SIGINT)
    if not callable(previous) or threading.current_thread() is not threading.main_thread():
        yield
        return

    def handle(number: int, frame: FrameType | None) -> None:
        if frame and str(frame.f_globals.get("__name__")).startswith(_DELICATE):
            _thread.start_new_thread(_send_again, ())
        else:
            previous(number, frame)

    try:
        signal.signal(signal.SIGINT, handle)
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
