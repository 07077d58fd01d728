"""From what the user says they know to a fitted background."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow.compute as pc

from tightknit.api.memberships import Memberships, find_memberships
from tightknit.api.options.beliefs import BeliefOptions
from tightknit.arrays import Ints
from tightknit.errors import InputError
from tightknit.graph.adjacency import Adjacency
from tightknit.graph.graph import GraphData
from tightknit.keys import pack, unpack
from tightknit.maxent.absorb import absorb_groups
from tightknit.maxent.cells import NOTHING_ABSORBED, Absorbed, Fitted
from tightknit.maxent.fit import Prior, fit_beliefs
from tightknit.results.family import strongest
from tightknit.runtime.mapreduce import Runtime
from tightknit.storage.columns import to_numpy
from tightknit.wording import counted

_PRIOR_IN_WORDS = {
    "density": "the overall density",
    "degree": "each node's degree",
    "assortativity": "each node's degree, and how degrees pair up",
}


@dataclass(frozen=True, eq=False)
class Beliefs:
    prior: Prior
    blocks: Ints | None
    """Each vertex's block."""
    known: Sequence[Ints]
    """Each known group's sorted vertices, in the order in which they are absorbed."""
    notes: list[str]

    @property
    def identity(self) -> list[Any]:
        """What a fingerprint must cover, beyond the options."""
        return [self.blocks, len(self.known), *self.known, self.notes]

    def in_words(self) -> str:
        known = [_PRIOR_IN_WORDS[self.prior]]
        if self.blocks is not None:
            known.append("the edges between the given blocks")
        if self.known:
            known.append(counted(len(self.known), "given group"))
        return f"Taken as known: {'; '.join(known)}."


def read_beliefs(graph: GraphData, options: BeliefOptions) -> Beliefs:
    blocks = None
    known: Sequence[Ints] = []
    notes: list[str] = []
    if options.blocks is not None:
        blocks, notes = _blocks(graph, find_memberships(graph, options.blocks, "--blocks"))
    if options.known is not None:
        members = find_memberships(graph, options.known, "--known")
        groups, vertices = unpack(np.unique(pack(members.group, members.vertex)))
        known = np.split(vertices, np.flatnonzero(np.diff(groups)) + 1) if len(groups) else []
        notes += [*members.notes, *_without_cells(graph.adjacency, known)]
    return Beliefs(options.prior, blocks, known, notes)


def _without_cells(adjacency: Adjacency, known: Sequence[Ints]) -> list[str]:
    """A group in which no edge can lie tells nothing, although its user believes it excluded."""
    if adjacency.two_sided:
        idle = sum(not group[0] < adjacency.shape[0] <= group[-1] for group in known)
        lack = "both rows and columns"
    else:
        idle, lack = sum(len(group) < 2 for group in known), "two nodes"
    if idle and idle == len(known):
        raise InputError(
            f"No group in --known has {lack} of the graph, so none has edges to expect. Add the other "
            "members, or give these groups as --blocks."
        )
    return [f"--known has {counted(idle, 'group')} without {lack}, which changes nothing."] if idle else []


def build_background(beliefs: Beliefs, adjacency: Adjacency, runtime: Runtime) -> tuple[Fitted, Absorbed]:
    fitted, absorbed = fit_beliefs(adjacency, runtime, beliefs.prior, beliefs.blocks), NOTHING_ABSORBED
    if beliefs.known:
        absorbed = absorb_groups(adjacency, fitted, absorbed, beliefs.known)
    return fitted, absorbed


def _blocks(graph: GraphData, members: Memberships) -> tuple[Ints, list[str]]:
    """Put each vertex in its strongest group, and those in none in block 0."""
    # Numbered by name, so that the order of the table's rows does not matter.
    block = to_numpy(pc.rank(members.labels)).astype(np.int32)[members.group]
    by_name = np.argsort(block, kind="stable")
    chosen = strongest(members.vertex[by_name], members.strength[by_name], graph.adjacency.vertices)
    blocks = np.append(block[by_name], np.int32(0))[chosen]

    def nodes_among(vertices: Ints) -> str:
        if graph.adjacency.kind == "directed":
            vertices = vertices % graph.adjacency.shape[0]
        return counted(len(np.unique(vertices)), "node")

    notes = list(members.notes)
    if len(several := members.vertex[blocks[members.vertex] != block]):
        notes.append(
            f"--blocks has {nodes_among(several)} in several groups. Such a node counts in its strongest, "
            "or among equals in the first by name."
        )
    if len(left_out := np.flatnonzero(blocks == 0)):
        notes.append(f"--blocks leaves out {nodes_among(left_out)}. Those left out form one block.")
    return blocks, notes
