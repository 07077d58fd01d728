"""What the pages of `mine` and `fit` share: the list of groups, its search, and the map of a small graph."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from markupsafe import Markup

from tightknit.report.markup import clipped, section, tag
from tightknit.report.roster import NAME_CHARACTERS, Roster

COLOURS = 8

_MAP_NODES = 300
_MAP_EDGES = 3000


def swatch(place: int) -> Markup:
    return tag(f"i.swatch.c{min(place, COLOURS)}")


def group_list(
    roster: Roster, layout: str, headers: Sequence[str], rows: Sequence[Sequence[Any]], coloured: bool
) -> list[Any]:
    """A row for each group that is shown. The script fills in a row's details when it is opened."""
    entries = []
    for place, (group, cells) in enumerate(zip(roster.ids.tolist(), rows, strict=False)):
        summary = tag(
            "summary.row",
            tag("b.id", swatch(place) if coloured else None, group),
            tag(
                "span.names",
                tag("span.badge.good", "new") if group in roster.new else None,
                roster.preview(place),
            ),
            [tag("span.cell", cell, data_title=title) for title, cell in zip(headers, cells, strict=True)],
        )
        entries.append(tag("details", summary, id=f"group-{group}"))
    head = tag(
        "div.row.head", tag("span", "Group"), tag("span", "Members"), [tag("span.cell", h) for h in headers]
    )
    search = tag("input", id="search", type="search", placeholder="Find a node", aria_label="Find a node")
    return [
        tag("div.search", search, tag("div", id="matches", aria_live="polite")),
        tag(f"div.groups.{layout}", head, entries),
        _coverage(roster),
    ]


def _coverage(roster: Roster) -> Markup | None:
    if roster.listed == len(roster.vertices):
        return None
    count = len(roster.ids)
    groups = f"the first {roster.shown:,} of {count:,} groups, and " if roster.shown < count else ""
    return tag(
        "p.note",
        f"This page lists and searches only a part: {groups}the strongest {roster.listed:,} of "
        f"{len(roster.vertices):,} memberships. All of them are in members.parquet.",
        id="coverage",
    )


def group_data(roster: Roster) -> dict[str, Any]:
    return {
        "nouns": roster.side_nouns,
        "ids": roster.ids[: roster.shown].tolist(),
        "sizes": roster.sizes[: roster.shown].tolist(),
        "members": roster.listing,
        "complete": roster.listed == len(roster.vertices),
        "nameLength": NAME_CHARACTERS,
    }


def whole_map(roster: Roster) -> tuple[list[Markup], dict[str, Any]]:
    """The section and the data for a drawing of the whole graph, if it is small enough to be read."""
    graph, adjacency = roster.graph, roster.graph.adjacency
    if adjacency.nodes > _MAP_NODES or adjacency.edges > _MAP_EDGES or not len(roster.ids):
        return [], {}
    coloured = min(len(roster.ids), COLOURS)
    # A directed graph's node is drawn once, though it is a vertex on both sides.
    members = [
        np.unique(roster.vertices[roster.owners == place] % adjacency.nodes) for place in range(coloured)
    ]
    data = {
        "names": [clipped(name) for name in graph.shown(np.arange(adjacency.nodes))],
        "edges": (np.stack(adjacency.pairs(), axis=1) % adjacency.nodes).tolist(),
        "groups": [nodes.tolist() for nodes in members],
        "squaresFrom": adjacency.shape[0],
    }
    legend = [
        tag("a", swatch(place), f"Group {group}", href=f"#group-{group}")
        for place, group in enumerate(roster.ids[:coloured].tolist())
    ]
    which = (
        "its group" if coloured == len(roster.ids) else f"its group, if that is among the first {coloured}"
    )
    lead = f"Each node has the colour of {which}. Larger nodes have more edges."
    if adjacency.kind == "bipartite":
        lead += f" {roster.side_nouns[0].capitalize()}s are round, and {roster.side_nouns[1]}s square."
    picture = tag("div.card", tag("div", id="map"), tag("div.legend", legend))
    return [section("whole", "The whole graph", lead, picture)], {"map": data}
