"""Sets of groups, which may overlap, and what two such sets share."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from tightknit.arrays import Flags, Floats, Ints
from tightknit.graph.graph import GraphData
from tightknit.results.members import member_vertices
from tightknit.storage.columns import to_numpy


@dataclass(frozen=True)
class Family:
    """Groups as memberships. A vertex of -1 is a node that is not in the graph."""

    ids: Ints
    sizes: Ints
    places: Ints
    """Each membership's group, as a place in `ids`."""
    vertices: Ints

    @classmethod
    def of(cls, groups: Ints, vertices: Ints) -> "Family":
        ids, sizes = np.unique(groups, return_counts=True)
        return cls(ids, sizes, np.searchsorted(ids, groups), vertices)

    @classmethod
    def in_table(cls, graph: GraphData, members: pa.Table) -> "Family":
        return cls.of(to_numpy(members["group"]), member_vertices(graph, members))

    def only(self, memberships: Flags) -> "Family":
        """Some of the memberships, while the groups keep their places and their full sizes."""
        return Family(self.ids, self.sizes, self.places[memberships], self.vertices[memberships])


def overlaps(one: Family, other: Family) -> tuple[Ints, Ints, Ints]:
    """Every pair of groups that share members: the place of each, and how many they share."""
    from scipy.sparse import csr_array

    width = 1 + max(family.vertices.max(initial=0) for family in (one, other))
    left, right = (
        csr_array(
            (np.ones(len(present.places), np.int32), (present.places, present.vertices)),
            shape=(len(present.ids), width),
        )
        for present in (family.only(family.vertices >= 0) for family in (one, other))
    )
    shared = (left @ right.T).tocoo()
    return shared.row, shared.col, shared.data


def strongest(vertices: Ints, strength: Floats, count: int) -> Ints:
    """For each of `count` vertices, its strongest membership, the first among equals, or -1."""
    highest = np.full(count, -np.inf)
    np.maximum.at(highest, vertices, strength)
    candidates = np.flatnonzero(strength == highest[vertices])
    first = np.full(count, len(vertices))
    np.minimum.at(first, vertices[candidates], candidates)
    return np.where(first < len(vertices), first, -1)
