"""A first partition by label propagation that looks two steps away.

Rows and columns take turns to adopt each other's labels, which climbs bipartite modularity. An undirected
graph plays both parts. Vertices thus share a label if they link to the same vertices, whether or not they
link to each other, so assortative, disassortative and bipartite groups all show.
"""

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.models.blocks.counts import bundles, listed
from tightknit.models.blocks.labels import entropy
from tightknit.models.blocks.moves import new_key
from tightknit.models.blocks.spread_kernels import LEAST_WEIGHT, cast_ballots
from tightknit.runtime.mapreduce import Runtime

_MOST_LABELS = 1 << 16
_MOST_TURNS = 100
_FLOODING_TURNS = 8
_BISECTING_TURNS = 24
# Above 1, so that labels err towards too many groups: merges are easier to find than splits.
_RESOLUTION = 2.0
_SETTLED_NATS = 0.01


def spread_labels(adjacency: Adjacency, runtime: Runtime, rng: np.random.Generator, most: int) -> Ints:
    """Labels from 1, of which `most` at most are in use. A vertex that none reaches gets 0."""
    poll = _Poll(adjacency, runtime, rng, min(_MOST_LABELS, adjacency.vertices))
    entropies = [np.inf] * 4
    for turn in range(_MOST_TURNS):
        poll.take_turn(_RESOLUTION * poll.shares)
        entropies.append(entropy(poll.shares))
        if turn % 2 and abs(entropies[-5] - entropies[-1]) < _SETTLED_NATS:
            break
    barred = np.zeros(len(poll.shares))
    barred[np.argsort(-poll.shares, kind="stable")[most:]] = np.inf
    for _ in range(_FLOODING_TURNS if np.count_nonzero(poll.shares) > most else 0):
        poll.take_turn(_RESOLUTION * poll.shares + barred)
    return poll.labels()


def bisect(adjacency: Adjacency, runtime: Runtime, rng: np.random.Generator) -> Ints:
    """Two labels, with noise that keeps them from freezing. Among thousands, huge groups never take hold."""
    poll = _Poll(adjacency, runtime, rng, 2)
    for _ in range(_BISECTING_TURNS):
        poll.take_turn(poll.shares, heat=1.0)
    return poll.labels()


class _Poll:
    def __init__(self, adjacency: Adjacency, runtime: Runtime, rng: np.random.Generator, count: int) -> None:
        self.adjacency, self.runtime, self.rng, self.side = adjacency, runtime, rng, 0
        self.ballots = (rng.permutation(adjacency.vertices) % count << 8 | LEAST_WEIGHT).astype(np.uint32)
        self.shares: Floats = np.zeros(count)
        """Each label's share of the votes that the next turn will see."""

    def take_turn(self, expected: Floats, heat: float = 0.0) -> None:
        adjacency, runtime, vertices = self.adjacency, self.runtime, self.adjacency.sides[self.side]
        spans = [range(bundle[0].start, bundle[-1].stop) for bundle in bundles(adjacency, self.side, runtime)]
        shared = adjacency, self.ballots, expected.astype(np.float32), heat, new_key(self.rng)
        cast, volumes = zip(*runtime.map(_cast, spans, *shared), strict=True)
        np.concatenate(cast, out=self.ballots[vertices.start : vertices.stop])
        volume = np.sum(volumes, axis=0)
        self.shares, self.side = volume / max(1, volume.sum()), (self.side + 1) % len(adjacency.sides)

    def labels(self) -> Ints:
        return np.where(self.ballots > 0, (self.ballots >> 8).astype(np.int32) + 1, 0)


def _cast(
    vertices: range, adjacency: Adjacency, ballots: Ints, shares: Floats, heat: float, key: np.uint64
) -> tuple[Ints, Ints]:
    lists = listed(adjacency, vertices, np.arange(vertices.start, vertices.stop, dtype=np.int32))
    return cast_ballots(lists, ballots, shares, heat, key)
