"""A result's graph as GraphML or GEXF, with the groups as attributes of the nodes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tightknit.arrays import Ints
from tightknit.graph.graph import GraphData
from tightknit.graph.names import as_text
from tightknit.keys import pack, unpack
from tightknit.results.export_marks import XML_PROLOGUE
from tightknit.results.export_text import joined, refuse_any, write_lines
from tightknit.results.family import strongest
from tightknit.results.members import member_vertices

_NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"
# A parser turns literal tabs and line ends into spaces, so they are spelled out too.
_ENTITIES = {
    "&": "&amp;",
    "<": "&lt;",
    ">": "&gt;",
    '"': "&quot;",
    "\t": "&#9;",
    "\n": "&#10;",
    "\r": "&#13;",
}
_XML_TYPE = {pa.int64(): "long", pa.float64(): "double"}
_BATCH_NODES = 1 << 16


@dataclass(frozen=True)
class Network:
    """What both formats hold. Text is escaped for XML already."""

    graph: GraphData
    keys: pa.Array
    """Each node's id in the file."""
    attributes: pa.Table
    """One row for each node. Nulls are left out of the file."""
    kept: Ints
    """The nodes that are written."""

    @property
    def direction(self) -> str:
        return "directed" if self.graph.adjacency.kind == "directed" else "undirected"

    def nodes(self) -> Iterator[tuple[pa.Array, pa.Table]]:
        for start in range(0, len(self.kept), _BATCH_NODES):
            batch = self.kept[start : start + _BATCH_NODES]
            yield self.keys.take(batch), self.attributes.take(batch)

    def edges(self) -> Iterator[tuple[pa.Array, pa.Array]]:
        adjacency = self.graph.adjacency
        is_kept = np.zeros(adjacency.nodes, bool)
        is_kept[self.kept] = True
        for part in adjacency.partitions(0):
            sources, targets = (ends % adjacency.nodes for ends in adjacency.pairs(part))
            inside = is_kept[sources] & is_kept[targets]
            yield self.keys.take(sources[inside]), self.keys.take(targets[inside])


def network_of(graph: GraphData, members: pa.Table, members_only: bool) -> Network:
    adjacency, count = graph.adjacency, graph.adjacency.nodes
    by_side = [_escaped(as_text(names.ids)) for names in graph.names]
    keys = ids = pa.concat_arrays(by_side)
    labels = [
        text if names.labels is None else pc.coalesce(_escaped(as_text(names.labels)), text)
        for names, text in zip(graph.names, by_side, strict=True)
    ]
    attributes = {"label": pa.concat_arrays(labels)}
    if adjacency.kind == "bipartite":
        sides = pa.array(np.repeat([0, 1], adjacency.shape))
        attributes |= {"side": pa.array(graph.side_names).take(sides), "bipartite": sides}
        if pc.any(pc.is_in(*by_side)).as_py():
            # One file has one set of ids, so where both sides use an id, it moves to an attribute.
            keys, attributes["node"] = joined(attributes["side"], ":", ids), ids
    groups, strength = members["group"].combine_chunks(), members["strength"].to_numpy()
    vertices = member_vertices(graph, members)
    nodes = vertices % count
    best = strongest(nodes, strength, count)
    attributes["group"] = _picked(groups, best)
    attributes["strength"] = _picked(pa.array(strength), best)
    attributes["groups"] = _all_groups(nodes, groups.to_numpy(), count)
    if adjacency.kind == "directed":
        by_role = strongest(vertices, strength, adjacency.vertices)
        attributes["row_group"] = _picked(groups, by_role[:count])
        attributes["column_group"] = _picked(groups, by_role[count:])
    kept = np.flatnonzero(best >= 0) if members_only else np.arange(count)
    return Network(graph, keys, pa.table(attributes), kept)


def write_graphml(network: Network, stream: BinaryIO) -> None:
    declared = "".join(
        f'<key id="{name}" for="node" attr.name="{name}" attr.type="{kind}"/>\n'
        for name, kind in _types(network.attributes)
    )
    stream.write(
        f'{XML_PROLOGUE}<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
        f'{declared}<graph edgedefault="{network.direction}">\n'.encode()
    )
    for keys, values in network.nodes():
        data = (_unless_null(f'<data key="{name}">', values[name], "</data>") for name in values.column_names)
        write_lines(stream, '<node id="', keys, '">', *data, "</node>")
    for sources, targets in network.edges():
        write_lines(stream, '<edge source="', sources, '" target="', targets, '"/>')
    stream.write(b"</graph>\n</graphml>\n")


def write_gexf(network: Network, stream: BinaryIO) -> None:
    types = dict(_types(network.attributes.drop_columns("label")))
    declared = "".join(
        f'<attribute id="{name}" title="{name}" type="{kind}"/>\n' for name, kind in types.items()
    )
    stream.write(
        f'{XML_PROLOGUE}<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
        f'<graph mode="static" defaultedgetype="{network.direction}">\n'
        f'<attributes class="node">\n{declared}</attributes>\n<nodes>\n'.encode()
    )
    for keys, values in network.nodes():
        data = (_unless_null(f'<attvalue for="{name}" value="', values[name], '"/>') for name in types)
        write_lines(
            stream,
            '<node id="',
            keys,
            '" label="',
            values["label"],
            '"><attvalues>',
            *data,
            "</attvalues></node>",
        )
    stream.write(b"</nodes>\n<edges>\n")
    written = 0
    for sources, targets in network.edges():
        numbers = pa.array(np.arange(written, written + len(sources)))
        write_lines(stream, '<edge id="', numbers, '" source="', sources, '" target="', targets, '"/>')
        written += len(sources)
    stream.write(b"</edges>\n</graph>\n</gexf>\n")


def _escaped(text: pa.Array) -> pa.Array:
    refuse_any(text, _NOT_IN_XML, "XML cannot hold its control character")
    for character, entity in _ENTITIES.items():
        text = pc.replace_substring(text, character, entity)
    return text


def _picked(values: pa.Array, places: Ints) -> pa.Array:
    return values.take(pa.array(places, mask=places < 0))


def _all_groups(nodes: Ints, groups: Ints, count: int) -> pa.Array:
    """Each node's groups, as in "2;17"."""
    nodes, groups = unpack(np.unique(pack(nodes, groups)))
    bounds = np.searchsorted(nodes, np.arange(count + 1))
    lists = pa.LargeListArray.from_arrays(bounds, pa.array(groups).cast(pa.string()))
    return pc.if_else(np.diff(bounds) > 0, pc.binary_join(lists, ";"), None)


def _types(attributes: pa.Table) -> list[tuple[str, str]]:
    return [(field.name, _XML_TYPE.get(field.type, "string")) for field in attributes.schema]


def _unless_null(before: str, values: pa.ChunkedArray, after: str) -> pa.Array:
    return pc.fill_null(joined(before, values, after), "")
