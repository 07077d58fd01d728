"""The verb `mine`."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from tightknit.api.analysis import analysing
from tightknit.api.beliefs import Beliefs, build_background, read_beliefs
from tightknit.api.changes import Previous, read_previous, track
from tightknit.api.load import record_in
from tightknit.api.options.mining import MineOptions
from tightknit.api.result import GroupResult
from tightknit.arrays import Ints
from tightknit.errors import InputError
from tightknit.graph.graph import GraphData
from tightknit.graph.names import as_text
from tightknit.maxent.stored import from_arrays, to_arrays
from tightknit.mining.added import added_edges
from tightknit.mining.climbing import Ground
from tightknit.mining.follow import follow
from tightknit.mining.miner import DEFAULT_CAP, Miner
from tightknit.mining.missing import check_missing
from tightknit.mining.score import coding_for
from tightknit.mining.summary import summarise
from tightknit.mining.tables import groups_table, mined_members
from tightknit.results.record import Findings
from tightknit.runtime.mapreduce import Runtime

if TYPE_CHECKING:
    import pandas as pd

    from tightknit.api.background import Background


class MineResult(GroupResult):
    """The groups that `mine` found, in `groups` and `members`."""

    @property
    def background(self) -> "Background":
        """What is believed now: the beliefs given, with these groups absorbed."""
        from tightknit.api.background import Background

        record = self.record
        return Background(record.graph, *from_arrays(record.findings.model), record.options["q"])

    def explain(self, group: int) -> "pd.DataFrame":
        """Each member's edges inside a group, observed and as expected before the group was known."""
        members = self.members
        members = members[members["group"] == group]
        if members.empty:
            raise InputError(f"There is no group {group}. See the column 'group' of `groups`.")
        return members.drop(columns=["group", "number"]).reset_index(drop=True)


def mine(graph: Any, /, **options: Any) -> MineResult:
    """Find the dense groups that are most surprising, given what is believed already.

    The options are those of `tightknit mine`. With `out`, the result is also written there.

    >>> import networkx as nx, tightknit as tk
    >>> result = tk.mine(nx.karate_club_graph(), prior="density", top=1, quiet=True)
    >>> sorted(result.members["node"])
    [0, 1, 2, 3, 7, 13]
    """
    chosen = MineOptions.parse(options)
    with analysing("mine", graph, chosen) as analysis:
        data, runtime = analysis.graph, analysis.session.runtime
        if chosen.exact:
            from tightknit.mining.exact.search import check_size

            check_size(data.adjacency)
        anchors = _anchors(data, chosen.around) if chosen.around else None
        beliefs = read_beliefs(data, chosen)
        previous = read_previous(chosen.previous, data, "mine", chosen.ledger)

        def compute(carried: GraphData, _checkpoints: UPath | None) -> Findings:
            return _findings(carried, chosen, beliefs, anchors, previous, runtime)

        return MineResult(
            analysis.produce(compute, [*beliefs.identity, *(previous.identity if previous else ())])
        )


def _findings(
    graph: GraphData,
    options: MineOptions,
    beliefs: Beliefs,
    anchors: Ints | None,
    previous: Previous | None,
    runtime: Runtime,
) -> Findings:
    adjacency = graph.adjacency
    fitted, absorbed = build_background(beliefs, adjacency, runtime)
    ground = Ground(adjacency, fitted, coding_for(adjacency, options.q, options.cliques), adjacency)
    miner = Miner(ground, absorbed, runtime, options.seed, options.top)
    holding: set[int] = set()
    if options.exact:
        from tightknit.mining.exact.prover import prover

        miner.mine(choose=prover(miner, options.time_limit))
    elif previous is None or options.previous is None:
        miner.mine(anchors)
    else:
        earlier = record_in(options.previous, "mine")
        ranking, cap = earlier.findings.tables["groups"], earlier.options["top"] or DEFAULT_CAP
        added = added_edges(graph, earlier.graph, runtime)
        holding = follow(miner, previous.groups, ranking, cap, added)
    check_missing(graph, fitted, miner.found)
    tables = {
        "groups": groups_table(graph, miner.found, options.exact),
        "members": mined_members(graph, miner.found),
    }
    summary = summarise(graph, miner, options.q, beliefs.in_words(), beliefs.notes)
    findings = Findings(tables, to_arrays(fitted, miner.absorbed), summary)
    return findings if previous is None else track(previous, graph, findings, holding)


def _anchors(graph: GraphData, ids: list[str]) -> Ints:
    """The vertices of these nodes, on whichever side they are. A name that is no id may be a label."""
    vertices = np.array([graph.find(pa.array(ids), side) for side in range(len(graph.side_names))])
    labelled = [_labelled(graph, ids[place]) for place in np.flatnonzero((vertices < 0).all(axis=0))]
    return np.unique(np.concatenate([vertices[vertices >= 0], *labelled]))


def _labelled(graph: GraphData, label: str) -> Ints:
    found = [
        graph.find(names.ids.filter(pc.equal(as_text(names.labels), label)), side)
        for side in range(len(graph.side_names))
        if (names := graph.names_of(side)).labels is not None
    ]
    if not any(map(len, found)):
        raise InputError(f"The graph has no node '{label}'. Check --around; letter case counts.")
    return np.concatenate(found)
