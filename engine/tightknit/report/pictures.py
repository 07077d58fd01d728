"""The numbers behind the pictures, for the page and for notebooks alike."""

from dataclasses import dataclass

import numpy as np

from tightknit.arrays import Flags, Floats, Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.report.roster import Roster
from tightknit.results.family import strongest

MAX_BINS = 300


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
    bins: Ints
    """The bin of each of `vertices`."""

    @property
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
    bin_of = np.empty(adjacency.vertices, np.int16)
    bin_of[rows.vertices], bin_of[columns.vertices] = rows.bins, columns.bins
    height, width = len(rows.widths), len(columns.widths)
    edges = np.zeros(height * width, np.int64)
    for part in adjacency.partitions(0):
        bounds = adjacency.indptr[part.start : part.stop + 1]
        cells = np.repeat(bin_of[part.start : part.stop].astype(np.int32) * width, np.diff(bounds))
        cells += bin_of.take(adjacency.indices(part)[bounds[0] : bounds[-1]])
        edges += np.bincount(cells, minlength=len(edges))
    return Matrix(rows, columns, edges.reshape(height, width))


def _axis(roster: Roster, side: range, position: Ints) -> Axis:
    memberships = roster.strongest[side.start : side.stop]
    homes = roster.homes[side.start : side.stop]
    order = np.argsort(
        np.append(position, len(position))[homes] << 32 | np.maximum(memberships, 0), stable=True
    )
    starts = np.flatnonzero(np.diff(homes[order], prepend=-2))
    bins = np.arange(len(side)) * min(len(side), MAX_BINS) // len(side)
    return Axis(order + side.start, homes[order][starts], np.diff(starts, append=len(side)), bins)
