"""Move single vertices between groups, given the block rates and the groups' shares.

A vertex with counts m towards the facing groups, M in all, is proposed for group k with log-weight

    log_shares[k] + Σ_l m_l·links[l, k] − pull(M)·drag(loads[k])

where a load is the expected count of an average member (for IRM, minus the log-probability of no edge).
That is IRM's conditional. For R-IB, a Metropolis–Hastings test corrects it for the relevances' prior.
That test alone would hold a hub in its group whatever its edges say, because the group's rates were drawn
with the hub in it. So hubs get flatter proposals, and the rest of their log-weights goes into the test.
"""

import math
from typing import NamedTuple

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.models.blocks.count_kernels import Lists, ahead
from tightknit.models.blocks.score_kernels import Law, relevance_score
from tightknit.runtime.jit import inline, leaf, vector_kernel
from tightknit.runtime.prefetch import prefetch
from tightknit.runtime.streams import uniform

LANES = 32
"""Rows of weights are padded to a multiple of this, so that their loops have no scalar tail."""

_REACH = np.float32(40.0)
_ROOT_OF_HALF = np.float32(0.5**0.5).view(np.int32)


class Terms(NamedTuple):
    """What one side's moves hold fixed. The float32 arrays are padded."""

    log_shares: Floats
    links: Floats
    """float32, facing groups by own groups."""
    costs: Floats
    """float64, facing groups by own groups: what one facing vertex adds to a load."""


class Totals(NamedTuple):
    """For each group of the side. Moves change them."""

    sizes: Floats
    ends: Floats
    loads: Floats


@vector_kernel
def propose(
    law: Law, lists: Lists, groups: Ints, terms: Terms, totals: Totals, key: np.uint64, settle: bool
) -> tuple[Ints, Ints, Floats]:
    """Each vertex's proposed group, its total count, and the part of its test that needs no later totals.

    With `settle`, each proposal is tested and made at once, which changes `groups` and `totals`.
    """
    count, width = len(totals.sizes), len(terms.log_shares)
    proposed, ends = np.empty(len(lists.vertices), np.int32), np.empty(len(lists.vertices), np.int32)
    profile, seen = np.zeros(len(terms.links), np.int32), np.empty(len(terms.links) + 1, np.uint32)
    drags, scores = np.zeros(width, np.float32), np.empty(width, np.float32)
    for k in range(count):
        drags[k] = _drag(law, totals.loads[k])
    leads, weights = np.zeros(len(lists.vertices), np.float32), np.empty(width, np.float32)
    counted, links, mean_ends = len(lists.counts) > 0, terms.links, totals.ends.sum() / count + 1.0
    for row in range(len(lists.vertices)):
        i = lists.vertices[row]
        own, distinct, total, loop = int(groups[i]), 0, 0, 0
        for entry in range(np.uint64(lists.starts[row]), np.uint64(lists.stops[row])):
            j, times = lists.neighbours[entry], lists.counts[entry] if counted else 1
            prefetch(groups, ahead(lists, entry))
            total += times
            if j == i:
                loop = times // 2
            else:
                other = groups[np.uint32(j)]
                seen[np.uint32(distinct)] = other
                distinct += profile[other] == 0
                profile[other] += times
        for k in range(count if settle else 0):
            drags[k] = _drag(law, totals.loads[k] - terms.costs[own, k])
        pull = np.float32(law.c + total if law.poisson else 1.0)
        for k in range(width):
            scores[k] = terms.log_shares[k] - pull * drags[k]
        for place in range(0, distinct, 2):
            first, second = seen[place], seen[min(place + 1, distinct - 1)]
            one, profile[first] = np.float32(profile[first]), 0
            two, profile[second] = np.float32(profile[second]), 0
            for k in range(width):
                scores[k] += one * links[first, k] + two * links[second, k]
        for k in range(count if loop else 0):
            scores[k] += loop * links[k, k]
        sharpness = np.float32(max(0.5, 1.0 - float(total) ** 2 / mean_ends) if law.poisson else 1.0)
        chosen = _choose(scores, sharpness, weights, count, own, uniform(key, 2 * int(i)))
        proposed[row], ends[row] = chosen, total
        leads[row] = pull * (drags[chosen] - drags[own]) + (1.0 - sharpness) * (scores[chosen] - scores[own])
        if settle and chosen != own:
            _try_move(law, i, chosen, total, leads[row], groups, terms, totals, key)
    return proposed, ends, leads


@vector_kernel
def accept(
    law: Law,
    vertices: Ints,
    proposed: Ints,
    ends: Ints,
    leads: Floats,
    groups: Ints,
    terms: Terms,
    totals: Totals,
    key: np.uint64,
) -> None:
    """Test and make the proposed moves, in order."""
    for place in range(len(vertices)):
        _try_move(
            law, vertices[place], proposed[place], ends[place], leads[place], groups, terms, totals, key
        )


@inline
def _drag(law: Law, load: float) -> float:
    return _log(np.float32(law.c + max(load, 0.0))) if law.poisson else load  # type: ignore[return-value]


@inline
def _try_move(
    law: Law,
    i: int,
    new: int,
    total: int,
    lead: float,
    groups: Ints,
    terms: Terms,
    totals: Totals,
    key: np.uint64,
) -> None:
    """No move empties a group: births and deaths are left to splits and merges."""
    old, (sizes, ends, loads), costs = groups[i], totals, terms.costs
    if sizes[old] == 1.0:
        return
    gain = lead - loads[new] + loads[old]
    if law.undirected:
        gain += costs[old, new] - costs[old, old]
    if law.poisson:
        gain += _joining(law, sizes[new], ends[new], total)
        gain -= _joining(law, sizes[old] - 1.0, ends[old] - total, total)
        if law.undirected:
            gain += (costs[old, old] - costs[new, new]) / 2
    if gain >= 0.0 or uniform(key, 2 * int(i) + 1) < math.exp(gain):
        groups[i] = new
        sizes[old], ends[old] = sizes[old] - 1.0, ends[old] - total
        sizes[new], ends[new] = sizes[new] + 1.0, ends[new] + total
        for k in range(len(loads) if law.undirected else 0):
            loads[k] += costs[new, k] - costs[old, k]


@leaf
def _joining(law: Law, size: float, ends: float, total: float) -> float:
    return relevance_score(law, size + 1.0, ends + total) - relevance_score(law, size, ends)


@inline
def _choose(
    scores: Floats, sharpness: np.float32, weights: Floats, count: int, own: int, chance: float
) -> int:
    """Draw in proportion to exp(sharpness × score). Most vertices stay, so their own group comes first."""
    top, far = scores[own], 0
    for k in range(len(scores)):
        far += scores[k] > top + _REACH
    for k in range(count if far else 0):
        top = max(top, scores[k])
    total = np.float32(0.0)
    for k in range(len(scores)):
        weight = _exp(sharpness * (scores[k] - top))
        weights[k] = weight
        total += weight
    rest = chance * total - weights[own]
    weights[own] = 0.0
    for k in range(count if rest > 0.0 else 0):
        rest -= weights[k]
        if rest <= 0.0:
            return k
    return own


@inline
def _exp(x: np.float32) -> np.float32:
    """exp(x) to five digits, as (exp(x/256))^256. Unlike the library's, this vectorises."""
    x = max(x, -_REACH) * np.float32(1 / 256)
    y = np.float32(1 / 6) + x * (np.float32(1 / 24) + x * np.float32(1 / 120))
    y = np.float32(1.0) + x * (np.float32(1.0) + x * (np.float32(0.5) + x * y))
    for _ in range(8):
        y *= y
    return y


@inline
def _log(x: np.float32) -> np.float32:
    """log(x) to six digits, by the series of artanh around a power of two. This too vectorises."""
    bits = np.float32(x).view(np.int32)
    power = np.int32(bits - _ROOT_OF_HALF) >> np.int32(23)
    rest = np.int32(bits - np.int32(power << np.int32(23))).view(np.float32)
    y = (rest - np.float32(1.0)) / (rest + np.float32(1.0))
    square = y * y
    tail = np.float32(2 / 3) + square * (np.float32(2 / 5) + square * np.float32(2 / 7))
    return np.float32(power) * np.float32(math.log(2.0)) + y * (np.float32(2.0) + square * tail)
