"""Draw counts as if each small, very active group were the hubs of the larger group that it resembles.

An edge that is all but certain says little about its count. A group of hubs has rates of its own, which
settle too low in such cells, and the counts drawn under them make the hubs look unlike their group.
"""

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.models.blocks.counts import Counts, Source
from tightknit.models.sampler import Observed
from tightknit.runtime.mapreduce import Runtime

# Hubs are at least this many times as active as the rest of their group, and this many times as few.
_CONTRAST = 2.5
_LEAST_SIMILARITY = 0.7
_REFITS = 10


def with_hubs_at_home(source: Source, data: Observed, runtime: Runtime) -> Source:
    """The source in which hubs have their home group's rates, and relevances refitted to those."""
    sides = [slice(side.start, side.stop) for side in data.edges.sides]
    groups, weights, moved = source.groups.copy(), source.weights.copy(), []
    rates = [source.rates, source.rates.T][: len(sides)]
    for own, facing, own_rates in zip(sides, sides[::-1], rates, strict=True):
        labels = source.groups[own]
        homes = _homes(own_rates * np.bincount(source.groups[facing]), np.bincount(labels))
        groups[own] = homes.take(labels)
        moved.append(np.flatnonzero(groups[own] != labels).astype(np.int32) + np.int32(own.start))
    hubs = np.concatenate(moved)
    wanted = [
        (part, hubs[slice(*hubs.searchsorted([part.start, part.stop]))]) for part in data.edges.partitions()
    ]
    current = source
    for _ in range(_REFITS if len(hubs) else 0):
        ends, loads = np.concatenate(runtime.map(_ends, wanted, Counts(data, current))), []
        for vertices, facing, own_rates in zip(moved, sides[::-1], rates, strict=True):
            masses = np.bincount(groups[facing], weights[facing], own_rates.shape[1])
            loads.append((own_rates * masses).sum(axis=1)[groups[vertices]])
        weights[hubs] = (1.0 + ends) / (1.0 + np.concatenate(loads))
        current = source._replace(groups=groups, weights=weights)
    return current


def _homes(profiles: Floats, sizes: Ints) -> Ints:
    """For each group, the one whose hubs it may be, or itself. A profile is a member's expected counts."""
    loads = profiles.sum(axis=1)
    roots = np.sqrt(profiles / loads[:, None])
    similar = (roots @ roots.T).round(9)
    fits = (loads[:, None] >= _CONTRAST * loads) & (_CONTRAST * sizes[:, None] <= sizes)
    fits &= similar > _LEAST_SIMILARITY
    fits &= ~fits.any(axis=1)
    return np.where(fits.any(axis=1), (similar * fits).argmax(axis=1), np.arange(len(sizes)))


def _ends(wanted: tuple[range, Ints], counts: Counts) -> Ints:
    lists = counts.of(*wanted)[0]
    running = np.append(0, lists.counts[: lists.stops.max(initial=0)].cumsum())
    ends: Ints = running[lists.stops] - running[lists.starts]
    return ends
