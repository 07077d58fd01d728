"""What earlier results hand on: their groups, the groups that they retired, and the next free id.

Each tracked result holds the whole ledger, so no older result is needed to go on from it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from tightknit.arrays import Flags, Ints
from tightknit.graph.graph import GraphData
from tightknit.graph.names import as_text
from tightknit.keys import pack, unpack
from tightknit.storage.columns import equals, to_arrow, to_numpy

RETIRED = "retired"
"""The table of the groups that are gone: `group`, `node`, `side`, and `absent`, counted in runs."""
NEXT_GROUP = "next_group"
"""In a summary, the lowest id that no run has given out."""
TABLES = ("groups", "members", RETIRED)

MAX_RETIRED_MEMBERS = 2_000_000


@dataclass(frozen=True)
class Earlier:
    """The parts of a result that tracking reads."""

    fingerprint: str
    tables: Mapping[str, pa.Table]
    summary: Mapping[str, Any]

    @property
    def next_group(self) -> int:
        highest = to_numpy(self.tables["groups"]["group"]).max(initial=0)
        return int(self.summary.get(NEXT_GROUP, highest + 1))

    def memberships(self, absent: int) -> pa.Table:
        """Its groups, marked as `absent` for so many runs, and then those that it retired."""
        members = named(self.tables["members"])
        members = members.append_column("absent", to_arrow(np.full(len(members), absent, np.int32)))
        return stack([members, self.tables[RETIRED]]) if RETIRED in self.tables else members


@dataclass(frozen=True, eq=False)
class Previous:
    memberships: pa.Table
    """Of every known group, laid out like the retired table. `absent` is 0 for the previous result's."""
    vertices: Ints
    """Each membership's vertex in today's graph, or -1 where the node is gone."""
    ranked: Ints
    """The ids of the previous result's groups, best first."""
    next_group: int
    compared: bool
    """False where there is a ledger to go on from, but no result to compare with."""
    identity: list[Any]
    """What a fingerprint must cover."""

    @cached_property
    def owners(self) -> Ints:
        """Each membership's group."""
        return to_numpy(self.memberships["group"])

    @cached_property
    def current(self) -> Flags:
        """Which memberships are those of the previous result's own groups."""
        return np.logical_not(to_numpy(self.memberships["absent"]))

    @cached_property
    def groups(self) -> dict[int, Ints]:
        """The previous groups, best first, as sorted vertices of today's graph. None of them is empty."""
        kept = self.current & (self.vertices >= 0)
        owners, vertices = unpack(np.sort(pack(self.owners[kept], self.vertices[kept])))
        starts, stops = (np.searchsorted(owners, self.ranked + step).tolist() for step in (0, 1))
        spans = zip(self.ranked.tolist(), starts, stops, strict=True)
        return {group: vertices[start:stop] for group, start, stop in spans if stop > start}


def recall(graph: GraphData, previous: Earlier | None, ledger: Earlier | None) -> Previous:
    """Find the earlier groups in today's graph. Groups that only `ledger` knows count as retired."""
    parts, ranked = [], np.empty(0, np.int64)
    if previous:
        parts.append(previous.memberships(absent=0))
        ranked = to_numpy(previous.tables["groups"].sort_by("rank")["group"]).astype(np.int64)
    if ledger:
        others = ledger.memberships(absent=1)
        known = np.isin(to_numpy(others["group"]), to_numpy(parts[0]["group"]) if parts else [])
        parts.append(others.filter(to_arrow(~known)))
    memberships = stack(parts)
    vertices = np.empty(len(memberships), np.int32)
    for side, name in enumerate(graph.side_names):
        here = equals(memberships["side"], name)
        vertices[here] = graph.find(memberships["node"].filter(to_arrow(here)), side)
    next_group = max(earlier.next_group for earlier in (previous, ledger) if earlier)
    identity = [earlier and earlier.fingerprint for earlier in (previous, ledger)]
    return Previous(memberships, vertices, ranked, next_group, previous is not None, identity)


def retire(previous: Previous, alive: Ints) -> pa.Table:
    """The ledger's groups that are not among `alive`. Past the limit, those gone longest are forgotten."""
    gone = previous.memberships.filter(to_arrow(~np.isin(previous.owners, alive)))
    absent = to_numpy(gone["absent"]) + 1
    gone = gone.set_column(gone.column_names.index("absent"), "absent", to_arrow(absent))
    if len(gone) <= MAX_RETIRED_MEMBERS:
        return gone
    ids, first, sizes = np.unique(to_numpy(gone["group"]), return_index=True, return_counts=True)
    order = np.lexsort((sizes, absent[first]))
    return gone.filter(np.isin(gone["group"], ids[order][np.cumsum(sizes[order]) <= MAX_RETIRED_MEMBERS]))


def named(memberships: pa.Table) -> pa.Table:
    """The columns that say who is in which group, in any graph."""
    return memberships.select(
        [n for n in ("group", "node", "side", "label") if n in memberships.column_names]
    )


def stack(tables: Sequence[pa.Table]) -> pa.Table:
    """Join tables end to end. Ids that differ in type between them become text."""
    if len({table["node"].type for table in tables}) > 1:
        tables = [table.set_column(1, "node", as_text(table["node"])) for table in tables]
    return pa.concat_tables(tables, promote_options="permissive")
