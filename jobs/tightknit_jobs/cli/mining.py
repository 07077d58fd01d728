"""The commands `mine` and `demo`."""

from typing import TYPE_CHECKING, Any

import click

import tightknit as tk
from tightknit.api.options.mining import MineOptions
from tightknit.readers.options import ReadOptions
from tightknit.wording import counted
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
    from tightknit.api.mine import MineResult


@click.command()
@click.argument("graph")
@declared(MineOptions)
def mine(graph: str, as_json: bool, **options: Any) -> None:
    """Find the most surprising dense groups."""
    _show(tk.mine(graph, **given(options)), as_json)


@click.command()
@declared(MineOptions, without=ReadOptions.model_fields)
def demo(as_json: bool, **options: Any) -> None:
    """Mine a built-in graph: who meets whom in Les Misérables."""
    _show(tk.demo(**given(options)), as_json)


def _show(result: "MineResult", as_json: bool) -> None:
    from tightknit.results.members import vertices_by_group

    graph, tables, summary = result.record.graph, result.record.findings.tables, result.summary
    if as_json:
        print_json({**summary, "ranking": tables["groups"].to_pylist()})
        return
    members = vertices_by_group(graph, tables["members"])
    columns = ("group", "size", "edges", "expected_edges", "interestingness", "significant")
    rows = [
        [*map(row.get, columns), graph.preview(members[row["group"]], MEMBERS_SHOWN)]
        for row in tables["groups"][:GROUPS_SHOWN].to_pylist()
    ]
    if rows:
        print_table(("group", "size", "edges", "expected", "score", "significant", "members"), rows)
    count = summary["groups"]
    shown = f"; the first {len(rows)} are shown" if len(rows) < count else ""
    counts = f"{counted(count, 'group')}, {summary['significant']:,} significant{shown}"
    print_line(f"{counts}. {summary['belief']}")
    print_whereabouts(result.path)
