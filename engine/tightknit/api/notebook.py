"""How graphs and results show themselves in a notebook, and at the prompt."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from markupsafe import Markup

from tightknit.api.display import printable
from tightknit.graph.graph import GraphData
from tightknit.report.markup import figure, names, table, tag
from tightknit.report.page import describe, opening
from tightknit.report.roster import Roster
from tightknit.results.record import Record
from tightknit.wording import counted

_ROWS = 10
_HUBS = 5
_FIGURES = ("size", "edges", "expected_edges", "interestingness", "significant")


def result_text(name: str, record: Record) -> str:
    summary, adjacency = record.findings.summary, record.graph.adjacency
    if record.verb == "evaluate":
        found = "AUC-PR " + ", ".join(f"{model} {s['auc_pr']:.3g}" for model, s in summary["models"].items())
    else:
        detail = f"{summary['significant']:,} significant" if record.verb == "mine" else summary["model"]
        found = f"{counted(summary['groups'], 'group')} ({detail})"
    return f"<{name}: {found}; {counted(adjacency.nodes, 'node')}, {counted(adjacency.edges, 'edge')}>"


def result_html(record: Record) -> str:
    """The report's opening, and the head of its main table. It has no script and no style of its own."""
    body = describe(record)
    sentences = [tag("div", tag("b", f"{title}: "), text) for title, text in opening(record, body)]
    main = _scores(record) if record.verb == "evaluate" else _groups(record)
    return _inert(tag("div", tag("h4", body.headline), sentences, main))


def graph_html(graph: GraphData) -> str:
    adjacency, rows = graph.adjacency, []
    for name, side in zip(graph.side_names, adjacency.sides, strict=True):
        degrees = adjacency.degrees[side.start : side.stop]
        hubs = np.argsort(-degrees, stable=True)[:_HUBS]
        figures = (len(side), float(np.median(degrees)), float(degrees.mean()), int(degrees.max()))
        rows.append([f"{name}s", *map(_cell, figures), names(graph.shown(hubs + side.start), len(hubs))])
    headers = ("", "count", "median degree", "mean degree", "highest degree", "most linked")
    size = f"{counted(adjacency.nodes, 'node')}, {counted(adjacency.edges, 'edge')}"
    return _inert(tag("div", tag("b", f"{adjacency.kind.capitalize()} graph: "), size, table(headers, rows)))


def _groups(record: Record) -> list[Any]:
    roster = Roster(record)
    columns = ["group", *(name for name in _FIGURES if name in roster.groups.column_names)]
    rows = [
        [*(_cell(row[name]) for name in columns), roster.preview(place)]
        for place, row in enumerate(roster.groups[:_ROWS].to_pylist())
    ]
    rest = (
        tag("div", f"The first {_ROWS} of {len(roster.ids):,} groups.") if len(roster.ids) > _ROWS else None
    )
    return [table([*columns, "members"], rows), rest] if rows else []


def _scores(record: Record) -> Markup:
    models = record.findings.summary["models"]
    measures: Sequence[str] = list(next(iter(models.values())))
    rows = [[model, *(f"{scores[name]:.3g}" for name in measures)] for model, scores in models.items()]
    return table(["model", *measures], rows)


def _cell(value: float) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:,}" if isinstance(value, int) else figure(value)


def _inert(content: Markup) -> str:
    """Notebooks would typeset whatever lies between two dollar signs in a name."""
    return printable(str(tag("div.tex2jax_ignore.mathjax_ignore", content)))
