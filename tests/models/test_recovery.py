"""The default fit finds planted groups of every shape, and none where there are none."""

import networkx as nx
import numpy as np
import pytest

import tightknit as tk
from benchmarks.planted_blocks import planted_blocks
from tightknit.graph.build import from_pairs
from tightknit.models.fitting import fit_model
from tightknit.models.registry import sampler_of
from tightknit.runtime.threads import SERIAL
from tightknit.tracking.agreement import nmi


def reported(model, kind, sources, targets, truth, start=None, partition_size=1 << 14):
    """Each side's groups, for the vertices that have an edge, with the planted ones."""
    adjacency = from_pairs(kind, (len(truth[0]), len(truth[-1])), sources, targets, partition_size)
    posterior = fit_model(model, adjacency, np.empty((0, 2)), SERIAL, 0, sweeps=24, chains=1, start=start)
    home = sampler_of(model)(posterior.data, SERIAL).grouping(posterior.draws).home
    linked = [adjacency.degrees[side] > 0 for side in adjacency.sides]
    return [
        (home[side][kept], known[kept])
        for side, known, kept in zip(adjacency.sides, truth, linked, strict=True)
    ]


@pytest.mark.parametrize(
    ("model", "kind", "groups", "mixing", "partners"),
    [
        ("rib", "undirected", 20, 0.3, (0,)),
        ("irm", "undirected", 20, 0.3, (0,)),
        ("rib", "undirected", 9, 0.1, (1,)),
        ("rib", "undirected", 3, 0.0, (1,)),
        ("rib", "bipartite", 10, 0.05, (0, 1, 4)),
        ("irm", "directed", 10, 0.2, (1, 3)),
    ],
)
def test_planted_groups_are_found(model, kind, groups, mixing, partners):
    sources, targets, truth = planted_blocks(kind, 4000, 80_000, groups, mixing, 1, partners, model == "irm")
    for found, known in reported(model, kind, sources, targets, truth):
        assert nmi(found, known) > 0.95
        assert np.sum(np.bincount(found) > 4) == groups


@pytest.mark.parametrize("kind", ["undirected", "bipartite"])
def test_uneven_degrees_alone_make_no_groups(kind):
    for found, _ in reported("rib", kind, *planted_blocks(kind, 4000, 40_000, 1, 1.0, 2)):
        assert len(set(found)) == 1


def test_a_start_from_earlier_groups_takes_in_new_vertices_and_finds_a_new_group():
    sources, targets, truth = planted_blocks("undirected", 4000, 80_000, 10, 0.3, 3)
    earlier = np.where(np.arange(4000) % 20 == 0, -1, np.minimum(truth[0], 8)).astype(np.int32)
    ((found, known),) = reported("rib", "undirected", sources, targets, truth, earlier)
    assert nmi(found, known) > 0.98


def test_groups_that_differ_only_in_activity_are_reported_as_one():
    sources, targets, (truth,) = planted_blocks("undirected", 4000, 80_000, 5, 0.3, 4)
    adjacency = from_pairs("undirected", (4000, 4000), sources, targets)
    split = 2 * truth + (adjacency.degrees > 60)
    posterior = fit_model("rib", adjacency, np.empty((0, 2)), SERIAL, 0, sweeps=24, chains=1, start=split)
    grouping = sampler_of("rib")(posterior.data, SERIAL).grouping(posterior.draws)
    assert posterior.traces["groups"].min() >= 10
    assert len(set(grouping.home)) == 5
    assert np.corrcoef(grouping.strength, adjacency.degrees)[0, 1] > 0.95


def test_separate_cliques_stay_apart():
    result = tk.fit(nx.caveman_graph(120, 12), sweeps=10, chains=1, quiet=True)
    assert result.groups["size"].tolist() == [12] * 120


def test_animals_has_a_group_of_aquatic_mammals(shared):
    members = tk.fit(shared("data/animals.csv"), quiet=True).members
    animals = members[members["side"] == "row"].set_index("node")["group"]
    swimmers = set(animals.index[animals == animals["humpback whale"]])
    assert {"blue whale", "killer whale", "dolphin", "seal", "walrus"} < swimmers
    assert len(swimmers) <= 9
    assert animals["zebra"] == animals["antelope"] != animals["leopard"] == animals["lion"]


@pytest.mark.parametrize("kind", ["undirected", "bipartite"])
@pytest.mark.parametrize("model", ["rib", "irm", "rdirm"])
def test_a_missing_rectangle_makes_no_groups_and_is_predicted(model, kind):
    rng, truth = np.random.default_rng(0), np.arange(400) % 3
    chances = np.where(truth[:, None] == truth, 0.3, 0.02)
    matrix = rng.random(chances.shape) < chances
    matrix = np.triu(matrix) if kind == "undirected" else matrix
    matrix[:200, 240:] = False
    adjacency = from_pairs(kind, matrix.shape, *np.nonzero(matrix))
    rows, columns = np.mgrid[:200, 240:400].reshape(2, -1)
    missing = np.column_stack([rows, columns + adjacency.column_offset])
    posterior = fit_model(model, adjacency, missing, SERIAL, 0, sweeps=30, chains=1)
    home = sampler_of(model)(posterior.data, SERIAL).grouping(posterior.draws).home
    assert nmi(home[:400], truth) > 0.97
    assert np.abs(posterior.predictor().probabilities(*missing.T) - chances[rows, columns]).mean() < 0.03


def test_a_start_from_earlier_groups_keeps_many_small_dense_ones():
    graph = nx.relaxed_caveman_graph(60, 10, 0.05, seed=1)
    before = tk.fit(graph, sweeps=10, chains=1, quiet=True)
    changes = tk.fit(graph, previous=before, sweeps=10, chains=1, seed=1, quiet=True).summary["changes"]
    assert changes["same"] >= 57
