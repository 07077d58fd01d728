"""What the user already believes."""

from typing import Literal

from pydantic import Field

from tightknit.api.options.common import GraphOptions, Source
from tightknit.declared import Options


class BeliefOptions(Options):
    prior: Literal["degree", "density", "assortativity"] = "degree"
    """What you know already: each node's degree, only the number of edges, or also how degrees mix."""
    blocks: Source = None
    """Blocks whose edge counts you know: a table with the columns node and group, or a result."""
    known: Source = None
    """Groups that you know: a table with the columns node and group, a GMT file, or a result."""
    q: float | None = Field(None, gt=0, lt=0.5)
    """The share of nodes that you expect in a group; more gives larger ones. Default: min(0.01, 100/n)."""


class BackgroundOptions(BeliefOptions, GraphOptions):
    pass
