"""Graphs of awkward shapes, which nothing was tuned to. Each maker gives the two columns of end points."""

import numpy as np

from benchmarks.planted import draw, power_law_weights


def heavy_hubs(edges, rng):
    weights = power_law_weights(edges // 10, rng, exponent=1.8)
    return draw(weights, edges, rng), draw(weights, edges, rng)


def dense_core(edges, rng):
    """Half the edges within a core of density about 0.4."""
    core, half = int((2 * edges) ** 0.5), edges // 2
    return tuple(np.r_[rng.integers(core, size=half), rng.integers(edges // 10, size=half)] for _ in range(2))


def large_blocks(edges, rng):
    """Twenty blocks, which hold 80% of the edges."""
    size = edges // 200
    sources = rng.integers(20 * size, size=edges)
    within = sources // size * size + rng.integers(size, size=edges)
    return sources, np.where(rng.random(edges) < 0.8, within, rng.integers(20 * size, size=edges))


def small_components(edges, rng):
    sources = rng.integers(edges // 3, size=edges)
    return sources, sources // 8 * 8 + rng.integers(8, size=edges)


def lattice(edges, rng):
    width = int((edges / 2) ** 0.5)
    nodes = np.arange(edges // 2)
    return np.r_[nodes, nodes], np.r_[nodes + 1, nodes + width]


def unequal_sides(edges, rng):
    return rng.integers(edges // 5, size=edges), draw(power_law_weights(200, rng), edges, rng)


def long_names(edges, rng):
    """The large blocks, with ids of some 200 characters that differ only near their ends."""
    ends = large_blocks(edges, rng)
    stem = "https://example.org/" + "département/" * 14
    names = np.array([f"{stem}{number}/index.html" for number in rng.permutation(edges // 10)], object)
    return names[ends[0]], names[ends[1]]


SHAPES = {
    heavy_hubs: "undirected",
    dense_core: "undirected",
    large_blocks: "undirected",
    small_components: "undirected",
    lattice: "undirected",
    unequal_sides: "bipartite",
    long_names: "undirected",
}
