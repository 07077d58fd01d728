"""A group's cells by kinds of members: those of one class that lie in the same absorbed groups."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tightknit.arrays import Flags, Floats, Ints
from tightknit.maxent.cells import Absorbed, Fitted
from tightknit.maxent.tally_kernels import kind_logits, kinds_of

_TILE = 1 << 22


class Tile(NamedTuple):
    """Some kinds of rows by all kinds of columns."""

    kinds: slice
    logits: Floats
    counts: Floats


class Cells:
    """The cells among sorted, distinct int32 vertices. A huge group has few kinds, and so is cheap."""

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


def _by_kind(fitted: Fitted, absorbed: Absorbed, vertices: Ints) -> _Kinds:
    words = kinds_of(fitted, absorbed, vertices)
    _, first, kind, counts = np.unique(words, return_index=True, return_inverse=True, return_counts=True)
    return _Kinds(vertices[first], kind, counts.astype(np.float64))
