"""Build the adjacency from pairs of node numbers."""

import numpy as np

from tightknit.arrays import Ints
from tightknit.graph.adjacency import Adjacency, Kind, default_partition_size


def from_pairs(
    kind: Kind, shape: tuple[int, int], rows: Ints, columns: Ints, partition_size: int | None = None
) -> Adjacency:
    """Merge repeats, drop loops, and list each edge at both ends. Each side counts from 0."""
    rows, columns = np.asarray(rows, np.int64), np.asarray(columns, np.int64)
    if kind != "bipartite":
        rows, columns = rows[rows != columns], columns[rows != columns]
    offset = 0 if kind == "undirected" else shape[0]
    keys = np.concatenate([rows << 32 | columns + offset, columns + offset << 32 | rows])
    keys.sort()
    keys = keys[np.diff(keys, prepend=-1) != 0]
    indptr = np.searchsorted(keys, np.arange(offset + shape[1] + 1) << 32)
    size = partition_size or default_partition_size(len(keys))
    return Adjacency(kind, shape, indptr, keys.astype(np.int32), size)
