"""What a set of vertices holds, and what the background expects it to hold."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tightknit.arrays import Flags, Floats, Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.maxent.cells import Absorbed, Fitted
from tightknit.maxent.tally_kernels import inner_degrees, kind_logits, kinds_of

_TILE = 1 << 22


@dataclass(frozen=True)
class Tally:
    cells: int
    edges: int
    expected: float
    surprisal: float
    """-ln of the probability that every cell is an edge."""
    member_cells: Ints
    member_edges: Ints
    member_expected: Floats


class Tile(NamedTuple):
    """Some kinds of rows by all kinds of columns."""

    kinds: slice
    logits: Floats
    counts: Floats


class Cells:
    """The cells among sorted, distinct int32 vertices, by kinds of members, so that a huge group is cheap."""

    def __init__(self, fitted: Fitted, absorbed: Absorbed, vertices: Ints) -> None:
        self.fitted, self.absorbed = fitted, absorbed
        split = int(np.searchsorted(vertices, fitted.rows))
        rows, columns = (vertices[:split], vertices[split:]) if fitted.rows else (vertices, vertices)
        self.rows = _by_kind(fitted, absorbed, rows)
        self.columns = _by_kind(fitted, absorbed, columns) if fitted.rows else self.rows
        # A node meets itself in a one-mode graph, and that pair is no cell.
        loopable = columns - fitted.rows if fitted.directed or not fitted.rows else columns[:0]
        _, self.row_loops, self.column_loops = np.intersect1d(rows, loopable, True, return_indices=True)
        self._last: Tile | None = None

    def tiles(self) -> Iterator[Tile]:
        """Pieces of a bounded size, as members of very many kinds make too many pairs to hold."""
        height = max(1, _TILE // max(1, len(self.columns.counts)))
        for top in range(0, len(self.rows.counts), height):
            if self._last is None or self._last.kinds.start != top:
                self._last = self._tile(slice(top, top + height))
            yield self._last

    def _tile(self, kinds: slice) -> Tile:
        logits = kind_logits(self.fitted, self.absorbed, self.rows.examples[kinds], self.columns.examples)
        counts = np.outer(self.rows.counts[kinds], self.columns.counts)
        np.subtract.at(counts, self.loops_in(kinds)[1], 1.0)
        return Tile(kinds, logits, counts if self.fitted.rows else counts / 2)

    def loops_in(self, kinds: slice) -> tuple[Flags, tuple[Ints, Ints]]:
        """Which loops lie in a tile, and where."""
        row, column = self.rows.kind[self.row_loops], self.columns.kind[self.column_loops]
        inside = (row >= kinds.start) & (row < kinds.stop)
        return inside, (row[inside] - kinds.start, column[inside])


class _Kinds(NamedTuple):
    examples: Ints  # a vertex of each kind
    kind: Ints  # of each member
    counts: Floats


def probabilities(logits: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return 1.0 / (1.0 + np.exp(-logits))


def _by_kind(fitted: Fitted, absorbed: Absorbed, vertices: Ints) -> _Kinds:
    words = kinds_of(fitted, absorbed, vertices)
    _, first, kind, counts = np.unique(words, return_index=True, return_inverse=True, return_counts=True)
    return _Kinds(vertices[first], kind, counts.astype(np.float64))


def member_edges(adjacency: Adjacency, vertices: Ints) -> Ints:
    """Each member's edges inside the group of sorted, distinct int32 `vertices`."""
    return inner_degrees(adjacency.indptr, adjacency.indices(), vertices)


def tally(adjacency: Adjacency, fitted: Fitted, absorbed: Absorbed, vertices: Ints) -> Tally:
    """Count the group of sorted, distinct `vertices`."""
    vertices = np.ascontiguousarray(vertices, np.int32)
    cells, edges = Cells(fitted, absorbed, vertices), member_edges(adjacency, vertices)
    rows, columns = cells.rows, cells.columns
    by_row, by_column = np.zeros(len(rows.counts)), np.zeros(len(columns.counts))
    by_loop, expected, surprisal = np.zeros(len(cells.row_loops)), 0.0, 0.0
    for kinds, logits, counts in cells.tiles():
        chances = probabilities(logits)
        inside, places = cells.loops_in(kinds)
        by_row[kinds], by_loop[inside] = chances @ columns.counts, chances[places]
        by_column += rows.counts[kinds] @ chances
        expected += float(np.sum(counts * chances))
        surprisal += float(np.sum(counts[counts > 0] * np.logaddexp(0.0, -logits[counts > 0])))

    sides = [len(rows.kind), len(columns.kind)]
    member_cells = np.repeat(sides[::-1], sides)
    member_expected = np.concatenate([by_row[rows.kind], by_column[columns.kind]])
    for loops in (cells.row_loops, sides[0] + cells.column_loops):
        member_cells[loops] -= 1
        member_expected[loops] -= by_loop
    return Tally(
        cells=int(member_cells[: len(vertices)].sum()) // 2,
        edges=int(edges.sum()) // 2,
        expected=expected,
        surprisal=surprisal,
        member_cells=member_cells[: len(vertices)],
        member_edges=edges,
        member_expected=np.maximum(member_expected[: len(vertices)], 0.0),
    )
