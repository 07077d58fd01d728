"""A graph as plain data: its edges, its names, and what was understood when it was read."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from tightknit.arrays import Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.graph.names import Names
from tightknit.storage.fingerprint import fingerprint
from tightknit.storage.folder import Folder
from tightknit.wording import some_of


@dataclass(frozen=True, eq=False)
class GraphData:
    adjacency: Adjacency
    names: tuple[Names, ...]
    """One for each side of a bipartite graph, and otherwise one."""
    missing: Ints = field(default_factory=lambda: np.empty((0, 2), np.int32))
    """Cells whose value is unknown, none of them an edge: sorted int32 rows of (lower, higher) vertex."""
    reading: dict[str, Any] = field(default_factory=dict)
    """How the input was understood, as JSON. "summary" says it in a line."""
    store: Folder | None = field(default=None, kw_only=True)
    """The store that holds exactly this graph. Set it to None in a changed copy."""

    @property
    def side_names(self) -> tuple[str, ...]:
        return ("row", "column") if self.adjacency.two_sided else ("node",)

    def names_of(self, side: int) -> Names:
        return self.names[min(side, len(self.names) - 1)]

    def find(self, ids: pa.Array | pa.ChunkedArray, side: int) -> Ints:
        """The vertex of each id on this side, or -1."""
        numbers = self.names_of(side).find(ids)
        return np.where(numbers < 0, numbers, numbers + side * self.adjacency.column_offset)

    def locate(self, vertices: Ints) -> tuple[Ints, Ints]:
        """Each vertex's side, and its node's number on that side."""
        side = (vertices >= self.adjacency.shape[0]).astype(np.int8)
        return side, vertices - side * np.int64(self.adjacency.column_offset)

    def shown(self, vertices: Ints) -> list[str]:
        """Each vertex's label, or else its id."""
        side, number = self.locate(np.asarray(vertices, np.int64))
        text = np.empty(len(side), object)
        for each in range(len(self.side_names)):
            text[side == each] = self.names_of(each).shown(number[side == each])
        return list(text)

    def preview(self, vertices: Ints, count: int) -> str:
        """The first few by name. Where there are two sides, as "rows → columns"."""
        sides = [vertices[self.locate(vertices)[0] == side] for side in range(len(self.side_names))]
        return " → ".join(some_of(self.shown(side[: count // len(sides)]), len(side)) for side in sides)

    @cached_property
    def fingerprint(self) -> str:
        """Equal for equal graphs, whatever their files looked like."""
        if self.store is not None:
            return self.store.fingerprint
        adjacency = self.adjacency
        layout = [adjacency.kind, adjacency.shape, adjacency.partition_size]
        names = [names.fingerprint for names in self.names]
        # The rows' lists settle the columns' lists.
        rows = adjacency.sides[0]
        neighbours = adjacency.indices(rows)[: adjacency.indptr[rows.stop]]
        return fingerprint(layout, names, adjacency.indptr, neighbours, self.missing)

    def describe(self) -> dict[str, Any]:
        adjacency = self.adjacency
        rows, columns = adjacency.shape
        return {
            "kind": adjacency.kind,
            "nodes": adjacency.nodes,
            "edges": adjacency.edges,
            **({"rows": rows, "columns": columns} if adjacency.kind == "bipartite" else {}),
            "missing_cells": len(self.missing),
            "reading": self.reading,
        }
