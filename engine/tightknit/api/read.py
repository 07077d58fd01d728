"""The verbs that get a graph in: `read`, `ingest` and `info`."""

from typing import Any

import numpy as np

from tightknit.api.graph import Graph
from tightknit.api.options.common import GraphOptions, IngestOptions
from tightknit.api.session import addresses_in, open_session
from tightknit.graph.store import open_store, write_store
from tightknit.runtime.progress import note
from tightknit.storage.folder import open_folder
from tightknit.storage.output import check_apart, check_usable, writing
from tightknit.storage.places import Address


def read(graph: Any, /, **options: Any) -> Graph:
    """Read a store, files, a DataFrame, a matrix or a networkx graph.

    >>> import networkx as nx, tightknit as tk
    >>> tk.read(nx.karate_club_graph(), quiet=True)
    <Graph: undirected, 34 nodes, 78 edges>
    """
    chosen = GraphOptions.parse(options)
    with open_session(chosen) as session:
        return Graph(session.read(graph, chosen))


def ingest(graph: Any, store: Address, /, **options: Any) -> Graph:
    """Read a graph and commit it as a Zarr store, which every verb then opens at once."""
    chosen = IngestOptions.parse(options)
    check_apart(store, addresses_in(graph))
    check_usable(store, chosen.replace)
    with open_session(chosen) as session:
        data = session.read(graph, chosen)
        with writing(store, data.fingerprint, chosen.replace) as output:
            if output.unchanged:
                note(f"{store} is unchanged: it holds this graph already.")
            else:
                write_store(data, output.staging)
    return Graph(open_store(open_folder(store)))


def info(graph: Any, /, **options: Any) -> dict[str, Any]:
    """Describe a graph. A store is checked against all its checksums.

    >>> import networkx as nx, tightknit as tk
    >>> tk.info(nx.karate_club_graph(), quiet=True)["largest_degree"]
    17
    """
    data = read(graph, **options).data
    if data.store is not None:
        data.store.verify()
    adjacency = data.adjacency
    degrees = adjacency.degrees
    if adjacency.kind == "directed":
        degrees = degrees.reshape(2, -1).sum(axis=0)
    return {
        **data.describe(),
        "density": adjacency.edges / max(1, adjacency.cells),
        "largest_degree": int(degrees.max()),
        "isolated_nodes": int(np.count_nonzero(degrees == 0)),
        "partitions": len(adjacency.partitions()),
        "fingerprint": data.fingerprint,
    }
