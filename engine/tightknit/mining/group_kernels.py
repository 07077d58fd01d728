"""The group that a climb holds, and what it would score with one vertex more or less.

Members and their neighbours get consecutive slots, so that a step scans compact arrays. A vertex's *load*
is the sum over its cells with the members of p, or of ln p when mining cliques. Loads are brought up to
date only when asked for, from a log of moves, and vertices that are alike share that work.
"""

import math
from typing import NamedTuple

import numpy as np

from tightknit.arrays import Array, Ints
from tightknit.maxent.cells import Absorbed, Fitted, class_logit, memberships, sigmoid, surprisal, with_terms
from tightknit.mining.score import Coding, description_length, information
from tightknit.runtime.jit import inline, leaf
from tightknit.runtime.prefetch import prefetch

OUTSIDE = -1
UNSEEN = -2
"""In place of `OUTSIDE` until a slot's details are looked up."""

_DETAIL = np.dtype([(name, np.int32) for name in ("kind", "side", "first", "last", "reached")])
_ACCOUNT = np.dtype([("load", np.float64), ("moves", np.int64)])
_TOTALS = np.dtype(
    [(name, np.int64) for name in ("slots", "size", "columns", "cells", "edges", "moves", "work")]
    + [("load", np.float64)]
)


class Terrain(NamedTuple):
    """All that a climb reads."""

    indptr: Ints
    indices: Ints
    fitted: Fitted
    absorbed: Absorbed
    coding: Coding
    peer_set: (
        Ints  # for each absorbed membership, a number shared by vertices of one class in the same groups
    )


class Group(NamedTuple):
    slot_of: Ints  # for each vertex, its slot plus one, or 0
    vertex: Ints  # for each slot
    links: Ints  # for each slot, its edges to members
    place: Ints  # for each slot, its place in `members`, or OUTSIDE, or UNSEEN
    detail: Array  # for each slot: its class, its side, its span of absorbed groups, a mark for searches
    members: Ints  # slots
    log: Ints  # a ring of the latest moves: the slot that came, or the complement of the one that went
    accounts: Array  # for each set of peers, and then for each class: its load as of a count of moves
    totals: Array  # one record


def new_group(vertices: int, classes: int) -> Group:
    """Room for any group. The system backs only the pages that a climb touches."""
    slot_of, vertex, links, place, members = (np.zeros(vertices, np.int32) for _ in range(5))
    log = np.zeros(1 << vertices.bit_length(), np.int32)
    detail, accounts = np.zeros(vertices, _DETAIL), np.zeros(vertices + classes, _ACCOUNT)
    return Group(slot_of, vertex, links, place, detail, members, log, accounts, np.zeros(1, _TOTALS))


@leaf
def clear(group: Group) -> None:
    totals = group.totals[0]
    for slot in range(totals.slots):
        group.slot_of[group.vertex[slot]] = 0
    totals.slots = totals.size = totals.columns = totals.cells = totals.edges = 0
    totals.load = 0.0
    # This outdates every account at once.
    totals.moves += len(group.log)


@inline
def slot_for(group: Group, vertex: int) -> int:
    slot: int = group.slot_of[vertex] - 1
    if slot < 0:
        slot = group.totals[0].slots
        group.totals[0].slots += 1
        group.slot_of[vertex] = slot + 1
        group.vertex[slot], group.links[slot], group.place[slot] = vertex, 0, UNSEEN
    return slot


@inline
def _cell(terrain: Terrain, group: Group, slot: int, other: int) -> float:
    one, two = group.detail[slot], group.detail[other]
    logit = class_logit(terrain.fitted, one.kind, two.kind)
    logit = with_terms(logit, terrain.absorbed, (one.first, one.last), (two.first, two.last))
    if not terrain.coding.cliques:
        return sigmoid(logit)
    # A cell fixed at 0 is in no clique, and an infinity would never leave the running sums.
    return 0.0 if logit == -math.inf else -surprisal(logit)


@leaf
def _catch_up(terrain: Terrain, group: Group, slot: int, account: int) -> None:
    totals, held = group.totals[0], group.accounts[account]
    behind = totals.moves - held.moves
    afresh = behind >= totals.size
    load = 0.0 if afresh else held.load
    skipped_side = group.detail[slot].side if terrain.fitted.rows else -1
    for step in range(min(behind, totals.size)):
        move = group.members[step] if afresh else group.log[(held.moves + step) & (len(group.log) - 1)]
        other = move if move >= 0 else ~move
        if group.detail[other].side != skipped_side:
            value = _cell(terrain, group, slot, other)
            load += value if move >= 0 else -value
            totals.work += 4
    held.load, held.moves = load, totals.moves


@inline
def share_of(terrain: Terrain, group: Group, slot: int) -> tuple[int, float]:
    """The cells between this slot's vertex and the members, and their load."""
    totals, detail, vertex = group.totals[0], group.detail[slot], group.vertex[slot]
    rows = terrain.fitted.rows
    if group.place[slot] == UNSEEN:
        group.place[slot] = OUTSIDE
        detail.kind, detail.side = terrain.fitted.vertex_class[vertex], 0 < rows <= vertex
        detail.first, detail.last = memberships(terrain.absorbed, vertex)
    account = (
        terrain.peer_set[detail.first] if detail.first < detail.last else len(group.vertex) + detail.kind
    )
    if group.accounts[account].moves != totals.moves:
        _catch_up(terrain, group, slot, account)
    load = group.accounts[account].load

    # The same node as a member gives a loop, which is no cell.
    itself = slot
    if rows == 0:
        cells = totals.size
    else:
        cells = totals.size - totals.columns if detail.side else totals.columns
        twin = vertex - rows if detail.side else vertex + rows
        itself = group.slot_of[twin] - 1 if terrain.fitted.directed else -1
    if itself >= 0 and group.place[itself] >= 0:
        return cells - 1, load - _cell(terrain, group, slot, itself)
    return cells, load


@inline
def score_with(
    coding: Coding, group: Group, sign: int, side: int, cells: int, edges: int, load: float
) -> float:
    """The interestingness once a vertex with this share has come (sign 1), gone (-1) or neither (0)."""
    totals = group.totals[0]
    cells, edges, load = totals.cells + sign * cells, totals.edges + sign * edges, totals.load + sign * load
    if edges == 0:
        return 0.0
    nats = -load if coding.cliques else information(cells, edges, load)
    columns = totals.columns + sign * side
    return nats / description_length(coding, totals.size + sign - columns, columns)


@leaf
def toggle(terrain: Terrain, group: Group, slot: int) -> None:
    """Move a vertex into the group, or out of it."""
    totals = group.totals[0]
    cells, load = share_of(terrain, group, slot)
    sign = 1 if group.place[slot] < 0 else -1
    totals.cells += sign * cells
    totals.edges += sign * group.links[slot]
    totals.load += sign * load
    totals.columns += sign * group.detail[slot].side
    if sign > 0:
        group.members[totals.size], group.place[slot] = slot, totals.size
    else:
        last = group.members[totals.size - 1]
        group.members[group.place[slot]], group.place[last] = last, group.place[slot]
        group.place[slot] = OUTSIDE
    totals.size += sign
    group.log[totals.moves & (len(group.log) - 1)] = slot if sign > 0 else ~slot
    totals.moves += 1

    start, stop = terrain.indptr[group.vertex[slot]], terrain.indptr[group.vertex[slot] + 1]
    for entry in range(start, stop):
        prefetch(group.slot_of, terrain.indices[min(entry + 12, stop - 1)])
        group.links[slot_for(group, terrain.indices[entry])] += sign
    totals.work += 20 + stop - start


@leaf
def reach(terrain: Terrain, group: Group, origin: int, without: int, queue: Ints) -> int:
    """Count the members that the group's own edges join to `origin`, and mark them as reached."""
    totals = group.totals[0]
    for at in range(totals.size):
        group.detail[group.members[at]].reached = 0
    group.detail[origin].reached, queue[0] = 1, origin
    head, tail = 0, 1
    while head < tail < totals.size - (without >= 0):
        vertex = group.vertex[queue[head]]
        head += 1
        totals.work += terrain.indptr[vertex + 1] - terrain.indptr[vertex]
        for entry in range(terrain.indptr[vertex], terrain.indptr[vertex + 1]):
            slot = group.slot_of[terrain.indices[entry]] - 1
            if group.place[slot] >= 0 and slot != without and not group.detail[slot].reached:
                group.detail[slot].reached, queue[tail] = 1, slot
                tail += 1
    return tail
