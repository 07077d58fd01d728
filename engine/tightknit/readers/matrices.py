"""Matrices as listings of their cells."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tightknit.arrays import Array, Ints
from tightknit.errors import InputError
from tightknit.graph.names import Names, as_text
from tightknit.keys import pack
from tightknit.readers import limits
from tightknit.readers.listing import Declared, Listing, Part, table_parts
from tightknit.readers.options import ReadOptions
from tightknit.storage.columns import to_arrow, to_numpy

CELL_COLUMNS = ["row", "column", "value"]

Cells = tuple[Ints, Ints, Array]


def numbered_matrix(
    origin: str, format_: str, shape: tuple[int, ...], parts: Iterable[Part], first: int = 0
) -> Listing:
    """A matrix whose nodes are its positions, counted from `first`."""
    if len(shape) != 2:
        raise InputError(f"{origin} has {len(shape)} dimensions, and a matrix has two.")
    limits.check_vertices(sum(shape))
    square = shape[0] == shape[1]
    nodes = tuple(Names(to_arrow(np.arange(first, first + size))) for size in shape[: 2 - square])
    kind: Declared = "square" if square else "bipartite"
    return Listing(
        origin,
        format_,
        CELL_COLUMNS,
        parts,
        typed=True,
        fixed=True,
        weight=2,
        matrix=True,
        kind=kind,
        nodes=nodes,
    )


def labelled_matrix(
    origin: str, format_: str, rows: pa.Array, columns: pa.Array, cells: Cells, options: ReadOptions
) -> Listing:
    for what, labels in (("rows", rows), ("columns", columns)):
        if labels.null_count or len(pc.unique(labels)) < len(labels):
            raise InputError(
                f"Two {what} of the matrix in {origin} have the same label, or one has none. Label each."
            )
    table = cell_table(cells)
    ends = [labels.take(table.column(side).combine_chunks()) for side, labels in enumerate((rows, columns))]
    parts = table_parts(pa.table([*ends, table.column(2)], CELL_COLUMNS), origin, "cell")
    listing = Listing(
        origin, format_, CELL_COLUMNS, parts, typed=True, fixed=True, weight=2, matrix=True, kind="bipartite"
    )
    listing.nodes = Names(rows), Names(columns)
    found = pc.index_in(as_text(columns), as_text(rows))
    shared = len(found) - found.null_count
    if shared == len(rows) == len(columns):
        edges = (cells[2] != 0) & ~np.isnan(cells[2])
        offsets = to_numpy(found)[cells[1][edges]] - cells[0][edges]
        listing.kind = square_kind(offsets)
        if (
            listing.kind == "square"
            and options.kind is None
            and _symmetric_where_known(cells, to_numpy(found))
        ):
            listing.kind = "triangular"
    elif (
        shared and options.kind is None and not (pa.types.is_integer(rows.type) and len(rows) != len(columns))
    ):
        raise InputError(
            f"The rows and the columns of the matrix in {origin} share some labels, but not all. Pass --kind "
            "bipartite if they are two kinds of node, and otherwise --kind undirected or --kind directed."
        )
    return listing


def square_kind(offsets: Ints) -> Declared:
    """From each edge's column less its row."""
    return "triangular" if (offsets >= 0).all() or (offsets <= 0).all() else "square"


def _symmetric_where_known(cells: Cells, row_of_column: Ints) -> bool:
    rows, columns = cells[0], row_of_column[cells[1]]
    known = ~np.isnan(cells[2])
    return bool((~known).any() and np.isin(pack(columns, rows)[known], pack(rows, columns)).all())


def dense_cells(block: Any, origin: str) -> Cells:
    """The cells that are not 0. NaN and masked cells are missing."""
    if block.dtype.kind not in "biufc":
        raise InputError(
            f"{origin} holds {block.dtype}, and a matrix holds numbers. Give edges as a DataFrame."
        )
    values = np.asarray(np.ma.filled(block.astype(float), np.nan) if np.ma.isMaskedArray(block) else block)
    rows, columns = np.nonzero(values)
    return rows, columns, values[rows, columns]


def any_cells(matrix: Any, origin: str) -> Cells:
    """The cells of a numpy, SciPy or `sparse` matrix."""
    if isinstance(matrix, np.ndarray):
        return dense_cells(matrix, origin)
    if hasattr(matrix, "fill_value"):
        if matrix.fill_value != 0:
            raise InputError(
                f"{origin} has the fill value {matrix.fill_value}. Give one whose fill value is 0."
            )
        matrix = matrix.asformat("coo")
        return matrix.coords[0], matrix.coords[1], matrix.data
    cells = matrix.tocoo()
    if matrix.format == "coo" and not matrix.has_canonical_format:
        # Repeated entries add up.
        cells = matrix.tocsr().tocoo()
    return cells.row, cells.col, cells.data


def cell_table(cells: Cells, row_offset: int = 0, column_offset: int = 0) -> pa.Table:
    rows, columns, values = cells
    if values.dtype.kind == "c":
        values = np.abs(values)
    if values.dtype not in (np.float32, np.float64):
        values = values.astype(np.float64)
    shifted = rows.astype(np.int64) + row_offset, columns.astype(np.int64) + column_offset
    return pa.table([to_arrow(column) for column in (*shifted, values)], CELL_COLUMNS)
