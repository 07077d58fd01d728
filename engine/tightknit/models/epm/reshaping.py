"""Splits and merges of whole groups, which moves of single counts would take too long to make.

They are searches and not draws, so they are for the burn-in only.
"""

from typing import TYPE_CHECKING

import numpy as np

from tightknit.arrays import Flags, Floats, Ints
from tightknit.models.epm.counts import Counts, Filling, Lists, major_roots, relabelled, tally
from tightknit.models.epm.joint import log_groups, log_vertices
from tightknit.models.epm.sweep_kernels import Weights
from tightknit.models.epm.tiles import Tile, Tiling

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_LEAST_TO_SPLIT = 12
_MINOR_SHARE = 1 / 12
_MATCHING_ROUNDS = 4
_WARINESS = 1.2


def halved(tiling: Tiling, counts: Counts, least: float, rng: np.random.Generator) -> Counts:
    """Cut each group of `least` counts in two, by a coin for each owner. Sweeps then sort the halves."""
    dealing, splits = tiling.dealing, counts.sizes >= max(least, _LEAST_TO_SPLIT)
    if not splits.any():
        return counts
    coins = rng.integers(2, size=(dealing.blocks, dealing.places), dtype=np.bool_)
    firsts = np.cumsum(np.append(0, 1 * (counts.sizes > 0) + splits), dtype=np.int32)
    items = list(zip(tiling.tiles, counts.fillings, dealing.pairs, strict=True))
    return tally(tiling, tiling.for_each(_halve_tile, items, coins, firsts, splits), counts.priors)


def _halve_tile(
    item: tuple[Tile, Filling, tuple[int, int]], coins: Flags, firsts: Ints, splits: Flags
) -> Filling:
    tile, (held, labels), pair = item
    sides = np.repeat(coins[list(pair)].ravel()[tile.owners], held)
    return Filling(held, firsts[labels] + (sides & splits[labels]))


def paired(tiling: Tiling, counts: Counts, rng: np.random.Generator) -> Ints:
    """Each group's partner, or -1. Those that share the most members pair up, with a little chance."""
    width = len(counts.sizes)
    shared = tiling.runtime.reduce(_shared_members, counts.lists, width).tocoo()
    one, other = shared.row, shared.col
    scores = shared.data / np.sqrt(counts.sizes[one] * counts.sizes[other]) * rng.uniform(0.7, 1, len(one))
    partners = np.full(width, -1, np.int32)
    for _ in range(_MATCHING_ROUNDS):
        best = np.zeros(width)
        np.maximum.at(best, one, scores)
        np.maximum.at(best, other, scores)
        mutual = (scores == best[one]) & (scores == best[other])
        partners[one[mutual]], partners[other[mutual]] = other[mutual], one[mutual]
        single = (partners[one] < 0) & (partners[other] < 0)
        one, other, scores = one[single], other[single], scores[single]
    return partners


def _shared_members(lists: Lists, width: int) -> "csr_array":
    from scipy.sparse import triu

    members = major_roots(lists.matrix(width), _MINOR_SHARE)
    return triu(members.T.tocsr() @ members, 1, "csr")


def merged(tiling: Tiling, counts: Counts, partners: Ints, certainty: Floats, large: float) -> Counts:
    """Join the partners that are more probable as one group than as two, over all ways to be two.

    The present split stands for at least exp(−certainty) ways. For a pair with more than `large` counts,
    somewhat more are assumed.
    """
    sizes, weights = counts.sizes, counts.priors.weights(tiling.graph)
    one = np.flatnonzero(partners > np.arange(len(partners)))
    one = one[(sizes[one] > 0) & (sizes[partners[one]] > 0)]
    other = partners[one]
    joined, together = np.arange(len(sizes), dtype=np.int32), sizes[one] + sizes[other]
    joined[other] = one
    gains = tiling.runtime.reduce(_gain_by_vertex, counts.lists, joined, weights, tiling.dealing.row_places)
    apart = log_groups(weights, sizes[one]) + log_groups(weights, sizes[other])
    ways = -np.where(together > large, _WARINESS, 1) * (certainty[one] + certainty[other])
    refused = other[gains[one] + log_groups(weights, together) - apart <= ways]
    joined[refused] = refused
    kept = (joined == np.arange(len(sizes))) & (sizes > 0)
    return relabelled(tiling, counts, (np.cumsum(kept, dtype=np.int32) - 1)[joined])


def _gain_by_vertex(lists: Lists, joined: Ints, weights: Weights, row_places: int) -> Floats:
    """What the vertices' factors gain where each group becomes `joined[group]`, by that label."""
    members = lists.matrix(len(joined))
    members.indices = joined[members.indices]
    apart = log_vertices(members, weights, row_places)
    members.sum_duplicates()
    return log_vertices(members, weights, row_places) - apart
