"""How well one set of groups agrees with another."""

import numpy as np
from numpy.typing import ArrayLike

from tightknit.arrays import Floats, Ints
from tightknit.keys import pack
from tightknit.results.family import Family, overlaps


def nmi(one: ArrayLike, other: ArrayLike) -> float:
    """The mutual information of two labellings of the same items, over the mean of their entropies.

    >>> nmi([0, 0, 1, 1], ["b", "b", "a", "a"])
    1.0
    """
    left, right = (np.unique(labels, return_inverse=True)[1] for labels in (one, other))
    apart = _entropy(left) + _entropy(right)
    if apart == 0:
        return 1.0
    return min(1.0, max(0.0, 2 - 2 * _entropy(pack(left, right)) / apart))


def _entropy(labels: Ints) -> float:
    shares = np.sort(np.unique(labels, return_counts=True)[1]) / len(labels)
    return float(-shares @ np.log(shares))


def best_matches(wanted: Family, offered: Family) -> tuple[Ints, Ints, Floats]:
    """For each of `wanted`: the place of the group with the highest F1, or -1; what they share; that F1."""
    one, other, shared = overlaps(wanted, offered)
    f1 = 2 * shared / (wanted.sizes[one] + offered.sizes[other])
    order = np.lexsort((other, -f1))
    matched, first = np.unique(one[order], return_index=True)
    count, best = len(wanted.ids), order[first]
    places, common, scores = np.full(count, -1), np.zeros(count, np.int64), np.zeros(count)
    places[matched], common[matched], scores[matched] = other[best], shared[best], f1[best]
    return places, common, scores


def best_match_f1(known: Family, found: Family) -> float:
    """The mean, over the known groups, of the F1 with the found group that fits each best."""
    return float(best_matches(known, found)[2].sum() / max(1, len(known.ids)))
