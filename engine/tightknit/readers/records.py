"""Graphs that come as a list of nodes and a list of edges, each with attributes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tightknit.arrays import Flags, Ints
from tightknit.errors import InputError
from tightknit.graph.names import Names
from tightknit.readers.listing import Listing, table_parts
from tightknit.readers.naming import WEIGHTS, named_like, position
from tightknit.readers.options import ReadOptions
from tightknit.readers.values import is_blank, text_ids
from tightknit.storage.columns import text_array, to_arrow, to_numpy


class Attributes:
    """Text values by attribute and item. Only the `wanted` ones are kept, since a file may have thousands."""

    def __init__(self, usual: str, *asked: object) -> None:
        self.usual, self.asked = usual, " ".join(str(text) for text in asked if text is not None).casefold()
        self.values: dict[str, dict[int, str] | None] = {}
        self.defaults: dict[str, str] = {}

    def wanted(self, name: str) -> dict[int, str] | None:
        if name not in self.values:
            keep = named_like([name], self.usual) is not None or name.casefold() in self.asked
            self.values[name] = {} if keep else None
        return self.values[name]

    def set(self, item: int, name: str, value: str) -> None:
        if (values := self.wanted(name)) is not None:
            values[item] = value

    def columns(self, count: int) -> dict[str, pa.Array]:
        for name in self.defaults:
            self.wanted(name)
        return {
            name: text_array(values.get(item, self.defaults.get(name)) for item in range(count))
            for name, values in self.values.items()
            if values is not None
        }


@dataclass
class Records:
    origin: str
    format: str
    options: ReadOptions
    directed: bool = False
    nodes: list[Any] = field(default_factory=list)
    sources: list[Any] = field(default_factory=list)
    targets: list[Any] = field(default_factory=list)
    exceptions: list[int] = field(default_factory=list)
    """The edges that are directed in an undirected graph, or the other way round."""

    def __post_init__(self) -> None:
        options = self.options
        self.of_nodes = Attributes(
            "label|name|bipartite", None if options.nodes is not None else options.label
        )
        self.of_edges = Attributes(WEIGHTS, options.value, options.time, options.where)

    def from_text(self, labels_are_ids: bool = False) -> Listing:
        """For a file. Where its ids only number the nodes, labels that are all distinct serve as ids."""
        ids, sources, targets = (
            pc.utf8_trim_whitespace(text_array(each)) for each in (self.nodes, self.sources, self.targets)
        )
        if len(pc.unique(ids)) < len(ids):
            counts = pc.value_counts(ids).to_pylist()
            twice = next(count["values"] for count in counts if count["counts"] > 1)
            raise InputError(
                f"{self.origin} lists the node '{twice}' twice. Give each node an id of its own."
            )
        ends = [pc.index_in(side, ids) for side in (sources, targets)]
        for side, found in zip((sources, targets), ends, strict=True):
            if found.null_count:
                edge = int(to_numpy(found.is_null()).argmax())
                raise InputError(
                    f"{self.origin}, edge {edge + 1:,} names the node '{side[edge]}', which is not among its "
                    "nodes. Add it."
                )
        nodes = Names(text_ids(ids, escaped=False), self.labels(len(ids)))
        if labels_are_ids and (self.options.label is None or self.options.nodes is not None):
            nodes = named_by_labels(nodes)
        return self.listing(nodes, to_numpy(ends[0]), to_numpy(ends[1]))

    def labels(self, count: int) -> pa.Array | None:
        columns = self.of_nodes.columns(count)
        names, chosen = list(columns), self.options.label
        if chosen is not None and self.options.nodes is None:
            known = list(self.of_nodes.values) or ["id"]
            return columns.get(
                known[position(chosen, known, f"the list of nodes in {self.origin}", "--label")]
            )
        place = named_like(names, "label", "name")
        return None if place is None else columns[names[place]]

    def listing(
        self,
        nodes: Names,
        sources: Ints,
        targets: Ints,
        is_column: Flags | None = None,
        more: Mapping[str, pa.Array] | None = None,
    ) -> Listing:
        """The edges join places in `nodes`, and have `more` columns beside their attributes."""
        listing = Listing(self.origin, self.format, [], (), typed=True, fixed=True, nodes=(nodes,))
        listing.kind = "directed" if self.directed else "undirected"
        if is_column is None:
            is_column = self._sides(len(nodes), sources, targets)
        if is_column is not None and self.options.kind in (None, "bipartite"):
            sources, targets = np.where(is_column[sources], (targets, sources), (sources, targets))
            listing.kind, listing.nodes = "bipartite", (_only(nodes, ~is_column), _only(nodes, is_column))
        columns = {"source": nodes.ids.take(to_arrow(sources)), "target": nodes.ids.take(to_arrow(targets))}
        for name in self.of_edges.values:
            if named_like([name], WEIGHTS) is not None:
                self.of_edges.defaults.setdefault(name, "1")
        columns |= {
            name: cells for name, cells in self.of_edges.columns(len(sources)).items() if name not in columns
        }
        columns.update(more or {})
        names, arrays = list(columns), list(columns.values())
        if self.exceptions:
            one_way = np.full(len(sources), self.directed)
            one_way[self.exceptions] = not self.directed
            listing.kind = "bipartite" if listing.kind == "bipartite" else None
            listing.direction = len(names)
            names, arrays = (
                [*names, ""],
                [*arrays, text_array(["undirected", "directed"]).take(to_arrow(one_way.astype(np.int8)))],
            )
        listing.columns, listing.parts = names, table_parts(pa.table(arrays, names), self.origin, "edge")
        return listing

    def _sides(self, count: int, sources: Ints, targets: Ints) -> Flags | None:
        """Which nodes are columns, if the graph is bipartite."""
        asked = self.options.kind == "bipartite"
        marks = self.of_nodes.columns(count).get("bipartite")
        if (
            marks is not None
            and not marks.null_count
            and len(sides := pc.unique(marks)) == 2
            and (asked or not (self.options.kind or self.directed))
        ):
            is_column = to_numpy(pc.equal(marks, pc.max(sides)))
            if not (is_column[sources] == is_column[targets]).any():
                return is_column
        if not asked:
            return None
        is_column = np.zeros(count, bool)
        is_column[targets] = True
        if is_column[sources].any():
            raise InputError(
                f"{self.origin} does not say which side each node is on, or has an edge within a side. Give "
                "every node the attribute bipartite, 0 or 1."
            )
        return is_column


def _only(nodes: Names, chosen: Flags) -> Names:
    columns: Sequence[pa.Array | None] = nodes.ids, nodes.labels, nodes.literals
    return Names(*(None if column is None else column.filter(to_arrow(chosen)) for column in columns))


def named_by_labels(nodes: Names) -> Names:
    """Labels in place of ids that only number the nodes, if every node has a label of its own."""
    if nodes.labels is None:
        return nodes
    labels = pc.utf8_trim_whitespace(nodes.labels)
    distinct = not is_blank(labels).any() and len(pc.unique(labels)) == len(labels)
    return Names(text_ids(labels, escaped=False)) if distinct else nodes
