"""A first partition by label propagation that looks two steps away.

Rows and columns take turns to adopt each other's labels, which climbs bipartite modularity. An undirected
graph plays both parts. Vertices thus share a label if they link to the same vertices, whether or not they
link to each other, so assortative, disassortative and bipartite groups all show.
"""

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.models.blocks.counts import listed
from tightknit.models.blocks.moves import new_key
from tightknit.models.blocks.spread_kernels import vote
from tightknit.runtime.mapreduce import Runtime


def spread_labels(
    adjacency: Adjacency,
    runtime: Runtime,
    rng: np.random.Generator,
    count: int,
    turns: int,
    noise: float,
    resolution: float,
) -> Ints:
    """A label below `count` for each vertex."""
    labels = rng.integers(count, size=adjacency.vertices, dtype=np.uint16)
    volumes = np.zeros(count)
    for turn in range(turns * len(adjacency.sides)):
        side = turn % len(adjacency.sides)
        shares = (resolution * volumes / max(1.0, volumes.sum())).astype(np.float32)
        found = runtime.map(_vote, adjacency.partitions(side), adjacency, labels, shares, noise, new_key(rng))
        vertices = adjacency.sides[side]
        labels[vertices.start : vertices.stop] = np.concatenate([chosen for chosen, _ in found])
        volumes = np.sum([volume for _, volume in found], axis=0)
    return labels


def _vote(
    partition: range, adjacency: Adjacency, labels: Ints, shares: Floats, noise: float, key: np.uint64
) -> tuple[Ints, Floats]:
    lists = listed(adjacency, partition, np.arange(partition.start, partition.stop, dtype=np.int32))
    chosen = vote(lists, labels, shares, noise, key)
    return chosen, np.bincount(chosen, lists.stops - lists.starts, len(shares))
