"""Tell what kind of graph a Python object holds, and list its edges."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from tightknit.errors import InputError
from tightknit.graph.names import Names
from tightknit.readers.listing import Listing, Part, Rows, rows_of, table_parts
from tightknit.readers.matrices import any_cells, cell_table, dense_cells, labelled_matrix, numbered_matrix
from tightknit.readers.matrix_tables import as_matrix_if_one
from tightknit.readers.naming import is_bookkeeping, is_thing, usual_ends
from tightknit.readers.options import ReadOptions
from tightknit.readers.python_tables import library_of, python_ids, table_listing
from tightknit.readers.records import Records


def object_listing(source: Any, options: ReadOptions) -> Listing:
    library = library_of(source)
    if "networkx" in library and hasattr(source, "is_directed"):
        return _networkx(source, options)
    if "dask" in library and hasattr(source, "chunks"):
        if np.isnan(source.shape).any():
            source = source.compute_chunk_sizes()
        return numbered_matrix("the Dask array", "", source.shape, _dask_parts(source))
    if library & {"scipy", "sparse"} or (
        isinstance(source, np.ndarray) and not _is_edge_array(source, options)
    ):
        listing = numbered_matrix("the matrix", "", source.shape, ())
        listing.parts = table_parts(cell_table(any_cells(source, "The matrix")), "the matrix", "cell")
        return listing
    if isinstance(source, Mapping) and _lists_neighbours(source):
        raise InputError(
            "This dict seems to list each node's neighbours, and a dict is read as columns. Give "
            "networkx.Graph(it) or networkx.DiGraph(it)."
        )
    if "pandas" in library and _has_pairs_as_index(source, options):
        source = source.reset_index()
    if "pandas" in library and _is_matrix_frame(source, options):
        rows, columns = (python_ids(labels.tolist()).ids for labels in (source.index, source.columns))
        values = source.to_numpy(float, na_value=np.nan)
        return labelled_matrix(
            "the DataFrame", "labelled matrix", rows, columns, dense_cells(values, "The DataFrame"), options
        )
    if "pandas" in library and source.ndim == 2:
        _check_index(source, options)
    return as_matrix_if_one(table_listing(source), options)


def _networkx(graph: Any, options: ReadOptions) -> Listing:
    records = Records("the networkx graph", "", options, graph.is_directed())
    number = {node: place for place, node in enumerate(graph)}
    for place, (_, attributes) in enumerate(graph.nodes(data=True)):
        for name, value in attributes.items():
            if value is not None:
                records.of_nodes.set(place, str(name), str(value))
    pairs = []
    for edge, (source, target, attributes) in enumerate(graph.edges(data=True)):
        pairs.append((number[source], number[target]))
        for name, value in attributes.items():
            if value is not None:
                records.of_edges.set(edge, str(name), str(value))
    names = python_ids(list(graph))
    nodes = Names(names.ids, records.labels(len(names)), names.literals)
    return records.listing(nodes, *np.array(pairs, np.int64).reshape(-1, 2).T)


def _dask_parts(array: Any) -> Iterator[Part]:
    starts = [np.cumsum([0, *sizes]).tolist() for sizes in array.chunks]
    for (row, column), block in np.ndenumerate(array.to_delayed()):
        yield partial(_load_block, block, starts[0][row], starts[1][column])


def _load_block(block: Any, row: int, column: int, positions: Sequence[int]) -> Rows:
    table = cell_table(any_cells(block.compute(scheduler="sync"), "The Dask array"), row, column)
    return rows_of((table.column(place) for place in positions), f"the block at ({row}, {column}), cell", 0)


def _is_edge_array(array: np.ndarray, options: ReadOptions) -> bool:
    """Whether an array lists edges. Two or three columns of 0 and 1, or a square, are a matrix."""
    if array.ndim != 2 or options.matrix is not None:
        return array.dtype.names is not None or options.matrix is False
    if array.dtype.kind in "USO" or options.source is not None or options.target is not None:
        return True
    if (
        array.shape[0] == array.shape[1]
        or min(array.shape) > 3
        or np.isin(array[~np.isnan(array)], (0, 1)).all()
    ):
        return False
    if array.shape[1] == 2 and array.dtype.kind in "iu":
        return True
    raise InputError(
        f"An array of shape {array.shape} could be a matrix or a list of edges. Pass matrix=True, or give "
        "one edge in each row and pass matrix=False."
    )


def _lists_neighbours(source: Mapping[Any, Any]) -> bool:
    first = list(islice(source.values(), 2))
    return (
        len(source) > 2
        and all(isinstance(values, list | tuple | set | dict) for values in first)
        and all(isinstance(node, Hashable) and node in source for values in first for node in values)
        and any(first)
    )


def _has_pairs_as_index(frame: Any, options: ReadOptions) -> bool:
    """Whether this is what grouping by two columns gives."""
    levels = list(getattr(getattr(frame, "index", None), "names", ()))
    if len(levels) != 2 or None in levels or options.matrix:
        return False
    if frame.ndim == 1:
        return frame.name not in levels
    columns = list(map(str, frame.columns))
    return frame.columns.name is None and not usual_ends(columns) and not set(levels) & set(frame.columns)


def _check_index(frame: Any, options: ReadOptions) -> None:
    name, columns = str(frame.index.name or ""), list(map(str, frame.columns))
    told = options.source is not None or options.matrix is not None or usual_ends(columns)
    if is_thing(name) and not (told or is_bookkeeping(name) or name in columns):
        raise InputError(
            f"The DataFrame's index '{name}' could hold end points. Call reset_index() if it does, and "
            "otherwise reset_index(drop=True)."
        )


def _is_matrix_frame(frame: Any, options: ReadOptions) -> bool:
    """Whether a DataFrame is a matrix whose index labels its rows."""
    if (
        frame.ndim != 2
        or frame.empty
        or not all(getattr(kind, "kind", "O") in "biuf" for kind in frame.dtypes)
    ):
        return False
    if options.matrix is not None:
        return options.matrix
    if options.source is not None or options.target is not None or usual_ends(list(map(str, frame.columns))):
        return False
    same_labels = set(frame.index) == set(frame.columns) and frame.shape[0] == frame.shape[1]
    labelled = frame.index.dtype.kind not in "iuM" or (
        frame.index.name is not None and frame.columns.name is not None
    )
    binary = frame.shape[1] > 2 and bool((frame.isin([0, 1]) | frame.isna()).all(axis=None))
    if (
        binary
        or (same_labels and (labelled or len(frame) > 3))
        or (labelled and frame.columns.name is not None)
    ):
        return True
    if labelled or same_labels:
        raise InputError(
            "The DataFrame could be a labelled matrix or a list of edges. Pass matrix=True or matrix=False."
        )
    return False
