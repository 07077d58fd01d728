"""Splits and merges of whole groups, which moves of single counts would take too long to make.

They are searches and not draws, so they are for the burn-in only.
"""

from typing import TYPE_CHECKING

import numpy as np
from scipy.special import gammaln

from tightknit.arrays import Floats, Ints
from tightknit.models.epm.counts import Counts, Filling, Lists
from tightknit.models.epm.sweep_kernels import Weights
from tightknit.models.epm.tiles import Dealing, Tile
from tightknit.runtime.mapreduce import Runtime

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_LEAST_TO_SPLIT = 12
_MINOR_SHARE = 1 / 12
_MATCHING_ROUNDS = 4


def halved(tiles: list[Tile], counts: Counts, dealing: Dealing, rng: np.random.Generator) -> list[Filling]:
    """Cut each group in two by a coin for each owner. Sweeps then sort the halves, or a merge rejoins them."""
    coins = rng.integers(2, size=(dealing.blocks, dealing.places), dtype=np.int32)
    splits = counts.sizes >= _LEAST_TO_SPLIT
    firsts = np.cumsum(np.append(0, 1 * (counts.sizes > 0) + splits), dtype=np.int32)
    fillings = []
    for tile, (held, labels), pair in zip(tiles, counts.fillings, dealing.pairs, strict=True):
        sides = np.repeat(coins[list(pair)].ravel()[tile.owners], held)
        fillings.append(Filling(held, firsts[labels] + (sides & splits[labels])))
    return fillings


def paired(counts: Counts, rng: np.random.Generator, runtime: Runtime) -> Ints:
    """Each group's partner, or -1. Those that share the most members pair up, with a little chance."""
    width = len(counts.sizes)
    shared = runtime.reduce(_shared_members, counts.lists, width).tocoo()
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

    members = lists.matrix(width)
    members.data[members.data < _MINOR_SHARE * np.repeat(members.sum(axis=1), lists.lengths)] = 0
    members.eliminate_zeros()
    members.data **= 0.5
    return triu(members.T.tocsr() @ members, 1, "csr")


def merged(
    counts: Counts, partners: Ints, certainty: Floats, weights: Weights, dealing: Dealing, runtime: Runtime
) -> list[Filling]:
    """Join the partners that are more probable as one group than as two, over all ways to be two.

    The present split stands for about exp(-certainty) ways, as in a split-merge proposal.
    """
    sizes = counts.sizes
    one = np.flatnonzero(partners > np.arange(len(partners)))
    one = one[(sizes[one] > 0) & (sizes[partners[one]] > 0)]
    other = partners[one]
    joined = np.arange(len(sizes), dtype=np.int32)
    joined[other] = one
    by_vertex = runtime.reduce(_gain_by_vertex, counts.lists, joined, weights, dealing.row_places)
    apart = _log_group(weights, sizes[one]) + _log_group(weights, sizes[other])
    gain = by_vertex[one] + _log_group(weights, sizes[one] + sizes[other]) - apart
    refused = other[gain + certainty[one] + certainty[other] <= 0]
    joined[refused] = refused
    kept = (joined == np.arange(len(sizes))) & (sizes > 0)
    labels = (np.cumsum(kept, dtype=np.int32) - 1)[joined]
    return [Filling(filling.counts, labels[filling.labels]) for filling in counts.fillings]


def _log_group(weights: Weights, sizes: Ints) -> Floats:
    """A group's factor in the joint probability, less its vertices' factors."""
    rows, columns = weights.row_total, weights.column_total
    found: Floats = np.log(weights.fresh * rows * columns) + gammaln(sizes)
    for total in (rows, columns) if weights.ends == 1 else (rows,):
        found += gammaln(total) - gammaln(total + weights.ends * sizes)
    return found


def _gain_by_vertex(lists: Lists, joined: Ints, weights: Weights, row_places: int) -> Floats:
    """What the vertices' factors gain where each group becomes `joined[group]`, by that label."""

    def log_factors(members: "csr_array") -> Floats:
        rows = members.indptr[row_places]
        found = []
        for held, alpha in zip(np.split(members.data, [rows]), weights[:2], strict=True):
            table = gammaln(alpha + np.arange(held.max(initial=0) + 1, dtype=np.float64)) - gammaln(alpha)
            found.append(table[held.astype(np.intp)])
        return np.bincount(members.indices, np.concatenate(found), len(joined))

    members = lists.matrix(len(joined))
    members.indices = joined[members.indices]
    apart = log_factors(members)
    members.sum_duplicates()
    return log_factors(members) - apart
