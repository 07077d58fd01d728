"""Let a worker reuse the memory that its tasks free."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_TRIM, _MAP = -1, -3
"""glibc's numbers for the sizes from which it gives free memory back, and maps a block on its own."""
_USUALLY_MAPPED = 128 << 10
_KEPT, _MAPPED = 32 << 20, 4 << 20
"""NumPy asks for huge pages from the latter size on, so larger arrays cause few faults."""


@contextmanager
def reusing_memory() -> Iterator[None]:
    """Meanwhile, raise the thresholds of glibc's allocator.

    Dask's nanny fixes them so low that every array gets fresh pages, whose faults are a third of a sweep.
    """
    fixed = os.environ.get("MALLOC_TRIM_THRESHOLD_")
    if not fixed or platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_MAP, _MAPPED)
    libc.mallopt(_TRIM, _KEPT)
    try:
        yield
    finally:
        libc.mallopt(_MAP, _USUALLY_MAPPED)
        libc.mallopt(_TRIM, int(fixed))
        libc.malloc_trim(0)
