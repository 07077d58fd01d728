import numpy as np
import pytest
from scipy.stats import binom

from tests.maxent.dense import KINDS, all_cells, probabilities, random_graph
from tightknit.graph.build import from_pairs
from tightknit.maxent.absorb import absorb_groups
from tightknit.maxent.cells import NOTHING_ABSORBED
from tightknit.maxent.fit import fit_beliefs
from tightknit.maxent.sample import sample
from tightknit.runtime.threads import SERIAL


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("prior", "blocked"), [("density", True), ("degree", False), ("assortativity", True)]
)
def test_each_cell_is_drawn_with_its_probability_and_on_its_own(kind, prior, blocked):
    rng, draws = np.random.default_rng(1), 400
    graph = random_graph(kind, 24, seed=3)
    fitted = fit_beliefs(graph, SERIAL, prior, rng.integers(0, 3, graph.vertices) if blocked else None)
    hubs = np.argsort(-graph.degrees)[:3]
    groups = [np.union1d(graph.indices()[graph.indptr[v] : graph.indptr[v + 1]], hubs) for v in hubs]
    groups = [group.astype(np.int32) for group in [*groups, np.array(graph.pairs())[:, -1]]]
    absorbed = absorb_groups(graph, fitted, NOTHING_ABSORBED, groups)
    assert (absorbed.term > 0).sum() >= 2

    chances = probabilities(graph, fitted, absorbed)
    drawn = np.array([all_cells(sample(graph, fitted, absorbed, seed))[2] for seed in range(draws)])
    counts = drawn.sum(axis=0)
    assert np.minimum(binom.cdf(counts, draws, chances), binom.sf(counts - 1, draws, chances)).min() > 1e-6
    totals, variance = drawn.sum(axis=1), chances @ (1 - chances)
    assert abs(totals.mean() - chances.sum()) < 4 * np.sqrt(variance / draws)
    assert totals.var() == pytest.approx(variance, rel=0.3)


def test_a_graph_with_billions_of_cells_keeps_its_degrees_and_its_isolated_nodes():
    nodes, rng = 100_000, np.random.default_rng(0)
    ends = (rng.random((2, 100_000)) ** 3 * nodes).astype(int)
    graph = from_pairs("undirected", (nodes, nodes), *ends)
    null = sample(graph, fit_beliefs(graph, SERIAL), NOTHING_ABSORBED, seed=0)
    assert null.shape == graph.shape
    assert not null.degrees[graph.degrees == 0].any()
    observed, drawn = (np.bincount(graph.degrees, each.degrees) for each in (graph, null))
    assert np.all(np.abs(drawn - observed) <= 6 * np.sqrt(observed))


def test_the_seed_decides_the_graph():
    graph = random_graph("directed", 30, seed=0)
    fitted = fit_beliefs(graph, SERIAL)
    first, again, other = (sample(graph, fitted, NOTHING_ABSORBED, seed).indices() for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
