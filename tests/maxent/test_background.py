"""`tk.background`, and the beliefs as users give them."""

from dataclasses import asdict

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import tightknit as tk
from tightknit.runtime.progress import Note, listening

KARATE = nx.karate_club_graph()
CLUBS = dict(KARATE.nodes(data="club"))
SHOPPING = pd.DataFrame(
    np.argwhere(np.random.default_rng(0).random((12, 9)) < 0.4), columns=["source", "target"]
)


def believe(graph=KARATE, **options):
    return tk.background(graph, quiet=True, **options)


def matrix(background):
    rows, columns = background.graph.row_ids, background.graph.column_ids
    pairs = np.repeat(rows, len(columns)), np.tile(columns, len(rows))
    return background.probabilities(*pairs).reshape(len(rows), -1)


def notes_of(graph=KARATE, **options):
    events = []
    with listening(events.append):
        believe(graph, **options)
    return " ".join(event.text for event in events if isinstance(event, Note))


def test_probabilities_sum_to_the_degrees():
    chances = matrix(believe())
    assert chances.sum(axis=1) == pytest.approx([degree for _, degree in KARATE.degree], rel=1e-8)
    assert not chances.diagonal().any()


@pytest.mark.parametrize("kind", ["directed", "bipartite"])
def test_sources_are_rows_and_targets_are_columns(kind):
    background = believe(SHOPPING, kind=kind)
    edges = SHOPPING if kind == "bipartite" else SHOPPING.query("source != target")
    for axis, ids, end in (
        (1, background.graph.row_ids, "source"),
        (0, background.graph.column_ids, "target"),
    ):
        degrees = edges[end].value_counts().reindex(ids, fill_value=0)
        assert matrix(background).sum(axis) == pytest.approx(degrees.to_numpy())


@pytest.mark.parametrize("rename", [str, lambda n: (n // 6, n % 6), lambda n: n if n % 2 else f"n{n}"])
def test_ids_of_any_type_in_any_collection(rename):
    expected = believe().probabilities([0, 5], [33, 16])
    background = believe(nx.relabel_nodes(KARATE, rename))
    sources, targets = [rename(0), rename(5)], [rename(33), rename(16)]
    for collection in (list, pd.Series, iter):
        assert background.probabilities(collection(sources), collection(targets)) == pytest.approx(expected)
    assert set(background.explain(set(sources))["node"]) == set(sources)


@pytest.mark.parametrize("cliques", [False, True])
def test_a_score_is_the_one_that_mine_gives(cliques):
    result = tk.mine(KARATE, top=2, q=0.05, cliques=cliques, quiet=True)
    background = believe(q=0.05)
    for group in result.groups.to_dict("records"):
        nodes = result.members.query(f"group == {group['group']}")["node"]
        scored = asdict(background.score(nodes, cliques=cliques))
        for figure in scored.keys() & group.keys():
            assert scored[figure] == pytest.approx(group[figure])
        background = background.absorb(nodes)
    assert matrix(background) == pytest.approx(matrix(result.background))


def test_a_group_explains_itself():
    background, nodes = believe(), [4, 5, 6, 10, 16, 33]
    table = background.explain(nodes)
    assert dict(zip(table["node"], table["edges"], strict=True)) == dict(KARATE.subgraph(nodes).degree)
    expected = matrix(background)[np.ix_(table["node"], nodes)].sum(axis=1)
    assert table["expected_edges"].to_numpy() == pytest.approx(expected)
    assert table["node"].iloc[-1] == 33


def test_a_directed_group_is_sources_and_targets():
    background = believe(nx.DiGraph([(0, 1), (1, 0), (1, 2), (2, 3), (3, 0)]))
    assert (background.score([0, 1, 2]).cells, background.score([0, 1, 2]).edges) == (6, 3)
    assert (background.score([1], [0, 1, 2]).cells, background.score([1], [0, 1, 2]).edges) == (2, 2)


def test_a_null_graph_keeps_isolated_nodes_and_can_be_mined():
    graph = KARATE.copy()
    graph.add_node(99)
    null = believe(graph).sample(seed=3)
    assert list(null.row_ids) == list(graph)
    assert tk.mine(null, quiet=True).groups.empty


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: believe().probabilities([0, 1], [2]), "2 sources and 1 targets"),
        (lambda: believe().probabilities([0], [34]), "no node '34'"),
        (lambda: believe().score([]), "empty"),
        (lambda: believe().score([0], [1]), "one set of nodes"),
        (lambda: believe().sample(seed=-1), "seed"),
        (lambda: believe(SHOPPING, kind="bipartite").score([0]), "two sides"),
        (lambda: believe(SHOPPING, kind="bipartite").score([0], [11]), "no column '11'"),
        (lambda: believe(blocks={"Mr. Hi": 1}), "No name in --blocks is a node"),
        (lambda: believe(SHOPPING, kind="bipartite", known=[[0, 1]]), "both a row and a column"),
        (lambda: believe(known=pd.DataFrame({"node": [0], "group": 1, "side": "row"})), "the side 'row'"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(tk.InputError, match=message):
        call()


def test_blocks_expect_their_edges_whatever_the_form_and_order_of_the_table(tmp_path):
    chances, officer = matrix(believe(blocks=CLUBS)), np.array(list(CLUBS.values())) == "Officer"
    assert chances[officer][:, ~officer].sum() == pytest.approx(nx.cut_size(KARATE, np.flatnonzero(officer)))
    table = pd.DataFrame({"group": CLUBS.values(), "node": CLUBS.keys()})
    table[::-1].to_csv(tmp_path / "clubs.csv", index=False)
    assert np.array_equal(matrix(believe(blocks=tmp_path / "clubs.csv")), chances)


def test_nodes_left_out_form_one_block_and_strangers_are_shown():
    some = {str(node): club for node, club in CLUBS.items() if club == "Officer"} | {"Ann": "x", "Bo": "x"}
    assert matrix(believe(blocks=some)) == pytest.approx(matrix(believe(blocks=CLUBS)))
    notes = notes_of(blocks=some)
    assert "2 names match no node of the graph: 'Ann', 'Bo'." in notes
    assert "leaves out 17 nodes" in notes


def test_a_node_in_several_blocks_counts_in_its_strongest():
    table = pd.DataFrame({"node": CLUBS.keys(), "group": CLUBS.values(), "strength": 0.9})
    table = pd.concat([pd.DataFrame({"node": [0, 33], "group": "A", "strength": 0.2}), table])
    assert matrix(believe(blocks=table)) == pytest.approx(matrix(believe(blocks=CLUBS)))
    assert "2 nodes in several groups" in notes_of(blocks=table)


def test_each_side_has_its_own_blocks():
    table = pd.DataFrame({"node": [0, 1, 2, 0, 4], "group": "a", "side": ["row"] * 3 + ["column"] * 2})
    chances = matrix(believe(SHOPPING, kind="bipartite", blocks=table))
    assert chances[:3, [0, 4]].sum() == pytest.approx(len(SHOPPING.query("source < 3 and target in (0, 4)")))


def test_blocks_from_a_fit():
    graph = nx.planted_partition_graph(2, 20, 0.7, 0.05, seed=0)
    result = tk.fit(graph, model="irm", sweeps=20, chains=1, quiet=True)
    planted = matrix(believe(graph, blocks={node: node // 20 for node in graph}))
    assert matrix(believe(graph, blocks=result)) == pytest.approx(planted)


def test_known_groups_from_a_result_its_folder_or_a_gmt_file(tmp_path):
    result = tk.mine(KARATE, prior="density", top=4, out=tmp_path / "first", quiet=True)
    groups = result.members.groupby("group")["node"]
    lines = [f"set{9 - group}\t\t" + "\t".join(map(str, nodes)) for group, nodes in groups]
    (tmp_path / "sets.gmt").write_text("\n".join(lines))
    for known in (result, tmp_path / "first", tmp_path / "sets.gmt"):
        assert matrix(believe(prior="density", known=known)) == pytest.approx(matrix(result.background))


def test_a_store_is_no_source_of_groups(tmp_path):
    tk.ingest(KARATE, tmp_path / "store", quiet=True)
    with pytest.raises(tk.InputError, match="holds no groups"):
        believe(known=tmp_path / "store")


def test_known_groups_without_a_pair_are_refused():
    accounts = {"node": [0, 1, 2], "group": [1, 1, 1], "side": ["row"] * 3}
    with pytest.raises(tk.InputError, match="both rows and columns"):
        believe(SHOPPING, kind="bipartite", known=accounts)
    with pytest.raises(tk.InputError, match="two nodes"):
        believe(known=pd.Series(range(5)))
