"""Call Prolog through pyswip's bindings, from any thread, without disturbing the program's own queries."""

import os
import threading
from collections.abc import Callable
from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_int, c_void_p
from typing import TypeVar

from r2hybrid.bridge.boot import bindings
from r2hybrid.bridge.locate import SOURCES
from r2hybrid.bridge.signal_stack import signal_stack_kept
from r2hybrid.errors import PrologError
from r2hybrid.interrupts import uninterrupted

Result = TypeVar("Result")

_BOOL_BITS = 0xFF
"""pyswip declares results as int. Newer versions of SWI-Prolog return a bool, which sets only the lowest byte."""

_lock = threading.RLock()
"""Held while Prolog boots or works for us. So our engine has one caller, and no fork copies it in mid-call."""


class Runtime:
    """Our share of the running Prolog: an engine, which a thread borrows for the length of one call.

    So a thread needs no Prolog thread of its own. If it has one, its open query, stacks and flags stay as they are.
    """

    def __init__(self) -> None:
        self._core = core = bindings()
        # The three functions that pyswip lacks.
        create_engine = CFUNCTYPE(c_void_p, c_void_p)(("PL_create_engine", core._lib))
        self._set_engine = CFUNCTYPE(c_int, c_void_p, POINTER(c_void_p))(("PL_set_engine", core._lib))
        self._changed_cwd = CFUNCTYPE(None)(("PL_changed_cwd", core._lib))
        self._call_flags = core.PL_Q_NODEBUG | core.PL_Q_CATCH_EXCEPTION
        with signal_stack_kept():
            self._engine = create_engine(None)
        if not self._engine:
            raise PrologError("SWI-Prolog could not create an engine.")
        self._borrowing(self._load_bridge, str(SOURCES / "runtime" / "r2_bridge.pl"))
        # pyswip calls this as Python exits. The original frees Prolog under any thread that is still in a fit, and
        # waits in vain for engines, and for threads that Python has ended.
        vars(core)["PL_cleanup"] = self._finish

    def step(self, command: str) -> str:
        """Give r2_bridge:step/2 the text of a command, and return the text of its reply."""
        return self._borrowing(self._step, command)

    def forget_working_directory(self) -> None:
        """Prolog remembers it on loading a file, and would look there for the program's files after `os.chdir`."""
        with _lock:
            self._changed_cwd()

    def _borrowing(self, call: Callable[[int], Result], text: str) -> Result:
        """Make a call in our engine, on two term references. The first holds the text, as a string."""
        core = self._core
        threads_own = c_void_p()
        frame = None
        with _lock:
            try:
                self._set_engine(self._engine, threads_own)
                frame = core.PL_open_foreign_frame()
                arguments = core.PL_new_term_refs(2)
                data = text.encode()
                if not core.PL_put_chars(arguments, core.PL_STRING | core.REP_UTF8, len(data), data) & _BOOL_BITS:
                    raise PrologError(f"SWI-Prolog has no room for {text[:80]}.")
                return call(arguments)
            finally:
                try:
                    if frame:
                        core.PL_discard_foreign_frame(frame)
                finally:  # even if a signal handler raises an error just here
                    self._set_engine(threads_own, None)

    def _load_bridge(self, arguments: int) -> None:
        """Load from the module `system`, which has none of the operators and expansions that `user` may have."""
        core = self._core
        system = core.PL_new_module(core.PL_new_atom("system"))
        core.PL_put_nil(arguments + 1)
        use_module = core.PL_predicate("use_module", 2, "system")
        if not core.PL_call_predicate(system, self._call_flags, use_module, arguments) & _BOOL_BITS:
            raise PrologError(f"SWI-Prolog could not load the sources in {SOURCES}.")
        self._step_predicate = core.PL_predicate("step", 2, "r2_bridge")

    def _step(self, arguments: int) -> str:
        core = self._core
        if not core.PL_call_predicate(None, self._call_flags, self._step_predicate, arguments) & _BOOL_BITS:
            raise PrologError("SWI-Prolog gave no reply.")
        reply = c_char_p()
        mark = core.buf_mark_t()
        core.PL_mark_string_buffers(byref(mark))
        try:
            core.PL_get_chars(arguments + 1, reply, core.CVT_STRING | core.REP_UTF8)
            return (reply.value or b"").decode(errors="surrogatepass")
        finally:
            # Prolog itself releases a text's buffer only as a foreign predicate returns, and we are not inside one.
            core.PL_release_string_buffers_from_mark(mark)

    def _finish(self, _status: int) -> None:
        """Run the program's halt hooks and flush its streams, in this thread's own Prolog, where its queries ran."""
        core = self._core
        if core.PL_thread_self() >= 0 or core.PL_thread_attach_engine(None) >= 0:
            core.PL_call_predicate(None, self._call_flags, core.PL_predicate("finish", 0, "r2_bridge"), None)


_runtime: Runtime | None = None


def runtime() -> Runtime:
    """Boot on first use, in the calling thread, as `import pyswip` would. Ctrl-C cannot leave that half done."""
    global _runtime
    if _runtime is None:
        with uninterrupted(), _lock:
            _runtime = _runtime or Runtime()
    return _runtime


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)
