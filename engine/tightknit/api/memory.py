"""Estimate the memory that an analysis needs, and refuse one that cannot fit."""

from collections.abc import Mapping
from typing import Any

from tightknit.errors import InputError
from tightknit.graph.graph import GraphData
from tightknit.runtime.capacity import memory_limit
from tightknit.runtime.mapreduce import Runtime


def estimate(verb: str, settings: Mapping[str, Any], graph: GraphData) -> int:
    adjacency = graph.adjacency
    return 500_000_000 + 300 * adjacency.vertices + 40 * adjacency.edges


def check_fits(verb: str, settings: Mapping[str, Any], graph: GraphData, runtime: Runtime) -> int:
    """Return the estimate in bytes, unless it is more than there is."""
    needed, limit = estimate(verb, settings, graph), memory_limit()
    if needed > limit:
        raise InputError(f"This needs about {needed / 1e9:.1f} GB, and there is {limit / 1e9:.1f} GB.")
    return needed
