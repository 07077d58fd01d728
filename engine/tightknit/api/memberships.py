"""Find the members of given groups in a graph."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tightknit.api.result import Result
from tightknit.arrays import Floats, Ints
from tightknit.errors import InputError
from tightknit.graph.graph import GraphData
from tightknit.graph.names import as_text
from tightknit.storage.columns import equals, to_arrow, to_numpy
from tightknit.storage.folder import find_folder
from tightknit.storage.places import is_address
from tightknit.storage.tables import read_tables
from tightknit.wording import some_of

_NAMED = 5


@dataclass(frozen=True, eq=False)
class Memberships:
    """One entry for each membership of a vertex of the graph."""

    vertex: Ints
    group: Ints
    """Counted from 0 in the order of first appearance, which in a result is the order of rank."""
    strength: Floats
    labels: pa.Array
    """Each group's name, as text."""
    notes: list[str]


def find_memberships(graph: GraphData, source: Any, option: str) -> Memberships:
    """Match a table, a GMT file or a result to the graph. `option` names it in messages."""
    table = _table_in(source, option)
    _check_descriptions(graph, table, option)
    groups = as_text(table["group"]).combine_chunks().dictionary_encode()
    vertices = _vertices_of(graph, table, option)
    side, entry = np.nonzero(vertices >= 0)
    notes = []
    if (unknown := vertices.max(axis=0) < 0).any():
        names = pc.unique(as_text(table["node"].filter(to_arrow(unknown)))).sort()
        shown = some_of([f"'{name}'" for name in names[:_NAMED].to_pylist()], len(names))
        if unknown.all():
            example = graph.names[0].ids[0]
            raise InputError(
                f"No name in {option} is a node of the graph: {shown}. Names match by their text, letter "
                f"case and all, and this graph's look like '{example}'."
            )
        count = "1 name matches" if len(names) == 1 else f"{len(names):,} names match"
        notes.append(f"In {option}, {count} no node of the graph: {shown}.")
    strength = np.ones(len(table))
    if "strength" in table.column_names:
        strength = to_numpy(table["strength"].combine_chunks())
    group = to_numpy(groups.indices).astype(np.int64)
    return Memberships(vertices[side, entry], group[entry], strength[entry], groups.dictionary, notes)


def _check_descriptions(graph: GraphData, table: pa.Table, option: str) -> None:
    """A GMT file without its second column would lose each group's first member."""
    if "description" in table.column_names:
        given = pc.unique(table["description"])
        if np.max([names.find(given) for names in graph.names], axis=0).min() >= 0:
            raise InputError(
                f"In {option}, the second cell of each line names a node, such as '{given[0]}', where GMT "
                "has a description. Add a description, which may be empty, after each group's name."
            )


def _vertices_of(graph: GraphData, table: pa.Table, option: str) -> Ints:
    """For each side, the vertex of each row's node, or -1. A node with no side given counts on any."""
    given = table["side"].combine_chunks() if "side" in table.column_names else None
    sides = set() if given is None else set(pc.unique(given).to_pylist())
    if foreign := sorted(sides - {"node", *graph.side_names}):
        raise InputError(
            f"{option} has the side '{foreign[0]}', and the sides of this {graph.adjacency.kind} graph are: "
            f"{', '.join(graph.side_names)}. Correct the column 'side', or pass the right --kind."
        )
    vertices = np.empty((len(graph.side_names), len(table)), np.int32)
    for side, name in enumerate(graph.side_names):
        vertices[side] = graph.find(table["node"], side)
        if given is not None and len(graph.side_names) > 1:
            vertices[side, ~equals(given, "node", name)] = -1
    if graph.adjacency.kind == "bipartite" and (both := (vertices >= 0).all(axis=0)).any():
        raise InputError(
            f"In {option}, '{table['node'][both.argmax()]}' names both a row and a column of the graph. "
            "Add a column 'side' that says 'row' or 'column'."
        )
    return vertices


def _table_in(source: Any, option: str) -> pa.Table:
    if isinstance(source, Result):
        name, tables = "This result", source.record.findings.tables
    elif is_address(source) and (folder := find_folder(source)):
        # Not `read_record`: the result's graph and model are large, and not needed.
        name, tables = str(source), read_tables(folder, ("groups", "members"))
    else:
        from tightknit.readers.side_tables import read_memberships

        return read_memberships(source)
    if "members" not in tables:
        raise InputError(f"{name} holds no groups. Give {option} a table, or a result of `mine` or `fit`.")
    members, ranked = tables["members"], tables["groups"].sort_by("rank")["group"].combine_chunks()
    return members.take(pc.sort_indices(pc.index_in(members["group"], ranked)))
