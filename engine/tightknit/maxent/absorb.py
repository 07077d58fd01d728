"""Make a group part of what is believed."""

import math
from collections.abc import Sequence

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.maxent.cells import Absorbed, Fitted
from tightknit.maxent.tally import cells_of, member_edges, probabilities
from tightknit.runtime.progress import stage

_TOLERANCE = 1e-13
_MAX_STEPS = 200


def absorb(fitted: Fitted, absorbed: Absorbed, vertices: Ints, edges: int) -> Absorbed:
    """Give the cells among the sorted `vertices` one more term, such that `edges` are expected there."""
    vertices = np.ascontiguousarray(vertices, np.int32)
    cells = cells_of(fitted, absorbed, vertices)
    free = np.isfinite(cells.logits) & (cells.counts > 0)
    certain = cells.counts[cells.logits == math.inf].sum()
    term = _term(cells.logits[free], cells.counts[free], edges - certain)
    places = np.searchsorted(absorbed.vertex, vertices, side="right")
    return Absorbed(
        np.insert(absorbed.vertex, places, vertices),
        np.insert(absorbed.group, places, len(absorbed.term)),
        np.append(absorbed.term, term),
    )


def absorb_groups(
    adjacency: Adjacency, fitted: Fitted, absorbed: Absorbed, groups: Sequence[Ints]
) -> Absorbed:
    """Absorb each group of sorted int32 vertices in turn, with the edges that the graph has there."""
    with stage("Absorbing the known groups", len(groups)) as advance:
        for vertices in groups:
            absorbed = absorb(fitted, absorbed, vertices, member_edges(adjacency, vertices).sum() // 2)
            advance(1)
    return absorbed


def _term(logits: Floats, counts: Floats, edges: float) -> float:
    """The shift of all logits, never negative, that makes their probabilities sum to `edges`."""
    cells = counts.sum()
    if edges <= counts @ probabilities(logits):
        return 0.0
    if edges >= cells:
        return math.inf
    # The shifts that would do if all cells were like the likeliest, or the least likely, bracket it.
    goal = math.log(edges / (cells - edges))
    low, high = max(0.0, goal - logits.max()), goal - logits.min()
    term = low
    for _ in range(_MAX_STEPS):
        chances = probabilities(logits + term)
        excess = counts @ chances - edges
        if abs(excess) <= _TOLERANCE * edges:
            break
        low, high = (term, high) if excess < 0 else (low, term)
        newton = term - excess / max(counts @ (chances * (1 - chances)), 1e-300)
        term = newton if low < newton < high else (low + high) / 2
    return float(term)
