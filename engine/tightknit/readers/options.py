"""How to read a graph."""

from typing import Literal

from tightknit.declared import Options


class ReadOptions(Options):
    kind: Literal["undirected", "directed", "bipartite"] | None = None
    """The kind of graph. Default: what the format declares, and otherwise undirected."""
