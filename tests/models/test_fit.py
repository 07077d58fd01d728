"""The verb `fit`, as users call it."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import tightknit as tk
from tightknit.models.convergence import judge

MODELS = ["rib", "irm", "rdirm"]
QUICK = {"sweeps": 40, "chains": 2, "quiet": True}


def two_blocks(kind):
    """Edges, and the matrix by id. Nodes below 12 link among themselves, and so do the rest."""
    rng, side = np.random.default_rng(0), np.arange(30) < 12
    matrix = rng.random((30, 30)) < np.where(side[:, None] == side, 0.8, 0.03)
    matrix = np.triu(matrix, 1) if kind == "undirected" else matrix & ~np.eye(30, dtype=bool)
    return pd.DataFrame(np.argwhere(matrix), columns=["source", "target"]), matrix


@pytest.mark.parametrize("kind", ["undirected", "directed", "bipartite"])
@pytest.mark.parametrize("model", MODELS)
def test_the_tables_agree_with_the_matrix(model, kind):
    edges, matrix = two_blocks(kind)
    missing = pd.DataFrame({"source": [0, 1, 2, 20], "target": [1, 25, 3, 21]})
    result = tk.fit(edges, kind=kind, model=model, missing=missing, **QUICK)
    groups, members = result.groups.set_index("group"), result.members
    sides = ["node"] if kind == "undirected" else ["row", "column"]
    assert groups["size"].tolist() == [18] * len(sides) + [12] * len(sides)
    assert (members.groupby("group")["side"].first() == groups["side"]).all()
    assert members.groupby("group")["strength"].is_monotonic_decreasing.all()
    assert members["confidence"].between(0.5, 1).all()
    if model == "rib":
        assert members.groupby("group")["strength"].mean().to_numpy() == pytest.approx(1)
    known = np.ones((30, 30), bool) if kind == "bipartite" else ~np.eye(30, dtype=bool)
    known = np.triu(known) if kind == "undirected" else known
    known[missing["source"], missing["target"]] = False
    nodes = members.groupby("group")["node"].apply(list)
    assert result.blocks["edges"].sum() == (matrix & known).sum()
    for block in result.blocks.itertuples():
        inside = np.zeros((30, 30), bool)
        inside[np.ix_(nodes[block.row_group], nodes[block.column_group])] = True
        inside = known & (inside | inside.T if kind == "undirected" else inside)
        assert (block.edges, block.cells) == (matrix[inside].sum(), inside.sum())
        assert block.lift == pytest.approx(matrix[inside].mean() / matrix[known].mean())


@pytest.mark.parametrize("model", MODELS)
def test_a_missing_cell_is_neither_an_edge_nor_a_zero(model):
    edges, _ = two_blocks("directed")
    hidden = pd.DataFrame([(i, j) for i in range(4) for j in range(4, 11)], columns=["source", "target"])
    without = edges.merge(hidden, how="left", indicator=True).query("_merge == 'left_only'").iloc[:, :2]
    one, other = (tk.fit(e, kind="directed", model=model, missing=hidden, **QUICK) for e in (edges, without))
    assert one.members.equals(other.members)
    assert np.array_equal(one.traces["log_likelihood"], other.traces["log_likelihood"])
    as_zeros = tk.fit(without, kind="directed", model=model, **QUICK)
    unknown, absent = (tk.predict(each, hidden, quiet=True)["probability"].mean() for each in (one, as_zeros))
    assert unknown > 0.5 > 0.4 > absent


@pytest.mark.parametrize(("extra", "expected"), [("-5", -5), ("newcomer", "newcomer"), ("007", "007")])
def test_a_node_that_only_missing_names_is_a_node(extra, expected, tmp_path):
    (tmp_path / "pairs.csv").write_text(f"source,target\n{extra},3\n9,10\n")
    result = tk.fit(nx.ring_of_cliques(3, 8), missing=tmp_path / "pairs.csv", **QUICK)
    assert expected in set(result.members["node"])
    described = result.summary["graph"]
    assert (described["nodes"], described["edges"], described["missing_cells"]) == (25, 86, 2)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("graph", "kind"),
    [
        (nx.path_graph(2), "undirected"),
        (nx.complete_graph(7), "undirected"),
        (nx.star_graph(40), "undirected"),
        (nx.disjoint_union(nx.path_graph(3), nx.empty_graph(9)), "undirected"),
        (nx.DiGraph([(0, 1)]), "directed"),
        (np.ones((1, 1)), "bipartite"),
        (np.ones((3, 9)), "bipartite"),
    ],
)
def test_degenerate_graphs_get_finite_results(model, graph, kind):
    result = tk.fit(graph, kind=kind, model=model, sweeps=20, chains=1, quiet=True)
    assert len(result.members) == result.summary["graph"]["nodes"] * (2 if kind == "directed" else 1)
    assert np.isfinite(result.members[["strength", "confidence"]]).all(axis=None)
    assert all(np.isfinite(values).all() for values in result.record.findings.model.values())


def test_what_cannot_be_fitted_gets_a_clear_message():
    with pytest.raises(tk.InputError, match=r"4,000,000 at most.*--model rib"):
        tk.fit(nx.path_graph(3000), model="rdirm", quiet=True)
    with pytest.raises(tk.InputError, match="no edges"):
        tk.fit(nx.path_graph(2), missing=pd.DataFrame({"source": [1], "target": [0]}), quiet=True)
    with pytest.raises(tk.InputError, match="sweeps"):
        tk.fit(nx.path_graph(2), sweeps=0)


def test_groups_keep_their_ids_from_a_previous_result():
    before = tk.fit(nx.ring_of_cliques(4, 8), **QUICK)
    today = nx.disjoint_union(nx.ring_of_cliques(4, 8), nx.complete_graph(10))
    after = tk.fit(today, previous=before, **QUICK)
    assert after.changes["change"].tolist() == ["new", "same", "same", "same", "same"]
    assert (
        after.members.set_index("node")["group"]
        .sort_index()[:32]
        .equals(before.members.set_index("node")["group"].sort_index())
    )


def test_the_command_saves_a_result_that_loads(tmp_path, command):
    two_blocks("undirected")[0].to_csv(tmp_path / "edges.csv", index=False)
    arguments = (
        "fit",
        tmp_path / "edges.csv",
        "--kind",
        "undirected",
        "--sweeps",
        40,
        "--out",
        tmp_path / "result",
    )
    assert "2 groups." in command(*arguments).stdout
    summary = json.loads(command(*arguments, "--json").stdout)
    assert (summary["status"], summary["model"], summary["burn_in"]) == ("unchanged", "rib", 20)
    assert tk.load(tmp_path / "result").traces["groups"].shape == (summary["chains"], 40)


@pytest.mark.filterwarnings("ignore")
def test_traces_open_in_arviz():
    arviz = pytest.importorskip("arviz")
    result = tk.fit(nx.karate_club_graph(), **QUICK)
    assert dict(result.to_arviz().sizes) == {"chain": 2, "draw": 20}
    theirs = arviz.rhat(result.to_arviz(), method="split")["log_likelihood"].item()
    assert result.summary["r_hat"]["log_likelihood"] == pytest.approx(theirs, abs=1e-3)


@pytest.mark.parametrize(
    ("shift", "level", "converged", "words"),
    [
        (0, -500, True, "one level"),
        (np.arange(4)[:, None] * 20, -500, False, "different fits"),
        (np.arange(200) / 2, -500, False, "still drifts"),
        (np.arange(200) / 2, -5e7, True, "to within"),
    ],
)
def test_the_verdict_tells_drift_from_disagreement(shift, level, converged, words):
    trace = level + shift + np.random.default_rng(0).standard_normal((4, 200))
    judged = judge({"log_likelihood": trace, "groups": np.full((4, 200), 3.0)}, 100)
    assert judged["converged"] is converged
    assert words in judged["verdict"]
    assert "too few" in judge({"log_likelihood": trace}, 195)["verdict"]


def test_missing_pairs_are_matched_by_the_names_of_their_columns(tmp_path):
    two_blocks("directed")[0].set_axis(["user", "item"], axis=1).to_csv(tmp_path / "edges.csv", index=False)
    (tmp_path / "pairs.csv").write_text("item,user\n25,1\n")
    result = tk.fit(tmp_path / "edges.csv", kind="bipartite", missing=tmp_path / "pairs.csv", **QUICK)
    assert result.record.graph.missing.tolist() == [[1, 30 + 25]]
