"""Let each vertex take the label that its neighbours hold more often than chance would have it."""

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.models.blocks.count_kernels import Lists
from tightknit.runtime.jit import kernel
from tightknit.runtime.streams import branch


@kernel
def vote(lists: Lists, labels: Ints, shares: Floats, noise: float, key: np.uint64) -> Ints:
    """A label's votes are its count among the neighbours, less degree × `shares`, plus up to `noise`."""
    chosen = np.zeros(len(lists.vertices), np.uint16)
    votes, seen = np.zeros(len(shares), np.int32), np.empty(len(shares) + 1, np.uint16)
    scale = np.float32(noise * 2.0**-24)
    for row in range(len(lists.vertices)):
        distinct = np.uint64(0)
        for entry in range(np.uint64(lists.starts[row]), np.uint64(lists.stops[row])):
            label = labels[np.uint32(lists.neighbours[entry])]
            seen[distinct] = label
            distinct += np.uint64(votes[label] == 0)
            votes[label] += 1
        degree, word = np.float32(lists.stops[row] - lists.starts[row]), branch(key, lists.vertices[row])
        best, winner = np.float32(-np.inf), np.uint16(0)
        for place in range(distinct):
            label = seen[place]
            word = word * np.uint64(6364136223846793005) + np.uint64(1)
            score = np.float32(votes[label]) - degree * shares[label]
            score += scale * np.float32(np.int32(word >> np.uint64(40)))
            votes[label] = 0
            winner = label if score > best else winner
            best = max(best, score)
        chosen[row] = winner
    return chosen
