"""Branch and bound over sets of vertices, connected or not.

A set's excess is its information less `bar` times its description length. A set with an excess holds a
core: a subset with no less excess, in which each member adds more than it costs. The search finds all
cores, with the weights of `weights.py` in place of information.

A branch is a row of states, one for each vertex, followed by its interval of t.
"""

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.mining.exact.bounds import IN, NARROWED, OUT, SETTLED, Scratch, narrow, peel
from tightknit.mining.exact.weights import Weighted
from tightknit.mining.score import information
from tightknit.runtime.jit import kernel, leaf


@kernel
def explore(
    graph: Weighted, stack: Ints, height: int, bar: float, budget: int, scratch: Scratch
) -> tuple[int, int, float]:
    """Work off the top of a stack of branches, which needs a spare row for each vertex.

    Returns the new height, the budget left, and a score. That is 0 unless the search stopped at a set
    that scores above the bar, which then lies just above the stack's top.
    """
    n = len(graph.cost)
    while height and budget > 0:
        state = stack[height - 1]
        weight = graph.weight[state[n]]
        size, count, excess = peel(graph, weight, state, bar, scratch)
        budget -= (size + count + 4) * n
        vertex = narrow(graph, weight, state, size, count, excess, scratch)
        if vertex >= 0:
            for v in range(n + 1):
                stack[height, v] = state[v]
            state[vertex], stack[height, vertex] = OUT, IN
            height += 1
        elif vertex != NARROWED:
            height -= 1
            score = _score(graph, scratch.members, size) if vertex == SETTLED else 0.0
            if score > bar:
                return height, budget, score
    return height, budget, 0.0


@kernel
def scores_with(graph: Weighted, members: Ints) -> Floats:
    """The score of a set with each further vertex, and 0 for its members."""
    size = len(members)
    grown, scores = np.empty(size + 1, np.int64), np.empty(len(graph.cost))
    for at in range(size):
        grown[at] = members[at]
    for v in range(len(scores)):
        grown[size] = v
        scores[v] = _score(graph, grown, size + 1)
    for v in members:
        scores[v] = 0.0
    return scores


@leaf
def _score(graph: Weighted, members: Ints, size: int) -> float:
    cells = edges = expected = weight = 0.0
    length = graph.base
    for i in range(size):
        length += graph.cost[members[i]]
        for j in range(i):
            rank = graph.rank[members[i], members[j]]
            cells += rank != graph.blank
            edges += rank < graph.blank
            expected += graph.chance[rank]
            weight += graph.weight[0, rank]
    return (weight if graph.cliques else information(cells, edges, expected)) / length
