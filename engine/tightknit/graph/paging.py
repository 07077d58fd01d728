"""Page a stored graph's neighbour lists in, a chunk at a time, within a bound on private memory."""

import os
import tempfile
import threading
from functools import lru_cache
from typing import Any

import numpy as np

from tightknit.arrays import Array, Ints
from tightknit.errors import InputError
from tightknit.graph.adjacency import Adjacency
from tightknit.runtime.capacity import memory_limit
from tightknit.storage.chunked import open_array
from tightknit.storage.folder import Folder, open_folder

MATRICES = ("adjacency", "transpose")
"""The store's groups that hold the lists of the rows and, in a two-sided graph, of the columns."""

WORKER_BYTES = 128 << 20
"""The most private memory that a cluster's worker gives a graph."""


def _spillable(count: int, dtype: Any, private_bytes: int) -> Array:
    """A new array. A large one maps a nameless temporary file, which the system pages out at will."""
    if count * np.dtype(dtype).itemsize <= private_bytes:
        return np.empty(count, dtype)
    with tempfile.TemporaryFile() as file:
        if hasattr(os, "posix_fallocate"):
            # A full disk then raises here, where it would otherwise kill the process at some later write.
            os.posix_fallocate(file.fileno(), 0, count * np.dtype(dtype).itemsize)
        return np.asarray(np.memmap(file, dtype, "r+", shape=count))


class StoredPages:
    def __init__(
        self, folder: Folder, entries: int, column_offset: int, chunk: int, private_bytes: int
    ) -> None:
        self._folder = folder
        self._private_bytes = private_bytes
        self._entries = entries
        self._column_offset = column_offset
        self._chunk = chunk
        self._stored = [
            open_array(folder, f"{name}/indices") for name in MATRICES[: 2 if column_offset else 1]
        ]
        self._local: Ints | None = None
        self._lock = threading.Lock()
        self._chunk_locks: dict[tuple[int, int], threading.Lock] = {}
        self._loaded: set[tuple[int, int]] = set()
        self._whole = False

    def fetch(self, start: int, stop: int) -> Ints:
        with self._lock:
            if self._local is None:
                self._local = _spillable(self._entries, np.int32, self._private_bytes)
        if not self._whole:
            length = self._entries // len(self._stored)
            chunks = []
            for side in range(len(self._stored)):
                first, last = max(0, start - side * length), min(length, stop - side * length)
                span = range(first // self._chunk, -(-last // self._chunk)) if first < last else ()
                chunks += [(side, chunk) for chunk in span]
            # Threads that want the same chunks first take those that no other one is loading.
            for wait in (False, True):
                for side, chunk in chunks:
                    self._load(self._local[side * length : (side + 1) * length], side, chunk, wait)
            self._whole = self._whole or stop - start == self._entries
        return self._local

    def _load(self, local: Ints, side: int, chunk: int, wait: bool) -> None:
        if (side, chunk) in self._loaded:
            return
        lock = self._chunk_locks.setdefault((side, chunk), threading.Lock())
        if lock.acquire(wait):
            try:
                if (side, chunk) not in self._loaded:
                    span = slice(chunk * self._chunk, (chunk + 1) * self._chunk)
                    np.add(self._stored[side][span], 0 if side else self._column_offset, out=local[span])
                    self._loaded.add((side, chunk))
            finally:
                lock.release()

    def by_address(self) -> tuple[Any, ...]:
        return _opened, (str(self._folder.path), self._folder.fingerprint)


def open_adjacency(folder: Folder, private_bytes: int | None = None) -> Adjacency:
    """Private memory gets huge pages, which climbs are faster in. By default a quarter of it may be used."""
    private_bytes = memory_limit() // 4 if private_bytes is None else private_bytes
    layout = folder.manifest["layout"]
    kind, (rows, columns), size = layout["kind"], layout["shape"], layout["partition_size"]
    indptr = _spillable(rows + (kind != "undirected") * columns + 1, np.int64, private_bytes // 4)
    indptr[: rows + 1] = open_array(folder, f"{MATRICES[0]}/indptr")[:]
    if kind != "undirected":
        np.add(open_array(folder, f"{MATRICES[1]}/indptr")[1:], indptr[rows], out=indptr[rows + 1 :])
    pages = StoredPages(folder, int(indptr[-1]), 0 if kind == "undirected" else rows, size, private_bytes)
    return Adjacency(kind, (rows, columns), indptr, pages, size)


@lru_cache(maxsize=2)
def _opened(address: str, fingerprint: str) -> Adjacency:
    """Each worker process keeps the graphs of its last two jobs, keyed by their store's version."""
    folder = open_folder(address)
    if folder.fingerprint != fingerprint:
        raise InputError(f"{address} was replaced while it was in use. Run the command again.")
    return open_adjacency(folder, WORKER_BYTES)
