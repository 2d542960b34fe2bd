"""Keep a kernel's machine code on disk, under a digest of everything that was compiled into it.

numba's own cache looks only at the kernel's file. But the machine code also holds the functions that the kernel calls,
the constants that they read and the layout of the named tuples that they take, wherever those are defined.
"""

import hashlib
import inspect
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, get_args

import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic

_PYTHON = f"py{sys.version_info.major}{sys.version_info.minor}"
_OPTIONS_FILE = str(Path(__file__).with_name("compiling.py"))
_CONSTANTS = (int, float, complex, str, bytes, np.ndarray, np.generic, np.dtype, type(None))
"""What numba freezes into the code that reads it, alone or in tuples."""


class KernelCache(FunctionCache):
    """numba's cache, in numba's folder, with files named `module.kernel-digest.python`.

    The digest is in the name because an older release's index may not even unpickle.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Not before the first call are all the kernel's callees defined. numba always tries to load before it saves.
        self._cache_file = IndexDataCacheFile(self.cache_path, self._file_name, source_stamp=None)
        return super().load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        super().save_overload(signature, compiled)
        for path in Path(self.cache_path).glob("*.nb[ic]"):
            if self._is_stale(path.name):
                with suppress(OSError):  # another process was quicker, or another user owns it
                    path.unlink()

    @cached_property
    def _file_name(self) -> str:
        digest = hashlib.sha256(_source_digest(_OPTIONS_FILE))
        for ingredient in _ingredients(self._py_func, frozenset(), set()):
            digest.update(ingredient)
        module = Path(inspect.getfile(self._py_func)).stem
        return f"{module}.{self._py_func.__name__}-{digest.hexdigest()[:16]}.{_PYTHON}"

    def _is_stale(self, file_name: str) -> bool:
        """Whether a file holds other code for this kernel, or code for a module or a kernel that is gone."""
        module, _, name = file_name.partition("-")[0].partition(".")
        source = Path(inspect.getfile(self._py_func))
        if module != source.stem:
            return not (source.parent / f"{module}.py").exists()
        if name != self._py_func.__name__:
            return name not in self._py_func.__globals__
        return f".{_PYTHON}." in file_name and not file_name.startswith(self._file_name)


def note_sources(function: Callable[..., Any]) -> None:
    """Read the files of a function and its module's intrinsics at import, as an upgrade may replace them later."""
    intrinsics: list[Any] = [value for value in function.__globals__.values() if isinstance(value, _Intrinsic)]
    _source_digest(_OPTIONS_FILE)
    for compiled in (function, *intrinsics):
        _source_digest(inspect.getfile(inspect.unwrap(compiled)))


@cache
def _source_digest(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()


def _ingredients(value: Any, attributes: frozenset[str], seen: set[object]) -> Iterator[bytes]:
    """What compiled code takes from a value. Of a module, it takes those `attributes` that it names."""
    if isinstance(value, Dispatcher | _Intrinsic):
        value = inspect.unwrap(value)
    if isinstance(value, _CONSTANTS):
        yield pickle.dumps(value)
        return
    if isinstance(value, FunctionType | type):
        yield f"{value.__module__}.{value.__qualname__}{getattr(value, '_fields', '')}".encode()
        if value in seen or not value.__module__.startswith("r2hybrid."):
            return
        seen.add(value)
    if isinstance(value, FunctionType):
        yield _source_digest(inspect.getfile(value))
        attributes = frozenset(_names(value.__code__))
    for part in _parts(value, attributes):
        yield from _ingredients(part, attributes, seen)


def _parts(value: Any, names: frozenset[str]) -> tuple[Any, ...]:
    """The values that this one refers to. Annotations lead to the named tuples that a kernel takes."""
    if isinstance(value, tuple):
        return value
    if isinstance(value, FunctionType):
        named = [value.__globals__.get(name) for name in sorted(names)]
        enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
        return (*named, *enclosed, value.__defaults__, *value.__annotations__.values())
    if isinstance(value, type):
        return tuple(inspect.get_annotations(value).values())
    if isinstance(value, ModuleType) and value.__name__.startswith("r2hybrid."):
        members = (vars(value).get(name) for name in sorted(names))
        return tuple(member for member in members if not isinstance(member, ModuleType))
    return get_args(value)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
