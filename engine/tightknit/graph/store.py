"""The graph in Zarr, in anndata's `csr_matrix` layout, chunked like its partitions."""

from dataclasses import replace

import numpy as np
import zarr
from upath import UPath

from tightknit.errors import InputError
from tightknit.graph.adjacency import Adjacency
from tightknit.graph.graph import GraphData
from tightknit.graph.names import Names
from tightknit.graph.paging import MATRICES, open_adjacency
from tightknit.runtime.mapreduce import Runtime
from tightknit.runtime.progress import stage
from tightknit.storage.chunked import create_array, create_group, open_array, write_arrays
from tightknit.storage.fingerprint import fingerprint
from tightknit.storage.folder import MANIFEST, Folder, open_folder, seal, sealed_at
from tightknit.storage.tables import read_table, write_table

IN_RESULT = "graph.zarr"

_CHUNKS_A_WRITE = 16


def write_store(graph: GraphData, path: UPath) -> Folder:
    """Write and seal the graph in an empty folder, as hard links where it has a store already."""
    with stage("Storing the graph"):
        if graph.store is not None:
            graph.store.verify()
            graph.store.copy_to(path)
            return replace(graph.store, path=path)
        root = _write_adjacency(graph.adjacency, path)
        if len(graph.missing):
            write_arrays(root, {"missing": graph.missing})
        for name, names in zip(_name_files(graph.adjacency), graph.names, strict=True):
            write_table(path / name, names.to_table())
        return seal(path, "graph", graph.fingerprint, {"graph": graph.describe(), **_layout(graph.adjacency)})


def open_store(folder: Folder) -> GraphData:
    """The graph in a store, or the one that a result analysed. Its edges are paged in on demand."""
    if folder.holds != "graph":
        if f"{IN_RESULT}/zarr.json" not in folder.files:
            raise InputError(f"{folder.path} holds no graph. Give a store, a result or an input file.")
        folder = open_folder(folder.path / IN_RESULT)
    adjacency = open_adjacency(folder)
    names = tuple(Names.from_table(read_table(folder, name)) for name in _name_files(adjacency))
    described = folder.manifest["graph"]
    graph = GraphData(adjacency, names, reading=described["reading"], store=folder)
    return replace(graph, missing=open_array(folder, "missing")[:]) if described["missing_cells"] else graph


def reachable(adjacency: Adjacency, runtime: Runtime) -> Adjacency:
    """The same adjacency in a form that tasks can carry: on a cluster, the address of a store."""
    if not runtime.remote or not isinstance(adjacency.source, np.ndarray):
        return adjacency
    layout = _layout(adjacency)
    digest = fingerprint(layout, adjacency.indptr, adjacency.source)
    path = runtime.scratch / f"{digest}.zarr"
    folder = sealed_at(path)
    if folder is None:
        _write_adjacency(adjacency, path)
        folder = seal(path, "adjacency", digest, layout)
        runtime.check_sees(path / MANIFEST)
    return open_adjacency(folder)


def _layout(adjacency: Adjacency) -> dict[str, object]:
    layout = {"kind": adjacency.kind, "shape": adjacency.shape, "partition_size": adjacency.partition_size}
    return {"layout": layout}


def _name_files(adjacency: Adjacency) -> tuple[str, ...]:
    return ("rows.parquet", "columns.parquet") if adjacency.kind == "bipartite" else ("nodes.parquet",)


def _write_adjacency(adjacency: Adjacency, path: UPath) -> zarr.Group:
    root = create_group(path)
    for side, vertices in enumerate(adjacency.sides):
        shape = adjacency.shape[::-1] if side else adjacency.shape
        matrix = root.create_group(
            MATRICES[side],
            attributes={"encoding-type": "csr_matrix", "encoding-version": "0.1.0", "shape": list(shape)},
        )
        indptr = adjacency.indptr[vertices.start : vertices.stop + 1]
        bounds = [partition.start - vertices.start for partition in adjacency.partitions(side)]
        write_arrays(matrix, {"indptr": indptr - indptr[0], "partitions": np.array([*bounds, len(vertices)])})
        neighbours = adjacency.indices(vertices)[indptr[0] : indptr[-1]]
        # Every value is the fill value, so this array needs no chunks.
        create_array(matrix, "data", neighbours.shape, np.uint8, fill_value=1)
        stored = create_array(matrix, "indices", neighbours.shape, np.int32, adjacency.partition_size)
        step = adjacency.partition_size * _CHUNKS_A_WRITE
        for start in range(0, len(neighbours), step):
            stored[start : start + step] = neighbours[start : start + step] - (
                0 if side else adjacency.column_offset
            )
    return root
