"""Blocks of vertices, and the edges and cells between them."""

from typing import NamedTuple

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.errors import InputError
from tightknit.graph.adjacency import Adjacency
from tightknit.graph.store import reachable
from tightknit.keys import pair_keys, unpack
from tightknit.maxent.classes import Classes, dense_ranks
from tightknit.runtime.mapreduce import Runtime

MAX_BLOCKS = 10_000
"""On both sides together. The table of all pairs then takes 800 MB."""


class BlockPairs(NamedTuple):
    """The pairs of blocks that have edges, each once, sorted, with `low <= high`."""

    low: Ints
    high: Ints
    edges: Floats

    def find(self, one: Ints, other: Ints) -> Ints:
        """The position of each pair, or -1 where it has no edge."""
        keys, wanted = pair_keys(self.low, self.high), pair_keys(one, other)
        place = np.searchsorted(keys, wanted)
        return np.where(np.append(keys, -1)[place] == wanted, place, -1)


def number_blocks(adjacency: Adjacency, blocks: Ints | None) -> Ints:
    """Number the blocks that have members, the columns' after the rows'."""
    side = np.zeros(adjacency.vertices, np.int32)
    side[adjacency.shape[0] :] = 1
    numbered = side if blocks is None else dense_ranks(side, blocks)
    if numbered.max() >= MAX_BLOCKS:
        sides = " on both sides together" if adjacency.two_sided else ""
        raise InputError(
            f"There are {numbered.max() + 1:,} blocks{sides}, and the limit is {MAX_BLOCKS:,}. "
            "Merge the small ones, or give them as --known groups."
        )
    return numbered


def count_block_pairs(adjacency: Adjacency, blocks: Ints, runtime: Runtime) -> BlockPairs:
    if blocks.max() < len(adjacency.sides):
        return BlockPairs(np.array([0]), np.array([blocks.max()]), np.array([float(adjacency.edges)]))
    counted = runtime.map(_count_pairs, adjacency.partitions(0), reachable(adjacency, runtime), blocks)
    keys, place = np.unique(np.concatenate([keys for keys, _ in counted]), return_inverse=True)
    edges = np.bincount(place, np.concatenate([counts for _, counts in counted]))
    return BlockPairs(*unpack(keys), edges.astype(np.float64))


def cells_between(classes: Classes, pairs: BlockPairs, counted: Floats) -> Floats:
    """The cells of each pair of blocks, among `counted` members of each class."""
    size = np.bincount(classes.block, counted)
    cells = size[pairs.low] * size[pairs.high]
    if len(classes.twin):
        looped = np.minimum(counted, counted[classes.twin])[: classes.row_classes]
        place = pairs.find(classes.block, classes.block[classes.twin])[: classes.row_classes]
        cells -= np.bincount(place + 1, looped, len(cells) + 1)[1:]
    return np.where(pairs.low == pairs.high, cells / 2, cells)


def _count_pairs(vertices: range, adjacency: Adjacency, blocks: Ints) -> tuple[Ints, Ints]:
    lower, higher = adjacency.pairs(vertices)
    return np.unique(pair_keys(blocks[lower], blocks[higher]), return_counts=True)
