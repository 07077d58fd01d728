import networkx as nx
import numpy as np
import pytest
from scipy.special import xlogy

import tightknit as tk
from tests.maxent.dense import KINDS, PRIORS, all_cells, from_matrix, probabilities, random_graph
from tightknit.maxent.absorb import absorb_groups
from tightknit.maxent.cells import NOTHING_ABSORBED
from tightknit.maxent.fit import fit_beliefs
from tightknit.mining.exact import search
from tightknit.mining.exact.search import prove_best
from tightknit.mining.score import coding_for, score
from tightknit.runtime.threads import SERIAL, Threads

NONE = np.empty(0, np.int32)


def every_score(graph, fitted, absorbed, coding):
    """For each set of vertices, as the bits of its index: its score, and whether its edges connect it."""
    sets = np.arange(1 << graph.vertices)
    has = [(sets >> vertex & 1).astype(bool) for vertex in range(graph.vertices)]
    cells, edges, expected, surprisal = np.zeros((4, len(sets)))
    for u, v, linked, p in zip(*all_cells(graph), probabilities(graph, fitted, absorbed), strict=True):
        both = has[u] & has[v]
        cells += both
        edges += both & linked
        expected += both * p
        surprisal -= both * np.log(p if linked else 1)
    with np.errstate(all="ignore"):
        gaps = cells - edges
        nats = xlogy(edges, edges / expected) + xlogy(gaps, gaps / (cells - expected))
    nats = np.where(edges == cells, surprisal, 0) if coding.cliques else np.where(edges > expected, nats, 0)
    rows = sum(has[: graph.shape[0]])
    length = coding.base + rows * coding.row + (sum(has) - rows) * coding.column
    reached = sets & -sets
    for _ in range(graph.vertices):
        for u, v in zip(*graph.pairs(), strict=True):
            pair = 1 << int(u) | 1 << int(v)
            reached |= np.where(reached & pair, sets & pair, 0)
    return nats / length, reached == sets


def check_against_brute_force(graph, fitted, absorbed, coding):
    scores, connected = every_score(graph, fitted, absorbed, coding)
    proof = prove_best(graph, fitted, absorbed, coding, NONE, 600, SERIAL)
    best, found = scores[connected].max(), np.sum(1 << proof.vertices.astype(int))
    assert proof.proven
    assert connected[found]
    assert (scores[found], proof.upper_bound) == pytest.approx((best, best), rel=1e-8, abs=2e-8)
    return proof.vertices


def check_random_case(kind, seed):
    rng = np.random.default_rng(seed)
    nodes = {"undirected": 13, "directed": 7, "bipartite": 8}[kind]
    graph = random_graph(kind, nodes, seed, rng.uniform(0.1, 0.6), rng.choice([0.2, 1.0]))
    blocks = rng.integers(0, 2, graph.vertices) if rng.random() < 0.3 else None
    fitted, absorbed = fit_beliefs(graph, SERIAL, PRIORS[seed % 3], blocks), NOTHING_ABSORBED
    coding = coding_for(graph, rng.choice([0.01, 0.1, 0.3, 0.45]), cliques=seed % 4 == 3)
    for _ in range(3):
        group = check_against_brute_force(graph, fitted, absorbed, coding)
        absorbed = absorb_groups(graph, fitted, absorbed, [group])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(24))
def test_three_groups_in_a_row_equal_brute_force(kind, seed):
    check_random_case(kind, seed)
