"""What changed since the previous result."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from markupsafe import Markup

from tightknit.graph.names import as_text
from tightknit.report.markup import group_link, names, section, table, tag
from tightknit.report.roster import MAX_GROUPS
from tightknit.results.record import Record

_LISTED = 50
_NAMED = 6
_TONE = {"new": ".good", "dissolved": ".bad", "merged": ".warn", "split": ".warn"}
_MEANING = {
    "dissolved": "no longer stands out",
    "outranked": "still holds, but others rank higher",
}


def in_words(counts: Mapping[str, int]) -> str:
    changed = ", ".join(
        f"{count:,} {change}" for change, count in counts.items() if count and change != "same"
    )
    if not changed:
        return "No group has changed since the previous result."
    return f"Since the previous result: {changed}; {counts['same']:,} stayed the same."


def changes_section(record: Record) -> list[Markup]:
    tables = record.findings.tables
    changes = tables["changes"].filter(pc.not_equal(tables["changes"]["change"], "same"))
    if not len(changes):
        return []
    listed = set(tables["groups"].sort_by("rank")["group"][:MAX_GROUPS].to_pylist())
    moves = tables["member_changes"]
    moves = moves.filter(pc.is_in(moves["group"], changes["group"][:_LISTED].combine_chunks()))
    owners, added = moves["group"].to_numpy(), np.asarray(pc.equal(moves["change"], "added"))
    rows = []
    for row in changes[:_LISTED].to_pylist():
        own = owners == row["group"]
        joined, left = (moves.take(np.flatnonzero(own & way)[:_NAMED]) for way in (added, ~added))
        both = row["size"] and row["previous_size"]
        members = [
            tag("div", tag("span.muted", verb) if both else None, names(_shown(some), total))
            for verb, some, total in (("Joined: ", joined, row["added"]), ("Left: ", left, row["removed"]))
            if total
        ]
        size = (
            f"{row['previous_size']:,} → {row['size']:,}"
            if both
            else f"{row['size'] or row['previous_size']:,}"
        )
        rows.append([group_link(row["group"], row["group"] in listed), _change(row, listed), size, members])
    lead = "A group keeps its id from run to run. Groups that stayed the same are left out here."
    if len(changes) > _LISTED:
        lead += f" These are the first {_LISTED} of {len(changes):,} changes; changes.parquet has all."
    return [section("changes", "What changed", lead, table(("Group", "Change", "#Size", "Members"), rows))]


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
