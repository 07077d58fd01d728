"""EPM as users meet it."""

import networkx as nx
import numpy as np
import pytest

import tightknit as tk
from benchmarks.planted_overlaps import planted_overlaps
from tightknit.graph.build import from_pairs
from tightknit.models import fitting
from tightknit.models.epm.sampler import EPM
from tightknit.models.fitting import fit_model, observe
from tightknit.results.family import Family
from tightknit.runtime.opening import open_runtime
from tightknit.runtime.threads import SERIAL, Threads
from tightknit.tracking.agreement import best_match_f1

NO_CELLS = np.empty((0, 2), np.int32)


def planted(kind, nodes, edges, groups, partition_size=None, **more):
    shape, sources, targets, truth = planted_overlaps(kind, nodes, edges, groups, seed=5, **more)
    return from_pairs(kind, shape, sources, targets, partition_size), Family.of(*truth)


def reported(graph, **options):
    posterior = fit_model("epm", graph, NO_CELLS, SERIAL, 0, **{"sweeps": 120, "chains": 1, **options})
    return EPM(posterior.data, SERIAL).grouping(posterior.draws)


def same(one, other):
    return one.keys() == other.keys() and all(np.array_equal(one[name], other[name]) for name in one)


@pytest.mark.parametrize("kind", ["undirected", "directed", "bipartite"])
@pytest.mark.parametrize(("groups", "partition_size"), [(4, None), (20, None), (20, 4096)])
def test_planted_overlapping_groups_are_found(kind, groups, partition_size):
    graph, truth = planted(kind, 800, 16_000, groups, partition_size)
    grouping = reported(graph)
    found = Family.of(grouping.groups, grouping.vertices)
    assert min(best_match_f1(truth, found), best_match_f1(found, truth)) > 0.9
    assert np.mean(np.bincount(grouping.vertices) == 2) == pytest.approx(0.3, abs=0.08)


def test_a_graph_without_groups_has_none():
    grouping = reported(planted("undirected", 1000, 10_000, 2, noise=1.0)[0])
    assert len(grouping.groups) == 0
    assert "No group stands out" in grouping.notes[0]


def test_a_warm_start_keeps_the_given_groups_and_finds_new_ones():
    graph, truth = planted("undirected", 800, 16_000, 20)
    start = np.full(800, -1)
    start[truth.vertices] = truth.places
    start[::10] = start[start < 2] = -1
    grouping = reported(graph, sweeps=20, start=start)
    assert best_match_f1(truth, Family.of(grouping.groups, grouping.vertices)) > 0.9


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("size", [10, 30])
def test_a_shared_node_is_in_both_cliques(size, seed):
    cliques = [list(range(10)), list(range(9, 9 + size))]
    graph = nx.compose(*map(nx.complete_graph, cliques))
    members = tk.fit(graph, model="epm", sweeps=200, chains=2, seed=seed, quiet=True).members
    assert sorted(map(sorted, members.groupby("group")["node"].agg(list))) == cliques
    assert members["confidence"].between(0.5, 1).all()


@pytest.mark.parametrize("edges", [[(0, 1)], [(0, leaf) for leaf in range(1, 30)], [(0, 1), (2, 3), (4, 5)]])
@pytest.mark.parametrize("kind", ["undirected", "directed", "bipartite"])
@pytest.mark.parametrize("sweeps", [1, 60])
def test_the_smallest_graphs_fit_and_predict(edges, kind, sweeps):
    result = tk.fit(edges, kind=kind, model="epm", sweeps=sweeps, chains=1, quiet=True)
    assert 0 < tk.predict(result, [(0, 1)], quiet=True)["probability"][0] <= 1


def test_a_step_leaves_its_state_alone_and_may_be_cut_anywhere():
    sampler = EPM(observe(planted("directed", 300, 3000, 6, 1024)[0], NO_CELLS, SERIAL), SERIAL)
    first = sampler.start((0, 0), None)
    copy = {name: values.copy() for name, values in first.items()}
    whole = sampler.step(first, (0, 0), range(30), 30)[0]
    assert same(first, copy)
    assert same(
        whole, sampler.step(sampler.step(first, (0, 0), range(7), 30)[0], (0, 0), range(7, 30), 30)[0]
    )


def test_threads_and_a_cluster_give_the_same_result(client, tmp_path):
    graph = planted("undirected", 300, 3000, 6, 1024)[0]
    alone = fit_model("epm", graph, NO_CELLS, SERIAL, 3, 12, 1).arrays()
    assert same(alone, fit_model("epm", graph, NO_CELLS, Threads(3), 3, 12, 1).arrays())
    with open_runtime(client, None, str(tmp_path)) as runtime:
        assert same(alone, fit_model("epm", graph, NO_CELLS, runtime, 3, 12, 1).arrays())
    assert not same(alone, fit_model("epm", graph, NO_CELLS, SERIAL, 4, 12, 1).arrays())


def test_an_interrupted_run_resumes_to_the_same_result(tmp_path, monkeypatch):
    from upath import UPath

    graph, step, begun = planted("bipartite", 300, 3000, 6, 1024)[0], EPM.step, []
    whole = fit_model("epm", graph, NO_CELLS, SERIAL, 0, 50, 1).arrays()

    def failing_once(self, state, chain, sweeps, burn_in):
        begun.append(sweeps.start)
        if len(begun) == 3:
            raise KeyboardInterrupt
        return step(self, state, chain, sweeps, burn_in)

    monkeypatch.setattr(fitting, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(fitting, "_WORK_BETWEEN_STOPS", 400_000)
    monkeypatch.setattr(EPM, "step", failing_once)
    with pytest.raises(KeyboardInterrupt):
        fit_model("epm", graph, NO_CELLS, SERIAL, 0, 50, 1, UPath(tmp_path))
    assert same(whole, fit_model("epm", graph, NO_CELLS, SERIAL, 0, 50, 1, UPath(tmp_path)).arrays())
    assert begun[3] == begun[2] > 0
