"""Seeded random graphs with known groups, for benchmarks and tests."""

import numpy as np
import pyarrow as pa
import pyarrow.csv


def power_law_weights(nodes, rng, exponent=2.5):
    """Expected degrees, up to a factor, with a power-law tail."""
    return rng.permutation(np.arange(1, nodes + 1) ** (-1 / (exponent - 1)))


def draw(weights, count, rng):
    """`count` nodes, each in proportion to its weight."""
    drawn = np.repeat(
        np.arange(len(weights), dtype=np.int32), rng.multinomial(count, weights / weights.sum())
    )
    rng.shuffle(drawn)
    return drawn


def dense_groups(kind, nodes, edges, groups, seed, sizes=(15, 80), densities=(0.3, 0.9)):
    """A power-law graph with dense groups planted in it.

    Returns the two columns of end points, which may repeat a pair, and each group as (rows, columns).
    A bipartite graph has 60% of the nodes as rows.
    """
    rng = np.random.default_rng(seed)
    shape = (nodes * 6 // 10, nodes - nodes * 6 // 10) if kind == "bipartite" else (nodes, nodes)
    sources, targets, truth = [], [], []
    for _ in range(groups):
        rows, columns = (
            rng.choice(side, rng.integers(sizes[0], sizes[1] + 1), replace=False) for side in shape
        )
        columns = rows if kind == "undirected" else columns
        linked = rng.random((len(rows), len(columns))) < rng.uniform(*densities)
        i, j = np.nonzero(np.triu(linked, 1) if kind == "undirected" else linked)
        sources.append(rows[i])
        targets.append(columns[j])
        truth.append((rows, columns))
    rest = edges - sum(map(len, sources))
    row_weights = power_law_weights(shape[0], rng)
    column_weights = row_weights if kind == "undirected" else power_law_weights(shape[1], rng)
    order = rng.permutation(edges)
    sources = np.concatenate([*sources, draw(row_weights, rest, rng)], dtype=np.int32)[order]
    targets = np.concatenate([*targets, draw(column_weights, rest, rng)], dtype=np.int32)[order]
    return sources, targets, truth


def groups_in_blocks(kind, blocks, size, density, groups, seed, side=20):
    """Blocks of `size` consecutive nodes, the first `groups` of which each hide a clique of `side` a side."""
    rng = np.random.default_rng(seed)
    pairs, truth = [rng.integers(blocks * size, size=(2, blocks * size))], []
    for block in range(blocks):
        linked = rng.random((size, size)) < density
        if block < groups:
            rows, columns = (rng.choice(size, side, replace=False) for _ in range(2))
            columns = rows if kind == "undirected" else columns
            linked[np.ix_(rows, columns)] = True
            truth.append((rows + block * size, columns + block * size))
        pairs.append(
            np.array(np.nonzero(np.triu(linked, 1) if kind == "undirected" else linked)) + block * size
        )
    return *np.concatenate(pairs, axis=1), truth


def write_edges(path, sources, targets):
    """A headerless edge list with spaces, which every peer reads too."""
    options = pa.csv.WriteOptions(include_header=False, delimiter=" ", quoting_style="none")
    pa.csv.write_csv(pa.table({"source": sources, "target": targets}), path, options)


def recovery(members, truth):
    """For each planted (rows, columns), its best Jaccard index with a group in the table of members."""
    found = [set(zip(group["side"], group["node"], strict=True)) for _, group in members.groupby("group")]
    sides = ("node",) if set(members["side"]) == {"node"} else ("row", "column")
    planted = [
        {(side, node) for side, nodes in zip(sides, both, strict=False) for node in nodes} for both in truth
    ]
    return np.array(
        [max((len(one & other) / len(one | other) for other in found), default=0) for one in planted]
    )
