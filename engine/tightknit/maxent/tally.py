"""What a set of vertices holds, and what the background expects it to hold."""

from dataclasses import dataclass

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.maxent.cells import Absorbed, Fitted
from tightknit.maxent.tally_kernels import inner_degrees, kind_logits, kinds_of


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


@dataclass(frozen=True)
class Cells:
    """A group's cells by kind of row and kind of column, so that a huge group costs little."""

    logits: Floats
    counts: Floats
    member_cells: Ints
    member_expected: Floats


def probabilities(logits: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return 1.0 / (1.0 + np.exp(-logits))


def cells_of(fitted: Fitted, absorbed: Absorbed, vertices: Ints) -> Cells:
    """The cells among sorted, distinct int32 `vertices`."""
    split = int(np.searchsorted(vertices, fitted.rows))
    rows, columns = (vertices[:split], vertices[split:]) if fitted.rows else (vertices, vertices)
    row_examples, row_kind, row_counts = _by_kind(fitted, absorbed, rows)
    column_examples, column_kind, column_counts = _by_kind(fitted, absorbed, columns)
    logits = kind_logits(fitted, absorbed, row_examples, column_examples)
    chances = probabilities(logits)

    # A node meets itself in a one-mode graph, and that pair is no cell.
    loopable = columns - fitted.rows if fitted.directed or not fitted.rows else columns[:0]
    _, row_loops, column_loops = np.intersect1d(rows, loopable, assume_unique=True, return_indices=True)
    loop_kinds = row_kind[row_loops], column_kind[column_loops]
    counts = np.outer(row_counts, column_counts)
    np.subtract.at(counts, loop_kinds, 1.0)

    cells = np.repeat([len(columns), len(rows)], [len(rows), len(columns)])
    expected = np.concatenate([(chances @ column_counts)[row_kind], (row_counts @ chances)[column_kind]])
    for loops in (row_loops, len(rows) + column_loops):
        cells[loops] -= 1
        expected[loops] -= chances[loop_kinds]
    return Cells(
        logits, counts if fitted.rows else counts / 2, cells[: len(vertices)], expected[: len(vertices)]
    )


def _by_kind(fitted: Fitted, absorbed: Absorbed, vertices: Ints) -> tuple[Ints, Ints, Floats]:
    words = kinds_of(fitted, absorbed, vertices)
    _, first, kind, counts = np.unique(words, return_index=True, return_inverse=True, return_counts=True)
    return vertices[first], kind, counts.astype(np.float64)


def member_edges(adjacency: Adjacency, vertices: Ints) -> Ints:
    """Each member's edges inside the group of sorted, distinct int32 `vertices`."""
    return inner_degrees(adjacency.indptr, adjacency.indices(), vertices)


def tally(adjacency: Adjacency, fitted: Fitted, absorbed: Absorbed, vertices: Ints) -> Tally:
    """Count the group of sorted, distinct `vertices`."""
    vertices = np.ascontiguousarray(vertices, np.int32)
    cells, edges = cells_of(fitted, absorbed, vertices), member_edges(adjacency, vertices)
    logits, counts = cells.logits[cells.counts > 0], cells.counts[cells.counts > 0]
    return Tally(
        cells=int(cells.member_cells.sum()) // 2,
        edges=int(edges.sum()) // 2,
        expected=float(counts @ probabilities(logits)),
        surprisal=float(counts @ np.logaddexp(0.0, -logits)),
        member_cells=cells.member_cells,
        member_edges=edges,
        member_expected=np.maximum(cells.member_expected, 0.0),
    )
