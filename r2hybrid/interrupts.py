"""Let Ctrl-C arrive only where it does no harm."""

import _thread
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_DELICATE = frozenset({"numba.core.serialize", "r2hybrid.bridge.boot", "r2hybrid.bridge.engine"})
"""In the first, as a kernel returns an array, Ctrl-C becomes a SystemError. In the others it skips a clean-up."""


@contextmanager
def interruptible() -> Iterator[None]:
    """A Ctrl-C that lands in delicate code is sent again a moment later."""
    previous = signal.getsignal(signal.SIGINT)
    if not callable(previous) or threading.current_thread() is not threading.main_thread():
        yield
        return

    def handle(number: int, frame: FrameType | None) -> None:
        if frame and frame.f_globals.get("__name__") in _DELICATE:
            _thread.start_new_thread(_thread.interrupt_main, ())
        else:
            previous(number, frame)

    try:
        signal.signal(signal.SIGINT, handle)
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
