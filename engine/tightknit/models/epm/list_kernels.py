"""Each vertex's counts by group, as short lists that can grow while a tile is swept.

Between tasks a block's lists are packed: `lengths`, and `entries` of (group, count). In a task, vertex v's
list starts at `pool[heads[v]]` with its length and its room, and the entries follow. `heads[-1]` is
where the unused pool begins.
"""

import numpy as np

from tightknit.arrays import Ints
from tightknit.runtime.jit import inline, kernel

_SPARE = 2


def pool_size(lengths: Ints, entries: int, additions: int) -> int:
    """Enough however the lists grow, since each move doubles a list's room. Most is never touched."""
    return len(lengths) * (2 + 2 * _SPARE) + 12 * (entries + additions)


@kernel
def unpack(lengths: Ints, entries: Ints, heads: Ints, pool: Ints, first: int) -> None:
    """Add one block's lists, as those of the vertices from `first`."""
    at, read = heads[-1], 0
    for vertex in range(len(lengths)):
        length = lengths[vertex]
        heads[first + vertex], pool[at], pool[at + 1] = at, length, length + _SPARE
        for word in range(2 * length):
            pool[np.uint64(at + 2 + word)] = entries[np.uint64(read + word)]
        read += 2 * length
        at += 2 + 2 * (length + _SPARE)
    heads[-1] = at


@kernel
def pack(heads: Ints, pool: Ints) -> tuple[Ints, Ints]:
    lengths, total = np.empty(len(heads), np.int32), 0
    for vertex in range(len(heads)):
        lengths[vertex] = pool[heads[vertex]]
        total += lengths[vertex]
    entries, written = np.empty(2 * total, np.int32), 0
    for vertex in range(len(heads)):
        for word in range(2 * lengths[vertex]):
            entries[np.uint64(written + word)] = pool[np.uint64(heads[vertex] + 2 + word)]
        written += 2 * lengths[vertex]
    return lengths, entries


@inline
def append(heads: Ints, pool: Ints, vertex: int, group: int) -> int:
    """Add an entry with a count of 0, and return its offset from the list's head."""
    head = heads[vertex]
    length = pool[head]
    if length == pool[head + 1]:
        moved = heads[-1]
        for word in range(2 + 2 * length):
            pool[moved + word] = pool[head + word]
        head = heads[vertex] = moved
        pool[head + 1] = 2 * length
        heads[-1] = head + 2 + 4 * length
    offset = 2 + 2 * length
    pool[head], pool[head + offset], pool[head + offset + 1] = length + 1, group, 0
    return int(offset)


@inline
def find(pool: Ints, head: int, group: int) -> int:
    """The offset of the group's entry, or 0."""
    for offset in range(2, 2 + 2 * pool[head], 2):
        if pool[np.uint64(head + offset)] == group:
            return offset
    return 0


@inline
def change(heads: Ints, pool: Ints, vertex: int, group: int, step: int) -> None:
    offset = find(pool, heads[vertex], group)
    if offset == 0:
        offset = append(heads, pool, vertex, group)
    head = heads[vertex]
    pool[head + offset + 1] += step
    if pool[head + offset + 1] == 0:
        last = head + 2 * pool[head]
        pool[head + offset], pool[head + offset + 1] = pool[last], pool[last + 1]
        pool[head] -= 1
