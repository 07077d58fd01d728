"""Seeded random graphs with overlapping groups."""

import numpy as np

from benchmarks.planted import draw, power_law_weights


def planted_overlaps(kind, nodes, edges, groups, seed, overlap=0.3, noise=0.1, even=True):
    """Each node is in one group, and a share `overlap` of them in a second one too.

    A share `noise` of the edges ignores the groups. Returns the shape, the two columns of end points,
    which may repeat a pair, and the memberships as (groups, vertices).
    """
    rng = np.random.default_rng(seed)
    shape = (nodes * 6 // 10, nodes - nodes * 6 // 10) if kind == "bipartite" else (nodes, nodes)
    sides = [_side(count, groups, overlap, even, rng) for count in shape[: 1 if kind == "undirected" else 2]]
    stray = int(edges * noise)
    chosen = draw(np.bincount(sides[0][0], minlength=groups).astype(float), edges - stray, rng)
    ends = [
        np.concatenate([_members(*side, chosen, rng), draw(side[2], stray, rng)], dtype=np.int32)
        for side in (sides[0], sides[-1])
    ]
    vertices = [members + at * shape[0] for at, (_, members, _) in enumerate(sides)]
    return shape, *ends, (np.concatenate([side[0] for side in sides]), np.concatenate(vertices))


def _side(count, groups, overlap, even, rng):
    first = rng.permutation(count) % groups
    twice = np.flatnonzero(rng.random(count) < overlap)
    labels = np.concatenate([first, (first[twice] + rng.integers(1, groups, len(twice))) % groups])
    order = np.argsort(labels, kind="stable")
    weights = np.ones(count) if even else power_law_weights(count, rng)
    return labels[order], np.concatenate([np.arange(count), twice])[order], weights


def _members(labels, members, weights, chosen, rng):
    running = np.append(0, np.cumsum(weights[members]))
    bounds = running[np.searchsorted(labels, np.arange(labels[-1] + 2))]
    marks = rng.uniform(bounds[chosen], bounds[chosen + 1])
    return members[np.searchsorted(running, marks, "right") - 1]
