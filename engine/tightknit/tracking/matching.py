"""Which of today's groups continue which earlier ones."""

import numpy as np

from tightknit.arrays import Flags, Ints
from tightknit.results.family import Family, overlaps

# Two groups are one when their Jaccard index reaches _ALIKE. So that a group may grow or shrink up to
# tenfold, _NESTED is enough where most of the smaller lies in the larger.
_ALIKE = 0.3
_NESTED = 0.1
# A retired group must be more alike, and takes a group from a living one only by a clear margin.
_RETURNED = 0.5
_RETIRED_HANDICAP = 0.25
# A group that sinks into, or rises from, one 50 times its size has not merged or split.
_PART = 0.02


def match(earlier: Family, today: Family, retired: Flags) -> Ints:
    """For each of today's groups, the place of the earlier one that it continues, or -1.

    The most alike pair goes first, so an unchanged group always keeps its id.
    """
    old, new, shared = overlaps(earlier, today)
    jaccard = shared / (earlier.sizes[old] + today.sizes[new] - shared)
    nested = (2 * shared > np.minimum(earlier.sizes[old], today.sizes[new])) & (jaccard >= _NESTED)
    alike = np.where(retired[old], jaccard >= _RETURNED, (jaccard >= _ALIKE) | nested)
    old, new, jaccard = old[alike], new[alike], jaccard[alike]
    order = np.lexsort((new, old, _RETIRED_HANDICAP * retired[old] - jaccard))
    continued, taken = [-1] * len(today.ids), set()
    for before, after in zip(old[order].tolist(), new[order].tolist(), strict=True):
        if continued[after] < 0 and before not in taken:
            continued[after] = before
            taken.add(before)
    return np.array(continued, np.int64)


def hosts(parts: Family, wholes: Family) -> dict[int, int]:
    """By id, each of `parts` that lies mostly in one of `wholes`, and the one that holds most of it."""
    part, whole, shared = overlaps(parts, wholes)
    inside = (2 * shared > parts.sizes[part]) & (shared >= _PART * wholes.sizes[whole])
    part, whole, shared = part[inside], whole[inside], shared[inside]
    order = np.lexsort((-whole, shared))
    return dict(zip(parts.ids[part[order]].tolist(), wholes.ids[whole[order]].tolist(), strict=True))
