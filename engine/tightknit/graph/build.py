"""Build the adjacency from pairs of node numbers, by a merge sort whose runs need not fit in memory.

An entry of the CSR is one int64 key, `vertex << 32 | neighbour`, so sorting the keys lays the CSR out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tightknit.arrays import Ints
from tightknit.graph.adjacency import Adjacency, Kind, default_partition_size
from tightknit.graph.build_shelf import Kept, Shelf, discard
from tightknit.runtime.mapreduce import Runtime
from tightknit.runtime.threads import SERIAL

_FENCES = 4096
_KEYS_A_MERGE = 1 << 21
_MERGES_A_WAVE = 8


@dataclass(frozen=True)
class Run:
    """Sorted keys, with the place at which each of some evenly spaced vertices starts."""

    keys: Kept
    starts: Ints


def from_pairs(
    kind: Kind, shape: tuple[int, int], rows: Ints, columns: Ints, partition_size: int | None = None
) -> Adjacency:
    """Merge repeats, drop loops, and list each edge at both ends. Each side counts from 0."""
    run = sorted_run(kind, shape, np.asarray(rows, np.int32), np.asarray(columns, np.int32), Shelf())
    return merge_runs(kind, shape, [run], SERIAL, partition_size)


def sorted_run(kind: Kind, shape: tuple[int, int], rows: Ints, columns: Ints, shelf: Shelf) -> Run:
    if kind != "bipartite" and not (apart := rows != columns).all():
        rows, columns = rows[apart], columns[apart]
    if kind != "undirected":
        columns = columns + np.int32(shape[0])
    keys = np.empty(2 * len(rows), "<i8")
    low, high = keys.view("<i4").reshape(-1, 2).T
    high[: len(rows)], low[: len(rows)] = rows, columns
    high[len(rows) :], low[len(rows) :] = columns, rows
    keys.sort()
    return Run(shelf.keep(keys), np.searchsorted(keys, _fences(kind, shape) << 32))


def merge_runs(
    kind: Kind,
    shape: tuple[int, int],
    runs: Sequence[Run],
    runtime: Runtime,
    partition_size: int | None = None,
) -> Adjacency:
    fences = _fences(kind, shape)
    before = np.sum([run.starts for run in runs], axis=0)
    marks = np.searchsorted(before, np.arange(_KEYS_A_MERGE, before[-1], _KEYS_A_MERGE))
    cuts = sorted({0, *marks.tolist(), len(fences) - 1})
    merges = [
        (
            int(fences[start]),
            int(fences[stop]),
            [(run.keys, run.starts[start], run.starts[stop]) for run in runs],
        )
        for start, stop in pairwise(cuts)
    ]
    indptr, indices = np.zeros(fences[-1] + 1, np.int64), np.empty(before[-1], np.int32)
    step = _MERGES_A_WAVE * runtime.slots
    for wave in (merges[start : start + step] for start in range(0, len(merges), step)):
        for (first, last, _), (ends, neighbours) in zip(wave, runtime.map(_merge, wave), strict=True):
            indptr[first + 1 : last + 1] = indptr[first] + ends
            indices[indptr[first] : indptr[last]] = neighbours
    discard(*(run.keys for run in runs))
    indices.resize(indptr[-1], refcheck=False)
    return Adjacency(kind, shape, indptr, indices, partition_size or default_partition_size(len(indices)))


def _fences(kind: Kind, shape: tuple[int, int]) -> Ints:
    vertices = shape[0] if kind == "undirected" else sum(shape)
    count = max(1, min(_FENCES, vertices))
    return np.arange(count + 1, dtype=np.int64) * vertices // count


def _merge(merge: tuple[int, int, list[tuple[Kept, int, int]]]) -> tuple[Ints, Ints]:
    """The neighbours of a range of vertices, and where each vertex's list ends."""
    first, last, slices = merge
    keys = np.concatenate([kept[start:stop] for kept, start, stop in slices])
    if len(slices) > 1:
        keys.sort()
    if not (differs := keys[1:] != keys[:-1]).all():
        keys = keys[np.concatenate([[True], differs])]
    return np.searchsorted(keys, np.arange(first + 1, last + 1, dtype=np.int64) << 32), keys.astype(np.int32)
