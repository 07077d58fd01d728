"""The verb `background`: what the beliefs lead one to expect of a graph."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from tightknit.api.beliefs import build_background, read_beliefs
from tightknit.api.graph import Graph
from tightknit.api.options.beliefs import BackgroundOptions
from tightknit.api.session import open_session
from tightknit.arrays import Floats, Ints
from tightknit.errors import InputError
from tightknit.graph.graph import GraphData
from tightknit.maxent.absorb import absorb_groups
from tightknit.maxent.cells import Absorbed, Fitted, pair_logits, probabilities
from tightknit.maxent.sample import sample
from tightknit.maxent.tally import tally
from tightknit.mining.score import Score, coding_for, score
from tightknit.runtime.progress import note

if TYPE_CHECKING:
    import pandas as pd

Ids = Iterable[Any]


@dataclass(frozen=True, eq=False, repr=False)
class Background:
    """An immutable maximum-entropy distribution over graphs. `tk.background` fits one.

    A group is given as `nodes`. In a bipartite graph those are its rows, and `columns` are needed too. In
    a directed graph they are its sources, and also its targets unless `columns` names those.
    """

    data: GraphData
    fitted: Fitted
    absorbed: Absorbed
    q: float | None = None
    """The share of nodes expected in a group, which `score` uses. None: min(0.01, 100/n)."""

    @property
    def graph(self) -> Graph:
        """The graph that was fitted."""
        return Graph(self.data)

    def probabilities(self, sources: Ids, targets: Ids) -> Floats:
        """The probability of an edge from each source to the target at the same position; 0 for a loop."""
        rows, columns = self._vertices(sources, 0), self._vertices(targets, 1)
        if len(rows) != len(columns):
            raise InputError(
                f"There are {len(rows):,} sources and {len(columns):,} targets. Give one of each for a pair."
            )
        return probabilities(pair_logits(self.fitted, self.absorbed, rows, columns))

    def score(self, nodes: Ids, columns: Ids | None = None, *, cliques: bool = False) -> Score:
        """The figures that `mine` gives a group, for any set of nodes, connected or not."""
        adjacency = self.data.adjacency
        coding = coding_for(adjacency, self.q, cliques)
        return score(adjacency, self.fitted, self.absorbed, coding, self._group(nodes, columns))

    def explain(self, nodes: Ids, columns: Ids | None = None) -> "pd.DataFrame":
        """Each member's edges inside the group, observed and expected, the largest excess first."""
        import pandas as pd

        vertices = self._group(nodes, columns)
        counted = tally(self.data.adjacency, self.fitted, self.absorbed, vertices)
        side, number = self.data.locate(vertices)
        table = {
            "node": [node for s in (0, 1) for node in self.data.names_of(s).objects(number[side == s])],
            "side": np.array(self.data.side_names)[side],
            "edges": counted.member_edges,
            "expected_edges": counted.member_expected,
        }
        order = np.argsort(counted.member_expected - counted.member_edges, kind="stable")
        return pd.DataFrame(table).iloc[order].reset_index(drop=True)

    def absorb(self, nodes: Ids, columns: Ids | None = None) -> "Background":
        """The background of someone who also knows how many edges this group has."""
        groups = [self._group(nodes, columns)]
        return replace(self, absorbed=absorb_groups(self.data.adjacency, self.fitted, self.absorbed, groups))

    def sample(self, seed: int = 0) -> Graph:
        """A null graph, with all the nodes of the original, also those that draw no edge."""
        seed = BackgroundOptions.parse({"seed": seed}).seed
        adjacency = sample(self.data.adjacency, self.fitted, self.absorbed, seed)
        summary = f"Drew {adjacency.edges:,} edges from a background, with seed {seed}."
        return Graph(GraphData(adjacency, self.data.names, reading={"summary": summary}))

    def __repr__(self) -> str:
        return f"<Background of {self.graph!r}, absorbed groups: {len(self.absorbed.term):,}>"

    def _group(self, nodes: Ids, columns: Ids | None) -> Ints:
        kind, rows = self.data.adjacency.kind, self._vertices(nodes, 0)
        if columns is None and kind == "bipartite":
            raise InputError("A group of a bipartite graph has two sides. Give its rows, then its columns.")
        if columns is not None and kind == "undirected":
            raise InputError("A group of an undirected graph is one set of nodes. Leave `columns` out.")
        others = rows + self.data.adjacency.column_offset if columns is None else self._vertices(columns, 1)
        if not len(rows) or not len(others):
            raise InputError("The group is empty, or one of its sides is. Give at least one node.")
        return np.union1d(rows, others).astype(np.int32)

    def _vertices(self, ids: Ids, side: int) -> Ints:
        given = _as_arrow(ids, as_text=self.data.names_of(side).literals is not None)
        vertices = self.data.find(given, side)
        if (vertices < 0).any():
            what = self.data.side_names[side] if self.data.adjacency.kind == "bipartite" else "node"
            raise InputError(
                f"The graph has no {what} '{given[vertices.argmin()]}'. Check the id; letter case counts."
            )
        return vertices


def background(graph: Any, /, **options: Any) -> Background:
    """Fit the background that `mine` would start from, given the same `prior`, `blocks` and `known`.

    >>> import networkx as nx, tightknit as tk
    >>> believed = tk.background(nx.karate_club_graph(), quiet=True)
    >>> believed.probabilities([0, 11], [33, 12]).round(3)
    array([0.936, 0.007])
    >>> believed.score([0, 1, 2, 3, 7, 13]).edges
    14
    >>> believed.sample(seed=1).nodes
    34
    """
    chosen = BackgroundOptions.parse(options)
    with open_session(chosen) as session:
        data = session.read(graph, chosen)
        beliefs = read_beliefs(data, chosen)
        for sentence in beliefs.notes:
            note(sentence)
        return Background(data, *build_background(beliefs, data.adjacency, session.runtime), chosen.q)


def _as_arrow(ids: Ids, as_text: bool) -> pa.Array:
    """Ids of mixed types, and tuples, match by their text."""
    if isinstance(ids, str) or not isinstance(ids, Iterable):
        ids = [ids]
    elif not hasattr(ids, "__array__"):
        ids = list(ids)
    if not as_text:
        try:
            array = pa.array(ids)
        except (pa.ArrowException, OverflowError):
            pass
        else:
            if not pa.types.is_nested(array.type):
                return array
    return pa.array([str(each) for each in ids], pa.large_string())
