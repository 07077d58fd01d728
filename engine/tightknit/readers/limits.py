"""The stated limits of the readers. Past one, a read stops at once."""

from tightknit.errors import InputError
from tightknit.graph.adjacency import MAX_VERTICES

LINE_BYTES = 1 << 24
COLUMNS = 100_000
NESTING = 100
NODES_UNPROVEN = 5_000_000
"""How many nodes a header may claim beyond those that its file is large enough to mention."""
SHEET_CELLS = 10_000_000
WORKBOOK_BYTES = 1 << 28


def check_claim(origin: str, nodes: int, file_bytes: int) -> None:
    allowed = min(MAX_VERTICES, NODES_UNPROVEN + 4 * file_bytes)
    if nodes > allowed:
        raise InputError(
            f"{origin} claims {nodes:,} nodes, and the limit for a file of its size is {allowed:,}. "
            "Correct its header, or give its edges as an edge list."
        )


def check_vertices(vertices: int) -> None:
    if vertices > MAX_VERTICES:
        raise InputError(
            f"The graph has {vertices:,} rows and columns, and the limit is {MAX_VERTICES:,}. Read a part of "
            "it."
        )


def too_deep(origin: str) -> InputError:
    return InputError(f"{origin} nests deeper than the limit of {NESTING} levels. Export the graph again.")
