"""The members table: between vertices and the user's ids."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tightknit.arrays import Array, Floats, Ints
from tightknit.graph.graph import GraphData
from tightknit.graph.names import as_text
from tightknit.storage.columns import table_of, text_array, to_arrow, to_numpy


def members_table(
    graph: GraphData, groups: Ints, vertices: Ints, strength: Floats, more: Mapping[str, Array] | None = None
) -> pa.Table:
    """One row for each membership, in the order given.

    `number` is the node's place among its side's sorted ids, and so its row or column in the store.
    """
    side, number = graph.locate(np.asarray(vertices, np.int64))
    columns = {
        "group": np.asarray(groups, np.int64),
        "node": _take([names.ids for names in graph.names], vertices, number),
        "side": text_array(graph.side_names).cast(pa.string()).take(to_arrow(side)),
        "strength": np.asarray(strength, np.float64),
        **(more or {}),
    }
    if any(names.labels is not None for names in graph.names):
        labels = [names.labels or pa.nulls(len(names), pa.string()) for names in graph.names]
        columns["label"] = _take(labels, vertices, number)
    return table_of({**columns, "number": number})


def member_vertices(graph: GraphData, members: pa.Table) -> Ints:
    """The vertex in each row of a members table that was made for this graph."""
    is_column = to_numpy(pc.starts_with(members["side"], "column"))
    vertices: Ints = to_numpy(members["number"]) + is_column * graph.adjacency.column_offset
    return vertices.astype(np.int32)


def vertices_by_group(graph: GraphData, members: pa.Table) -> dict[int, Ints]:
    """Each group's vertices, in the table's order."""
    groups = to_numpy(members["group"])
    order = np.argsort(groups, kind="stable")
    ids, starts = np.unique(groups[order], return_index=True)
    return dict(zip(ids.tolist(), np.split(member_vertices(graph, members)[order], starts[1:]), strict=False))


def _take(by_side: list[pa.Array], vertices: Ints, number: Ints) -> pa.Array:
    if len(by_side) == 1:
        return by_side[0].take(to_arrow(number))
    # A column has one type, so sides whose ids differ in type share it as text.
    if by_side[0].type != by_side[1].type:
        by_side = [as_text(values) for values in by_side]
    return pa.chunked_array(by_side).take(to_arrow(vertices))
