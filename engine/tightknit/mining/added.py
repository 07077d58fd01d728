"""The edges that a graph has gained since an earlier version of it."""

import numpy as np

from tightknit.arrays import Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.graph.build import from_pairs
from tightknit.graph.graph import GraphData
from tightknit.graph.store import reachable
from tightknit.mining.added_kernels import unmatched_edges
from tightknit.runtime.mapreduce import Runtime
from tightknit.runtime.threads import SERIAL


def added_edges(today: GraphData, earlier: GraphData, runtime: Runtime) -> Adjacency:
    """An adjacency over today's vertices. Both graphs are of one kind; their nodes match by id."""
    now, then = today.adjacency, earlier.adjacency
    was = [earlier.find(today.names_of(side).ids, side) for side in range(len(now.sides))]
    # A cluster's workers need not see the earlier result.
    here = SERIAL if runtime.remote else runtime
    parts = here.map(_added_in, now.partitions(0), now, then, np.concatenate(was, dtype=np.int32))
    lower, higher = np.concatenate(parts).T
    return reachable(from_pairs(now.kind, now.shape, lower, higher - now.column_offset), runtime)


def _added_in(vertices: range, now: Adjacency, then: Adjacency, was: Ints) -> Ints:
    edges = np.empty((now.indptr[vertices.stop] - now.indptr[vertices.start], 2), np.int32)
    lists = now.indptr, now.indices(vertices), then.indptr, then.indices(then.sides[0])
    return edges[: unmatched_edges(vertices.start, vertices.stop, *lists, was, edges)].copy()
