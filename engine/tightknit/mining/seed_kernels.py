"""Where climbs start: a centre, with the vertices that close short cycles through it.

A cycle belongs to its vertex of highest degree, so that hubs cost no more than their edges and stay out
of other vertices' seeds. The cycles are triangles, or four-cycles in a two-sided graph.
"""

import math
from typing import NamedTuple

import numpy as np

from tightknit.arrays import Array, Floats, Ints
from tightknit.maxent.cells import class_logit, memberships, sigmoid, surprisal, with_terms
from tightknit.mining.group_kernels import Terrain
from tightknit.mining.score import description_length, information
from tightknit.runtime.jit import inline, kernel, leaf
from tightknit.runtime.prefetch import prefetch
from tightknit.runtime.streams import branch

SPOKES = 128
"""The most neighbours of a centre that are looked at; also the most vertices opposite it."""
SCANNED = 1024
"""The most entries of a spoke's list that are looked at."""
LARGEST = 2 * SPOKES + 1

_CLAMP = 30.0


class Scratch(NamedTuple):
    marked: Array  # a bit for each vertex, zero between seeds
    counts: Array  # a byte for each vertex, zero between seeds
    spokes: Ints
    seed: Ints


def new_scratch(vertices: int) -> Scratch:
    marked, counts = np.zeros(vertices // 32 + 1, np.uint32), np.zeros(vertices, np.uint8)
    return Scratch(marked, counts, np.empty(SPOKES, np.int32), np.empty(LARGEST, np.int32))


@inline
def _is_below(ranks: Array, vertex: int, centre: int) -> bool:
    below: bool = (ranks[vertex] < ranks[centre]) | ((ranks[vertex] == ranks[centre]) & (vertex < centre))
    return below


@inline
def _scanned(terrain: Terrain, vertex: int) -> slice:
    start = terrain.indptr[vertex]
    return slice(start, min(terrain.indptr[vertex + 1], start + SCANNED))


@inline
def _is_marked(scratch: Scratch, vertex: int) -> int:
    return (scratch.marked[np.uint32(vertex) >> np.uint32(5)] >> np.uint32(vertex & 31)) & np.uint32(1)


@inline
def _flip_marks(scratch: Scratch, vertices: Ints) -> None:
    for vertex in vertices:
        scratch.marked[vertex >> 5] ^= np.uint32(1 << (vertex & 31))


@inline
def _logit(terrain: Terrain, u: int, v: int) -> float:
    fitted, absorbed = terrain.fitted, terrain.absorbed
    logit = class_logit(fitted, fitted.vertex_class[u], fitted.vertex_class[v])
    logit = with_terms(logit, absorbed, memberships(absorbed, u), memberships(absorbed, v))
    # One certain cell must not hide the surprise in the others.
    return max(-_CLAMP, min(logit, 4.0))


@inline
def _pick_spokes(terrain: Terrain, ranks: Array, centre: int, spokes: Ints) -> int:
    """The centre's neighbours of lower degree, or an even sample of them."""
    neighbours = terrain.indices[terrain.indptr[centre] : terrain.indptr[centre + 1]]
    count = 0
    for at in range(0, len(neighbours), 1 + (len(neighbours) - 1) // (2 * SPOKES) if len(neighbours) else 1):
        spokes[count] = neighbours[at]
        count += _is_below(ranks, neighbours[at], centre)
        if count == SPOKES:
            break
    for at in range(count):
        start = terrain.indptr[spokes[at]]
        prefetch(terrain.indices, start)
        prefetch(terrain.indices, start + 15)
    return count


@leaf
def _pick_opposites(terrain: Terrain, ranks: Array, centre: int, spokes: Ints, scratch: Scratch) -> int:
    """Put into the seed the vertices of lower degree that share two spokes with the centre."""
    size = 1
    for spoke in spokes:
        for vertex in terrain.indices[_scanned(terrain, spoke)]:
            scratch.counts[vertex] += 1
            if scratch.counts[vertex] == 2 and size <= SPOKES and _is_below(ranks, vertex, centre):
                scratch.seed[size] = vertex
                size += 1
    for spoke in spokes:
        for vertex in terrain.indices[_scanned(terrain, spoke)]:
            scratch.counts[vertex] = 0
    return size


@leaf
def _gather(terrain: Terrain, ranks: Array, centre: int, scratch: Scratch) -> tuple[int, float]:
    """Fill `scratch.seed`. Return its size and its promise, a quick estimate of its interestingness."""
    spokes = scratch.spokes[: _pick_spokes(terrain, ranks, centre, scratch.spokes)]
    if len(spokes) == 0:
        return 0, 0.0
    two_sided, seed = terrain.fitted.rows > 0, scratch.seed
    seed[0] = centre
    own_side = size = _pick_opposites(terrain, ranks, centre, spokes, scratch) if two_sided else 1
    targets = seed[1:size] if two_sided else spokes
    edges = logits = 0.0
    if len(spokes) > 1 and len(targets):
        _flip_marks(scratch, targets)
        for spoke in spokes:
            neighbours, links = terrain.indices[_scanned(terrain, spoke)], 0
            for vertex in neighbours:
                links += _is_marked(scratch, vertex)
            if links:
                at = 0
                while not _is_marked(scratch, neighbours[at]):
                    at += 1
                # Two spokes meet their edge from both ends. One edge stands for all of a spoke's.
                inner = links if two_sided else links / 2
                edges += 1 + inner
                logits += _logit(terrain, centre, spoke) + inner * _logit(terrain, spoke, neighbours[at])
                seed[size] = spoke
                size += 1
        _flip_marks(scratch, targets)
    if size == own_side:
        seed[1] = spokes[0]
        for spoke in spokes:
            seed[1] = spoke if ranks[spoke] < ranks[seed[1]] else seed[1]
        own_side, size, edges, logits = 1, 2, 1.0, _logit(terrain, centre, seed[1])

    cells = max(edges, own_side * (size - own_side) if two_sided else size * (size - 1) / 2)
    if terrain.coding.cliques:
        nats = edges * math.sqrt(edges / cells) * surprisal(logits / edges)
    else:
        nats = information(cells, edges, cells * sigmoid(logits / edges))
    columns = 0 if not two_sided else own_side if centre >= terrain.fitted.rows else size - own_side
    return size, nats / description_length(terrain.coding, size - columns, columns)


@kernel
def survey(
    terrain: Terrain, ranks: Array, centres: Ints, scratch: Scratch, seeds: Ints
) -> tuple[Floats, Ints, Ints]:
    """Each centre's promise, its family, and, where `seeds` has room, the bounds of its seed in there.

    A family is the least hash of a seed's vertices, so seeds within one group tend to share it.
    """
    promise, family = np.empty(len(centres), np.float32), np.empty(len(centres), np.uint32)
    bounds = np.zeros(len(centres) + 1 if len(seeds) else 1, np.int64)
    for each in range(len(centres)):
        if each + 1 < len(centres):
            for vertex in terrain.indices[_scanned(terrain, centres[each + 1])][: 2 * SPOKES]:
                prefetch(terrain.indptr, vertex)
        size, promise[each] = _gather(terrain, ranks, np.int64(centres[each]), scratch)
        least = ~np.uint64(0)
        for at in range(size):
            least = min(least, branch(np.uint64(0), scratch.seed[at]))
            if len(seeds):
                seeds[bounds[each] + at] = scratch.seed[at]
        family[each] = np.uint32(least)
        if len(seeds):
            bounds[each + 1] = bounds[each] + size
    return promise, family, bounds
