"""The miner against the dense reference, on seeded random graphs of every kind."""

from dataclasses import asdict

import numpy as np
import pytest

from tests.maxent.dense import KINDS, PRIORS, random_graph
from tests.mining.reference import Reference
from tightknit.maxent.absorb import absorb_groups
from tightknit.maxent.cells import NOTHING_ABSORBED
from tightknit.maxent.fit import fit_beliefs
from tightknit.mining import climb_kernels
from tightknit.mining.climbing import Ground, Start
from tightknit.mining.miner import Miner
from tightknit.mining.score import coding_for
from tightknit.runtime.threads import SERIAL


def ground_of(adjacency, prior="degree", cliques=False, q=0.01):
    fitted = fit_beliefs(adjacency, SERIAL, prior, None)
    return Ground(adjacency, fitted, coding_for(adjacency, q, cliques), adjacency)


def mined(ground, top, anchors=None, absorbed=NOTHING_ABSORBED):
    miner = Miner(ground, absorbed, SERIAL, 0, top)
    miner.mine(anchors)
    return miner.found


@pytest.mark.parametrize("cliques", [False, True])
@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("seed", "q"), [(0, 0.01), (1, 0.3)])
def test_each_group_is_a_local_optimum_with_the_reference_figures(kind, prior, cliques, seed, q):
    adjacency = random_graph(kind, 16, seed, density=0.35)
    reference = Reference(adjacency, prior, cliques, q)
    ground = ground_of(adjacency, prior, cliques, q)
    # Known groups of about half the graph each, so that they overlap each other and all that follows.
    halves = np.random.default_rng(seed).random((3 * seed, adjacency.vertices)) < 0.5
    known = [np.flatnonzero(half).astype(np.int32) for half in halves]
    for vertices in known:
        reference.absorb(vertices)
    found = mined(ground, 6, absorbed=absorb_groups(adjacency, ground.fitted, NOTHING_ABSORBED, known))
    assert len(found) == 6
    for group in found:
        vertices, figures = group.vertices.tolist(), asdict(group.score)
        for name, value in reference.figures(vertices).items():
            assert figures[name] == pytest.approx(value, rel=1e-6, abs=1e-6), name
        assert reference.connected(vertices)
        assert reference.best_neighbour(vertices) <= group.score.interestingness + 1e-6
        reference.absorb(vertices)


@pytest.mark.parametrize("kind", KINDS)
def test_large_climbs_end_in_a_local_optimum_too(kind):
    adjacency = random_graph(kind, 70, 3, density=0.3, spread=0.5)
    reference, ground = Reference(adjacency, "density", q=0.45), ground_of(adjacency, "density", q=0.45)
    everything = np.arange(adjacency.vertices)
    assert len(everything) > climb_kernels._HURRY_FROM
    peaks = ground.climb([Start(everything), Start(everything[::2], forced=30)], NOTHING_ABSORBED)[0]
    assert peaks
    for peak in peaks:
        vertices = peak.vertices.tolist()
        assert peak.score == pytest.approx(reference.figures(vertices)["interestingness"])
        assert reference.connected(vertices)
        assert reference.best_neighbour(vertices) <= peak.score + 1e-9


@pytest.mark.parametrize("kind", KINDS)
def test_a_group_around_a_node_holds_it_and_is_a_local_optimum_with_it(kind):
    adjacency = random_graph(kind, 18, 5)
    reference, ground = Reference(adjacency), ground_of(adjacency)
    for anchor in np.flatnonzero(adjacency.degrees > 1)[:5].tolist():
        [group] = mined(ground, 1, np.array([anchor], np.int32))
        assert anchor in group.vertices
        best = reference.best_neighbour(group.vertices.tolist(), keeping=[anchor])
        assert best <= group.score.interestingness + 1e-6
