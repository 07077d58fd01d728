"""One sweep over all tiles, a round at a time.

Counts by vertex are always current. Only the groups' sizes are stale across the tasks of a round.
"""

from typing import NamedTuple

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.models.epm.counts import Counts, Filling, Lists
from tightknit.models.epm.list_kernels import pack, pool_size, unpack
from tightknit.models.epm.priors import group_rates
from tightknit.models.epm.sweep_kernels import Groups, Weights, sweep_tile
from tightknit.models.epm.tiles import Dealing, Tile, Tiling, Workspace

NO_PARTNERS = np.empty(0, np.int32)

_FREE_LABELS_A_TASK = 24
_SPARE_COUNTS = 256


class Swept(NamedTuple):
    counts: Counts
    log_likelihood: float
    """Of the observed cells, each edge with one of its counts left out."""
    certainty: Floats
    """For each group, the log-probability with which its counts chose it over its partner, or over all."""


def sweep(tiling: Tiling, counts: Counts, rng: np.random.Generator, partners: Ints = NO_PARTNERS) -> Swept:
    dealing, tiles, runtime = tiling.dealing, tiling.tiles, tiling.runtime
    fillings, lists, sizes = list(counts.fillings), list(counts.lists), counts.sizes
    weights, keys = counts.priors.weights(tiling.graph), rng.integers(2**63, size=len(tiles), dtype=np.uint64)
    tasks, fit, certainty = dealing.lanes, 0.0, np.zeros(len(partners))
    # A sweep founds about γ₀ groups.
    wanted = tasks * _FREE_LABELS_A_TASK + int(2 * counts.priors.gamma)
    for turn, pairs in enumerate(dealing.rounds):
        if (lacking := wanted - int(np.count_nonzero(sizes == 0))) > 0:
            sizes = np.pad(sizes, (0, lacking))
        free = np.flatnonzero(sizes == 0)
        numbers = range(turn * tasks, (turn + 1) * tasks)
        items = [
            (
                tiles[at],
                fillings[at],
                [lists[block] for block in pair],
                free[at % tasks :: tasks].copy(),
                keys[at],
            )
            for at, pair in zip(numbers, pairs, strict=True)
        ]
        before = sizes
        done = runtime.hold(_sweep_tile, items, dealing, tiling.workspace, sizes, weights, partners)
        for at, pair, ((filling, changed), (seen, tile_fit, sure)) in zip(numbers, pairs, done, strict=True):
            fillings[at], (lists[pair[0]], lists[pair[1]]) = filling, changed
            sizes, fit, certainty = sizes + (seen - before), fit + tile_fit, certainty + sure
    return Swept(Counts(fillings, lists, sizes, counts.priors), fit, certainty)


def _sweep_tile(
    item: tuple[Tile, Filling, list[Lists], Ints, np.uint64],
    dealing: Dealing,
    workspace: Workspace,
    sizes: Ints,
    weights: Weights,
    partners: Ints,
) -> tuple[tuple[Filling, list[Lists]], tuple[Ints, float, Floats]]:
    tile, (counts, labels), lists, free, key = item
    counts, places, certainty = counts.copy(), dealing.places, np.zeros(len(sizes) if len(partners) else 0)
    written = np.empty(len(labels) + len(counts) + _SPARE_COUNTS, np.int32)
    heads = np.zeros(2 * places + 1, np.int64)
    pool = workspace.take(
        sum(pool_size(each.lengths, len(each.entries) // 2, len(written)) for each in lists)
    )
    for half, each in enumerate(lists):
        unpack(each.lengths, each.entries.view(np.int64), heads, pool.view(np.int64), half * places)
    groups, known = _view(weights, sizes), len(partners)
    if known:
        partners = np.pad(partners, (0, len(sizes) - known), constant_values=-1)
    bounds = places, dealing.row_places
    total, fit = sweep_tile(
        tile, bounds, counts, labels, written, heads, pool, weights, groups, free, partners, certainty, key
    )
    packed = [pack(heads[first : first + places], pool.view(np.int64)) for first in (0, places)]
    changed = [Lists(lengths, entries.view(np.int32)) for lengths, entries in packed]
    # The counts on the edges stand in for the sum of the observed cells' rates, which is their mean.
    fit -= int(counts[: tile.edges].sum())
    return (Filling(counts, written[:total].copy()), changed), (groups.sizes, fit, certainty[:known])


def _view(weights: Weights, sizes: Ints) -> Groups:
    rates, bits = group_rates(weights, sizes), len(sizes).bit_length() // 2
    runs = np.add.reduceat(rates, np.arange(0, len(rates), 1 << bits))
    mine, offsets = np.zeros((2, len(sizes)), np.int32)
    return Groups(sizes.copy(), rates, runs, bits, np.array([0, runs.sum()]), mine, offsets)
