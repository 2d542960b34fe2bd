"""Start SWI-Prolog inside this process, once, and undo what that does to the process."""

import atexit
import ctypes
import locale
import os
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_void_p

from r2hybrid.bridge.locate import SOURCES, installation
from r2hybrid.bridge.terms import encode
from r2hybrid.errors import PrologError

_SIGNATURES = {
    "PL_initialise": (c_int, c_int, POINTER(c_char_p)),
    "PL_thread_self": (c_int,),
    "PL_thread_attach_engine": (c_int, c_void_p),
    "PL_thread_destroy_engine": (ctypes.c_bool,),
    "PL_open_foreign_frame": (c_size_t,),
    "PL_discard_foreign_frame": (None, c_size_t),
    "PL_new_term_refs": (c_size_t, c_size_t),
    "PL_predicate": (c_void_p, c_char_p, c_int, c_char_p),
    "PL_put_term_from_chars": (ctypes.c_bool, c_size_t, c_int, c_size_t, c_char_p),
    "PL_call_predicate": (ctypes.c_bool, c_void_p, c_int, c_void_p, c_size_t),
    "PL_get_nchars": (ctypes.c_bool, c_size_t, POINTER(c_size_t), POINTER(c_char_p), ctypes.c_uint),
}
_sigaltstack = ctypes.PyDLL(None).sigaltstack
_OPTIONS = ("-q", "--no-signals", "--no-tty", "--no-packs", "-f", "none")


class Runtime:
    """The running Prolog. Its calls hold the GIL, so that a fork never happens in the middle of one."""

    def __init__(self) -> None:
        found = installation()
        self.library = ctypes.PyDLL(found.library, mode=ctypes.RTLD_GLOBAL)
        for name, (result, *arguments) in _SIGNATURES.items():
            function = getattr(self.library, name)
            function.restype, function.argtypes = result, arguments
        words = [os.fsencode(word) for word in (found.program, f"--home={found.home}", *_OPTIONS)]
        self._argv = (c_char_p * (len(words) + 1))(*words)  # Prolog keeps this pointer
        with signal_stack_kept(), _process_restored(LIBSWIPL_PATH=found.library, SWI_HOME_DIR=found.home):
            if not self.library.PL_initialise(len(words), self._argv):
                raise PrologError(f"SWI-Prolog at {found.home} did not start.")
            from pyswip import core

            atexit.unregister(core.cleanupProlog)  # it can crash the interpreter on its way out
        self._call_flags = core.PL_Q_NODEBUG | core.PL_Q_CATCH_EXCEPTION
        self._text_flags = core.CVT_STRING | core.REP_UTF8
        bridge = encode(str(SOURCES / "runtime" / "r2_bridge.pl"))
        self._call(self.library.PL_predicate(b"once", 1, b"user"), f"use_module({bridge},[])")
        self._step = self.library.PL_predicate(b"step", 2, b"r2_bridge")

    def step(self, command: str) -> str:
        """Give r2_bridge:step/2 a command, and return the text of its reply."""
        return self._call(self._step, command)

    @contextmanager
    def attached(self) -> Iterator[None]:
        """Lend this thread a Prolog thread, without which a call crashes. Kept by any but the main one, it leaks."""
        if self.library.PL_thread_self() >= 0:
            yield
            return
        try:
            with signal_stack_kept():
                if self.library.PL_thread_attach_engine(None) < 0:
                    raise PrologError("SWI-Prolog could not take another thread.")
            yield
        finally:
            if threading.current_thread() is not threading.main_thread():
                self.library.PL_thread_destroy_engine()

    def _call(self, predicate: int, text: str) -> str:
        """Call a predicate on the term in `text`, and return the string in its second argument, if it has one."""
        library, frame = self.library, 0
        try:
            frame = library.PL_open_foreign_frame()
            first = library.PL_new_term_refs(2)
            is_read = library.PL_put_term_from_chars(first, 0, len(text), text.encode())
            if not (is_read and library.PL_call_predicate(None, self._call_flags, predicate, first)):
                raise PrologError(f"SWI-Prolog did not accept {text[:80]}.")
            reply = c_char_p()
            library.PL_get_nchars(first + 1, None, reply, self._text_flags)
            return (reply.value or b"").decode(errors="surrogatepass")
        finally:
            if frame:
                library.PL_discard_foreign_frame(frame)


@contextmanager
def signal_stack_kept() -> Iterator[None]:
    """Each new Prolog thread or engine makes its own memory this thread's signal stack, and frees it when it ends.

    Python's signal handlers run on that stack, so any later signal would write into freed memory.
    """
    stack = ctypes.create_string_buffer(64)  # room for any platform's stack_t
    _sigaltstack(None, stack)
    try:
        yield
    finally:
        _sigaltstack(stack, None)


@contextmanager
def _process_restored(**variables: str) -> Iterator[None]:
    """Set environment variables for the boot, which itself changes the locale and replaces sys.exit."""
    old_locale, old_exit = locale.setlocale(locale.LC_ALL), sys.exit
    old_variables = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        locale.setlocale(locale.LC_ALL, old_locale)
        sys.exit = old_exit
        for name in variables:
            del os.environ[name]
        os.environ.update(old_variables)


_lock = threading.Lock()
_booted: Future[Runtime] | None = None


def runtime() -> Runtime:
    """Boot on first use. That happens in a thread of its own, where Ctrl-C cannot leave it half done."""
    global _booted
    with _lock:
        if _booted is None or (_booted.done() and _booted.exception()):
            booting: Future[Runtime] = Future()
            threading.Thread(target=_boot, args=(booting,), name="r2hybrid-boot").start()
            _booted = booting
        return _booted.result()


def _boot(outcome: Future[Runtime]) -> None:
    try:
        outcome.set_result(Runtime())
    except Exception as error:
        outcome.set_exception(error)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)
