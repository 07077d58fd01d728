"""Small graphs as dense matrices, and a slow, plain fit to check the fast one against."""

import numpy as np
from scipy.optimize import linprog
from scipy.special import expit

from tightknit.graph.build import from_pairs
from tightknit.maxent.cells import NOTHING_ABSORBED, pair_logits

KINDS = ["undirected", "directed", "bipartite"]
PRIORS = ["density", "degree", "assortativity"]


def from_matrix(kind, matrix, partition_size=None):
    return from_pairs(kind, matrix.shape, *np.nonzero(matrix), partition_size)


def random_graph(kind, nodes, seed, density=0.25, spread=1.0):
    """Uneven degrees, so that small graphs often have infinite multipliers."""
    rng = np.random.default_rng(seed)
    columns = max(2, nodes - 3) if kind == "bipartite" else nodes
    a, b = rng.normal(0, spread, nodes), rng.normal(0, spread, columns)
    chance = expit(np.log(density / (1 - density)) + a[:, None] + (a if kind == "undirected" else b))
    matrix = rng.random(chance.shape) < chance
    matrix[0, 1] = True
    return from_matrix(kind, np.triu(matrix, 1) if kind == "undirected" else matrix)


def all_cells(adjacency):
    """Both vertices of every cell, and whether it is an edge."""
    rows, columns = np.indices(adjacency.shape).reshape(2, -1)
    keep = {"undirected": rows < columns, "directed": rows != columns, "bipartite": rows >= 0}[adjacency.kind]
    u, v = rows[keep].astype(np.int32), (columns[keep] + adjacency.column_offset).astype(np.int32)
    lower, higher = adjacency.pairs()
    return u, v, np.isin(u.astype(np.int64) << 32 | v, lower.astype(np.int64) << 32 | higher)


def probabilities(adjacency, fitted, absorbed=NOTHING_ABSORBED):
    return expit(pair_logits(fitted, absorbed, *all_cells(adjacency)[:2]))


def features(adjacency, prior, blocks=None):
    """One row for each constraint, one column for each cell."""
    u, v, _ = all_cells(adjacency)
    rows = [np.ones(len(u))]
    if prior != "density":
        rows += [(u == vertex) | (v == vertex) for vertex in range(adjacency.vertices)]
    if prior == "assortativity":
        rows.append(adjacency.degrees[u] * adjacency.degrees[v])
    if blocks is not None:
        ends = np.stack([blocks[u], blocks[v]])
        pair = np.unique(ends if adjacency.two_sided else np.sort(ends, 0), axis=1, return_inverse=True)[1]
        rows += [pair.ravel() == each for each in range(pair.max() + 1)]
    return np.array(rows, float)


def constraint_error(adjacency, fitted, prior, blocks=None):
    matrix = features(adjacency, prior, blocks)
    observed = matrix @ all_cells(adjacency)[2]
    return np.max(np.abs(matrix @ probabilities(adjacency, fitted) - observed) / np.maximum(1, observed))


def free_cells(matrix, edges):
    """The cells that can move off their observed value while all constraints hold, by linear programming."""
    count = len(edges)
    inward = matrix * np.where(edges, -1, 1)
    bounds = [(0, 1)] * count + [(0, None)] * count
    cost = np.append(-np.ones(count), np.zeros(count))
    moved = linprog(cost, A_eq=np.hstack([inward, inward]), b_eq=np.zeros(len(matrix)), bounds=bounds).x
    return moved[:count] > 0.5


def reference_fit(adjacency, prior, blocks=None):
    """Each cell's probability, by Newton's method on the free cells with the whole Hessian."""
    edges, matrix = all_cells(adjacency)[2], features(adjacency, prior, blocks)
    free = free_cells(matrix, edges)
    matrix, logits = matrix[:, free] / np.maximum(1, matrix.max(1, keepdims=True)), np.zeros(free.sum())
    for _ in range(500 if free.any() else 0):
        p = expit(logits)
        step = np.linalg.lstsq(matrix * p * (1 - p) @ matrix.T, matrix @ (edges[free] - p), 1e-13)[0] @ matrix
        logits += step / max(1, np.abs(step).max() / 2)
        if np.abs(step).max() < 1e-10:
            break
    result = edges.astype(float)
    result[free] = expit(logits)
    return result, free
