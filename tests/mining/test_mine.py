"""`mine` as users call it: on real graphs, planted ones and null ones."""

import os
import signal

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import tightknit as tk
from benchmarks.planted import dense_groups, groups_in_blocks, recovery
from benchmarks.shapes import large_blocks
from tightknit.runtime.progress import Advance, listening

KINDS = ["undirected", "directed", "bipartite"]
BEST_KNOWN = [
    (nx.karate_club_graph, 0.863340, 0.611268),
    (nx.les_miserables_graph, 2.446648, 1.503343),
    ("dolphins.gml", 1.102272, 0.711690),
    ("polbooks.gml", 1.557173, 1.279402),
    ("adjnoun.gml", 1.291226, 0.609909),
    ("football.gml", 2.006646, 1.988343),
    ("ca-GrQc.txt.gz", 26.618165, 9.066573),
    ("facebook.txt.gz", None, 21.018723),
    ("email-Enron.txt.gz", None, 6.058935),
    ("com-dblp.ungraph.txt.gz", None, 30.405965),
]


def planted(kind, seed=0, nodes=30_000, groups=12):
    sources, targets, truth = dense_groups(kind, nodes, 8 * nodes, groups, seed, (15, 40), (0.6, 0.9))
    return pd.DataFrame({"source": sources, "target": targets}), truth


def sets_of(result):
    return [set(nodes) for _, nodes in result.members.groupby("group")["node"]]


@pytest.mark.parametrize(("source", "density", "degree"), BEST_KNOWN)
def test_the_best_known_scores_are_reached(shared, source, density, degree):
    graph = tk.read(source() if callable(source) else shared(f"data/{source}"), quiet=True)
    for prior, best in (("density", density), ("degree", degree)):
        if best:
            assert tk.mine(graph, prior=prior, top=1, quiet=True).groups["interestingness"][0] > best - 1e-6


def test_later_groups_reach_the_best_known_scores(shared):
    groups = tk.mine(shared("data/ca-GrQc.txt.gz"), top=3, quiet=True).groups
    assert list(groups["interestingness"]) == pytest.approx([9.066573, 8.963911, 8.397733], abs=1e-6)


@pytest.mark.parametrize("kind", KINDS)
def test_planted_groups_are_found_and_nothing_else(kind):
    edges, truth = planted(kind)
    result = tk.mine(edges, kind=kind, quiet=True)
    assert len(result.groups) == len(truth)
    assert recovery(result.members, truth).min() > 0.9


@pytest.mark.parametrize("kind", KINDS)
def test_a_graph_sampled_from_its_background_has_no_significant_group(kind):
    background = tk.background(planted(kind, nodes=5_000, groups=3)[0], kind=kind, quiet=True)
    for seed in range(3):
        result = tk.mine(background.sample(seed), quiet=True)
        assert result.groups.empty
        assert result.summary["best_candidate"]["log_p"] > np.log(0.01)


def test_threads_processes_a_killed_worker_and_row_order_change_nothing(client):
    edges, _ = planted("undirected", 1)
    one = tk.mine(edges, top=20, workers=1, quiet=True)
    victims = [next(iter(client.run(os.getpid).values()))]

    def kill_midway(event):
        if isinstance(event, Advance) and event.label == "Choosing groups" and event.done >= 3 and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    with listening(kill_midway):
        wounded = tk.mine(edges, top=20, cluster=client, quiet=True)
    assert not victims
    shuffled = edges.sample(frac=1, random_state=0)
    for other in (
        tk.mine(edges, top=20, workers=2, quiet=True),
        tk.mine(shuffled, top=20, quiet=True),
        wounded,
    ):
        pd.testing.assert_frame_equal(other.groups, one.groups, check_exact=True)
        pd.testing.assert_frame_equal(other.members, one.members, check_exact=True)
    client.wait_for_workers(2, timeout=60)


def test_karate_names_its_best_candidate():
    result = tk.mine(nx.karate_club_graph(), quiet=True)
    assert result.groups.empty
    assert result.members.empty
    assert result.summary["best_candidate"]["interestingness"] == pytest.approx(0.611268, abs=1e-6)
    assert "No group is significant" in result.summary["notes"][0]


@pytest.mark.parametrize(("cliques", "capped"), [(100, False), (101, True)])
def test_meeting_the_cap_is_said(cliques, capped):
    result = tk.mine(nx.ring_of_cliques(cliques, 9), quiet=True)
    assert list(result.groups["size"]) == [9] * 100
    assert result.summary["capped"] is capped


def test_two_cliques_that_touch_come_apart():
    graph = nx.gnm_random_graph(5_000, 10_000, seed=0)
    cliques = [range(30), range(27, 55)]
    for clique in cliques:
        graph.add_edges_from(nx.complete_graph(clique).edges)
    assert sets_of(tk.mine(graph, quiet=True)) == [set(clique) for clique in cliques]


@pytest.mark.parametrize("kind", ["undirected", "directed"])
def test_with_blocks_only_what_is_planted_inside_them_is_reported(kind):
    sources, targets, truth = groups_in_blocks(kind, 30, 300, 0.2, 10, seed=0)
    graph = tk.read(pd.DataFrame({"source": sources, "target": targets}), kind=kind, quiet=True)
    assert tk.mine(graph, top=1, quiet=True).groups["size"][0] > 250
    result = tk.mine(
        graph, blocks=pd.DataFrame({"node": range(9000), "group": np.arange(9000) // 300}), quiet=True
    )
    assert len(result.groups) == len(truth)
    assert recovery(result.members, truth).min() > 0.9


def test_known_groups_are_not_reported_again_and_an_overlap_counts_only_what_is_new():
    graph = nx.gnm_random_graph(3_000, 9_000, seed=1)
    graph.add_edges_from(nx.complete_graph(range(25)).edges)
    first = tk.mine(graph, quiet=True)
    assert sets_of(first) == [set(range(25))]
    assert tk.mine(graph, known=first, quiet=True).groups.empty

    graph.add_edges_from(nx.complete_graph(range(20, 45)).edges)
    again = tk.mine(graph, known=first, quiet=True)
    [group] = sets_of(again)
    assert set(range(25, 45)) <= group <= set(range(20, 45))
    # The cells that the two share are certain now, and so no news.
    shared = len(group & set(range(25)))
    more = again.groups["expected_edges"][0] - tk.background(graph, quiet=True).score(group).expected_edges
    assert more == pytest.approx(shared * (shared - 1) / 2, rel=0.15)


def test_huge_sparse_groups_are_found_whole():
    sources, targets = large_blocks(200_000, np.random.default_rng(0))
    result = tk.mine(
        pd.DataFrame({"source": sources, "target": targets}), kind="undirected", top=5, quiet=True
    )
    for group in sets_of(result):
        assert np.bincount(np.array(list(group)) // 1000).max() > 0.9 * max(1000, len(group))


def test_a_group_that_missing_cells_could_have_made_is_refused():
    matrix = (np.random.default_rng(0).random((300, 305)) < 0.5).astype(float)
    matrix[:60, :150] = np.nan
    with pytest.raises(tk.InputError, match="Group 1 may stand out only because the 9,000 missing cells"):
        tk.mine(matrix, kind="bipartite", top=1, quiet=True)


def test_scattered_missing_cells_leave_a_clear_group_standing():
    rng = np.random.default_rng(0)
    matrix = (rng.random((300, 305)) < 0.1).astype(float)
    matrix[:25, :25] = 1
    matrix[rng.random(matrix.shape) < 0.1] = np.nan
    assert sets_of(tk.mine(matrix, kind="bipartite", quiet=True)) == [set(range(25))]


@pytest.mark.parametrize("kind", KINDS)
def test_groups_absorbed_together_score_as_if_absorbed_in_turn(kind):
    """So small a graph makes many of the planted groups overlap."""
    edges, _ = planted(kind, nodes=2_500, groups=25)
    first = tk.mine(edges, kind=kind, quiet=True)
    again = tk.mine(edges, kind=kind, previous=first, quiet=True)
    assert set(again.changes["change"]) == {"same"}
    believed = tk.background(edges, kind=kind, quiet=True)
    for group, members in first.members.groupby("group"):
        sides = [nodes for _, nodes in members.groupby("side")["node"]][::-1]
        expected = believed.score(*sides).expected_edges
        assert first.groups["expected_edges"][group - 1] == pytest.approx(expected)
        believed = believed.absorb(*sides)


@pytest.mark.parametrize("kind", KINDS)
def test_cliques_have_every_edge(kind):
    groups = tk.mine(
        planted(kind, nodes=3_000, groups=3)[0], kind=kind, cliques=True, top=5, quiet=True
    ).groups
    assert list(groups["edges"]) == list(groups["cells"])
    assert groups["size"].min() > 6


def test_around_a_node_and_its_explanation():
    result = tk.mine(nx.les_miserables_graph(), around="Brevet", top=1, quiet=True)
    explained, group = result.explain(1), result.groups.iloc[0]
    assert "Brevet" in set(explained["node"])
    assert explained["edges"].sum() == 2 * group["edges"]
    assert explained["expected_edges"].sum() == pytest.approx(2 * group["expected_edges"])
    with pytest.raises(tk.InputError, match="no node 'brevet'"):
        tk.mine(nx.les_miserables_graph(), around="brevet", quiet=True)


@pytest.mark.parametrize(
    "graph", [nx.path_graph(2), nx.star_graph(5), nx.complete_graph(6), nx.path_graph(4)]
)
def test_a_graph_that_its_degrees_explain_has_no_groups(graph):
    result = tk.mine(graph, top=3, quiet=True)
    assert np.isfinite(result.groups["interestingness"]).all()
    assert not result.groups["significant"].any()


def test_around_takes_a_label_where_no_id_matches():
    graph = tk.read(nx.karate_club_graph(), nodes={16: "Ann", 33: "5"}, quiet=True)
    for name, node in (("Ann", 16), ("5", 5)):
        by_name, by_id = (tk.mine(graph, around=given, top=1, quiet=True) for given in (name, node))
        assert by_name.members.equals(by_id.members)
        assert node in set(by_name.members["node"])


def test_a_group_that_becomes_known_has_not_dissolved():
    first = tk.demo(quiet=True)
    changes = tk.demo(known=first, previous=first, quiet=True).changes
    assert list(changes["change"]) == ["outranked"] * len(first.groups)
