"""The hill climber: add or remove one vertex at a time, up to a true local optimum."""

import numpy as np

from tightknit.arrays import Array, Floats, Ints, wide
from tightknit.mining.group_kernels import (
    Group,
    Terrain,
    clear,
    reach,
    score_with,
    share_of,
    slot_for,
    toggle,
)
from tightknit.runtime.jit import inline, kernel, leaf
from tightknit.runtime.streams import branch

_HURRY_FROM = 48
"""From this size on, a scan also takes the moves that gain nearly as much as the best one."""
_NEARLY = 0.7
_HUGE_FROM = 512
"""From this size on, one move hardly changes what the others gain, and a scan takes far more of them."""
_ROUGHLY = 0.2
_ANY_NUMBER = 1 << 30


@inline
def _above(score: float) -> float:
    """The least score that counts as better, so that rounding cannot make a climb go round."""
    return score * (1 + 1e-12) + 1e-13


@inline
def _score(terrain: Terrain, group: Group) -> float:
    return score_with(terrain.coding, group, 0, 0, 0, 0, 0.0)


@leaf
def _links_needed(terrain: Terrain, group: Group, bar: float) -> int:
    """The fewest links with which a newcomer could pass `bar`, were it to add no load at all."""
    totals, fewest = group.totals[0], 1 << 30
    for side in range(2 if terrain.fitted.rows else 1):
        cells = totals.columns if terrain.fitted.rows and not side else totals.size - totals.columns
        least_cells = cells - terrain.fitted.directed
        low, high = (least_cells, least_cells) if terrain.coding.cliques else (1, cells + 1)
        while low < high:
            middle = (low + high) >> 1
            if score_with(terrain.coding, group, 1, side, max(least_cells, middle), middle, 0.0) >= bar:
                high = middle
            else:
                low = middle + 1
        if low <= cells:
            fewest = min(fewest, max(low, 1))
    return fewest


@leaf
def _best_addition(terrain: Terrain, group: Group, bar: float, gain: float, most: int) -> tuple[int, float]:
    """The outsider that passes `bar` by most. Or add at once up to `most` that each gain `gain`."""
    totals = group.totals[0]
    best, best_cells, best_load = -1, 0, 0.0
    needed = _links_needed(terrain, group, bar)
    totals.work += 30 + totals.slots // 4
    for slot in range(totals.slots):
        links = group.links[slot]
        if links < needed or group.place[slot] >= 0:
            continue
        cells, load = share_of(terrain, group, slot)
        side = group.detail[slot].side
        totals.work += 3
        if terrain.coding.cliques and links < cells:
            continue
        if best >= 0 and side == group.detail[best].side and cells == best_cells:
            if links == group.links[best] and load == best_load:
                best = slot if group.vertex[slot] < group.vertex[best] else best
            if links <= group.links[best] and load >= best_load:
                continue
        score = score_with(terrain.coding, group, 1, side, cells, links, load)
        totals.work += 6
        if score > bar and most:
            toggle(terrain, group, slot)
            bar, most = score + gain, most - 1
            if not most:
                break
        elif score > bar:
            if best < 0 or links > group.links[best]:
                needed = _links_needed(terrain, group, score)
            best, best_cells, best_load, bar = slot, cells, load, score
    return best, bar


@leaf
def _best_removal(
    terrain: Terrain, group: Group, bar: float, gain: float, pinned: int, careful: bool, queue: Ints
) -> tuple[int, float]:
    """The same for members. Only a `careful` search asks whether the rest stays connected."""
    totals, best = group.totals[0], -1
    totals.work += 8 * totals.size
    for at in range(totals.size - 1, -1, -1):
        slot = wide(group.members[at])
        cells, load = share_of(terrain, group, slot)
        score = score_with(terrain.coding, group, -1, group.detail[slot].side, cells, group.links[slot], load)
        tie = best >= 0 and score == bar and group.vertex[slot] < group.vertex[best]
        if slot == pinned or not (score > bar or tie):
            continue
        if careful and group.links[slot] > 1:
            origin = wide(group.members[0 if at else 1])
            if reach(terrain, group, origin, slot, queue) < totals.size - 1:
                continue
        if gain > 0:
            toggle(terrain, group, slot)
            bar = score + gain
        else:
            best, bar = slot, score
    return best, bar


@leaf
def _ascend(terrain: Terrain, group: Group, pinned: int, careful: bool, limit: int, queue: Ints) -> None:
    totals, score = group.totals[0], _score(terrain, group)
    while totals.work <= limit:
        leaving, bar = _best_removal(terrain, group, _above(score), 0.0, pinned, careful, queue)
        coming, bar = _best_addition(terrain, group, bar, 0.0, wide(0))
        if coming < 0 and leaving < 0:
            return
        toggle(terrain, group, coming if coming >= 0 else leaving)
        huge = totals.size >= _HUGE_FROM
        gain, score = max((_ROUGHLY if huge else _NEARLY) * (bar - score), _above(bar) - bar), bar
        if totals.size >= _HURRY_FROM:
            bar = score + gain
            if huge or coming < 0:
                bar = _best_removal(terrain, group, bar, gain, pinned, careful, queue)[1]
            if huge or coming >= 0:
                bar = _best_addition(terrain, group, bar, gain, wide(_ANY_NUMBER))[1]
            score = bar - gain


@leaf
def _grow(terrain: Terrain, group: Group, count: int, limit: int) -> None:
    """Add the best `count` vertices whatever it costs, which can cross a valley that a climb would not."""
    totals = group.totals[0]
    goal = totals.size + count
    while totals.size < goal and totals.work <= limit:
        before = _score(terrain, group)
        coming, score = _best_addition(terrain, group, -1.0, 0.0, wide(0))
        if coming < 0:
            return
        toggle(terrain, group, coming)
        if _HURRY_FROM <= totals.size < goal:
            gain = score - before - (1 - _NEARLY) * abs(score - before)
            _best_addition(terrain, group, score + gain, gain, min(totals.size // 8, goal - totals.size))


@leaf
def _peel_to_clique(terrain: Terrain, group: Group, pinned: int) -> None:
    totals = group.totals[0]
    while totals.edges < totals.cells:
        worst, least = wide(-1), 1.0
        for at in range(totals.size):
            slot = wide(group.members[at])
            cells = share_of(terrain, group, slot)[0]
            if slot != pinned and group.links[slot] < least * cells:
                worst, least = slot, group.links[slot] / cells
        totals.work += 3 * totals.size
        toggle(terrain, group, worst)


@leaf
def _keep_one_component(terrain: Terrain, group: Group, pinned: int, queue: Ints) -> bool:
    """Drop what is not joined to the pinned or the best-linked member. Say whether anything went."""
    totals, origin = group.totals[0], wide(group.members[0])
    for at in range(totals.size):
        if group.links[group.members[at]] > group.links[origin]:
            origin = group.members[at]
    if reach(terrain, group, pinned if pinned >= 0 else origin, wide(-1), queue) == totals.size:
        return False
    for at in range(totals.size - 1, -1, -1):
        if not group.detail[group.members[at]].reached:
            toggle(terrain, group, wide(group.members[at]))
    return True


@leaf
def _climb(
    terrain: Terrain, group: Group, start: Ints, anchor: int, forced: int, limit: int, queue: Ints
) -> None:
    clear(group)
    for vertex in start:
        slot = slot_for(group, vertex)
        if group.place[slot] < 0:
            toggle(terrain, group, slot)
    pinned = wide(group.slot_of[anchor] - 1 if anchor >= 0 else -1)
    if terrain.coding.cliques:
        _peel_to_clique(terrain, group, pinned)
    _grow(terrain, group, forced, limit)
    # Removals seldom split a group, so the check for that waits until one has.
    for attempt in range(2):
        careful = attempt == 1
        if careful and (
            group.totals[0].work > limit or not _keep_one_component(terrain, group, pinned, queue)
        ):
            return
        _ascend(terrain, group, pinned, careful, limit, queue)


@kernel
def climb_each(
    terrain: Terrain, group: Group, starts: Ints, bounds: Ints, orders: Ints, queue: Ints
) -> tuple[Ints, Ints, Floats, Array]:
    """Climb from each start under its order: (anchor, forced additions, limit on the work).

    Return the ends' members, bounds, scores, and (hash, columns, edges, work).
    """
    count, totals = len(orders), group.totals[0]
    members, ends = np.empty(1024, np.int32), np.zeros(count + 1, np.int64)
    scores, facts = np.empty(count), np.empty((count, 4), np.int64)
    for each in range(count):
        totals.work = 0
        start = starts[bounds[each] : bounds[each + 1]]
        _climb(terrain, group, start, orders[each, 0], orders[each, 1], orders[each, 2], queue)
        ends[each + 1] = ends[each] + totals.size
        if ends[each + 1] > len(members):
            larger = np.empty(2 * ends[each + 1], np.int32)
            for at in range(ends[each]):
                larger[at] = members[at]
            members = larger
        word = np.uint64(0)
        for at in range(totals.size):
            members[ends[each] + at] = group.vertex[group.members[at]]
            word += branch(np.uint64(0), members[ends[each] + at])
        scores[each] = _score(terrain, group)
        facts[each, 0], facts[each, 1] = np.int64(word), totals.columns
        facts[each, 2], facts[each, 3] = totals.edges, totals.work
    return members, ends, scores, facts
