"""Mined groups as tables."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np
import pyarrow as pa

from tightknit.graph.graph import GraphData
from tightknit.mining.miner import Found
from tightknit.mining.score import Score
from tightknit.results.members import members_table
from tightknit.storage.columns import table_of


def figures(graph: GraphData, group: Found) -> dict[str, Any]:
    """A group's row in the table of groups."""
    row = dict(vars(group.score))
    if not graph.adjacency.two_sided:
        del row["rows"], row["columns"]
    if group.proven is not None:
        row |= {"proven": bool(group.proven), "upper_bound": group.upper_bound}
    return row


def groups_table(graph: GraphData, found: Sequence[Found], exact: bool) -> pa.Table:
    types: dict[str, Any] = {"group": int, "rank": int, **{field.name: field.type for field in fields(Score)}}
    if not graph.adjacency.two_sided:
        del types["rows"], types["columns"]
    if exact:
        types |= {"proven": bool, "upper_bound": float}
    rows = [{"group": rank, "rank": rank, **figures(graph, group)} for rank, group in enumerate(found, 1)]
    return table_of({name: np.array([row[name] for row in rows], kind) for name, kind in types.items()})


def mined_members(graph: GraphData, found: Sequence[Found]) -> pa.Table:
    """A member's strength is the share of its cells in the group that are edges."""

    def joined(parts: list[Any], dtype: type) -> Any:
        return np.concatenate([np.empty(0, dtype), *parts], dtype=dtype)

    groups = np.repeat(np.arange(1, len(found) + 1), np.array([len(group.vertices) for group in found], int))
    vertices = joined([group.vertices for group in found], np.int32)
    edges = joined([group.tally.member_edges for group in found], np.int64)
    expected = joined([group.tally.member_expected for group in found], np.float64)
    strength = edges / np.maximum(1, joined([group.tally.member_cells for group in found], np.int64))
    order = np.lexsort((vertices, -strength, groups))
    more = {"edges": edges[order], "expected_edges": expected[order]}
    return members_table(graph, groups[order], vertices[order], strength[order], more)
