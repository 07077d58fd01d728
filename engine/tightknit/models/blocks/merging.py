"""Merge groups greedily, for as long as a score rises."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.models.blocks.blocks import Blocks
from tightknit.models.blocks.score_kernels import NOTHING_HIDDEN, Law, merge_gains

_CANDIDATES = 3


def merge_greedily(
    blocks: Blocks, laws: Sequence[Law], by_activity: bool = False, missing: Blocks | None = None
) -> None:
    """Merge the groups of `blocks` in place.

    `by_activity` measures a group by its counts and not by its members, so that two groups gain from a
    merge if they differ only in how active they are. `missing` counts the cells to leave out, in the same
    groups. Its table is merged too.
    """
    maps: list[Ints] = [np.arange(len(sizes), dtype=np.int32) for sizes in blocks.sizes]
    merging = True
    while merging:
        merging = False
        for side in blocks.sides:
            labels = _merge_once(blocks, side, laws[side], by_activity, missing)
            merging |= labels.max() + 1 < len(labels)
            maps[side] = labels[maps[side]]
    for side in blocks.sides:
        blocks.labels(side)[:] = maps[side].take(blocks.labels(side))


def _merge_once(blocks: Blocks, side: int, law: Law, by_activity: bool, missing: Blocks | None) -> Ints:
    """Try the likeliest pairs, best first. This keeps the tables and the sizes current, not the labels."""
    owners = [blocks, missing] if missing else [blocks]
    tables, sizes = [owner.rows(side) for owner in owners], blocks.sizes[side]
    table, masses, facing = tables[0], sizes.copy(), blocks.facing(side)
    if by_activity:
        masses = table.sum(axis=1) * sizes.sum() / table.sum()
        facing = table.sum(axis=0) * facing.sum() / table.sum()
    hidden = tables[1] if missing else NOTHING_HIDDEN
    gains_of = partial(merge_gains, law, table, hidden, sizes, masses, masses if law.undirected else facing)
    gains = gains_of(pairs := _similar_pairs(table))
    into = np.arange(len(sizes), dtype=np.int32)
    by_group = [sizes, masses, *tables, *(each.T for each in tables if law.undirected)]
    for pair in pairs[np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > 0)]]:
        kept, gone = into[pair]
        if gains_of(into[pair][None])[0] > 0:
            for values in by_group:
                values[kept] += values[gone]
                values[gone] = 0.0
            into[into == gone] = kept
    alive = sizes > 0
    blocks.sizes[side] = sizes[alive]
    for owner, each in zip(owners, tables, strict=True):
        left = each[alive][:, alive] if law.undirected else each[alive]
        owner.table = np.ascontiguousarray(left.T if side else left)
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
