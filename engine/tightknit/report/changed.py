"""What changed since the previous result."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from markupsafe import Markup

from tightknit.arrays import Flags
from tightknit.graph.names import as_text
from tightknit.report.markup import group_link, names, section, table, tag
from tightknit.report.roster import MAX_GROUPS
from tightknit.results.record import Record
from tightknit.storage.columns import equals, to_arrow, to_numpy
from tightknit.wording import counted

_LISTED = 50
_SLIGHT = 0.05
_SLIGHT_LISTED = 4
_NAMED = 6
_TONE = {"new": ".good", "dissolved": ".bad", "merged": ".warn", "split": ".warn"}
_MEANING = {
    "dissolved": "no longer stands out",
    "outranked": "still holds, but others rank higher",
}


def in_words(record: Record) -> str:
    counts = record.findings.summary["changes"]
    changed = ", ".join(f"{n:,} {change}" for change, n in counts.items() if n and change != "same")
    if not changed:
        return "No group has changed since the previous result."
    same = f"; {counts['same']:,} stayed the same" if counts["same"] else ""
    slight = int(_slight(record.findings.tables["changes"]).sum())
    calm = (
        f" In {counted(slight, 'group')}, under {_SLIGHT:.0%} of the members came or went." if slight else ""
    )
    return f"Since the previous result: {changed}{same}.{calm}"


def changes_section(record: Record) -> list[Markup]:
    tables = record.findings.tables
    changes = tables["changes"].filter(to_arrow(~equals(tables["changes"]["change"], "same")))
    if not len(changes):
        return []
    # A model moves a few members of every group in every run, which must not bury the news.
    slight = _slight(changes)
    shown = changes.filter(to_arrow(~slight | (np.cumsum(slight) <= _SLIGHT_LISTED)))[:_LISTED]
    listed = set(tables["groups"].sort_by("rank")["group"][:MAX_GROUPS].to_pylist())
    owners = to_numpy(tables["member_changes"]["group"])
    rows = [
        [
            group_link(row["group"], row["group"] in listed),
            _change(row, listed),
            " → ".join(f"{size:,}" for size in (row["previous_size"], row["size"]) if size),
            _members(row, tables["member_changes"].filter(to_arrow(owners == row["group"]))),
        ]
        for row in shown.to_pylist()
    ]
    lead = "A group keeps its id from run to run. Groups that stayed the same are left out here."
    if len(shown) < len(changes):
        lead += f" These are the main {len(shown)} of {len(changes):,} changes; changes.parquet has all."
    return [section("changes", "What changed", lead, table(("Group", "Change", "#Size", "Members"), rows))]


def _slight(changes: pa.Table) -> Flags:
    added, removed, size = (to_numpy(changes[name]) for name in ("added", "removed", "size"))
    went_on = equals(changes["change"], "grown", "shrunk", "changed")
    slight: Flags = went_on & (added + removed < _SLIGHT * size)
    return slight


def _members(row: Mapping[str, Any], moves: pa.Table) -> list[Markup]:
    lines = []
    for way, verb in (("added", "Joined: "), ("removed", "Left: ")):
        if row[way]:
            some = _shown(moves.filter(to_arrow(equals(moves["change"], way)))[:_NAMED])
            title = tag("span.muted", verb) if row["size"] and row["previous_size"] else None
            lines.append(tag("div", title, names(some, row[way])))
    return lines


def _change(row: Mapping[str, Any], listed: set[int]) -> list[Any]:
    change, related = row["change"], row["related"]
    detail: list[Any] = [
        _MEANING.get(change),
        "seen before, and back" if row["returned"] and not related else None,
    ]
    if related:
        word = {
            "merged": "with " if row["size"] else "into ",
            "split": "into " if row["previous_size"] else "from ",
        }
        links = [part for group in related[:3] for part in (", ", group_link(group, group in listed))]
        detail += [word[change], links[1:], f" and {len(related) - 3:,} more" if related[3:] else None]
    return [tag(f"span.badge{_TONE.get(change, '')}", change), " ", tag("span.muted", detail)]


def _shown(members: pa.Table) -> list[str]:
    """Each member's label, or else its id."""
    text = as_text(members["node"])
    if "label" in members.column_names:
        text = pc.coalesce(as_text(members["label"]), text)
    return list(text.to_pylist())
