"""The commands `ingest` and `info`."""

from typing import Any

import click

import tightknit as tk
from tightknit.api.options.common import GraphOptions, IngestOptions
from tightknit_jobs.cli.options import declared, given
from tightknit_jobs.cli.printing import print_json, print_line, print_table


@click.command()
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.argument("store")
@declared(IngestOptions)
def ingest(inputs: tuple[str, ...], store: str, as_json: bool, **options: Any) -> None:
    """Read graph files into a Zarr store."""
    graph = tk.ingest(list(inputs), store, **given(options))
    if as_json:
        print_json({"store": str(graph.path), **graph.data.describe()})
    else:
        print_line(f"Stored {graph.nodes:,} nodes and {graph.edges:,} edges in {store}")


@click.command()
@click.argument("graph")
@declared(GraphOptions)
def info(graph: str, as_json: bool, **options: Any) -> None:
    """Describe a graph, and check its store."""
    facts = tk.info(graph, **given(options))
    if as_json:
        print_json(facts)
    else:
        del facts["reading"]
        print_table(("graph", graph), ((name.replace("_", " "), value) for name, value in facts.items()))
