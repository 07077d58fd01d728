"""A user's table of nodes, which gives them labels to show."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tightknit.errors import InputError
from tightknit.graph.graph import GraphData
from tightknit.graph.names import Names, as_text
from tightknit.readers.chosen_columns import read_each
from tightknit.readers.labels import with_listed_labels
from tightknit.readers.listing import Listing
from tightknit.readers.naming import named_like, position, squash
from tightknit.readers.options import ReadOptions
from tightknit.readers.python_tables import library_of
from tightknit.readers.values import is_blank, matches
from tightknit.storage.columns import to_arrow, to_numpy

_IDS = "node(id)?|vertex(id)?", "id", ".*id"
_LABELS = "label", "(display|preferred)name", "name|title|(gene)?symbol", ".*(name|title|symbol)"


class _NodeOptions(ReadOptions):
    usual_sheets = ("nodes", "nodes?list", "vertices", "labels")


def with_node_table(graph: GraphData, options: ReadOptions) -> GraphData:
    """Each file is judged alone, so one can label the rows and another the columns."""
    sides = [squash(graph.reading.get(end, "")) for end in ("source", "target")]
    choose, how = partial(_choose, options, sides), _NodeOptions(encoding=options.encoding)
    tables = [
        (listing.columns[choose(listing)["node"]], _labelled_rows(table))
        for source in _sources(options.nodes)
        for listing, table in read_each(source, choose, ("node",), how)
    ]
    listed = tuple(
        _names([_for_side(graph, table, side, sides, id_name) for id_name, table in tables])
        for side in range(len(graph.names))
    )
    found = [
        to_numpy(pc.is_in(as_text(ours.ids), theirs.ids))
        for ours, theirs in zip(graph.names, listed, strict=True)
    ]
    labelled = sum(int(flags.sum()) for flags in found)
    if not labelled:
        raise InputError(
            f"No id in the column '{tables[0][0] or 1}' of the node table is a node of the graph, such as "
            f"'{graph.names[0].ids[0]}'. Name the column of ids 'node'."
        )
    summary = f"{graph.reading['summary'][:-1]}; labelled {labelled:,} of the nodes."
    names = with_listed_labels(graph.names, [listed, graph.names])
    return replace(graph, names=names, reading={**graph.reading, "summary": summary})


def _sources(given: Any) -> list[Any]:
    """Tables, or their files."""
    if isinstance(given, list | tuple) and any("pandas" in library_of(each) for each in given):
        return [source for each in given for source in _sources(each)]
    if isinstance(given, Mapping) and not {"node", "id"} & given.keys():
        return [{"node": list(given), "label": list(given.values())}]
    if "pandas" in library_of(given) and given.ndim == 1:
        return [{given.index.name or "node": given.index, "label": given}]
    if "pandas" in library_of(given) and given.index.name is not None:
        return [given.reset_index()]
    return [given]


def _labelled_rows(table: pa.Table) -> pa.Table:
    return table.filter(to_arrow(~is_blank(as_text(table["label"].combine_chunks()))))


def _choose(options: ReadOptions, sides: list[str], listing: Listing) -> dict[str, int]:
    columns = listing.columns
    node = named_like(columns, _IDS[0], *filter(None, sides), *_IDS[1:]) or 0
    side = named_like(columns, "side")
    # In Neo4j and Neptune, :LABEL and ~label are the node's type.
    others = ["" if place == node or name[:1] in (":", "~") else name for place, name in enumerate(columns)]
    label = named_like(others, *_LABELS)
    if options.label is not None:
        label = position(options.label, columns, listing.origin, "--label")
    rest = [place for place in range(len(columns)) if place not in (node, side)]
    if label is None and len(rest) != 1:
        raise InputError(
            f"It is not clear which column of {listing.origin} holds the labels. Name it with --label."
        )
    return {
        "node": node,
        "label": rest[0] if label is None else label,
        **({} if side is None else {"side": side}),
    }


def _for_side(graph: GraphData, table: pa.Table, side: int, sides: list[str], id_name: str) -> pa.Table:
    if len(graph.names) == 1:
        return table
    if "side" in table.column_names:
        return table.filter(to_arrow(~matches(table["side"].combine_chunks(), graph.side_names[1 - side])))
    if squash(id_name) and squash(id_name) in sides:
        return table if squash(id_name) == sides[side] else table[:0]
    on_both = pc.and_(*(pc.is_in(as_text(table["node"]), as_text(names.ids)) for names in graph.names))
    if pc.any(on_both).as_py():
        raise InputError(
            f"The node table's id '{table['node'].filter(on_both)[0]}' is both a row and a column. Add a "
            "column side that says row or column, or name the column of ids as it is named among the edges."
        )
    return table


def _names(tables: list[pa.Table]) -> Names:
    ids, labels = (
        pa.concat_arrays([as_text(table[name].combine_chunks()) for table in tables])
        for name in ("node", "label")
    )
    differs = pc.not_equal(labels, labels.take(pc.index_in(ids, ids)))
    if pc.any(differs).as_py():
        raise InputError(
            f"The node table gives '{ids.filter(differs)[0]}' two labels. Keep one row for each node."
        )
    return Names(ids, labels)
