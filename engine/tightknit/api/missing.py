"""Mark the cells that `--missing` lists as unknown."""

from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tightknit.arrays import Ints
from tightknit.graph.build import from_pairs
from tightknit.graph.graph import GraphData
from tightknit.graph.names import Names, as_text
from tightknit.keys import pack, unpack
from tightknit.runtime.progress import note


def with_missing(graph: GraphData, source: Any) -> GraphData:
    """The graph in which these pairs are missing cells, edges or not. Ids that it lacks become nodes."""
    if source is None:
        return graph
    from tightknit.readers.side_tables import read_pairs

    pairs, adjacency = read_pairs(source, graph.reading), graph.adjacency
    ends = [pairs[name].combine_chunks() for name in ("source", "target")]
    asked = [ends[:1], ends[1:]] if len(graph.names) == 2 else [ends]
    names, moved = zip(*map(_extended, graph.names, asked), strict=True)
    kind, shape = adjacency.kind, (len(names[0]), len(names[-1]))

    def renumbered(lower: Ints, higher: Ints) -> tuple[Ints, Ints]:
        rows, columns = moved[0][lower], moved[-1][higher - adjacency.column_offset]
        # Where the ids became text, their order may have changed.
        if kind == "undirected":
            return np.minimum(rows, columns), np.maximum(rows, columns)
        return rows, columns

    listed = names[0].find(ends[0]), names[-1].find(ends[1])
    cells = from_pairs(kind, shape, *np.concatenate([renumbered(*graph.missing.T), listed], axis=1))
    lower, higher = cells.pairs()
    edges = pack(*renumbered(*adjacency.pairs()))
    edges = edges[~np.isin(edges, pack(lower, higher - cells.column_offset))]
    observed = from_pairs(kind, shape, *unpack(edges))
    note(
        f"Missing cells: {len(lower):,}. Edges hidden among them: {adjacency.edges - observed.edges:,}. "
        f"Nodes that only --missing names: {observed.nodes - adjacency.nodes:,}."
    )
    return GraphData(observed, names, np.column_stack([lower, higher]), graph.reading)


def _extended(names: Names, asked: list[pa.Array]) -> tuple[Names, Ints]:
    """The names with the unknown ids among them, and the new number of each old node."""
    unknown = pc.unique(pa.concat_arrays([as_text(ids.filter(names.find(ids) < 0)) for ids in asked]))
    if not len(unknown):
        return names, np.arange(len(names), dtype=np.int64)
    ids = pa.concat_arrays([as_text(names.ids), unknown])
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        typed = unknown.cast(names.ids.type)
        if as_text(typed).equals(unknown):
            ids = pa.concat_arrays([names.ids, typed])
    order = pc.sort_indices(ids)

    def sorted_with(old: pa.Array | None, new: list[str | None]) -> pa.Array | None:
        return None if old is None else pa.concat_arrays([old, pa.array(new, old.type)]).take(order)

    labels = sorted_with(names.labels, [None] * len(unknown))
    literals = sorted_with(names.literals, [repr(text) for text in unknown.to_pylist()])
    return Names(ids.take(order), labels, literals), np.argsort(order.to_numpy())[: len(names)]
