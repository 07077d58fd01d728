"""Where climbs start: a centre, with the vertices that close short cycles through it.

A cycle belongs to its vertex of highest degree, so that hubs cost no more than their edges and stay out
of other vertices' seeds. The cycles are triangles, or four-cycles in a two-sided graph.
"""

import math
from typing import NamedTuple

import numpy as np

from tightknit.arrays import Array, Floats, Ints, wide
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
_THINNINGS = 3
_THINNED_FROM = 8
_DENSE_ENOUGH = 0.7


class Scratch(NamedTuple):
    marked: Array  # a bit for each vertex, zero between seeds
    counts: Array  # a byte for each vertex, zero between seeds
    reached: Ints  # how many vertices share at least so many spokes
    spokes: Ints
    links: Ints  # for each spoke
    opposites: Ints
    seed: Ints


def new_scratch(vertices: int) -> Scratch:
    marked, counts = np.zeros(vertices // 32 + 1, np.uint32), np.zeros(vertices, np.uint8)
    return Scratch(marked, counts, *(np.zeros(LARGEST, np.int32) for _ in range(5)))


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
    return wide((scratch.marked[np.uint32(vertex) >> np.uint32(5)] >> np.uint32(vertex & 31)) & np.uint32(1))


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
    return count


@leaf
def _pick_opposites(
    terrain: Terrain, ranks: Array, centre: int, spokes: Ints, most: int, scratch: Scratch
) -> int:
    """List the vertices of lower degree that share two spokes with the centre, or the `most` best."""
    counts, reached = scratch.counts, scratch.reached
    for shared in range(len(spokes) + 2):
        reached[shared] = 0
    for spoke in spokes:
        for vertex in terrain.indices[_scanned(terrain, spoke)]:
            counts[vertex] += 1
            if counts[vertex] > 1:
                reached[counts[vertex]] += 1
    least, size = 2, 0
    # The centre shares all the spokes.
    while least < len(spokes) and reached[least] > most + 1 and reached[least + 1] > 2:
        least += 1
    for spoke in spokes:
        for vertex in terrain.indices[_scanned(terrain, spoke)]:
            if counts[vertex] >= least and size < SPOKES and _is_below(ranks, vertex, centre):
                scratch.opposites[size] = vertex
                size += 1
            counts[vertex] = 0
    return size


@leaf
def _close_cycles(
    terrain: Terrain, centre: int, spokes: Ints, targets: Ints, scratch: Scratch
) -> tuple[int, float, float]:
    """Move the spokes that link to targets to the front. Return their count, edges and sum of logits."""
    kept, edges, logits = 0, 0.0, 0.0
    _flip_marks(scratch, targets)
    for at in range(len(spokes)):
        spoke = spokes[at]
        neighbours, links = terrain.indices[_scanned(terrain, spoke)], 0
        for vertex in neighbours:
            links += _is_marked(scratch, vertex)
        if links:
            first = 0
            while not _is_marked(scratch, neighbours[first]):
                first += 1
            # Two spokes meet their edge from both ends. One edge stands for all of a spoke's.
            inner = links if terrain.fitted.rows else links / 2
            edges += 1 + inner
            logits += _logit(terrain, centre, spoke) + inner * _logit(terrain, spoke, neighbours[first])
            spokes[at], spokes[kept], scratch.links[kept] = spokes[kept], spoke, links
            kept += 1
    _flip_marks(scratch, targets)
    return kept, edges, logits


@inline
def _cells(terrain: Terrain, own_side: int, spokes: int) -> float:
    return own_side * spokes if terrain.fitted.rows else spokes * (spokes + 1) / 2


@leaf
def _promise(terrain: Terrain, centre: int, own_side: int, spokes: int, edges: float, logits: float) -> float:
    """A quick estimate of a seed's interestingness."""
    cells, rows = max(edges, _cells(terrain, own_side, spokes)), terrain.fitted.rows
    if terrain.coding.cliques:
        nats = edges * math.sqrt(edges / cells) * surprisal(logits / edges)
    else:
        nats = information(cells, edges, cells * sigmoid(logits / edges))
    columns = 0 if not rows else own_side if centre >= rows else spokes
    return nats / description_length(terrain.coding, own_side + spokes - columns, columns)


@leaf
def _gather(terrain: Terrain, ranks: Array, centre: int, scratch: Scratch) -> tuple[int, float]:
    """Fill `scratch.seed`. Return its size and its promise."""
    count, seed = _pick_spokes(terrain, ranks, centre, scratch.spokes), scratch.seed
    if count == 0:
        return 0, 0.0
    seed[0], seed[1] = centre, scratch.spokes[0]
    for spoke in scratch.spokes[:count]:
        seed[1] = spoke if ranks[spoke] < ranks[seed[1]] else seed[1]
    size, best, opposites = 2, -1.0, 2 * SPOKES
    # Within a dense region every spoke closes cycles, and a group there shows only among the best linked.
    for _ in range(_THINNINGS + 1 if count > 1 else 0):
        spokes = scratch.spokes[:count]
        two_sided = terrain.fitted.rows > 0
        opposites = (
            _pick_opposites(terrain, ranks, centre, spokes, opposites // 2, scratch) if two_sided else 0
        )
        if two_sided and not opposites:
            break
        targets = scratch.opposites[:opposites] if two_sided else spokes
        kept, edges, logits = _close_cycles(terrain, centre, spokes, targets, scratch)
        if not kept:
            break
        promise = _promise(terrain, centre, opposites + 1, kept, edges, logits)
        if promise > best:
            size, best = 1 + opposites + kept, promise
            for at in range(opposites + kept):
                seed[1 + at] = scratch.opposites[at] if at < opposites else spokes[at - opposites]
        mean_links = (edges - kept) / kept * (1 if two_sided else 2)
        if (
            kept < _THINNED_FROM
            or mean_links < 1.5
            or edges > _DENSE_ENOUGH * _cells(terrain, opposites + 1, kept)
        ):
            break
        count = 0
        for at in range(kept):
            spokes[count] = spokes[at]
            count += scratch.links[at] > mean_links
    if best < 0:
        best = _promise(terrain, centre, wide(1), wide(1), 1.0, _logit(terrain, centre, seed[1]))
    return size, best


@inline
def _look_ahead(terrain: Terrain, ranks: Array, centres: Ints, each: int) -> None:
    """Ask for the next centres' spokes in two steps, since where a list lies must be looked up first."""
    if each + 2 < len(centres):
        for vertex in terrain.indices[_scanned(terrain, centres[each + 2])][:SPOKES]:
            prefetch(ranks, vertex)
            prefetch(terrain.indptr, vertex)
        centre = centres[each + 1]
        for vertex in terrain.indices[_scanned(terrain, centre)][:SPOKES]:
            if ranks[vertex] <= ranks[centre]:
                prefetch(terrain.indices, terrain.indptr[vertex])
                prefetch(terrain.indices, terrain.indptr[vertex + 1] - 1)
                prefetch(terrain.fitted.vertex_class, vertex)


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
        _look_ahead(terrain, ranks, centres, each)
        size, promise[each] = _gather(terrain, ranks, wide(centres[each]), scratch)
        least = ~np.uint64(0)
        for at in range(size):
            least = min(least, branch(np.uint64(0), scratch.seed[at]))
            if len(seeds):
                seeds[bounds[each] + at] = scratch.seed[at]
        family[each] = np.uint32(least)
        if len(seeds):
            bounds[each + 1] = bounds[each] + size
    return promise, family, bounds
