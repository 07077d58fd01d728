"""Label propagation without a limit on the labels, for graphs of very many small, tight groups."""

import numpy as np

from tightknit.arrays import Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.runtime.jit import kernel
from tightknit.runtime.mapreduce import Runtime
from tightknit.runtime.prefetch import prefetch
from tightknit.runtime.streams import uniform

_MOST_PASSES = 12
_SETTLED = 0.01
_WAVES = 4
_AHEAD = 24


def neighbour_labels(graph: Adjacency, rng: np.random.Generator, runtime: Runtime) -> Ints:
    """Each vertex starts on its own, and takes a neighbour's label where that raises modularity."""
    labels = np.arange(graph.vertices, dtype=np.int32)
    # Neighbours that move at the same time may only swap labels, so few partitions move at once.
    waves = [
        graph.partitions(side)[wave::_WAVES] for side in range(len(graph.sides)) for wave in range(_WAVES)
    ]
    volumes = np.bincount(labels, graph.degrees, graph.vertices)
    for _ in range(_MOST_PASSES):
        moved = 0
        for wave in waves:
            key = rng.integers(2**63, dtype=np.uint64)
            for part, found in zip(wave, runtime.map(_move, wave, graph, labels, volumes, key), strict=True):
                movers = np.flatnonzero(found != labels[part.start : part.stop])
                degrees = graph.degrees[movers + part.start].astype(np.float64)
                np.subtract.at(volumes, labels[movers + part.start], degrees)
                np.add.at(volumes, found[movers], degrees)
                labels[part.start : part.stop] = found
                moved += len(movers)
        if moved <= _SETTLED * graph.vertices:
            break
    return labels


def _move(part: range, graph: Adjacency, labels: Ints, volumes: Ints, key: np.uint64) -> Ints:
    votes = np.zeros(graph.vertices, np.int32)
    return _propagate(graph.indptr, graph.indices(part), part.start, part.stop, labels, volumes, votes, key)


@kernel
def _propagate(
    indptr: Ints,
    neighbours: Ints,
    first: int,
    stop: int,
    labels: Ints,
    volumes: Ints,
    votes: Ints,
    key: np.uint64,
) -> Ints:
    found = labels[first:stop].copy()
    met = np.empty(len(labels), np.int32)
    for vertex in range(first, stop):
        count, own, degree = 0, found[vertex - first], indptr[vertex + 1] - indptr[vertex]
        for entry in range(indptr[vertex], indptr[vertex + 1]):
            prefetch(labels, neighbours[min(entry + _AHEAD, indptr[stop] - 1)])
            other = neighbours[entry]
            label = found[other - first] if first <= other < stop else labels[other]
            met[count] = label
            count += votes[label] == 0
            votes[label] += 1
        best, share = -np.inf, degree / indptr[-1]
        for at in range(count):
            label = met[at]
            rest = volumes[label] - (degree if label == own else 0)
            gain = votes[label] - share * rest + 0.01 * uniform(key, vertex * 65537 + label)
            votes[label] = 0
            if gain > best:
                best, found[vertex - first] = gain, label
    return found
