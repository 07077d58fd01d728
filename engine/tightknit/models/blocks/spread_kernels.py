"""Let each vertex take the label that its neighbours hold more often than chance would have it.

A ballot is a label with a weight in its lowest byte. Vertices that agreed with more neighbours weigh
more, so a label that begins to fit a group spreads through it in few turns.
"""

import math

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.models.blocks.count_kernels import Lists, ahead
from tightknit.runtime.jit import kernel
from tightknit.runtime.prefetch import prefetch
from tightknit.runtime.streams import branch

LEAST_WEIGHT = 16


@kernel
def cast_ballots(
    lists: Lists, ballots: Ints, shares: Floats, heat: float, key: np.uint64
) -> tuple[Ints, Ints]:
    """Each vertex's new ballot, and each label's weight over all edges. `shares` is what chance gives."""
    cast, volumes = np.zeros(len(lists.vertices), np.uint32), np.zeros(len(shares), np.int64)
    votes, seen = np.zeros(len(shares), np.float32), np.empty(len(shares) + 1, np.uint32)
    for row in range(len(lists.vertices)):
        distinct, total, degree = np.uint64(0), np.float32(0.0), lists.stops[row] - lists.starts[row]
        for entry in range(np.uint64(lists.starts[row]), np.uint64(lists.stops[row])):
            prefetch(ballots, ahead(lists, entry))
            ballot = ballots[np.uint32(lists.neighbours[entry])]
            label, weight = np.uint32(ballot >> 8), np.float32(np.uint8(ballot))
            seen[distinct] = label
            distinct += np.uint64((votes[label] == 0.0) & (weight > 0.0))
            votes[label] += weight
            total += weight
        mean, word = total / np.float32(max(degree, 1)), branch(key, lists.vertices[row])
        best, winner = np.float32(-np.inf), np.uint32(0)
        noise = np.float32(mean * (0.5 + heat * math.sqrt(degree)) * 2.0**-24)
        for place in range(distinct):
            label = seen[place]
            word = word * np.uint64(6364136223846793005) + np.uint64(1)
            score = votes[label] - total * shares[label] + noise * np.float32(np.int32(word >> np.uint64(40)))
            votes[label] = 0.0
            winner = label if score > best else winner
            best = max(best, score)
        if best > -np.inf:
            sureness = int(LEAST_WEIGHT * min(max(float(best / mean) - 0.5, 1.0), 3.0))
            cast[row] = winner << 8 | sureness
            volumes[winner] += degree * sureness
    return cast, volumes
