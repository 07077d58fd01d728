"""The kernel of `added`."""

import numpy as np

from tightknit.arrays import Ints
from tightknit.runtime.jit import kernel


@kernel
def unmatched_edges(
    first: int,
    stop: int,
    indptr: Ints,
    indices: Ints,
    old_indptr: Ints,
    old_indices: Ints,
    was: Ints,
    edges: Ints,
) -> int:
    """Put the new edges whose lower end lies in this span in `edges`, and count them.

    `was` is each vertex's number in the old graph, or -1.
    """
    count = 0
    for u in range(first, stop):
        old = old_indices[old_indptr[was[u]] : old_indptr[was[u] + 1]] if was[u] >= 0 else old_indices[:0]
        at = len(old) - 1
        for entry in range(indptr[u + 1] - 1, indptr[u] - 1, -1):
            v = indices[entry]
            if v < u:
                break
            # Both lists are sorted by id, so the next entry is nearly always the match.
            if at < 0 or old[at] != was[v]:
                at = int(np.searchsorted(old, was[v], side="right")) - 1
            if at >= 0 and old[at] == was[v]:
                at -= 1
            else:
                edges[count, 0], edges[count, 1] = u, v
                count += 1
    return count
