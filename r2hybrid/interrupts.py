"""Let Ctrl-C arrive only where it does no harm."""

import _thread
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

_DELICATE = (
    "numba.core.serialize",
    "llvmlite.binding",
    "r2hybrid.bridge.engine",
    "r2hybrid.bridge.runtime",
    "r2hybrid.bridge.signal_stack",
    __name__,
)
"""As a kernel returns an array, Ctrl-C becomes a SystemError; in LLVM's callbacks it is lost; in the bridge it may
skip a clean-up. This module's handler may itself be running inside any of those."""


def _send_again() -> None:
    time.sleep(0.001)
    _thread.interrupt_main()


@contextmanager
def interruptible() -> Iterator[None]:
    """A Ctrl-C that lands in delicate code is sent again a moment later."""

    def postpone(frame: FrameType | None) -> bool:
        is_delicate = frame is not None and str(frame.f_globals.get("__name__")).startswith(_DELICATE)
        if is_delicate:
            _thread.start_new_thread(_send_again, ())
        return is_delicate

    with _intercepting(postpone):
        yield


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A Ctrl-C waits for the end of the block."""
    has_arrived = False

    def hold(_: FrameType | None) -> bool:
        nonlocal has_arrived
        has_arrived = True
        return True

    try:
        with _intercepting(hold):
            yield
    finally:
        if has_arrived:
            signal.raise_signal(signal.SIGINT)


@contextmanager
def _intercepting(takes: Callable[[FrameType | None], bool]) -> Iterator[None]:
    """Offer each Ctrl-C to `takes`, with the frame where it landed. The usual handler gets those that it declines."""
    previous = signal.getsignal(signal.SIGINT)
    if not callable(previous) or threading.current_thread() is not threading.main_thread():
        yield
        return

    def handle(number: int, frame: FrameType | None) -> None:
        if not takes(frame):
            previous(number, frame)

    try:
        signal.signal(signal.SIGINT, handle)
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
