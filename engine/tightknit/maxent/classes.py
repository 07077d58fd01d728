"""Vertices that the beliefs cannot tell apart, and the edges between blocks."""

from typing import NamedTuple

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.graph.store import reachable
from tightknit.keys import pair_keys
from tightknit.runtime.mapreduce import Runtime


class Classes(NamedTuple):
    """Sorted by block and then by degree, the rows' before the columns'."""

    of_vertex: Ints
    size: Floats
    degree: Floats
    block: Ints
    twin: Ints
    """The class of a member's other role, with which it forms a loop. Empty in a bipartite graph."""
    row_classes: int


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


def dense_ranks(major: Ints, minor: Ints) -> Ints:
    """Number the distinct pairs in these columns of naturals from 0, in lexicographic order, as int32."""
    if not major.any():
        return _ranked(minor)
    minor = _ranked(minor)
    return _ranked(major * (np.int64(minor.max()) + 1) + minor)


def _ranked(key: Ints) -> Ints:
    if (highest := key.max()) > 4 * len(key):
        return np.unique(key, return_inverse=True)[1].astype(np.int32)
    present = np.zeros(highest + 1, np.bool_)
    present[key] = True
    return np.take(np.cumsum(present, dtype=np.int32) - 1, key)


def find_classes(adjacency: Adjacency, degrees: Ints, blocks: Ints) -> Classes:
    """`blocks` numbers the columns' blocks after the rows'."""
    rows, vertices = adjacency.shape[0], adjacency.vertices
    of_vertex = dense_ranks(blocks, degrees)
    if adjacency.kind == "directed":
        # The one cell that a source lacks is its own column, so that column's class matters too.
        of_vertex = dense_ranks(of_vertex, np.roll(of_vertex, rows))
    size = np.bincount(of_vertex)
    member = np.empty(len(size), np.int32)
    member[of_vertex] = np.arange(vertices, dtype=np.int32)
    loop_ends = member[:0] if adjacency.kind == "bipartite" else (member + np.int64(rows)) % vertices
    return Classes(
        of_vertex,
        size.astype(np.float64),
        degrees[member].astype(np.float64),
        blocks[member].astype(np.int64),
        of_vertex[loop_ends].astype(np.int64),
        int(np.count_nonzero(member < rows)),
    )


def count_block_pairs(adjacency: Adjacency, blocks: Ints, runtime: Runtime) -> BlockPairs:
    if blocks.max() < len(adjacency.sides):
        return BlockPairs(np.array([0]), np.array([blocks.max()]), np.array([float(adjacency.edges)]))
    counted = runtime.map(_count_pairs, adjacency.partitions(0), reachable(adjacency, runtime), blocks)
    keys, place = np.unique(np.concatenate([keys for keys, _ in counted]), return_inverse=True)
    edges = np.bincount(place, np.concatenate([counts for _, counts in counted]))
    return BlockPairs(keys >> 32, keys & 0xFFFFFFFF, edges.astype(np.float64))


def cells_between(classes: Classes, pairs: BlockPairs, counted: Floats) -> Floats:
    """The cells of each pair of blocks, among `counted` members of each class."""
    size = np.bincount(classes.block, counted)
    cells = size[pairs.low] * size[pairs.high]
    if len(classes.twin):
        looped = np.minimum(counted, counted[classes.twin])[: classes.row_classes]
        place = pairs.find(classes.block, classes.block[classes.twin])[: classes.row_classes]
        cells -= np.bincount(place + 1, looped, len(cells) + 1)[1:]
    return np.where(pairs.low == pairs.high, cells / 2, cells)


def degree_products(adjacency: Adjacency, runtime: Runtime) -> float:
    """The sum over edges of the product of their ends' degrees."""
    return runtime.reduce(_sum_products, adjacency.partitions(0), reachable(adjacency, runtime))


def _count_pairs(vertices: range, adjacency: Adjacency, blocks: Ints) -> tuple[Ints, Ints]:
    lower, higher = adjacency.pairs(vertices)
    return np.unique(pair_keys(blocks[lower], blocks[higher]), return_counts=True)


def _sum_products(vertices: range, adjacency: Adjacency) -> float:
    lower, higher = adjacency.pairs(vertices)
    return float(np.sum(adjacency.degrees[lower] * adjacency.degrees[higher], dtype=np.float64))
