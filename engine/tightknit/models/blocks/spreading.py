"""A first partition by label propagation that looks two steps away.

Rows and columns take turns to adopt each other's labels, which climbs bipartite modularity. An undirected
graph plays both parts. Vertices thus share a label if they link to the same vertices, whether or not they
link to each other, so assortative, disassortative and bipartite groups all show.
"""

import numpy as np
from tightknit.arrays import Floats, Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.models.blocks.consensus import entropy
from tightknit.models.blocks.counts import bundles, listed
from tightknit.models.blocks.moves import new_key
from tightknit.models.blocks.spread_kernels import LEAST_WEIGHT, vote
from tightknit.runtime.mapreduce import Runtime

_MOST_LABELS = 1 << 16
_MOST_TURNS = 100
_COARSE_TURNS = 24
_FLOODING_TURNS = 8
# Above 1, so that labels err towards too many groups: merges are easier to find than splits.
_RESOLUTION = 2.0
_SETTLED_NATS = 0.01


def spread_labels(
    adjacency: Adjacency, runtime: Runtime, rng: np.random.Generator, most: int, coarse: bool = False
) -> Ints:
    """A label for each vertex, of `most` different ones at most. A vertex that none reaches gets -1.

    Among thousands of labels, a few very large groups never take hold. A `coarse` run finds those: it
    has two labels, and noise that keeps them from freezing.
    """
    count = min(2 if coarse else _MOST_LABELS, adjacency.vertices)
    ballots = (rng.permutation(adjacency.vertices) % count << 8 | LEAST_WEIGHT).astype(np.uint32)
    shares, entropies = np.zeros(count), [np.inf] * 4

    def take_turn(turn: int, barred: Ints, heat: float = 0.0) -> Floats:
        side, expected = (
            turn % len(adjacency.sides),
            (shares * (1.0 if coarse else _RESOLUTION)).astype(np.float32),
        )
        expected[barred] = np.inf
        spans = [range(bundle[0].start, bundle[-1].stop) for bundle in bundles(adjacency, side, runtime)]
        found = runtime.map(_vote, spans, adjacency, ballots, expected, heat, new_key(rng))
        vertices = adjacency.sides[side]
        np.concatenate([cast for cast, _ in found], out=ballots[vertices.start : vertices.stop])
        volumes: Ints = np.sum([volume for _, volume in found], axis=0)
        return volumes / max(1, volumes.sum())

    for turn in range(_COARSE_TURNS if coarse else _MOST_TURNS):
        shares = take_turn(turn, np.empty(0, np.intp), heat=float(coarse))
        entropies.append(entropy(shares))
        if turn % 2 and not coarse and abs(entropies[-5] - entropies[-1]) < _SETTLED_NATS:
            break
    barred = np.argsort(-shares, kind="stable")[most:]
    for turn in range(_FLOODING_TURNS if shares[barred].any() else 2):
        shares = take_turn(turn, barred)
    return np.where(ballots > 0, (ballots >> 8).astype(np.int32), -1)


def _vote(
    vertices: range, adjacency: Adjacency, ballots: Ints, shares: Floats, heat: float, key: np.uint64
) -> tuple[Ints, Ints]:
    lists = listed(adjacency, vertices, np.arange(vertices.start, vertices.stop, dtype=np.int32))
    return vote(lists, ballots, shares, heat, key)
