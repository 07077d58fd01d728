"""The page of `fit`."""

from typing import Any

import numpy as np
from markupsafe import Markup

from tightknit.report.blocks import Blocks, lift_section, overlap_section
from tightknit.report.groups import group_data, group_list, whole_map
from tightknit.report.markup import Body, bar, clipped, figure, percent, section, tag
from tightknit.report.payload import rounded
from tightknit.report.pictures import Axis, counted_between, evenly, reordered
from tightknit.report.roster import Roster
from tightknit.results.record import Record
from tightknit.storage.columns import to_numpy
from tightknit.wording import counted

MODEL_NAMES = {"irm": "IRM", "rdirm": "RDIRM", "rib": "R-IB", "epm": "EPM", "popularity": "Popularity"}

_ASSUMED = {
    "irm": "Each node is in one group, and the chance of an edge depends only on the two groups",
    "rdirm": "Each node is in one group, and follows that group's pattern of edges as far as it is relevant",
    "rib": "Each node is in one group. The chance of an edge depends on the two groups, and on how active, "
    "or relevant, each node is within its own",
    "epm": "A node can be in several groups, and each edge comes from a group that its two ends share",
}
_STRENGTH = {
    "irm": ("Strength", "Members come in order of strength, and then of edges."),
    "rdirm": ("Relevance", "A member's relevance, from 0 to 1, is how closely it follows its group."),
    "rib": ("Relevance", "A member's relevance is how active it is in its group; the group's average is 1."),
    "epm": ("Strength", "Members come in order of how strongly they belong."),
}
_UNSETTLED = "The sampler may not have settled, so read these groups as one good fit among several."
_TRACE_POINTS = 400
_TRACE_CHAINS = 8
_AXIS_GROUPS = 2000
_ENLARGED = 15


def describe(record: Record) -> Body:
    summary, roster = record.findings.summary, Roster(record)
    model, blocks = summary["model"], Blocks(roster, record.findings.tables["blocks"])
    assumed = f"{_ASSUMED[model]} ({MODEL_NAMES[model]}). The number of groups comes from the data."
    convergence, charts = _convergence(record)
    if not len(roster.ids):
        return Body("No group stands out", assumed, summary["verdict"], [convergence], {"charts": charts})
    pictures, data = whole_map(roster) if roster.sides == 1 else ([], {})
    matrix, data["matrices"] = _matrices(roster, blocks)
    strength, meaning = _STRENGTH[model]
    data |= group_data(roster) | {"charts": charts, "strength": strength, "partners": blocks.partners()}
    lead = f"{meaning} Confidence is how steadily the sampler put a member in its group."
    listing = group_list(roster, "fitted", ("Size", "Confidence"), _rows(record, roster), bool(pictures))
    sections = [*pictures, matrix, section("groups", "The groups", lead, listing), *lift_section(blocks)]
    sections += [*overlap_section(roster), convergence]
    found = _found(roster, blocks) + ("" if summary["converged"] else f" {_UNSETTLED}")
    return Body(_headline(roster), assumed, found, sections, data)


def _headline(roster: Roster) -> str:
    counts = np.count_nonzero(roster.sizes, axis=0).tolist()
    if roster.sides == 1 or sum(counts) > len(roster.ids):
        overlapping = len(roster.vertices) > np.count_nonzero(roster.homes >= 0)
        return counted(len(roster.ids), "overlapping group" if overlapping else "group")
    return " and ".join(
        counted(n, f"{noun} group") for n, noun in zip(counts, roster.side_nouns, strict=True)
    )


def _found(roster: Roster, blocks: Blocks) -> str:
    def named(place: int, side: int) -> str:
        more = ", …" * int(roster.sizes[place, side] > 3)
        return f"group {roster.ids[place]} ({', '.join(map(clipped, roster.leaders(place, side, 3)))}{more})"

    sizes = roster.sizes.sum(axis=1)
    spread = f"{sizes.min():,} to " * int(sizes.min() < sizes.max())
    found = f"{_headline(roster)}, of {spread}{counted(sizes.max(), 'member')}."
    if len(blocks.notable):
        # The highest lift tends to be that of a tiny block, so edges count too.
        block = blocks.notable[np.argmax(blocks.weight[blocks.notable])]
        row, column = blocks.rows[block], blocks.columns[block]
        where = f"inside {named(row, 0)}"
        if row != column:
            where = f"between {named(row, 0)} and {named(column, roster.sides - 1)}"
        found += (
            f" The clearest pattern is {where}: {figure(blocks.lift[block])}× as dense as the whole graph."
        )
    return found


def _rows(record: Record, roster: Roster) -> list[list[Any]]:
    members = record.findings.tables["members"]
    owners, totals = roster.places(to_numpy(members["group"])), np.maximum(1, roster.sizes.sum(axis=1))
    confidence = np.bincount(owners, to_numpy(members["confidence"]), len(totals)) / totals
    shares = totals / totals.max()
    return [
        [[roster.size_in_words(place), bar(shares[place])], percent(confidence[place])]
        for place in range(roster.shown)
    ]


def _matrices(roster: Roster, blocks: Blocks) -> tuple[Markup, list[dict[str, Any]]]:
    """The whole matrix and, where its groups are too narrow to be seen, its top left corner enlarged."""
    whole = reordered(roster, blocks.pull)
    shown = {"The whole matrix": whole}
    rows, columns = whole.rows.first(_ENLARGED), whole.columns.first(_ENLARGED)
    if whole.rows.binned and len(rows.vertices) < len(whole.rows.vertices) / 2:
        shown["Its top left corner, enlarged"] = counted_between(roster.graph.adjacency, rows, columns)
    lead = "The graph's matrix, with the nodes sorted by group and the strongest members first. "
    if whole.rows.binned or whole.columns.binned:
        lead += "It is binned: a bin's colour gives the density of edges among the nodes that it spans."
    else:
        lead += "Each filled square is an edge."
    data = [
        {
            "title": title if len(shown) > 1 else None,
            "rows": _described(roster, matrix.rows),
            "columns": _described(roster, matrix.columns),
            "edges": matrix.edges.ravel().tolist(),
        }
        for title, matrix in shown.items()
    ]
    holder = tag("div.pair" if len(shown) > 1 else "div", id="matrix")
    return section("pattern", "Who links to whom", lead, tag("div.card", holder)), data


def _described(roster: Roster, axis: Axis) -> dict[str, Any]:
    # Past so many groups none is wide enough to point at, so only the largest keep their ids.
    kept = np.sort(np.argsort(-axis.sizes, stable=True)[:_AXIS_GROUPS])
    return {
        "ids": np.append(roster.ids, -1)[axis.places[kept]].tolist(),
        "starts": (np.cumsum(axis.sizes) - axis.sizes)[kept].tolist(),
        "sizes": axis.sizes[kept].tolist(),
        "widths": axis.widths.tolist(),
        "names": None if axis.binned else [clipped(name) for name in roster.graph.shown(axis.vertices)],
    }


def _convergence(record: Record) -> tuple[Markup, list[dict[str, Any]]]:
    summary, arrays = record.findings.summary, record.findings.model
    charts = []
    for name, title in (("log_likelihood", "Log-likelihood"), ("groups", "Number of groups")):
        chains = np.asarray(arrays[f"traces/{name}"])[:_TRACE_CHAINS]
        kept = np.union1d(evenly(chains.shape[1], _TRACE_POINTS), [chains.shape[1] - 1])
        lines = [
            {"name": f"Chain {number}", "x": (kept + 1).tolist(), "y": rounded(chain[kept], 7)}
            for number, chain in enumerate(chains, 1)
        ]
        charts.append({"title": title, "x": "Sweep", "lines": lines, "burnIn": summary["burn_in"]})
    verdict = tag("span.badge.good", "settled") if summary["converged"] else tag("span.badge.warn", "caution")
    lead = (
        f"{counted(summary['chains'], 'chain')} of {counted(summary['sweeps'], 'sweep')}"
        f"{f'; the first {_TRACE_CHAINS} are drawn' * (summary['chains'] > _TRACE_CHAINS)}. "
        "The shaded sweeps are burn-in, and were left out. After them, the lines should be level and mingle."
    )
    content = tag("div.card", tag("p.verdict", verdict, summary["verdict"]), tag("div.pair", id="charts"))
    return section("convergence", "Did the sampler settle?", lead, content), charts
