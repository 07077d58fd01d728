"""Draw a graph from the background, in time that grows with its edges and not with its cells."""

import numpy as np

from tightknit.arrays import Array, Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.graph.build import from_pairs
from tightknit.maxent.cells import Absorbed, Fitted
from tightknit.maxent.sample_kernels import draw_cells
from tightknit.maxent.tally_kernels import kinds_of
from tightknit.runtime.streams import stream_key

_STRIP_WIDTH = 0.25  # in logits; narrower strips waste fewer draws, but there are more of them


def sample(adjacency: Adjacency, fitted: Fitted, absorbed: Absorbed, seed: int) -> Adjacency:
    """A graph on the same vertices in which each cell is an edge with its probability."""
    everyone = np.arange(adjacency.vertices, dtype=np.int32)
    drawn = [_draw(fitted, absorbed, -1, everyone, seed, adjacency.edges)]
    members = absorbed.vertex[np.argsort(absorbed.group, kind="stable")]
    for group, vertices in enumerate(np.split(members, np.cumsum(np.bincount(absorbed.group)))[:-1]):
        drawn.append(_draw(fitted, absorbed, group, vertices, seed, 32 * len(vertices)))
    rows, columns = np.concatenate(drawn).T
    return from_pairs(adjacency.kind, adjacency.shape, rows, columns - adjacency.column_offset)


def _draw(fitted: Fitted, absorbed: Absorbed, owner: int, vertices: Ints, seed: int, guess: int) -> Ints:
    """Order the vertices in bands, within which only the multiplier differs, and cut those in strips."""
    classes = fitted.vertex_class[vertices]
    multiplier = fitted.multiplier[classes]
    alike: list[Array] = [fitted.block[classes], vertices >= fitted.rows]
    if fitted.omega:
        alike.insert(0, fitted.degree[classes])
    if owner >= 0:
        classless = fitted._replace(vertex_class=np.zeros(vertices.max() + 1, np.int32))
        alike.insert(0, kinds_of(classless, absorbed, vertices))
    order = np.lexsort((-multiplier, *alike))
    new_band = np.any([np.diff(key[order]) != 0 for key in alike], axis=0)
    new_strip = new_band | (np.diff(multiplier[order] // _STRIP_WIDTH) != 0)
    bands, strips = (np.flatnonzero(np.r_[True, new, True]) for new in (new_band, new_strip))

    layout = (vertices[order], classes[order], bands, strips, stream_key(seed, owner + 1))
    edges = np.empty((guess + guess // 8, 2), np.int32)
    while (count := draw_cells(fitted, absorbed, owner, *layout, edges)) > len(edges):
        edges = np.empty((count, 2), np.int32)
    return edges[:count]
