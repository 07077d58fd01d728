"""Narrow one branch of the search, and choose where to split it.

A vertex is a member (`IN`), left `OUT`, or still `FREE`. It pays in a set if the weights of its cells there
exceed its cost, which is the bar times its description length.
"""

import math
from typing import NamedTuple

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.mining.exact.weights import Weighted
from tightknit.runtime.jit import inline, leaf

OUT, FREE, IN = 0, 1, 2
PRUNED, SETTLED, NARROWED = -1, -2, -3

_WORTH_ANOTHER_LOOK = 0.9


class Scratch(NamedTuple):
    members: Ints
    free: Ints
    gain: Floats  # of each vertex: the weight of its cells with the members, less its cost
    reach: Floats  # [v, j]: the weight of v's j heaviest cells with free vertices
    reached: Ints  # of each vertex: the last j that is filled in
    ranked: Ints
    shares: Floats  # of the ranked vertices
    first: Ints  # where each side starts in `free`, and the end
    fewest: Ints  # vertices that each side may add
    most: Ints
    best_partners: Ints  # of a vertex on each side, where the bound is highest
    totals: Floats  # [side, j, i]: the sum of the i best shares, among vertices that pay with j partners
    paying: Ints  # [side, j]: how many do
    needed: Floats  # [side, j]: the least share with which a vertex can be in a set with an excess


def new_scratch(vertices: int) -> Scratch:
    counts = vertices + 1
    return Scratch(
        members=np.empty(vertices, np.int64),
        free=np.empty(vertices, np.int64),
        gain=np.empty(vertices),
        reach=np.empty((vertices, counts)),
        reached=np.empty(vertices, np.int64),
        ranked=np.empty(vertices, np.int64),
        shares=np.empty(vertices),
        first=np.empty(3, np.int64),
        fewest=np.empty(2, np.int64),
        most=np.empty(2, np.int64),
        best_partners=np.empty(2, np.int64),
        totals=np.empty((2, counts, counts)),
        paying=np.empty((2, counts), np.int64),
        needed=np.empty((2, counts)),
    )


@leaf
def peel(
    graph: Weighted, weight: Floats, state: Ints, bar: float, scratch: Scratch
) -> tuple[int, int, float]:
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


@leaf
def narrow(
    graph: Weighted, weight: Floats, state: Ints, size: int, count: int, excess: float, scratch: Scratch
) -> int:
    """Drop the free vertices that fit no set with an excess. Returns the one to split on, or a verdict."""
    first = scratch.first
    first[0], first[1], first[2] = 0, 0, count
    for i in range(count):
        first[1] += _side(graph, scratch.free[i]) == 0
    if not _limit_sizes(graph, weight, state, size, scratch):
        return PRUNED
    for side in range(2 if graph.rows else 1):
        _total_shares(graph, weight, state, side, scratch)
    if _bound(graph, excess, scratch) <= 0:
        return PRUNED

    kept, choice, highest = 0, SETTLED, -math.inf
    for i in range(count):
        v = scratch.free[i]
        side = _side(graph, v)
        state[v] = OUT
        low, high = _partner_counts(graph, side, scratch)
        for partners in range(low, min(high, scratch.reached[v] + 1)):
            if _pays(scratch, partners, v) and _share(scratch, partners, v) > scratch.needed[side, partners]:
                state[v] = FREE
                kept += 1
                share = _share(scratch, min(scratch.best_partners[side], scratch.reached[v]), v)
                if share > highest:
                    choice, highest = v, share
                break
    return NARROWED if 0 < kept < _WORTH_ANOTHER_LOOK * count else choice


@inline
def _side(graph: Weighted, vertex: int) -> int:
    return int(0 < graph.rows <= vertex)


@inline
def _reach(graph: Weighted, weight: Floats, state: Ints, v: int, most: int, scratch: Scratch) -> int:
    """Fill v's row of `reach` up to `most` partners, which it must have, or until it cannot pay with more."""
    taken = at = 0
    total = scratch.reach[v, 0] = 0.0
    while taken < most:
        step, is_free = weight[graph.partner_rank[v, at]], state[graph.partners[v, at]] & FREE
        if step <= 0 and scratch.gain[v] + total <= 0:
            break
        total += step * is_free
        taken += is_free
        scratch.reach[v, taken] = total
        at += 1
    return taken


@leaf
def _limit_sizes(graph: Weighted, weight: Floats, state: Ints, size: int, scratch: Scratch) -> bool:
    """Narrow how many vertices each side may add, so that every member pays for itself."""
    gain, reach, fewest, most = scratch.gain, scratch.reach, scratch.fewest, scratch.most
    for side in range(2):
        fewest[side], most[side] = 0, scratch.first[side + 1] - scratch.first[side]
    for i in range(size):
        u = scratch.members[i]
        other = int(u < graph.rows)
        most[other] = _reach(graph, weight, state, u, most[other], scratch)
        while fewest[other] <= most[other] and gain[u] + reach[u, most[other]] <= 0:
            most[other] -= 1
        if fewest[other] > most[other]:
            return False
        while gain[u] + reach[u, fewest[other]] <= 0:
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
    share: float = scratch.gain[v] + scratch.reach[v, partners] / 2
    return share


@inline
def _pays(scratch: Scratch, partners: int, v: int) -> bool:
    return bool(scratch.gain[v] + scratch.reach[v, partners] > 0)


@leaf
def _total_shares(graph: Weighted, weight: Floats, state: Ints, side: int, scratch: Scratch) -> None:
    """For each number of partners, add up the best shares among the vertices that pay with that many."""
    ranked, totals, count = scratch.ranked, scratch.totals, scratch.first[side + 1] - scratch.first[side]
    low, high = _partner_counts(graph, side, scratch)
    for i in range(count):
        v = ranked[i] = scratch.free[scratch.first[side] + i]
        scratch.reached[v] = _reach(graph, weight, state, v, high - 1, scratch)
    for partners in range(low, high):
        kept = 0
        for i in range(count):
            v = ranked[kept] = ranked[i]
            scratch.shares[kept] = _share(scratch, min(partners, scratch.reached[v]), v)
            kept += partners <= scratch.reached[v]
        count, paying = kept, 0
        _sort(scratch.shares, ranked, count)
        totals[side, partners, 0] = 0.0
        for i in range(count):
            totals[side, partners, paying + 1] = totals[side, partners, paying] + scratch.shares[i]
            paying += _pays(scratch, partners, ranked[i])
        scratch.paying[side, partners], scratch.needed[side, partners] = paying, math.inf


@inline
def _sort(shares: Floats, vertices: Ints, count: int) -> None:
    """Shell's sort, highest first. One more partner barely changes the order, and that makes it quick."""
    gap = 1
    while gap * 40 < count:
        gap = 5 * gap + 1
    while gap:
        for i in range(gap, count):
            share, v, at = shares[i], vertices[i], i
            while at >= gap and shares[at - gap] < share:
                shares[at], vertices[at] = shares[at - gap], vertices[at - gap]
                at -= gap
            shares[at], vertices[at] = share, v
        gap //= 5


@leaf
def _bound(graph: Weighted, excess: float, scratch: Scratch) -> float:
    """The highest excess over all numbers of added rows and columns. Fills `needed` on the way."""
    totals, paying, needed, best = scratch.totals, scratch.paying, scratch.needed, 0.0
    for rows in range(scratch.fewest[0], scratch.most[0] + 1):
        for columns in range(scratch.fewest[1], scratch.most[1] + 1):
            partners = columns if graph.rows else rows - 1
            if columns and paying[1, rows] < columns:
                break
            if rows and paying[0, partners] < rows:
                continue
            by_rows = totals[0, partners, rows] if rows else 0.0
            by_columns = totals[1, rows, columns] if columns else 0.0
            bound = excess + by_rows + by_columns
            if bound > best:
                best, scratch.best_partners[0], scratch.best_partners[1] = bound, max(0, partners), rows
            # A vertex that takes the place of the last one must keep the bound above zero.
            if bound > 0 and rows:
                needed[0, partners] = min(
                    needed[0, partners], by_rows - totals[0, partners, rows - 1] - bound
                )
            if bound > 0 and columns:
                needed[1, rows] = min(needed[1, rows], by_columns - totals[1, rows, columns - 1] - bound)
    return best
