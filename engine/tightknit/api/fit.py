"""The verb `fit`."""

from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np
from upath import UPath

from tightknit.api.analysis import analysing
from tightknit.api.changes import Previous, read_previous, track
from tightknit.api.missing import with_missing
from tightknit.api.options.fitting import FitOptions
from tightknit.api.result import GroupResult
from tightknit.arrays import Floats, Ints
from tightknit.errors import InputError
from tightknit.graph.graph import GraphData
from tightknit.models.convergence import judge
from tightknit.models.fitting import fit_model
from tightknit.models.registry import sampler_of
from tightknit.models.tables import grouping_tables
from tightknit.results.record import Findings
from tightknit.runtime.mapreduce import Runtime
from tightknit.runtime.progress import stage

if TYPE_CHECKING:
    import pandas as pd


class FitResult(GroupResult):
    """A fitted model: its `groups`, their `members`, the `blocks` between them, and the chains' `traces`."""

    @property
    def blocks(self) -> "pd.DataFrame":
        """Edges, cells, density and lift for each linked pair of groups."""
        return self.table("blocks")

    @property
    def traces(self) -> dict[str, Floats]:
        """The label-free quantities, each by chain and sweep, burn-in included."""
        model = self.record.findings.model
        return {
            name.removeprefix("traces/"): model[name].copy() for name in model if name.startswith("traces/")
        }

    def to_arviz(self) -> Any:
        """The traces after burn-in, as a dataset for ArviZ's functions. Needs the package `arviz`."""
        burn_in = self.record.findings.summary["burn_in"]
        kept = {name: values[:, burn_in:] for name, values in self.traces.items()}
        return import_module("arviz").convert_to_dataset(kept)


def fit(graph: Any, /, **options: Any) -> FitResult:
    """Fit a relational model, which groups the nodes and infers how many groups there are.

    The options are those of `tightknit fit`. With `out`, the result is also written there.

    >>> import networkx as nx, tightknit as tk
    >>> tk.fit(nx.ring_of_cliques(3, 8), quiet=True).groups["size"].tolist()
    [8, 8, 8]
    """
    chosen = FitOptions.parse(options)
    with analysing("fit", graph, chosen) as analysis:
        data = with_missing(analysis.graph, chosen.missing)
        if not data.adjacency.edges:
            raise InputError("The graph has no edges to fit a model to. Check the input, and --missing.")
        previous = read_previous(chosen.previous, data, "fit", chosen.ledger)

        def compute(carried: GraphData, checkpoints: UPath | None) -> Findings:
            return _findings(carried, chosen, previous, analysis.session.runtime, checkpoints)

        identity = previous.identity if previous else ()
        return FitResult(replace(analysis, graph=data).produce(compute, identity))


def _findings(
    graph: GraphData,
    options: FitOptions,
    previous: Previous | None,
    runtime: Runtime,
    checkpoints: UPath | None,
) -> Findings:
    start = _start(previous, graph) if previous and previous.compared else None
    posterior = fit_model(
        options.model,
        graph.adjacency,
        graph.missing,
        runtime,
        options.seed,
        options.sweeps,
        options.chains,
        checkpoints,
        start,
    )
    with stage("Finding the consensus"):
        grouping = sampler_of(options.model)(posterior.data, runtime).grouping(posterior.draws)
        tables = grouping_tables(graph, posterior.data, grouping, runtime)
    effort = posterior.effort
    summary = {
        "model": options.model,
        "groups": len(tables["groups"]),
        "sweeps": effort.sweeps,
        "burn_in": effort.burn_in,
        "chains": effort.chains,
        **judge(posterior.traces, effort.burn_in),
        "notes": list(grouping.notes),
    }
    return track(previous, graph, Findings(tables, posterior.arrays(), summary))


def _start(previous: Previous, graph: GraphData) -> Ints | None:
    """Each vertex's earlier group, counted from 0, or -1. Of several, the best ranked one counts."""
    start = np.full(graph.adjacency.vertices, -1, np.int32)
    for number, vertices in reversed(list(enumerate(previous.groups.values()))):
        start[vertices] = number
    # An earlier result that knows few of today's nodes is no start worth the lower effort.
    return start if np.mean(start >= 0) >= 0.5 else None
