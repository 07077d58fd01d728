"""The command `fit`."""

from typing import TYPE_CHECKING, Any

import click

import tightknit as tk
from tightknit.api.options.fitting import FitOptions
from tightknit.wording import counted, some_of
from tightknit_jobs.cli.options import declared, given
from tightknit_jobs.cli.printing import (
    GROUPS_SHOWN,
    MEMBERS_SHOWN,
    print_json,
    print_line,
    print_table,
    print_whereabouts,
)

if TYPE_CHECKING:
    from tightknit.api.fit import FitResult


@click.command()
@click.argument("graph")
@declared(FitOptions)
def fit(graph: str, as_json: bool, **options: Any) -> None:
    """Group all nodes with a relational model."""
    result = tk.fit(graph, **given(options))
    if as_json:
        print_json(result.summary)
    else:
        _show(result)


def _show(result: "FitResult") -> None:
    import pyarrow.compute as pc

    from tightknit.results.members import member_vertices
    from tightknit.storage.columns import to_arrow, to_numpy

    graph, tables, summary = result.record.graph, result.record.findings.tables, result.summary
    rows = []
    ids = to_numpy(tables["members"]["group"])
    for row in tables["groups"][:GROUPS_SHOWN].to_pylist():
        members = tables["members"].filter(to_arrow(ids == row["group"]))
        names = some_of(graph.shown(member_vertices(graph, members[:MEMBERS_SHOWN])), row["size"])
        rows.append((row["group"], row["side"], row["size"], pc.mean(members["confidence"]).as_py(), names))
    if rows:
        print_table(("group", "side", "size", "confidence", "top members"), rows)
    count = summary["groups"]
    shown = f"; the largest {len(rows)} are shown" if len(rows) < count else ""
    print_line(f"{counted(count, 'group')}{shown}. {summary['verdict']}")
    print_whereabouts(result.path)
