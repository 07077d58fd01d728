"""Estimate the memory that an analysis needs, and refuse one that cannot fit.

The figures are in bytes, and are fitted to measured peaks with room to spare. benchmarks/bench_memory.py
compares the two.
"""

from collections.abc import Mapping
from typing import Any

from tightknit.errors import InputError
from tightknit.graph.adjacency import Adjacency
from tightknit.graph.graph import GraphData
from tightknit.runtime.capacity import memory_limit, peak_memory, resident_memory
from tightknit.runtime.mapreduce import Runtime
from tightknit.runtime.threads import SERIAL
from tightknit.wording import in_bytes

_KERNELS = 220_000_000
"""Libraries and compiled code that are loaded after the graph is read."""
_COORDINATOR_KERNELS = 160_000_000
_SAMPLER = 60_000_000
_IDLE_WORKER = 140_000_000


def check_fits(verb: str, settings: Mapping[str, Any], graph: GraphData, runtime: Runtime) -> dict[str, int]:
    """The estimated peak of the "command" and, on a cluster, of a "worker"."""
    adjacency = graph.adjacency
    threads = 0 if runtime.remote else runtime.slots
    held = _held(verb, settings, graph)
    # On a cluster, only a checkpoint brings a part of that here.
    state = _state(verb, settings, graph) + (held // 10 if runtime.remote else held)
    kernels = _COORDINATOR_KERNELS if runtime.remote else _KERNELS
    needed = resident_memory() + kernels + state + _tasks(verb, adjacency, threads)
    _check(
        verb,
        needed,
        memory_limit(),
        "",
        "Give it more memory, use fewer --workers, or read less of the graph.",
    )
    # Reading may have taken more than all that follows.
    estimates = {"command": max(needed, peak_memory() * 21 // 20)}
    workers = runtime.worker_memory()
    for threads, limit in workers:
        # A climb may go anywhere in the graph; a sweep stays in its worker's partitions.
        own = (8 * adjacency.edges + held) // (1 if verb == "mine" else len(workers))
        needed = _IDLE_WORKER + _KERNELS + 100 * adjacency.vertices + own + _tasks(verb, adjacency, threads)
        _check(verb, needed, limit, " on each worker", "Give the workers more memory, or fewer threads.")
        estimates["worker"] = max(needed, estimates.get("worker", 0))
    return estimates


def _tasks(verb: str, adjacency: Adjacency, threads: int) -> int:
    """The working space of the tasks that run at one time."""
    entries = min(adjacency.partition_size, 2 * adjacency.edges)
    each = (
        20 * adjacency.vertices + 30 * entries if verb == "mine" else 10 * adjacency.vertices + 80 * entries
    )
    return min(threads, len(adjacency.partitions())) * each


def _held(verb: str, settings: Mapping[str, Any], graph: GraphData) -> int:
    """EPM's counts, which stay where the tasks run."""
    models = [settings["model"]] if verb == "fit" else settings.get("model", ())
    edges = graph.adjacency.edges + len(graph.missing)
    return 200 * graph.adjacency.vertices + 45 * edges if "epm" in models else 0


def _state(verb: str, settings: Mapping[str, Any], graph: GraphData) -> int:
    adjacency = graph.adjacency
    if verb == "mine":
        return 110 * adjacency.vertices + 12 * adjacency.edges
    if verb == "fit":
        return _SAMPLER + _model(settings["model"], settings, graph)
    folds = 40 * min(adjacency.cells, 2_500_000) + 110 * adjacency.edges
    return folds + max(_model(model, settings, graph) for model in settings["model"])


def _model(model: str, settings: Mapping[str, Any], graph: GraphData) -> int:
    from tightknit.models.fitting import observe
    from tightknit.models.registry import sampler_of

    vertices, edges = graph.adjacency.vertices, graph.adjacency.edges + len(graph.missing)
    effort = sampler_of(model).effort(observe(graph.adjacency, graph.missing, SERIAL), warm=False)
    chains, sweeps = settings["chains"] or effort.chains, settings["sweeps"] or effort.sweeps
    draws = chains + min(effort.draws, int(chains * sweeps * (1 - effort.burn_in_share)))
    if model == "epm":
        # A vertex is in no more groups than it has edges, and seldom in more than ten.
        memberships = min(2 * edges, 10 * vertices)
        return 100 * vertices + 12 * draws * memberships
    # Each chain of RDIRM holds the whole matrix, and a graph that it imputes.
    cells = graph.adjacency.cells if model == "rdirm" else 0
    imputed = chains * min(4 * cells + 150 * edges, 60 * cells)
    # The many draws of a small graph also pass through tasks, which copies them.
    kept = 12 * draws * vertices + 18 * min(draws * vertices, 4_400_000)
    return 170 * vertices + kept + 16 * edges + imputed


def _check(verb: str, needed: int, limit: int, where: str, cure: str) -> None:
    if limit and needed > limit:
        raise InputError(
            f"`{verb}` needs about {in_bytes(needed)}{where} here, and may use {in_bytes(limit)}. {cure}"
        )
