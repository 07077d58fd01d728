"""The one place that sets Numba's options, and a disk cache that notices edits to callees."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from tightknit.runtime.progress import note

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# Lets sums vectorise. Infinities and NaN keep their meaning.
_REORDER = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Function) -> Function:
    """Compile a serial function that releases the GIL, and keep its machine code on disk."""
    return _cached(function)


def vector_kernel(function: Function) -> Function:
    """A `kernel` whose floating-point sums may be reordered, for speed."""
    return _cached(function, fastmath=_REORDER)


def leaf(function: Function) -> Function:
    """Compile a helper of kernels that allocates nothing, and so needs no reference counts."""
    return cast(Function, numba.njit(_nrt=False, no_cpython_wrapper=True, **_OPTIONS)(function))


def inline(function: Function) -> Function:
    """A small `leaf` that is always inlined into its callers."""
    compile_ = numba.njit(_nrt=False, no_cpython_wrapper=True, forceinline=True, **_OPTIONS)
    return cast(Function, compile_(function))


def python(function: Function) -> Function:
    """The source of a `leaf`, for Python to call. Its compiled form serves kernels only."""
    return cast(Function, getattr(function, "py_func", function))


def _cached(function: Function, **options: Any) -> Function:
    compiled = numba.njit(**_OPTIONS, **options)(function)
    if not numba.config.DISABLE_JIT:
        # Numba would import every installed package that extends it, and our kernels use none.
        compiled._compilation_chain_init_hook = lambda: None
        # Numba raises where no folder is writable; each process then compiles for itself.
        with suppress(RuntimeError):
            compiled._cache = _KernelCache(function)
    return cast(Function, compiled)


class _KernelCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Numba's own stamp covers the kernel's file alone, not the callees compiled into it.
        self._cache_file._source_stamp = _stamp(function.__module__)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own version first loads the whole compiler, which takes longer than a small job.
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            if (loaded := self._load_overload(signature, context)) is not None:
                return loaded
        _say_compiling()
        return None


@cache
def _stamp(module_name: str) -> str:
    """Hash a module's source with that of every module whose kernels or tuples it imports by name."""
    module = sys.modules[module_name]
    homes = {
        value.__module__
        for value in vars(module).values()
        if hasattr(value, "py_func") or (isinstance(value, type) and issubclass(value, tuple))
    }
    digest = hashlib.sha256(Path(str(module.__file__)).read_bytes() + Path(__file__).read_bytes())
    for home in sorted(homes - {module_name}):
        digest.update(_stamp(home).encode())
    return digest.hexdigest()


@cache
def _say_compiling() -> None:
    note("Compiling kernels for this machine. This happens once; later runs start at once.")
