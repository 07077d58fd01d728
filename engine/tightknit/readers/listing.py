"""What every format comes down to: a table of edges in parts, and whatever else the format declares."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple

import pyarrow as pa

from tightknit.graph.adjacency import Kind
from tightknit.graph.names import Names, as_text

ROWS_A_PART = 1 << 20


class Rows(NamedTuple):
    columns: list[pa.Array]
    locate: Callable[[int], str]
    """Where a row is, such as 'edges.csv, line 3'."""


Part = Callable[[Sequence[int]], Rows]
"""Loads some rows' columns, by position. It may run on a worker."""

Declared = Kind | Literal["square", "triangular"]
"""A square matrix is directed unless it is symmetric, or only one triangle is filled."""


@dataclass
class Listing:
    origin: str
    format: str
    columns: list[str]
    """Empty text where a column has no name."""
    parts: Iterable[Part]
    sample: list[list[str]] = field(default_factory=list)
    """Some rows as text."""
    typed: bool = False
    """Whether the ids come with a type of their own."""
    fixed: bool = False
    """Whether the format has its end points in the first two columns."""
    weight: int | None = None
    direction: int | None = None
    """The column that says of each edge whether it is directed."""
    matrix: bool = False
    """Whether a row is a cell of a matrix, where an unknown weight is a missing cell."""
    kind: Declared | None = None
    nodes: tuple[Names, ...] = ()
    """The nodes that the format lists, in any order: one set, or the rows and the columns."""
    first_row: tuple[list[str], Part] | None = None
    """A first row that is a header or an edge, depending on whether its values recur. Not among the parts."""
    rows: int | None = None
    """The number of rows that the file says it has."""
    notes: list[str] = field(default_factory=list)

    @property
    def named(self) -> bool:
        return any(self.columns)


def table_parts(table: pa.Table, origin: str, unit: str = "row") -> Iterable[Part]:
    for start in range(0, len(table), ROWS_A_PART):
        yield _TablePart(table.slice(start, ROWS_A_PART), f"{origin}, {unit}", start)


def rows_of(columns: Iterable[pa.ChunkedArray], where: str, start: int) -> Rows:
    return Rows([column.combine_chunks() for column in columns], lambda row: f"{where} {start + row + 1:,}")


def sample_of(table: pa.Table) -> list[list[str]]:
    """The first rows as text. Cells that have no plain spelling are left empty."""
    columns = []
    for column in table[:20].columns:
        if pa.types.is_timestamp(column.type):
            column = column.cast(pa.timestamp(column.type.unit))
        try:
            columns.append([cell or "" for cell in as_text(column).to_pylist()])
        except pa.ArrowException:
            columns.append([""] * len(column))
    return [list(row) for row in zip(*columns, strict=True)]


@dataclass(frozen=True)
class _TablePart:
    table: pa.Table
    where: str
    start: int

    def __call__(self, positions: Sequence[int]) -> Rows:
        return rows_of((self.table.column(position) for position in positions), self.where, self.start)

    def __reduce__(self) -> tuple[object, ...]:
        # A slice would be pickled with the whole of its table.
        copied = [pa.concat_arrays(column.chunks) for column in self.table.columns]
        return partial(_TablePart, pa.table(copied, self.table.column_names)), (self.where, self.start)
