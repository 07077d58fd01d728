"""Each vertex's counts by group, as short lists that can grow while a tile is swept.

Between tasks a block's lists are packed: `lengths`, and `entries` of (group, count). In a task, vertex v's
list starts at `pool[heads[v]]` with its length and its room, and the entries follow. `heads[-1]` is
where the unused pool begins.
"""

import numpy as np

from tightknit.arrays import Ints
from tightknit.runtime.jit import inline, kernel

_SPARE = 2
_AT_ONCE = 8


def pool_size(lengths: Ints, entries: int, additions: int) -> int:
    """Enough however the lists grow, since each move doubles a list's room. Most is never touched."""
    return len(lengths) * (2 + 2 * _SPARE) + 12 * (entries + additions)


@inline
def _copy(source: Ints, read: int, target: Ints, write: int, count: int) -> None:
    """Copy at least `count` words. Most lists are short, and a fixed length spares a mispredicted branch."""
    done = 0
    if read + _AT_ONCE <= len(source) and write + _AT_ONCE <= len(target):
        for word in range(_AT_ONCE):
            target[np.uint64(write + word)] = source[np.uint64(read + word)]
        done = _AT_ONCE
    while done < count:
        target[np.uint64(write + done)] = source[np.uint64(read + done)]
        done += 1


@kernel
def unpack(lengths: Ints, entries: Ints, heads: Ints, pool: Ints, first: int) -> None:
    """Add one block's lists, as those of the vertices from `first`. An entry is one int64 here."""
    at, read = heads[-1] // 2, 0
    for vertex in range(len(lengths)):
        length: int = lengths[vertex]
        heads[np.uint64(first + vertex)], pool[np.uint64(at)] = 2 * at, length | (length + _SPARE) << 32
        _copy(entries, read, pool, at + 1, length)
        read += length
        at += 1 + length + _SPARE
    heads[-1] = 2 * at


@kernel
def pack(heads: Ints, pool: Ints) -> tuple[Ints, Ints]:
    """An entry is one int64 here."""
    lengths, total = np.empty(len(heads), np.int32), 0
    for vertex in range(len(heads)):
        lengths[vertex] = pool[np.uint64(heads[vertex] >> 1)] & 0xFFFFFFFF
        total += lengths[vertex]
    entries, write = np.empty(total, np.int64), 0
    for vertex in range(len(heads)):
        _copy(pool, (heads[vertex] >> 1) + 1, entries, write, lengths[vertex])
        write += lengths[vertex]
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
