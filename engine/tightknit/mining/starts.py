"""Starts for climbs, other than a centre's seed."""

import numpy as np

from tightknit.arrays import Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.maxent.cells import Absorbed
from tightknit.mining.climbing import Ground, Start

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
        neighbours = adjacency.neighbours(anchor)
        spread = np.linspace(0, len(neighbours) - 1, min(len(neighbours), _STARTS_AN_ANCHOR)).astype(int)
        centres = np.append(neighbours[spread], np.int32(anchor))
        for centre, seed in zip(centres, ground.seeds(centres, absorbed), strict=True):
            starts += [Start(np.array([anchor, centre]), anchor), Start(np.r_[anchor, centre, seed], anchor)]
    return starts
