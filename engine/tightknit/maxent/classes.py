"""Vertices that the beliefs cannot tell apart."""

from typing import NamedTuple

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.graph.adjacency import Adjacency


class Classes(NamedTuple):
    """Sorted by block and then by degree, the rows' before the columns'."""

    of_vertex: Ints
    size: Floats
    degree: Floats
    block: Ints
    twin: Ints
    """The class of a member's other role, with which it forms a loop. Empty in a bipartite graph."""
    row_classes: int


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
