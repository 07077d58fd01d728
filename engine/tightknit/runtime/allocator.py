"""Let a worker reuse the memory that its tasks free."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_TRIM, _MAP = -1, -3
"""glibc's numbers for the sizes from which it gives free memory back, and maps a block on its own."""
_MAP_AT_FIRST, _MAP_AT_MOST = 128 << 10, 32 << 20


@contextmanager
def reusing_memory() -> Iterator[None]:
    """Meanwhile, use the thresholds that glibc's allocator would reach by itself.

    Dask's nanny fixes them so low that every array gets fresh pages, whose faults are a third of a sweep.
    """
    fixed = os.environ.get("MALLOC_TRIM_THRESHOLD_")
    if not fixed or platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_MAP, _MAP_AT_MOST)
    libc.mallopt(_TRIM, 2 * _MAP_AT_MOST)
    try:
        yield
    finally:
        libc.mallopt(_MAP, _MAP_AT_FIRST)
        libc.mallopt(_TRIM, int(fixed))
        libc.malloc_trim(0)
