"""The edges that a graph has gained since an earlier version of it."""

import numpy as np

from tightknit.arrays import Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.graph.build import from_pairs
from tightknit.graph.graph import GraphData


def added_edges(today: GraphData, earlier: GraphData) -> Adjacency:
    """An adjacency over today's vertices. Both graphs are of one kind; their nodes match by id."""
    adjacency = today.adjacency
    vertex = np.concatenate(
        [today.find(earlier.names_of(side).ids, side) for side in range(len(adjacency.sides))]
    )
    # The last key is beyond all others, so every search ends inside the array.
    old = np.concatenate(
        [
            pair_keys(*map(vertex.take, earlier.adjacency.pairs(part)))
            for part in earlier.adjacency.partitions(0)
        ]
        + [np.array([np.iinfo(np.int64).max])]
    )
    old.sort(kind="stable")
    lower, higher = [], []
    for part in adjacency.partitions(0):
        one, other = adjacency.pairs(part)
        keys = pair_keys(one, other)
        is_new = old[np.searchsorted(old, keys)] != keys
        lower.append(one[is_new])
        higher.append(other[is_new] - adjacency.column_offset)
    return from_pairs(adjacency.kind, adjacency.shape, np.concatenate(lower), np.concatenate(higher))


def pair_keys(one: Ints, other: Ints) -> Ints:
    """One sortable number for each pair; negative where a vertex is."""
    keys: Ints = np.minimum(one, other).astype(np.int64) << 32 | np.maximum(one, other)
    return keys
