"""The command `export`."""

from typing import Any

import click

import tightknit as tk
from tightknit.api.options.exporting import ExportOptions
from tightknit_jobs.cli.options import declared, given
from tightknit_jobs.cli.printing import print_json, print_line


@click.command()
@click.argument("result")
@click.argument("file")
@declared(ExportOptions)
@click.option("--quiet", is_flag=True, help="Do not say what was written.")
def export(result: str, file: str, as_json: bool, quiet: bool, **options: Any) -> None:
    """Write a result as .csv, .parquet, .graphml, .gexf or .gmt."""
    path = tk.export(result, file, **given(options))
    if as_json:
        print_json({"file": str(path)})
    elif not quiet:
        print_line(f"Wrote {file}")
