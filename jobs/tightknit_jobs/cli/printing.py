"""Print results on standard output, with the user's text kept as text."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import click

from tightknit.api.display import printable

GROUPS_SHOWN = 10
MEMBERS_SHOWN = 5
_PIPED_WIDTH = 120


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2, allow_nan=False, default=str))


def print_line(text: str) -> None:
    click.echo(printable(text))


def print_whereabouts(result: Any) -> None:
    """Where the result's folder is, if it has one."""
    print_line(f"Report: {result / 'report.html'}" if result else "Pass --out FOLDER to keep the result.")


def print_table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Numbers go to the right. The last column wraps where the terminal is narrow."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    body = list(rows)
    table = Table(box=None, pad_edge=False)
    for column, header in enumerate(headers):
        textual = any(isinstance(row[column], str) for row in body)
        last = column == len(headers) - 1
        table.add_column(header, justify="left" if textual else "right", no_wrap=not last, overflow="fold")
    for row in body:
        table.add_row(*(Text(printable(_cell(value))) for value in row))
    console = Console()
    if not console.is_terminal:
        console.width = _PIPED_WIDTH
    console.print(table)


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return "" if value is None else str(value)
