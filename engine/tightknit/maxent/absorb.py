"""Make a group part of what is believed."""

import math
from collections.abc import Sequence

import numpy as np

from tightknit.arrays import Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.maxent.cells import Absorbed, Fitted, probabilities
from tightknit.maxent.kinds import Cells
from tightknit.maxent.tally import member_edges
from tightknit.runtime.progress import stage

_TOLERANCE = 1e-13
_MAX_STEPS = 200


def with_groups(absorbed: Absorbed, groups: Sequence[tuple[Ints, float]]) -> Absorbed:
    """Add groups, each as its vertices and its term."""
    members, terms = zip(*groups, strict=True)
    vertex = np.concatenate(members)
    group = len(absorbed.term) + np.repeat(np.arange(len(groups)), [len(each) for each in members])
    order = np.argsort(vertex, kind="stable")
    places = np.searchsorted(absorbed.vertex, vertex[order], side="right")
    return Absorbed(
        np.insert(absorbed.vertex, places, vertex[order]),
        np.insert(absorbed.group, places, group[order]),
        np.append(absorbed.term, terms),
    )


def absorb_groups(
    adjacency: Adjacency, fitted: Fitted, absorbed: Absorbed, groups: Sequence[Ints]
) -> Absorbed:
    """Absorb each group of sorted int32 vertices in turn, with the edges that the graph has there."""
    with stage("Absorbing the known groups", len(groups)) as advance:
        for vertices in groups:
            term = absorbing_term(fitted, absorbed, vertices, member_edges(adjacency, vertices).sum() // 2)
            absorbed = with_groups(absorbed, [(vertices, term)])
            advance(1)
    return absorbed


def absorbing_term(fitted: Fitted, absorbed: Absorbed, vertices: Ints, edges: float) -> float:
    """The shift, never negative, of all logits among sorted int32 `vertices` that expects `edges` there."""
    cells = Cells(fitted, absorbed, vertices)
    free, lowest, highest = 0.0, math.inf, -math.inf
    for _, logits, counts in cells.tiles():
        edges -= counts[logits == math.inf].sum()
        movable = np.isfinite(logits) & (counts > 0)
        free += counts[movable].sum()
        lowest, highest = (
            logits.min(initial=lowest, where=movable),
            logits.max(initial=highest, where=movable),
        )
    if edges <= 0:
        return 0.0
    if edges >= free:
        return math.inf
    # The shifts that would do if all cells were like the likeliest, or the least likely, bracket it.
    goal = math.log(edges / (free - edges))
    low, high = max(0.0, goal - highest), goal - lowest
    term = low
    for _ in range(_MAX_STEPS):
        expected, slope = _expectation(cells, term)
        if abs(expected - edges) <= _TOLERANCE * edges or (term == 0 and expected > edges):
            break
        low, high = (term, high) if expected < edges else (low, term)
        newton = term + math.log(edges / expected) * expected / slope if slope > 1e-300 else high
        term = newton if low < newton < high else (low + high) / 2
    return float(term)


def _expectation(cells: Cells, term: float) -> tuple[float, float]:
    """The edges expected in the cells that are not fixed, and how fast they rise with the term."""
    expected = slope = 0.0
    for _, logits, counts in cells.tiles():
        chances = probabilities(logits + term)
        shares = counts * chances * (logits < math.inf)
        expected += shares.sum()
        slope += np.sum(shares * (1 - chances))
    return float(expected), float(slope)
