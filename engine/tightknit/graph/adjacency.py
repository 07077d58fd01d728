"""The edges of a graph of any kind, as one symmetric CSR over vertices.

An undirected graph has a vertex for each node. A two-sided graph (directed or bipartite) has its rows
first and then its columns, so node j as a column, or as a target, is vertex `rows + j`. Each edge is
listed at both ends, and each vertex's neighbours are sorted. One code path thus serves all three kinds.
"""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, Protocol

import numpy as np

from tightknit.arrays import Ints

Kind = Literal["undirected", "directed", "bipartite"]

MAX_VERTICES = 2**31 - 1


class Pages(Protocol):
    """Where a stored graph's neighbour lists come from."""

    def fetch(self, start: int, stop: int) -> Ints:
        """The whole array of neighbours, in which at least the entries from `start` to `stop` are valid."""

    def by_address(self) -> tuple[Any, ...]:
        """What a task carries in place of the graph, in the form of `__reduce__`."""


def default_partition_size(entries: int) -> int:
    """Entries a partition: some 64 partitions, none so small that its task costs more than its work."""
    return min(1 << 20, max(1 << 17, 1 << (entries // 64).bit_length()))


@dataclass(frozen=True, eq=False)
class Adjacency:
    kind: Kind
    shape: tuple[int, int]
    """Rows and columns of the adjacency matrix."""
    indptr: Ints
    """int64: the neighbours of vertex v are `indices()[indptr[v] : indptr[v + 1]]`."""
    source: Ints | Pages = field(repr=False)
    partition_size: int

    @property
    def two_sided(self) -> bool:
        return self.kind != "undirected"

    @property
    def vertices(self) -> int:
        return len(self.indptr) - 1

    @property
    def nodes(self) -> int:
        return sum(self.shape) if self.kind == "bipartite" else self.shape[0]

    @property
    def edges(self) -> int:
        return int(self.indptr[-1]) // 2

    @property
    def cells(self) -> int:
        rows, columns = self.shape
        if self.kind == "bipartite":
            return rows * columns
        return rows * (rows - 1) // (1 if self.two_sided else 2)

    @property
    def column_offset(self) -> int:
        """The vertex of column 0."""
        return self.shape[0] if self.two_sided else 0

    @property
    def sides(self) -> tuple[range, ...]:
        """The vertices of each side."""
        rows = range(self.shape[0])
        return (rows, range(rows.stop, self.vertices)) if self.two_sided else (rows,)

    @cached_property
    def degrees(self) -> Ints:
        return np.diff(self.indptr)

    def indices(self, vertices: range | None = None) -> Ints:
        """The int32 array of all neighbours. Given `vertices`, only their entries need be paged in."""
        if isinstance(self.source, np.ndarray):
            return self.source
        wanted = range(self.vertices) if vertices is None else vertices
        return self.source.fetch(int(self.indptr[wanted.start]), int(self.indptr[wanted.stop]))

    def neighbours(self, vertex: int) -> Ints:
        return self.indices(range(vertex, vertex + 1))[self.indptr[vertex] : self.indptr[vertex + 1]]

    def partitions(self, side: int | None = None) -> list[range]:
        """Ranges of vertices, balanced on edges, none across two sides. They depend on the graph alone."""
        return self._partitions[side] if side is not None else [p for s in self._partitions for p in s]

    @cached_property
    def _partitions(self) -> list[list[range]]:
        cut = []
        for side in self.sides:
            marks = np.arange(self.indptr[side.start], self.indptr[side.stop], self.partition_size)[1:]
            bounds = np.unique([side.start, *np.searchsorted(self.indptr, marks), side.stop]).tolist()
            cut.append([range(start, stop) for start, stop in pairwise(bounds)])
        return cut

    def pairs(self, vertices: range | None = None) -> tuple[Ints, Ints]:
        """Each edge once, as (lower vertex, higher vertex), for the lower ends in `vertices`."""
        wanted = self.sides[0] if vertices is None else vertices
        bounds = self.indptr[wanted.start : wanted.stop + 1]
        lower = np.repeat(np.arange(wanted.start, wanted.stop, dtype=np.int32), np.diff(bounds))
        higher = self.indices(wanted)[bounds[0] : bounds[-1]]
        once = lower < higher
        return lower[once], higher[once]

    def __reduce__(self) -> tuple[Any, ...]:
        if isinstance(self.source, np.ndarray):
            return Adjacency, (self.kind, self.shape, self.indptr, self.source, self.partition_size)
        return self.source.by_address()
