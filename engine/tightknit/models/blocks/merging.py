"""Merge groups greedily, for as long as a score rises."""

from collections.abc import Sequence

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.models.blocks.blocks import Blocks
from tightknit.models.blocks.score_kernels import Law, merge_gains

_CANDIDATES = 3


def merge_greedily(blocks: Blocks, laws: Sequence[Law], by_activity: bool = False) -> None:
    """Merge the groups of `blocks` in place.

    `by_activity` measures a group by its counts and not by its members, so that two groups gain from a
    merge if they differ only in how active they are.
    """
    maps: list[Ints] = [np.arange(len(sizes), dtype=np.int32) for sizes in blocks.sizes]
    merging = True
    while merging:
        merging = False
        for side in blocks.sides:
            labels = _merge_once(blocks, side, laws[side], by_activity)
            merging |= labels.max() + 1 < len(labels)
            maps[side] = labels[maps[side]]
    for side in blocks.sides:
        blocks.labels(side)[:] = maps[side].take(blocks.labels(side))


def _merge_once(blocks: Blocks, side: int, law: Law, by_activity: bool) -> Ints:
    """Try the likeliest pairs, best first. This keeps the table and the sizes current, not the labels."""
    table, sizes = blocks.rows(side), blocks.sizes[side]
    masses, facing = sizes.copy(), blocks.facing(side)
    if by_activity:
        masses = table.sum(axis=1) * sizes.sum() / table.sum()
        facing = table.sum(axis=0) * facing.sum() / table.sum()
    facing = masses if law.undirected else facing
    pairs = _similar_pairs(table)
    gains = merge_gains(law, table, sizes, masses, facing, pairs)
    into = np.arange(len(sizes), dtype=np.int32)
    for pair in pairs[np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > 0)]]:
        kept, gone = into[pair]
        if kept != gone and merge_gains(law, table, sizes, masses, facing, into[pair][None])[0] > 0:
            for values in (sizes, masses, table, *([table.T] if law.undirected else [])):
                values[kept] += values[gone]
                values[gone] = 0.0
            into[into == gone] = kept
    alive = sizes > 0
    table = table[alive][:, alive] if law.undirected else table[alive]
    blocks.table, blocks.sizes[side] = np.ascontiguousarray(table.T if side else table), sizes[alive]
    labels: Ints = (np.cumsum(alive, dtype=np.int32) - 1)[into]
    return labels


def _similar_pairs(table: Floats) -> Ints:
    """Each group with the few whose counts are spread most alike, by Hellinger's distance."""
    count = len(table)
    # A group without counts resembles all others a little.
    roots = np.sqrt((table + 1e-9) / (table + 1e-9).sum(axis=1, keepdims=True))
    similar = (roots @ roots.T).round(9)
    np.fill_diagonal(similar, -1.0)
    own, nearest = np.arange(count), np.empty((min(_CANDIDATES, count - 1), count), np.intp)
    for row in nearest:
        row[:] = similar.argmax(axis=1)
        similar[own, row] = -1.0
    keys = np.unique(np.minimum(own, nearest) * count + np.maximum(own, nearest))
    return np.column_stack(np.divmod(keys, count)).astype(np.int32)
