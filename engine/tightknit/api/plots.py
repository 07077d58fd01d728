"""Graphs and results as Matplotlib figures. Each function draws on the given axes, or on new ones."""

from typing import Any

import numpy as np

from tightknit.errors import InputError
from tightknit.graph.graph import GraphData
from tightknit.report.blocks import Blocks
from tightknit.report.evaluated import BASELINE, curves
from tightknit.report.fitted import MODEL_NAMES
from tightknit.report.markup import clipped
from tightknit.report.mined import DRAWN
from tightknit.report.pictures import evenly, linked, reordered
from tightknit.report.roster import Roster
from tightknit.results.record import Record

_BARS = 20
_NAMED = 90
_BLUE, _GREY = "#2f6fdb", "#9aa3ad"


def plot_degrees(graph: GraphData, ax: Any) -> Any:
    ax = _axes(ax)
    for name, side in zip(graph.side_names, graph.adjacency.sides, strict=True):
        degrees, counts = np.unique(graph.adjacency.degrees[side.start : side.stop], return_counts=True)
        at_least = np.cumsum(counts[::-1])[::-1]
        ax.loglog(degrees[degrees > 0], at_least[degrees > 0], ".-", label=f"{name}s")
    ax.set(xlabel="degree", ylabel="nodes with at least that degree")
    ax.legend(frameon=False)
    return ax


def plot_result(record: Record, group: int | None, ax: Any) -> Any:
    if record.verb == "evaluate":
        if group is not None:
            raise InputError("An evaluation has no groups. Call plot() without one.")
        return _curves(record, _axes(ax))
    roster = Roster(record)
    if group is not None:
        if group not in roster.ids:
            raise InputError(f"There is no group {group}. See the column 'group' of `groups`.")
        return _group(roster, roster.ids.tolist().index(group), _axes(ax))
    return _ranking(roster, _axes(ax)) if record.verb == "mine" else _matrix(record, roster, _axes(ax))


def _axes(ax: Any) -> Any:
    if ax is not None:
        return ax
    try:
        from matplotlib import pyplot
    except ImportError:
        raise InputError("Plots need Matplotlib. Run: pip install 'tightknit[plot]'") from None
    return pyplot.subplots(figsize=(8, 6), layout="constrained")[1]


def _ranking(roster: Roster, ax: Any) -> Any:
    groups = roster.groups[:_BARS]
    places = np.arange(len(groups))
    ax.barh(places - 0.2, groups["edges"].to_numpy(), 0.4, color=_BLUE, label="observed")
    ax.barh(places + 0.2, groups["expected_edges"].to_numpy(), 0.4, color=_GREY, label="expected")
    leaders = (", ".join(clipped(name, 14) for name in roster.leaders(at, 0, 2)) for at in range(len(groups)))
    labels = [f"{group}: {some}, …" for group, some in zip(roster.ids, leaders, strict=False)]
    ax.set_yticks(places, labels, parse_math=False)
    part = f" ({_BARS} of {len(roster.ids):,})" if len(roster.ids) > _BARS else ""
    ax.set(xlabel="edges", ylabel="group", title=f"Edges inside the best groups{part}")
    ax.invert_yaxis()
    ax.legend(frameon=False)
    return ax


def _group(roster: Roster, place: int, ax: Any) -> Any:
    """A group of one side only is drawn against the nodes that it links to most."""
    adjacency = roster.graph.adjacency
    sides = [roster.of(place, side) for side in (0, roster.sides - 1)]
    drawn = [vertices[evenly(len(vertices), DRAWN)] for vertices in sides]
    for side in (0, 1):
        if not len(drawn[side]):
            lists = [
                adjacency.indices()[adjacency.indptr[v] : adjacency.indptr[v + 1]] for v in drawn[1 - side]
            ]
            neighbours, counts = np.unique(np.concatenate(lists), return_counts=True)
            drawn[side] = neighbours[np.argsort(-counts, stable=True)[:30]]
    ax.imshow(linked(adjacency, *drawn), cmap="Blues", vmin=0, vmax=1.3, interpolation="nearest")
    _name(ax, roster.graph, *drawn)
    part = f", of which at most {DRAWN} a side are drawn" if max(map(len, sides)) > DRAWN else ""
    ax.set_title(f"Group {roster.ids[place]}: {roster.size_in_words(place)}{part}")
    return ax


def _matrix(record: Record, roster: Roster, ax: Any) -> Any:
    matrix = reordered(roster, Blocks(roster, record.findings.tables["blocks"]).pull)
    rows, columns = matrix.rows, matrix.columns
    extent = (-0.5, len(columns.vertices) - 0.5, len(rows.vertices) - 0.5, -0.5)
    binned = rows.binned or columns.binned
    scale = {"norm": "log", "aspect": "auto"} if binned else {"vmin": 0, "vmax": 1.3}
    image = ax.imshow(matrix.density, cmap="Blues", extent=extent, interpolation="nearest", **scale)
    if binned:
        ax.figure.colorbar(image, ax=ax, label="density")
    for axis, line in ((rows, ax.axhline), (columns, ax.axvline)):
        for end in np.cumsum(axis.sizes)[axis.sizes >= len(axis.vertices) / 100]:
            line(end - 0.5, color=_GREY, linewidth=0.6)
    _name(ax, roster.graph, rows.vertices, columns.vertices)
    ax.set_title("The matrix, sorted by group")
    return ax


def _name(ax: Any, graph: GraphData, rows: Any, columns: Any) -> None:
    size = min(9, 480 / max(len(rows), len(columns), 1))
    for axis, vertices, rotation in ((ax.yaxis, rows, 0), (ax.xaxis, columns, 90)):
        if max(len(rows), len(columns)) <= _NAMED:
            labels = [clipped(name, 20) for name in graph.shown(vertices)]
            axis.set_ticks(range(len(labels)), labels, rotation=rotation, size=size, parse_math=False)


def _curves(record: Record, ax: Any) -> Any:
    for model, recall, precision in curves(record):
        style = {"color": _GREY, "linestyle": "--"} if model == BASELINE else {}
        score = record.findings.summary["models"][model]["auc_pr"]
        ax.plot(recall, precision, label=f"{MODEL_NAMES[model]} ({score:.3g})", **style)
    ax.set(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, None))
    ax.legend(frameon=False, title="AUC-PR")
    return ax
