"""Seeded random graphs in which every node has one planted group."""

import numpy as np

from benchmarks.planted import draw, power_law_weights


def planted_blocks(kind, nodes, edges, groups, mixing, seed, partners=(0,), even=False):
    """The two columns of end points, which may repeat a pair, and each side's groups.

    A share `mixing` of the edges is placed without regard to groups. The rest go from group k to a group
    k + p, for p among `partners`: (0,) is assortative. Degrees follow a power law unless they are `even`.
    A bipartite graph has 60% of the nodes as rows.
    """
    rng = np.random.default_rng(seed)
    shape = (nodes * 6 // 10, nodes - nodes * 6 // 10) if kind == "bipartite" else (nodes, nodes)
    truth = [rng.permutation(side) % groups for side in shape]
    weights = [np.ones(side) if even else power_law_weights(side, rng) for side in shape]
    if kind == "undirected":
        truth[1], weights[1] = truth[0], weights[0]
    sources, targets = (draw(side, edges, rng) for side in weights)
    planted = np.arange(round(edges * mixing), edges)
    wanted = (truth[0][sources[planted]] + rng.choice(partners, len(planted))) % groups
    by_group = np.split(
        planted[np.argsort(wanted, kind="stable")], np.bincount(wanted, minlength=groups).cumsum()
    )
    for group in range(groups):
        members = np.flatnonzero(truth[1] == group)
        targets[by_group[group]] = members[draw(weights[1][members], len(by_group[group]), rng)]
    return sources, targets, truth[: 1 if kind == "undirected" else 2]
