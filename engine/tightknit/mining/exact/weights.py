"""Weights on cells whose sum bounds a group's information.

Information is the maximum over t >= 0 of  t k - N ln(1 + (e / N)(exp t - 1)).  The logarithm is concave,
so each cell may be charged at its own probability in place of the mean e / N, and the sum only rises:

    weight(cell, t) = t [cell is an edge] - ln(1 + p (exp t - 1))

Information is convex in (k, e, N), so at a group's own t the weights of one member's cells also bound what
the group loses without that member. An edge's weight rises with t and a non-edge's falls, so one table of
weights serves a whole interval of t. The information of cliques is such a sum already.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from tightknit.arrays import Floats, Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.maxent.cells import Absorbed, Fitted, probabilities, surprisals
from tightknit.maxent.tally_kernels import kind_logits
from tightknit.mining.score import Coding

_FIRST_WIDTH = 0.1  # of the intervals of t; narrower ones bound more tightly, but each is a search
_WIDENING = 0.07
_LAST_TILT = 20.0
_FORBIDDEN = -1e9


class Weighted(NamedTuple):
    """A small graph as dense tables.

    A pair's rank says which it is of the distinct cells, the heaviest first: edges by rising probability,
    then `blank` for what is no cell, then non-edges by rising probability. Last come pairs from different
    components of the graph, which no group can hold.
    """

    rank: Ints  # int32, for each pair of vertices
    blank: int
    chance: Floats  # for each rank
    weight: Floats  # for each interval of t, and each rank
    partners: Ints  # int32, each vertex's by rank; those that it cannot link to come last
    partner_rank: Ints  # int32
    degree: Ints
    cost: Floats  # of describing each vertex
    base: float
    rows: int  # the first column vertex; 0 in an undirected graph
    cliques: bool


def weigh(adjacency: Adjacency, fitted: Fitted, absorbed: Absorbed, coding: Coding) -> Weighted:
    vertices = np.arange(adjacency.vertices, dtype=np.int32)
    logits = kind_logits(fitted, absorbed, vertices, vertices)
    is_column = vertices >= adjacency.shape[0]
    linkable = is_column[:, None] != is_column if adjacency.two_sided else vertices[:, None] != vertices
    edge = np.zeros_like(linkable)
    edge[np.repeat(vertices, adjacency.degrees), adjacency.indices()] = True
    gap = linkable & ~edge
    if adjacency.kind == "directed":
        gap[vertices, np.roll(vertices, fitted.rows)] = False

    edge_logits, edge_rank = np.unique(logits[edge], return_inverse=True)
    gap_logits, gap_rank = np.unique(logits[gap], return_inverse=True)
    blank = len(edge_logits)
    rank = np.full(edge.shape, blank, np.int32)
    rank[edge], rank[gap] = edge_rank, blank + 1 + gap_rank
    apart = blank + 1 + len(gap_logits)
    component = connected_components(edge, directed=False)[1]
    rank[component[:, None] != component] = apart
    partners = np.argsort(np.where(linkable, rank, apart + 1), axis=1, kind="stable")
    chance = probabilities(np.concatenate([edge_logits, [-np.inf], gap_logits]))
    weight = _weights(edge_logits, chance[blank + 1 :], coding.cliques)
    return Weighted(
        rank,
        blank,
        np.append(chance, np.inf),
        np.pad(weight, ((0, 0), (0, 1)), constant_values=_FORBIDDEN),
        partners.astype(np.int32),
        np.take_along_axis(rank, partners, axis=1),
        adjacency.degrees,
        np.where(is_column, coding.column, coding.row),
        coding.base,
        fitted.rows,
        coding.cliques,
    )


def _weights(edges: Floats, gaps: Floats, cliques: bool) -> Floats:
    """From the logits of edges and the probabilities of non-edges. The last interval has no end."""
    surprisal = surprisals(edges)
    if cliques:
        return np.concatenate([surprisal, [0.0], np.full(len(gaps), _FORBIDDEN)])[None]
    # Beyond this no edge gains weight to speak of.
    last = min(_LAST_TILT, 2 + surprisal.max(initial=0.0))
    starts = [0.0]
    while starts[-1] < last:
        starts.append(starts[-1] * (1 + _WIDENING) + _FIRST_WIDTH)
    low, high = np.array(starts)[:, None], np.array([*starts[1:], np.inf])[:, None]
    return np.hstack(
        [surprisal - surprisals(edges + high), np.zeros_like(low), -np.log1p(gaps * np.expm1(low))]
    )
