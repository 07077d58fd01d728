"""The numbers behind the pictures, for the page and for notebooks alike."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tightknit.arrays import Flags, Floats, Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.keys import pack
from tightknit.report.roster import Roster
from tightknit.results.family import strongest

MAX_BINS = 250


def evenly(count: int, most: int) -> Ints:
    """At most `most` of the places up to `count`, evenly spread."""
    return np.arange(min(count, most)) * count // max(1, min(count, most))


def linked(adjacency: Adjacency, rows: Ints, columns: Ints) -> Flags:
    """The adjacency matrix between a few vertices. A hub costs only the logarithm of its degree."""
    indptr, indices = adjacency.indptr, adjacency.indices()
    matrix, wanted = np.zeros((len(rows), len(columns)), bool), columns.astype(indices.dtype)
    for row, start, stop in zip(matrix, indptr[rows].tolist(), indptr[rows + 1].tolist(), strict=True):
        if stop > start:
            neighbours = indices[start:stop]
            np.equal(neighbours.take(neighbours.searchsorted(wanted), mode="clip"), wanted, out=row)
    return matrix


@dataclass(frozen=True)
class Axis:
    """One side's vertices, group after group, cut into bins."""

    vertices: Ints
    places: Ints
    """The groups in their order here. -1 stands for the vertices in no group."""
    sizes: Ints

    def first(self, groups: int) -> "Axis":
        return Axis(self.vertices[: self.sizes[:groups].sum()], self.places[:groups], self.sizes[:groups])

    @cached_property
    def bins(self) -> Ints:
        """The bin of each of `vertices`."""
        count = len(self.vertices)
        return np.arange(count) * min(count, MAX_BINS) // count

    @cached_property
    def widths(self) -> Ints:
        return np.bincount(self.bins)

    @property
    def binned(self) -> bool:
        return len(self.vertices) > MAX_BINS


@dataclass(frozen=True)
class Matrix:
    rows: Axis
    columns: Axis
    edges: Ints

    @property
    def density(self) -> Floats:
        return self.edges / np.outer(self.rows.widths, self.columns.widths)


def reordered(roster: Roster, blocks: tuple[Ints, Ints, Floats] | None = None) -> Matrix:
    """The adjacency matrix with each node in its strongest group.

    `blocks` are the places of row and column groups and the pull between them. Each column group then goes
    under the row group that pulls it most, which brings the dense blocks near the diagonal.
    """
    adjacency, position = roster.graph.adjacency, np.arange(len(roster.ids))
    rows = columns = _axis(roster, adjacency.sides[0], position)
    if adjacency.two_sided:
        if blocks is not None:
            pulling = strongest(blocks[1], blocks[2], len(position))
            position = np.argsort(np.argsort(np.append(blocks[0], len(position))[pulling], kind="stable"))
        columns = _axis(roster, adjacency.sides[1], position)
    return counted_between(adjacency, rows, columns)


def counted_between(adjacency: Adjacency, rows: Axis, columns: Axis) -> Matrix:
    height, width = len(rows.widths), len(columns.widths)
    # Vertices that are on neither axis fall in one more bin, which is dropped.
    row_bin, column_bin = (np.full(adjacency.vertices, spare, np.int16) for spare in (height, width))
    row_bin[rows.vertices], column_bin[columns.vertices] = rows.bins, columns.bins
    edges = np.zeros((height + 1) * (width + 1), np.int64)
    for part in adjacency.partitions(0):
        bounds = adjacency.indptr[part.start : part.stop + 1]
        cells = np.repeat(row_bin[part.start : part.stop].astype(np.int32) * (width + 1), np.diff(bounds))
        cells += column_bin.take(adjacency.indices(part)[bounds[0] : bounds[-1]])
        edges += np.bincount(cells, minlength=len(edges))
    return Matrix(rows, columns, edges.reshape(height + 1, width + 1)[:height, :width])


def _axis(roster: Roster, side: range, position: Ints) -> Axis:
    memberships, homes = (each[side.start : side.stop] for each in (roster.strongest, roster.homes))
    keys = pack(np.append(position, len(position))[homes], np.maximum(memberships, 0))
    order = np.argsort(keys, stable=True)
    starts = np.flatnonzero(np.diff(homes[order], prepend=-2))
    return Axis(order + side.start, homes[order][starts], np.diff(starts, append=len(side)))
