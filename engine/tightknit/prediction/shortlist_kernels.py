"""Kernels that pick the few targets worth scoring."""

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.runtime.jit import kernel, leaf


@leaf
def _sink(keys: Floats, items: Ints, size: int, at: int) -> None:
    """Restore a heap that has its least key first, below position `at`."""
    key, item = keys[at], items[at]
    while 2 * at + 1 < size:
        child = 2 * at + 1
        if child + 1 < size and keys[child + 1] < keys[child]:
            child += 1
        if keys[child] >= key:
            break
        keys[at], items[at] = keys[child], items[child]
        at = child
    keys[at], items[at] = key, item


@kernel
def best_products(rates: Floats, bounds: Ints, weights: Floats, wanted: Ints) -> Ints:
    """For each row k, the `wanted[k + 1] - wanted[k]` entries with the largest `rates[k, l] * weight`.

    Group l has the entries from `bounds[l]` to `bounds[l + 1]`, heaviest first, and at least one.
    """
    found = np.empty(wanted[-1], np.int64)
    count = rates.shape[1]
    keys, groups, cursor = np.empty(count), np.empty(count, np.int64), np.empty(count, np.int64)
    for row in range(len(rates)):
        for group in range(count - 1, -1, -1):
            cursor[group], groups[group] = bounds[group], group
            keys[group] = -rates[row, group] * weights[bounds[group]]
            _sink(keys, groups, count, group)
        for place in range(wanted[row], wanted[row + 1]):
            group = groups[0]
            found[place] = cursor[group]
            cursor[group] += 1
            spent = cursor[group] == bounds[group + 1]
            keys[0] = np.inf if spent else -rates[row, group] * weights[cursor[group]]
            _sink(keys, groups, count, 0)
    return found


@kernel
def shortlist(
    sources: tuple[int, int, int],
    known: tuple[Ints, Ints],
    tastes: tuple[Ints, Ints, Floats],
    lists: tuple[Ints, Ints, Floats],
    width: int,
) -> Ints:
    """Each source's `width` targets with the best sum over the tops of its lists, padded with -1.

    `sources` is (first, stop, offset), where source v must not be given target `v + offset`.
    """
    first, stop, offset = sources
    indptr, neighbours = known
    found = np.empty((stop - first, width), np.int32)
    # Zero for a target not met yet, and negative for one that is ruled out.
    sums = np.zeros(len(indptr), np.float32)
    met, keys = np.empty(len(indptr), np.int64), np.empty(len(indptr))
    for source in range(first, stop):
        itself = min(source + offset, len(indptr) - 1)
        sums[itself] = -1
        for entry in range(indptr[source], indptr[source + 1]):
            sums[neighbours[entry]] = -1
        count = 0
        for taste in range(tastes[0][source], tastes[0][source + 1]):
            chosen, weight, left = tastes[1][taste], tastes[2][taste], width
            for entry in range(lists[0][chosen], lists[0][chosen + 1]):
                target = lists[1][entry]
                if sums[target] >= 0:
                    met[count] = target
                    count += sums[target] == 0
                    sums[target] += weight * lists[2][entry] + np.float32(1e-30)
                    left -= 1
                    if left == 0:
                        break
        for at in range(count):
            keys[at] = sums[met[at]]
            sums[met[at]] = 0
        if count > width:
            for at in range(width // 2, -1, -1):
                _sink(keys, met, width, at)
            for at in range(width, count):
                if keys[at] > keys[0]:
                    keys[0], met[0] = keys[at], met[at]
                    _sink(keys, met, width, 0)
        for at in range(width):
            found[source - first, at] = met[at] if at < count else -1
        sums[itself] = 0
        for entry in range(indptr[source], indptr[source + 1]):
            sums[neighbours[entry]] = 0
    return found
