"""What earlier results hand on: their groups, the groups that they retired, and the next free id.

Each tracked result holds the whole ledger, so no older result is needed to go on from it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tightknit.arrays import Flags, Ints
from tightknit.graph.graph import GraphData
from tightknit.graph.names import as_text
from tightknit.keys import pack, unpack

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
        highest = self.tables["groups"]["group"].to_numpy().max(initial=0)
        return int(self.summary.get(NEXT_GROUP, highest + 1))

    def memberships(self, absent: int) -> pa.Table:
        """Its groups, marked as `absent` for so many runs, and then those that it retired."""
        members = named(self.tables["members"])
        members = members.append_column("absent", pa.array(np.full(len(members), absent, np.int32)))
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
        return np.asarray(self.memberships["group"], np.int64)

    @cached_property
    def current(self) -> Flags:
        """Which memberships are those of the previous result's own groups."""
        return ~np.asarray(self.memberships["absent"], bool)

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
        ranked = previous.tables["groups"].sort_by("rank")["group"].to_numpy().astype(np.int64)
    if ledger:
        others = ledger.memberships(absent=1)
        known = np.isin(others["group"], parts[0]["group"] if parts else [])
        parts.append(others.filter(~known))
    memberships = stack(parts)
    vertices = np.empty(len(memberships), np.int32)
    for side, name in enumerate(graph.side_names):
        here = np.asarray(pc.equal(memberships["side"], name))
        vertices[here] = graph.find(memberships["node"].filter(here), side)
    next_group = max(earlier.next_group for earlier in (previous, ledger) if earlier)
    identity = [earlier and earlier.fingerprint for earlier in (previous, ledger)]
    return Previous(memberships, vertices, ranked, next_group, previous is not None, identity)


def retire(previous: Previous, alive: Ints) -> pa.Table:
    """The ledger's groups that are not among `alive`. Past the limit, those gone longest are forgotten."""
    gone = previous.memberships.filter(~np.isin(previous.owners, alive))
    gone = gone.set_column(
        gone.column_names.index("absent"), "absent", pc.add(gone["absent"], pa.scalar(1, pa.int32()))
    )
    if len(gone) <= MAX_RETIRED_MEMBERS:
        return gone
    ids, first, sizes = np.unique(gone["group"].to_numpy(), return_index=True, return_counts=True)
    order = np.lexsort((sizes, gone["absent"].to_numpy()[first]))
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
