"""How interesting a group is, and how significant."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tightknit.arrays import Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.maxent.cells import Absorbed, Fitted
from tightknit.maxent.tally import Tally, tally
from tightknit.runtime.jit import inline, python

SIGNIFICANT_BELOW = math.log(0.01)


class Coding(NamedTuple):
    """What it costs, in nats, to describe a group. An undirected graph's nodes count as rows."""

    base: float
    row: float
    column: float
    cliques: bool
    """Whether only groups in which every cell is an edge count, with their own information."""


def chances_of_membership(adjacency: Adjacency, q: float | None) -> list[float]:
    """Each side's q. The customary 0.01 would let thousands of random nodes outscore a planted clique."""
    return [q or min(0.01, 100 / len(side)) for side in adjacency.sides]


def coding_for(adjacency: Adjacency, q: float | None = None, cliques: bool = False) -> Coding:
    chances = chances_of_membership(adjacency, q)
    base = -sum(
        len(side) * math.log1p(-chance) for side, chance in zip(adjacency.sides, chances, strict=True)
    )
    costs = [math.log((1 - chance) / chance) for chance in chances]
    return Coding(base, costs[0], costs[-1], cliques)


@inline
def information(cells: float, edges: float, expected: float) -> float:
    """The cells times the Kullback-Leibler divergence of the observed from the expected density."""
    if edges <= expected or edges <= 0:
        return 0.0
    # Running sums can round a tiny expectation to zero or below.
    nats = edges * math.log(edges / max(expected, 1e-300))
    if edges < cells:
        nats += (cells - edges) * math.log1p((expected - edges) / (cells - expected))
    return max(nats, 0.0)


@inline
def description_length(coding: Coding, rows: float, columns: float) -> float:
    return coding.base + rows * coding.row + columns * coding.column


def is_informative(nats: float, edges: int) -> bool:
    """The background is fitted to 1e-8, so what is barely above that is rounding."""
    return nats > 1e-7 * max(1, edges)


def log_p_bound(adjacency: Adjacency, rows: int, columns: int, nats: float) -> float:
    """A bound that holds whatever the search: Hoeffding's inequality, and a union over all sets."""
    sets = 0.0
    for side, size in zip(adjacency.sides, (rows, columns), strict=False):
        sets += math.lgamma(len(side) + 1) - math.lgamma(size + 1) - math.lgamma(len(side) - size + 1)
        sets += math.log(max(1, size * (size + 1 if adjacency.two_sided else size - 1)))
    return min(0.0, sets - nats)


@dataclass(frozen=True)
class Score:
    size: int
    rows: int
    columns: int
    cells: int
    edges: int
    expected_edges: float
    information: float
    description_length: float
    interestingness: float
    log_p: float
    significant: bool


def score(adjacency: Adjacency, fitted: Fitted, absorbed: Absorbed, coding: Coding, vertices: Ints) -> Score:
    """Score the group of sorted, distinct `vertices`."""
    return score_tally(adjacency, coding, vertices, tally(adjacency, fitted, absorbed, vertices))


def score_tally(adjacency: Adjacency, coding: Coding, vertices: Ints, counted: Tally) -> Score:
    rows = int(np.searchsorted(vertices, adjacency.shape[0]))
    columns = len(vertices) - rows
    if coding.cliques:
        nats = counted.surprisal if counted.edges == counted.cells else 0.0
    else:
        nats = python(information)(counted.cells, counted.edges, counted.expected)
    length = python(description_length)(coding, rows, columns)
    log_p = log_p_bound(adjacency, rows, columns, nats)
    return Score(
        size=len(vertices),
        rows=rows,
        columns=columns,
        cells=counted.cells,
        edges=counted.edges,
        expected_edges=counted.expected,
        information=nats,
        description_length=length,
        interestingness=nats / length,
        log_p=log_p,
        significant=log_p < SIGNIFICANT_BELOW,
    )
