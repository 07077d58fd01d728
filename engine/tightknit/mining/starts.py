"""Starts for climbs, other than a centre's seed."""

import numpy as np

from tightknit.arrays import Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.maxent.cells import Absorbed
from tightknit.mining.climbing import NO_ANCHOR, Ground, Peak, Start

_STARTS_AN_ANCHOR = 256


def edge_starts(adjacency: Adjacency, touching: Ints | None = None) -> list[Start]:
    """Every edge of a small graph, or those that touch these vertices."""
    edges = np.column_stack(adjacency.pairs())
    if touching is not None:
        edges = edges[np.isin(edges, touching).any(axis=1)]
    return [Start(edge) for edge in edges]


def anchored_starts(ground: Ground, absorbed: Absorbed, anchors: Ints) -> list[Start]:
    """Each anchor with its own seed, and with each neighbour, alone and with that neighbour's seed."""
    adjacency, starts = ground.adjacency, []
    for anchor in anchors.tolist():
        neighbours = adjacency.indices()[adjacency.indptr[anchor] : adjacency.indptr[anchor + 1]]
        spread = np.linspace(0, len(neighbours) - 1, min(len(neighbours), _STARTS_AN_ANCHOR)).astype(int)
        centres = np.append(neighbours[spread], np.int32(anchor))
        for centre, seed in zip(centres, ground.seeds(centres, absorbed), strict=True):
            starts += [Start(np.array([anchor, centre]), anchor), Start(np.r_[anchor, centre, seed], anchor)]
    return starts


def kicks(peak: Peak, count: int, rng: np.random.Generator) -> list[Start]:
    """Starts near a peak: a random part of it, or the whole, made to grow by a few vertices."""
    size, starts = len(peak.vertices), []
    for kick in range(count):
        kept = peak.vertices[rng.random(size) < (1.0, 0.5, 0.8, 0.25)[kick % 4]]
        if peak.anchor != NO_ANCHOR:
            kept = np.append(kept, peak.anchor)
        forced = int(rng.integers(2, 4 + min(size, 64))) if kick % 2 == 0 else 0
        starts.append(Start(kept, peak.anchor, forced))
    return starts
