"""The graph that users hold."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from upath import UPath

from tightknit.graph.adjacency import Adjacency, Kind
from tightknit.graph.graph import GraphData
from tightknit.wording import counted

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """An immutable graph without weights or loops. `tk.read` makes one."""

    data: GraphData

    @property
    def kind(self) -> Kind:
        """Undirected, directed or bipartite."""
        return self.data.adjacency.kind

    @property
    def shape(self) -> tuple[int, int]:
        """The rows and columns of the adjacency matrix."""
        return self.data.adjacency.shape

    @property
    def nodes(self) -> int:
        """How many nodes there are, on both sides together."""
        return self.data.adjacency.nodes

    @property
    def edges(self) -> int:
        """How many edges there are."""
        return self.data.adjacency.edges

    @property
    def path(self) -> UPath | None:
        """The graph's store, if it has one."""
        return self.data.store.path if self.data.store else None

    @property
    def row_ids(self) -> "pd.Index":
        """The id of each row of the adjacency matrix."""
        return self._ids(0)

    @property
    def column_ids(self) -> "pd.Index":
        """The id of each column. These are the rows' ids, unless the graph is bipartite."""
        return self._ids(1)

    def _ids(self, side: int) -> "pd.Index":
        import pandas as pd

        names = self.data.names_of(side)
        if names.literals is None:
            return pd.Index(names.ids.to_pandas())
        return pd.Index(names.objects(np.arange(len(names))), tupleize_cols=False)

    def to_dask(self) -> Any:
        """The adjacency matrix as a lazy Dask array, with one `sparse.COO` chunk for each partition."""
        import dask.array as da
        import sparse
        from dask.base import tokenize

        adjacency, name = self.data.adjacency, f"adjacency-{tokenize(self.data.fingerprint)}"
        partitions = adjacency.partitions(0)
        tasks = {(name, n, 0): (_chunk, adjacency, rows) for n, rows in enumerate(partitions)}
        chunks = (tuple(map(len, partitions)), (self.shape[1],))
        return da.Array(tasks, name, chunks, meta=sparse.zeros((0, 0), dtype=np.int32))

    def plot(self, ax: Any = None) -> Any:
        """Draw the distribution of the degrees. Returns the Matplotlib axes."""
        from tightknit.api.plots import plot_degrees

        return plot_degrees(self.data, ax)

    def _repr_html_(self) -> str:
        from tightknit.api.notebook import graph_html

        return graph_html(self.data)

    def __repr__(self) -> str:
        nodes = "{:,} × {:,}".format(*self.shape) if self.kind == "bipartite" else f"{self.nodes:,}"
        return f"<Graph: {self.kind}, {nodes} nodes, {counted(self.edges, 'edge')}>"


def _chunk(adjacency: Adjacency, rows: range) -> Any:
    import sparse

    bounds = adjacency.indptr[rows.start : rows.stop + 1]
    columns = adjacency.indices(rows)[bounds[0] : bounds[-1]] - adjacency.column_offset
    coordinates = np.stack([np.repeat(np.arange(len(rows)), np.diff(bounds)), columns])
    ones, shape = np.ones(len(columns), np.int32), (len(rows), adjacency.shape[1])
    return sparse.COO(coordinates, ones, shape, has_duplicates=False, sorted=True)
