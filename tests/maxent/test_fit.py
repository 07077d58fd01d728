import networkx as nx
import numpy as np
import pytest

from tests.maxent.dense import (
    KINDS,
    PRIORS,
    all_cells,
    constraint_error,
    from_matrix,
    probabilities,
    random_graph,
    reference_fit,
)
from tightknit.errors import InputError
from tightknit.graph.build import from_pairs
from tightknit.maxent import dual, fit, newton
from tightknit.maxent.absorb import absorb_groups
from tightknit.maxent.blocks import MAX_BLOCKS
from tightknit.maxent.cells import FIXED, NOTHING_ABSORBED
from tightknit.maxent.fit import fit_beliefs
from tightknit.maxent.stored import from_arrays, to_arrays
from tightknit.maxent.tally import tally
from tightknit.runtime.opening import open_runtime
from tightknit.runtime.threads import SERIAL, Threads

ROW, COLUMN = np.indices((9, 9))
SCATTER = np.random.default_rng(0).random((9, 9)) < 0.3
DEGENERATE = {
    "star": ROW == 0,
    "two-way star": (ROW == 0) | (COLUMN == 0),
    "complete": ROW >= 0,
    "one edge": (ROW == 0) & (COLUMN == 1),
    "path of four": nx.to_numpy_array(nx.path_graph(4)),
    "one-way path": np.eye(4, k=1),
    "nested": ROW + COLUMN < 9,
    "total order": ROW < COLUMN,
    "full row and isolated node": (SCATTER | (ROW == 2)) & (ROW != 5) & (COLUMN != 5),
    "clique with pendants": ((ROW < 4) & (COLUMN < 4)) | (abs(ROW - COLUMN) == 4) & (ROW + COLUMN < 11),
}


def check_against_reference(graph, prior, blocks=None):
    fitted = fit_beliefs(graph, SERIAL, prior, blocks)
    expected, free = reference_fit(graph, prior, blocks)
    assert constraint_error(graph, fitted, prior, blocks) < 1e-8
    found = probabilities(graph, fitted)
    # The sum of degree products is large, so its 1e-8 leaves single cells more room.
    assert found == pytest.approx(expected, abs=1e-6 if prior == "assortativity" else 1e-8)
    assert np.array_equal(found[~free], expected[~free])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("blocks", [0, 3])
def test_random_graphs_match_the_dense_reference(kind, prior, blocks):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        graph = random_graph(kind, 4 + 2 * seed, seed, rng.uniform(0.1, 0.8), rng.choice([0.3, 1, 3]))
        check_against_reference(graph, prior, rng.integers(0, blocks, graph.vertices) if blocks else None)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", DEGENERATE)
def test_cells_that_the_beliefs_force_are_exactly_zero_or_one(kind, name):
    graph = from_matrix(kind, DEGENERATE[name])
    for prior in PRIORS:
        check_against_reference(graph, prior)
        check_against_reference(graph, prior, np.arange(graph.vertices) % 2)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("prior", PRIORS)
def test_empty_and_full_pairs_of_blocks_are_certain(kind, prior):
    block = np.arange(15) // 5
    matrix = np.random.default_rng(1).random((15, 15)) < 0.4
    pair = np.add.outer(block, block)
    graph = from_matrix(kind, (matrix | (pair == 0)) & (pair != 3))
    blocks = np.resize(block * 2, graph.vertices)  # the odd blocks have no members
    check_against_reference(graph, prior, blocks)
    u, v, _ = all_cells(graph)
    found = probabilities(graph, fit_beliefs(graph, SERIAL, prior, blocks))
    assert set(found[blocks[u] + blocks[v] == 0]) == {1.0}
    assert set(found[blocks[u] + blocks[v] == 6]) == {0.0}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("prior", PRIORS)
def test_a_graph_without_edges_expects_none(kind, prior):
    graph = from_matrix(kind, np.zeros((4, 4)))
    for blocks in (None, np.arange(graph.vertices) % 2):
        assert not probabilities(graph, fit_beliefs(graph, SERIAL, prior, blocks)).any()


def hubs(kind, nodes=700):
    """Sparse but for its hubs, so that the series and the direct sums both matter."""
    ends = (np.random.default_rng(0).random((2, 12 * nodes)) ** 4 * nodes).astype(int)
    return from_pairs(kind, (nodes, nodes), *ends, partition_size=2000)


@pytest.mark.parametrize("kind", KINDS)
def test_every_constraint_holds_in_a_graph_with_hubs(kind):
    graph = hubs(kind)
    blocks = np.arange(graph.vertices) % 4
    u, v, linked = all_cells(graph)
    found = probabilities(graph, fit_beliefs(graph, SERIAL, "assortativity", blocks))
    degrees = np.bincount(np.append(u, v), np.tile(found, 2))
    assert degrees == pytest.approx(graph.degrees, rel=1e-8, abs=1e-8)
    pair = blocks[u] * 4 + blocks[v] if graph.two_sided else 2 ** blocks[u] + 2 ** blocks[v]
    assert np.bincount(pair, found) == pytest.approx(np.bincount(pair, linked), rel=1e-8)
    products = graph.degrees[u] * graph.degrees[v]
    assert products @ found == pytest.approx(products @ linked, rel=1e-8)


@pytest.mark.parametrize("prior", ["degree", "assortativity"])
def test_the_shortcut_for_directed_graphs_with_many_classes_changes_nothing(prior, monkeypatch):
    graphs = [hubs("directed", 300), *(from_matrix("directed", matrix) for matrix in DEGENERATE.values())]
    cases = [(graph, SERIAL, prior, np.arange(graph.vertices) % 7) for graph in graphs]
    plain = [probabilities(case[0], fit_beliefs(*case)) for case in cases]
    monkeypatch.setattr(fit, "_MANY_CLASSES", 0)
    for case, expected in zip(cases, plain, strict=True):
        assert np.abs(probabilities(case[0], fit_beliefs(*case)) - expected).max() < 1e-7


def test_any_number_of_workers_gives_the_same_bits(client, tmp_path, monkeypatch):
    monkeypatch.setattr(dual, "_PAIRS_A_TILE", 20_000)
    graph = hubs("undirected")
    with open_runtime(client, None, str(tmp_path)) as cluster:
        fits = [
            fit_beliefs(graph, runtime, "assortativity", np.arange(graph.vertices) % 4)
            for runtime in (SERIAL, Threads(2), cluster)
        ]
    for other in fits[1:]:
        assert all(map(np.array_equal, fits[0], other))


def test_a_fit_that_falls_short_is_an_error(monkeypatch):
    monkeypatch.setattr(newton, "_MOST_STEPS", 1)
    with pytest.raises(ArithmeticError, match="meets its constraints only to"):
        fit_beliefs(hubs("undirected"), SERIAL)


def test_too_many_blocks_are_refused():
    nodes = np.arange(MAX_BLOCKS + 1)
    graph = from_pairs("undirected", (len(nodes),) * 2, nodes[1:], nodes[:-1])
    with pytest.raises(InputError, match="10,001 blocks"):
        fit_beliefs(graph, SERIAL, blocks=nodes)


def test_a_background_survives_as_named_arrays():
    graph = random_graph("directed", 12, seed=0)
    fitted = fit_beliefs(graph, SERIAL, "assortativity", np.arange(24) % 2)
    restored = from_arrays(to_arrays(fitted, NOTHING_ABSORBED))
    assert np.array_equal(probabilities(graph, *restored), probabilities(graph, fitted))


def test_an_edge_is_never_impossible_however_unlikely():
    row, column = np.indices((90, 90))
    matrix = np.pad(row + column < 90, (0, 1))
    matrix[89, 89] = True
    graph = from_matrix("bipartite", matrix)
    fitted, corner = fit_beliefs(graph, SERIAL), np.array([89, 91 + 89], np.int32)
    assert constraint_error(graph, fitted, "degree") < 1e-8
    assert FIXED < tally(graph, fitted, NOTHING_ABSORBED, corner).surprisal < np.inf
    assert (
        tally(graph, fitted, absorb_groups(graph, fitted, NOTHING_ABSORBED, [corner]), corner).expected == 1
    )
    assert tally(graph, fitted, NOTHING_ABSORBED, corner + 1).surprisal == np.inf
