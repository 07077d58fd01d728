"""Turn any input into a graph."""

from typing import Any

import numpy as np
import pyarrow as pa

from tightknit.graph.build import from_pairs
from tightknit.graph.graph import GraphData
from tightknit.graph.names import Names
from tightknit.readers.options import ReadOptions
from tightknit.runtime.mapreduce import Runtime


def read_graph(source: Any, options: ReadOptions, runtime: Runtime) -> GraphData:
    """Read a networkx graph."""
    ids = sorted(source)
    number = {node: index for index, node in enumerate(ids)}
    pairs = np.array([(number[u], number[v]) for u, v in source.edges()]).reshape(-1, 2)
    kind = options.kind or ("directed" if source.is_directed() else "undirected")
    adjacency = from_pairs(kind, (len(ids), len(ids)), pairs[:, 0], pairs[:, 1])
    summary = f"{kind} graph, {adjacency.nodes:,} nodes, {adjacency.edges:,} edges."
    return GraphData(adjacency, (Names(pa.array(ids)),), reading={"summary": summary})
