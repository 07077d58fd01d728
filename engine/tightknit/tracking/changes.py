"""Give today's groups their lasting ids, and list what changed."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tightknit.arrays import Flags, Ints
from tightknit.graph.graph import GraphData
from tightknit.keys import pack
from tightknit.results.family import Family
from tightknit.results.record import Findings
from tightknit.runtime.progress import note, stage
from tightknit.storage.columns import from_list, text_array, to_arrow, to_numpy
from tightknit.tracking.ledger import NEXT_GROUP, RETIRED, Previous, named, retire, stack
from tightknit.tracking.matching import hosts, match

CHANGES = ("new", "dissolved", "merged", "split", "grown", "shrunk", "changed", "outranked", "same")
"""In the order in which they are listed."""

_ID_COLUMNS = ("group", "row_group", "column_group")
_SCHEMA = pa.schema(
    {
        "group": pa.int64(),
        "change": pa.string(),
        "added": pa.int64(),
        "removed": pa.int64(),
        "size": pa.int64(),
        "previous_size": pa.int64(),
        "related": pa.list_(pa.int64()),
        "returned": pa.bool_(),
    }
)


def track(
    previous: Previous | None, graph: GraphData, findings: Findings, still_holds: Collection[int] = ()
) -> Findings:
    """Renumber the groups in every table, and add the changes and the ledger.

    `still_holds` names the previous groups that are significant in today's graph, reported or not.
    """
    if previous is None:
        return findings
    with stage("Comparing with the previous result"):
        earlier = Family.of(previous.owners, previous.vertices)
        today = Family.in_table(graph, findings.tables["members"])
        ranked = to_numpy(findings.tables["groups"].sort_by("rank")["group"])
        lasting = _lasting_ids(previous, earlier, today, ranked)
        tables = {name: _renumbered(table, ranked, lasting) for name, table in findings.tables.items()}
        tables[RETIRED] = retire(previous, lasting)
        summary = {**findings.summary, NEXT_GROUP: max(previous.next_group, int(lasting.max(initial=0)) + 1)}
        if previous.compared:
            today = Family.of(to_numpy(tables["members"]["group"]), today.vertices)
            added, removed = _differences(previous, today)
            tables["changes"] = _changes(previous, earlier, today, lasting, added, removed, set(still_holds))
            tables["member_changes"] = stack(
                [
                    _marked(tables["members"], added, "added"),
                    _marked(previous.memberships, removed, "removed"),
                ]
            )
            counts = Counter(tables["changes"]["change"].to_pylist())
            summary["changes"] = {change: counts[change] for change in CHANGES}
            listed = ", ".join(f"{count:,} {change}" for change, count in counts.items())
            note(f"Groups since the previous result: {listed or 'none then, and none now'}.")
    return Findings(tables, findings.model, summary)


def _lasting_ids(previous: Previous, earlier: Family, today: Family, ranked: Ints) -> Ints:
    """The id for each of `ranked`: that of the group which it continues, or else the next free one."""
    continued = match(earlier, today, retired=~np.isin(earlier.ids, previous.ranked))
    matched = continued >= 0
    kept = dict(zip(today.ids[matched].tolist(), earlier.ids[continued[matched]].tolist(), strict=True))
    lasting = np.array([kept.get(group, -1) for group in ranked.tolist()], np.int64)
    fresh = lasting < 0
    lasting[fresh] = previous.next_group + np.arange(np.count_nonzero(fresh))
    return lasting


def _renumbered(table: pa.Table, ids: Ints, lasting: Ints) -> pa.Table:
    for place, name in enumerate(table.column_names):
        if name in _ID_COLUMNS:
            table = table.set_column(
                place, name, to_arrow(lasting).take(pc.index_in(table[name], to_arrow(ids)))
            )
    return table


def _differences(previous: Previous, today: Family) -> tuple[Flags, Flags]:
    """Which of today's memberships are new, and which of the previous ones have ended."""
    present = previous.current & (previous.vertices >= 0)
    before = pack(previous.owners[present], previous.vertices[present])
    after = pack(today.ids[today.places], today.vertices)
    _, stayed, kept = np.intersect1d(before, after, assume_unique=True, return_indices=True)
    added, removed = np.ones(len(after), bool), previous.current.copy()
    added[kept] = False
    removed[np.flatnonzero(present)[stayed]] = False
    return added, removed


def _changes(
    previous: Previous,
    earlier: Family,
    today: Family,
    lasting: Ints,
    added: Flags,
    removed: Flags,
    still_holds: set[int],
) -> pa.Table:
    ended = previous.current & ~np.isin(earlier.ids, lasting)[earlier.places]
    begun = ~np.isin(today.ids, previous.ranked)[today.places]
    # Only members that moved count, or a group that always lay inside another would seem to merge with it.
    merges = _both_ways(hosts(earlier.only(ended), today.only(added)))
    splits = _both_ways(hosts(today.only(begun), earlier.only(removed)))
    size, previous_size = _counts(today), _counts(earlier.only(previous.current))
    gained, lost = _counts(today.only(added)), _counts(earlier.only(removed))
    rows = []
    for group in dict.fromkeys([*lasting.tolist(), *previous.ranked.tolist()]):
        if group in merges:
            change = "merged"
        elif group in splits:
            change = "split"
        elif not previous_size[group]:
            change = "new"
        elif not size[group]:
            change = "outranked" if group in still_holds else "dissolved"
        else:
            change = (("same", "shrunk"), ("grown", "changed"))[gained[group] > 0][lost[group] > 0]
        related = sorted(merges.get(group) or splits.get(group, set()))
        returned = group < previous.next_group and not previous_size[group]
        rows.append(
            (group, change, gained[group], lost[group], size[group], previous_size[group], related, returned)
        )
    rows.sort(key=_urgency)
    columns = ([row[place] for row in rows] for place in range(len(_SCHEMA)))
    return pa.Table.from_arrays(list(map(from_list, columns, _SCHEMA.types)), schema=_SCHEMA)


def _urgency(row: tuple[Any, ...]) -> tuple[int, float]:
    """Groups that went on with other members come together, those that changed most first."""
    _, change, added, removed, size, previous_size, *_ = row
    if change in ("grown", "shrunk", "changed"):
        return CHANGES.index("grown"), -(added + removed) / (size + previous_size)
    return CHANGES.index(change), 0.0


def _counts(family: Family) -> Counter[int]:
    counts = np.bincount(family.places, minlength=len(family.ids))
    return Counter(dict(zip(family.ids.tolist(), counts.tolist(), strict=True)))


def _both_ways(links: Mapping[int, int]) -> dict[int, set[int]]:
    related = defaultdict(set)
    for one, other in links.items():
        related[one].add(other)
        related[other].add(one)
    return dict(related)


def _marked(memberships: pa.Table, chosen: Flags, change: str) -> pa.Table:
    table = named(memberships).filter(to_arrow(chosen))
    return table.append_column("change", pa.repeat(text_array([change]).cast(pa.string())[0], len(table)))
