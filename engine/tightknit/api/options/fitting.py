"""The options of `fit`."""

from typing import Literal

from pydantic import Field

from tightknit.api.options.common import GroupingOptions, Source


class FitOptions(GroupingOptions):
    model: Literal["rib", "irm", "rdirm", "epm"] = "rib"
    """rib: groups whose members differ in activity. irm: plain blocks. rdirm: blocks over noise, for small
    graphs. epm: overlapping groups."""
    sweeps: int | None = Field(None, ge=1, le=10_000_000)
    """Sweeps of each chain, burn-in included. Default: suited to the graph's size."""
    chains: int | None = Field(None, ge=1, le=256)
    """How many independent chains to run. Default: suited to the graph's size."""
    missing: Source = None
    """Pairs (source, target) whose value is unknown. They count neither as edges nor as non-edges."""
