"""How the kernels are compiled."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast
from zlib import crc32

import numba
from numba.core import caching, serialize

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy"}
_REVISION = crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parents[1].rglob("*.py")))))


class _CheckedCode(caching.CompileResultCacheImpl):  # type: ignore[misc]
    """Machine code with a checksum, since damaged code can load and then crash the process."""

    def reduce(self, compiled: object) -> tuple[int, bytes]:
        content = serialize.dumps(super().reduce(compiled))
        return crc32(content), content

    def rebuild(self, context: object, stored: tuple[int, bytes]) -> object:
        checksum, content = stored
        if crc32(content) != checksum:
            raise pickle.UnpicklingError("The cached machine code is damaged.")
        return super().rebuild(context, pickle.loads(content))


class _OptionalCache(caching.FunctionCache):  # type: ignore[misc]
    """A cache only saves time: whatever is wrong with it, the kernel is compiled afresh."""

    _impl_class = _CheckedCode

    def load_overload(self, signature: object, context: object) -> object:
        try:
            # The public method first imports all of numba's compiler, which loading never uses.
            return self._load_overload(signature, context)
        except Exception:
            self._forget()
            return None

    def save_overload(self, signature: object, compiled: object) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception:
            self._forget()

    def _forget(self) -> None:
        with suppress(OSError):
            self.flush()


def inner(function: Function) -> Function:
    """Compile a function that only other kernels call."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(**options, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """As `inner`, for a function that has one caller and many callees.

    numba compiles all callees again for each function above them. This saves one such round.
    """
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


def entry(function: Function) -> Function:
    """Compile a function that Python calls, and keep its machine code if a folder is writable."""
    # numba names its cache after the function, and does not notice edits to other files.
    function.__qualname__ += f"_{_REVISION:x}"
    kernel = numba.njit(no_cfunc_wrapper=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder is writable
        kernel._cache = _OptionalCache(function)
    return cast(Function, kernel)
