"""Branch and bound over sets of vertices, connected or not.

A set's excess is its information less `bar` times its description length. A set with an excess holds a
core: a subset with no less excess, in which each member adds more than it costs. The search finds all
cores, with the weights of `weights.py` in place of information.

A branch is a row of states, one for each vertex, followed by its interval of t.
"""

import math
from typing import NamedTuple

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.mining.exact.weights import Weighted
from tightknit.mining.score import information
from tightknit.runtime.jit import inline, kernel, leaf

OUT, FREE, IN = 0, 1, 2
_PRUNED, _SETTLED, _NARROWED = -1, -2, -3


class Scratch(NamedTuple):
    members: Ints
    free: Ints
    gain: Floats  # of each vertex: the weight of its cells with the members, less its cost
    reach: Floats  # [j, v]: the weight of v's j heaviest cells with free vertices
    ranked: Ints
    first: Ints  # where each side starts in `free`, and the end
    fewest: Ints  # vertices that each side may add
    most: Ints
    best_partners: Ints  # of a vertex on each side, where the bound is highest
    totals: Floats  # [side, j, i]: the sum of the i best shares, among vertices that pay with j partners
    paying: Ints  # [side, j]: how many do
    needed: Floats  # [side, j]: the least share with which a vertex can be in a set with an excess


@kernel
def explore(graph: Weighted, stack: Ints, height: int, bar: float, budget: int, mode: int) -> tuple[int, int, float]:
    """Work off the top of a stack of branches, which needs a spare row for each vertex.

    Returns the new height, the budget left, and a score. That is 0 unless the search stopped at a set
    that scores above the bar, which then lies just above the stack's top.
    """
    n = len(graph.cost)
    scratch = Scratch(
        np.empty(n, np.int64),
        np.empty(n, np.int64),
        np.empty(n),
        np.empty((n + 1, n)),
        np.empty(n, np.int64),
        np.empty(3, np.int64),
        np.empty(2, np.int64),
        np.empty(2, np.int64),
        np.empty(2, np.int64),
        np.empty((2, n + 1, n + 1)),
        np.empty((2, n + 1), np.int64),
        np.empty((2, n + 1)),
    )
    while height and budget > 0:
        state = stack[height - 1]
        weight = graph.weight[state[n]]
        size, count, excess = _peel(graph, weight, state, bar, scratch)
        budget -= (size + count + 4) * n
        vertex = _bound(graph, weight, state, size, count, excess, scratch, mode)
        if vertex >= 0:
            for v in range(n + 1):
                stack[height, v] = state[v]
            state[vertex], stack[height, vertex] = OUT, IN
            height += 1
        elif vertex != _NARROWED:
            height -= 1
            score = _score(graph, scratch.members, size) if vertex == _SETTLED else 0.0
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


@leaf
def _peel(graph: Weighted, weight: Floats, state: Ints, bar: float, scratch: Scratch) -> tuple[int, int, float]:
    """Drop the free vertices that all their edges cannot pay for. Returns members, free ones, and excess."""
    members, free, gain = scratch.members, scratch.free, scratch.gain
    size = count = 0
    for v in range(len(gain)):
        members[size], free[count] = v, v
        size += state[v] == IN
        count += state[v] == FREE
        gain[v] = -bar * graph.cost[v]
    excess = -bar * graph.base
    for i in range(size):
        u = members[i]
        excess += gain[u]
        for j in range(size):
            gain[members[j]] += weight[graph.rank[u, members[j]]]
        for j in range(count):
            gain[free[j]] += weight[graph.rank[u, free[j]]]
    while True:
        kept = 0
        for i in range(count):
            v = free[i]
            most = gain[v]
            for j in range(graph.degree[v]):
                most += weight[graph.partner_rank[v, j]] * (state[graph.partners[v, j]] & FREE)
            free[kept] = v
            kept += most > 0
            state[v] = FREE if most > 0 else OUT
        if kept == count:
            return size, count, excess
        count = kept


@inline
def _side(graph: Weighted, vertex: int) -> int:
    return int(0 < graph.rows <= vertex)


@inline
def _reach(graph: Weighted, weight: Floats, state: Ints, v: int, most: int, reach: Floats) -> None:
    """Fill v's column of `reach` up to `most` partners, which it must have."""
    taken = at = 0
    total = reach[0, v] = 0.0
    while taken < most:
        is_free = state[graph.partners[v, at]] & FREE
        total += weight[graph.partner_rank[v, at]] * is_free
        taken += is_free
        reach[taken, v] = total
        at += 1


@leaf
def _limit_sizes(graph: Weighted, weight: Floats, state: Ints, size: int, scratch: Scratch) -> bool:
    """Narrow how many vertices each side may add, so that every member pays for itself."""
    gain, reach, fewest, most = scratch.gain, scratch.reach, scratch.fewest, scratch.most
    for side in range(2):
        fewest[side], most[side] = 0, scratch.first[side + 1] - scratch.first[side]
    for i in range(size):
        u = scratch.members[i]
        other = int(u < graph.rows)
        _reach(graph, weight, state, u, most[other], reach)
        while fewest[other] <= most[other] and gain[u] + reach[most[other], u] <= 0:
            most[other] -= 1
        if fewest[other] > most[other]:
            return False
        while gain[u] + reach[fewest[other], u] <= 0:
            fewest[other] += 1
    return True


@inline
def _partner_counts(graph: Weighted, side: int, scratch: Scratch) -> tuple[int, int]:
    """The span of how many added partners an added vertex of this side may have."""
    if graph.rows:
        return scratch.fewest[1 - side], scratch.most[1 - side] + 1
    return max(0, scratch.fewest[0] - 1), scratch.most[0]


@inline
def _share(scratch: Scratch, partners: int, v: int) -> float:
    """The most that v adds, where each cell between added vertices is shared by its two ends."""
    share: float = scratch.gain[v] + scratch.reach[partners, v] / 2
    return share


@inline
def _pays(scratch: Scratch, partners: int, v: int) -> bool:
    return bool(scratch.gain[v] + scratch.reach[partners, v] > 0)


@leaf
def _total_shares(graph: Weighted, weight: Floats, state: Ints, side: int, scratch: Scratch) -> None:
    first, stop, ranked = scratch.first[side], scratch.first[side + 1], scratch.ranked
    low, high = _partner_counts(graph, side, scratch)
    for i in range(first, stop):
        ranked[i] = scratch.free[i]
        _reach(graph, weight, state, ranked[i], high - 1, scratch.reach)
    for partners in range(low, high):
        # One more partner barely changes the order, which suits an insertion sort.
        for i in range(first + 1, stop):
            v, at = ranked[i], i
            share = _share(scratch, partners, v)
            while at > first and _share(scratch, partners, ranked[at - 1]) < share:
                ranked[at] = ranked[at - 1]
                at -= 1
            ranked[at] = v
        totals, paying = scratch.totals, 0
        totals[side, partners, 0] = 0.0
        for i in range(first, stop):
            totals[side, partners, paying + 1] = totals[side, partners, paying] + _share(scratch, partners, ranked[i])
            paying += _pays(scratch, partners, ranked[i])
        scratch.paying[side, partners], scratch.needed[side, partners] = paying, math.inf


@leaf
def _bound(
    graph: Weighted, weight: Floats, state: Ints, size: int, count: int, excess: float, scratch: Scratch, mode: int
) -> int:
    """Bound the excess for each number of added rows and columns, and drop the vertices that fit none."""
    totals, needed, first = scratch.totals, scratch.needed, scratch.first
    first[0], first[1], first[2] = 0, 0, count
    for i in range(count):
        first[1] += _side(graph, scratch.free[i]) == 0
    if not _limit_sizes(graph, weight, state, size, scratch):
        return _PRUNED
    for side in range(2 if graph.rows else 1):
        _total_shares(graph, weight, state, side, scratch)

    best, best_partners = 0.0, scratch.best_partners
    for rows in range(scratch.fewest[0], scratch.most[0] + 1):
        for columns in range(scratch.fewest[1], scratch.most[1] + 1):
            partners = columns if graph.rows else rows - 1
            if (rows and scratch.paying[0, partners] < rows) or (columns and scratch.paying[1, rows] < columns):
                continue
            by_rows = totals[0, partners, rows] if rows else 0.0
            by_columns = totals[1, rows, columns] if columns else 0.0
            if excess + by_rows + by_columns > best:
                best, best_partners[0], best_partners[1] = excess + by_rows + by_columns, max(0, partners), rows
            if excess + by_rows + by_columns > 0:
                if rows:
                    needed[0, partners] = min(needed[0, partners], -(excess + by_columns + totals[0, partners, rows - 1]))
                if columns:
                    needed[1, rows] = min(needed[1, rows], -(excess + by_rows + totals[1, rows, columns - 1]))
    if best <= 0:
        return _PRUNED

    tightest, slack = -1, math.inf
    for i in range(size):
        if scratch.gain[scratch.members[i]] < slack:
            tightest, slack = scratch.members[i], scratch.gain[scratch.members[i]]
    kept, choice, highest = 0, _SETTLED, -math.inf
    for i in range(count):
        v = scratch.free[i]
        side = _side(graph, v)
        state[v] = OUT
        low, high = _partner_counts(graph, side, scratch)
        for partners in range(low, high):
            if _pays(scratch, partners, v) and _share(scratch, partners, v) > needed[side, partners]:
                state[v] = FREE
                kept += 1
                j = best_partners[side]
                merit = _share(scratch, j, v)
                if mode & 1 and size == 0:
                    merit = -merit
                if mode & 2 and slack <= 0 and graph.rank[tightest, v] < graph.blank:
                    merit += 1e4
                if mode & 4:
                    merit += scratch.reach[j, v] / 2
                if mode & 8 and size:
                    merit -= scratch.reach[j, v] / 4
                if merit > highest:
                    choice, highest = v, merit
                break
    return _NARROWED if 0 < kept < count * (0.9 if mode & 16 else 1.0) else choice
