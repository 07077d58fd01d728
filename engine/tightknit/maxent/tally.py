"""What a set of vertices holds, and what the background expects it to hold."""

from dataclasses import dataclass

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.maxent.cells import Absorbed, Fitted, probabilities, surprisals
from tightknit.maxent.kinds import Cells
from tightknit.maxent.tally_kernels import inner_degrees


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
        surprisal += float(np.sum(counts[counts > 0] * surprisals(logits[counts > 0])))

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
