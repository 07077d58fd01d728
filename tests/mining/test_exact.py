from itertools import count
from types import SimpleNamespace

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
from tightknit.runtime.opening import open_runtime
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
    if seed % 5 == 4:
        coding = coding._replace(base=30.0)  # as in a large graph, where unconnected sets score well
    for _ in range(3):
        group = check_against_brute_force(graph, fitted, absorbed, coding)
        absorbed = absorb_groups(graph, fitted, absorbed, [group])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(24))
def test_three_groups_in_a_row_equal_brute_force(kind, seed):
    check_random_case(kind, seed)


@pytest.mark.parametrize("connector", [2, 3])
def test_a_group_that_needs_members_which_only_connect_it(connector):
    """Where starting a description is dear, two cliques score best together, so a path must join them."""
    barbell = nx.barbell_graph(5, connector)
    small = from_matrix("undirected", nx.to_numpy_array(barbell))
    barbell.add_nodes_from(range(len(barbell), 400))
    fitted = fit_beliefs(from_matrix("undirected", nx.to_numpy_array(barbell)), SERIAL, "density")
    coding = coding_for(small)._replace(base=200.0, row=30.0, column=30.0)
    scores, connected = every_score(small, fitted, NOTHING_ABSORBED, coding)
    assert not connected[scores.argmax()]
    assert len(check_against_brute_force(small, fitted, NOTHING_ABSORBED, coding)) == 10 + connector


@pytest.mark.parametrize("seconds", [0, 1, 4, 12])
def test_a_search_that_runs_out_of_time_still_bounds_the_optimum(seconds, monkeypatch):
    graph = random_graph("undirected", 40, seed=1)
    problem = graph, fit_beliefs(graph, SERIAL), NOTHING_ABSORBED, coding_for(graph)
    optimum, edge = prove_best(*problem, NONE, 600, SERIAL), np.array(graph.pairs())[:, 0]
    # Each look at this clock takes a second, and each round does little.
    monkeypatch.setattr(search, "time", SimpleNamespace(monotonic=count().__next__))
    monkeypatch.setattr(search, "_WORK_A_TASK", 10_000)
    proof = prove_best(*problem, edge, seconds, SERIAL)
    assert not proof.proven
    found = score(*problem, proof.vertices).interestingness
    assert score(*problem, edge).interestingness <= found <= optimum.upper_bound < proof.upper_bound


def test_the_last_of_the_time_brings_the_bound_down(monkeypatch):
    graph = random_graph("undirected", 40, seed=1)
    problem = graph, fit_beliefs(graph, SERIAL), NOTHING_ABSORBED, coding_for(graph)
    optimum = prove_best(*problem, NONE, 600, SERIAL)
    monkeypatch.setattr(search, "time", SimpleNamespace(monotonic=count().__next__))
    monkeypatch.setattr(search, "_SHARE_FOR_PROOF", 0.0)
    proofs = [prove_best(*problem, optimum.vertices, seconds, SERIAL) for seconds in (0, 3, 6, 10_000)]
    bounds = [proof.upper_bound for proof in proofs]
    assert bounds[0] > bounds[1] > bounds[2] > bounds[3] == pytest.approx(optimum.upper_bound)
    assert [proof.proven for proof in proofs] == [False, False, False, True]


def test_ties_fall_alike_on_any_number_of_workers(client, tmp_path):
    graph = from_matrix("undirected", nx.to_numpy_array(nx.ring_of_cliques(8, 4)))
    problem = graph, fit_beliefs(graph, SERIAL, "density"), NOTHING_ABSORBED, coding_for(graph)
    with open_runtime(client, None, str(tmp_path)) as cluster:
        found = [prove_best(*problem, NONE, 600, each).vertices for each in (SERIAL, Threads(2), cluster)]
    assert len(found[0]) == 4
    assert np.array_equal(found[0], found[1])
    assert np.array_equal(found[0], found[2])


@pytest.mark.parametrize(
    ("name", "density", "degree"),
    [
        ("karate", 0.863340, 0.611268),
        ("les_miserables", 2.446648, 1.503343),
        ("dolphins", 1.102272, 0.711690),
        ("polbooks", 1.557173, 1.279402),
        ("football", 2.006646, 1.988343),
    ],
)
def test_the_best_known_groups_of_classic_graphs_are_proven(name, density, degree, shared):
    built_in = {"karate": nx.karate_club_graph, "les_miserables": nx.les_miserables_graph}
    graph = built_in[name]() if name in built_in else shared(f"data/{name}.gml")
    for prior, best in (("density", density), ("degree", degree)):
        group = tk.mine(graph, prior=prior, top=1, exact=True, time_limit=600, quiet=True).groups.iloc[0]
        assert group["proven"]
        assert (group["interestingness"], group["upper_bound"]) == pytest.approx((best, best), abs=1e-6)


def test_a_large_graph_is_refused():
    with pytest.raises(tk.InputError, match="up to 2,000 nodes, and this one has 2,001"):
        tk.mine(nx.path_graph(2001), exact=True, quiet=True)


def test_the_many_unions_of_separate_components_cost_nothing():
    graph = from_matrix("undirected", np.kron(np.eye(200), np.ones((3, 3))))
    coding = coding_for(graph)._replace(base=100.0)
    proof = prove_best(graph, fit_beliefs(graph, SERIAL), NOTHING_ABSORBED, coding, np.arange(3), 60, SERIAL)
    assert proof.proven
