"""A chain's first counts: one on each edge, in the cluster of one of its ends."""

import numpy as np

from tightknit.arrays import Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.models.epm.counts import Filling
from tightknit.models.epm.tiles import Dealing, Tile
from tightknit.runtime.jit import kernel
from tightknit.runtime.mapreduce import Runtime
from tightknit.runtime.prefetch import prefetch
from tightknit.runtime.streams import uniform

_MOST_PASSES = 20
_SETTLED = 0.01
_WAVES = 4
_AHEAD = 24


def clusters(graph: Adjacency, given: Ints | None, rng: np.random.Generator, runtime: Runtime) -> Ints:
    """Propagate labels while modularity rises. Vertices without a `given` group start on their own."""
    labels = np.arange(graph.vertices, dtype=np.int32)
    if given is not None:
        founders = np.zeros(given.max() + 2, np.int32)
        founders[given] = labels
        labels = np.where(given >= 0, founders[given], labels)
    # Neighbours that move at the same time may only swap labels, so few partitions move at once.
    waves = [
        graph.partitions(side)[wave::_WAVES] for side in range(len(graph.sides)) for wave in range(_WAVES)
    ]
    volumes = np.bincount(labels, graph.degrees, graph.vertices)
    for _ in range(_MOST_PASSES if given is None else 1):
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
    return np.cumsum(volumes > 0, dtype=np.int32)[labels] - 1


def first_fillings(
    tiles: list[Tile], dealing: Dealing, labels: Ints, rng: np.random.Generator
) -> list[Filling]:
    by_seat = np.zeros(dealing.blocks * dealing.places, np.int32)
    by_seat[dealing.positions()] = labels
    fillings = []
    for (owners, others, edges), pair in zip(tiles, dealing.pairs, strict=True):
        ends = np.where(rng.integers(2, size=edges, dtype=np.bool_), owners[:edges], others[:edges])
        counts = np.zeros(len(owners), np.uint8)
        counts[:edges] = 1
        fillings.append(Filling(counts, by_seat.reshape(dealing.blocks, -1)[list(pair)].ravel()[ends]))
    return fillings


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
