"""The page of `mine`."""

import math
from base64 import b64encode
from collections.abc import Mapping
from typing import Any

import numpy as np

from tightknit.report.groups import group_data, group_list, whole_map
from tightknit.report.markup import Body, bar, clipped, figure, percent, section, tag, times
from tightknit.report.pictures import evenly, linked
from tightknit.report.roster import Roster
from tightknit.results.record import Record
from tightknit.wording import counted

DRAWN = 120
"""The most members of one side that a drawing holds."""

_DRAWN_IN_FULL = 150
_DRAWN_LATER = 30
_HEADERS = ("Size", "Edges, against expected", "Score", "Significance")
_LEAD = (
    "Best first. The score is how much a group tells you, for what it costs to name its members. What is "
    "expected of each group takes into account the groups found before it. A group is significant if noise "
    "would give one so surprising, anywhere in the graph, less than once in a hundred times. A member's "
    "share is how many of its possible edges in the group it has."
)


def describe(record: Record) -> Body:
    summary, roster = record.findings.summary, Roster(record)
    rows = roster.groups[: roster.shown].to_pylist()
    assumed = f"{summary['belief']} A group counts only for the edges that this leaves unexplained."
    if record.options.get("cliques"):
        assumed += " Only groups in which every pair is linked were sought."
    if around := record.options.get("around"):
        assumed += f" Only groups around {counted(len(around), 'given node')} were sought."
    if not rows:
        return Body("No group stands out", assumed, "No group was found that chance could not explain.", [])
    count, significant = len(roster.ids), summary["significant"]
    headline = counted(count, "significant group")
    if significant < count:
        headline = f"{counted(count, 'group')}, {f'{significant:,}' if significant else 'none'} significant"
    pictures, data = whole_map(roster)
    listing = group_list(roster, "mined", _HEADERS, [_cells(row) for row in rows], bool(pictures))
    data |= group_data(roster)
    data["drawings"] = [_drawing(roster, place) for place in range(roster.shown)]
    data["stories"] = [_story(roster, place, row) for place, row in enumerate(rows)]
    sections = [*pictures, section("groups", "The groups", _LEAD, listing)]
    return Body(headline, assumed, _found(roster, rows[0]), sections, data)


def _found(roster: Roster, best: Mapping[str, Any]) -> str:
    nodes = roster.graph.adjacency.nodes
    covered = len(np.unique(roster.vertices % nodes))
    leaders = ", ".join(map(clipped, roster.leaders(0, 0, 3)))
    return (
        f"{counted(len(roster.ids), 'group')}, with {covered:,} of the {nodes:,} nodes. "
        f"The most surprising is group {best['group']} ({leaders}{', …' * int(roster.sizes[0, 0] > 3)}): "
        f"{roster.size_in_words(0)} with {counted(best['edges'], 'edge')}, where "
        f"{figure(best['expected_edges'])} would be expected."
    )


def _cells(row: Mapping[str, Any]) -> list[Any]:
    size = f"{row['rows']:,} × {row['columns']:,}" if "rows" in row else f"{row['size']:,}"
    edges = [
        tag("b", f"{row['edges']:,}"),
        tag("span.muted", f" against {figure(row['expected_edges'])}"),
        bar(row["edges"] / row["cells"], row["expected_edges"] / row["cells"]),
    ]
    verdict = (
        tag("span.badge.good", _p_value(row["log_p"]))
        if row["significant"]
        else tag("span.badge", "may be chance")
    )
    return [size, edges, f"{row['interestingness']:.2f}", verdict]


def _p_value(log_p: float) -> list[Any]:
    """Rounded up to a power of ten, so that it stays a bound."""
    exponent = min(100, -math.ceil(log_p / math.log(10)))
    return (
        [f"p < {10.0**-exponent:.{exponent}f}"] if exponent <= 3 else ["p < 10", tag("sup", f"−{exponent}")]
    )


def _story(roster: Roster, place: int, row: Mapping[str, Any]) -> str:
    story = (
        f"{roster.size_in_words(place)} have {row['edges']:,} of {counted(row['cells'], 'possible edge')} "
        f"({percent(row['edges'] / row['cells'])}). That is {times(row['edges'], row['expected_edges'])} "
        f"the {figure(row['expected_edges'])} expected."
    )
    vertices = np.concatenate([roster.of(place, side) for side in range(roster.sides)])
    touching = roster.graph.adjacency.degrees[vertices].sum() - row["edges"]
    story += f" Of all the edges that touch the group, {percent(row['edges'] / touching)} lie inside it."
    if row.get("proven") is not None:
        bound = f"Another group may score up to {row['upper_bound']:.2f}."
        story += " No connected group scores higher: that is proven." if row["proven"] else f" {bound}"
    return story


def _drawing(roster: Roster, place: int) -> list[Any]:
    """The most that are drawn of a side, and the bits of their matrix. The script picks the same members."""
    most = DRAWN if place < _DRAWN_IN_FULL else _DRAWN_LATER
    sides = [roster.of(place, side) for side in (0, roster.sides - 1)]
    rows, columns = (vertices[evenly(len(vertices), most)] for vertices in sides)
    return [most, b64encode(np.packbits(linked(roster.graph.adjacency, rows, columns)).tobytes()).decode()]
