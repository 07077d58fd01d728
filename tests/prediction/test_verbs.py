import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import tightknit as tk
from tightknit.api.predict import recommended
from tightknit.prediction import evaluating

QUICK = {"sweeps": 40, "chains": 1, "quiet": True}


def cliques():
    graph = nx.ring_of_cliques(3, 8)
    graph.remove_edge(2, 3)
    return nx.relabel_nodes(graph, lambda node: f"n{node}")


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    return tk.fit(cliques(), model="epm", out=tmp_path_factory.mktemp("fit") / "result", **QUICK)


@pytest.mark.parametrize("model", ["rib", "irm", "rdirm", "epm"])
def test_a_saved_result_predicts_as_the_fresh_one_does(model, tmp_path):
    result = tk.fit(cliques(), model=model, out=tmp_path / "result", **QUICK)
    pairs = [("n2", "n12"), ("n3", "n2"), ("n2", "n3"), ("n2", "n2"), ("n2", "n12")]
    found = tk.predict(tmp_path / "result", pairs, quiet=True)
    assert found.equals(tk.predict(result, pairs, quiet=True))
    assert list(zip(found["source"], found["target"], strict=True)) == pairs
    far, near, reverse, loop, again = found["probability"]
    assert (reverse, loop, again) == (near, 0, far)
    assert far < 0.2 < 0.6 < near
    best = tk.recommend(tmp_path / "result", top=2, quiet=True).set_index(["source", "rank"]).loc["n2", 1]
    assert (best["target"], best["probability"]) == ("n3", pytest.approx(near))


def test_ids_come_back_as_they_came():
    result = tk.fit(nx.grid_2d_graph(3, 3), model="epm", **QUICK)
    assert tk.recommend(result, top=1, quiet=True)["source"].tolist() == sorted(nx.grid_2d_graph(3, 3))
    assert tk.predict(result, [((0, 0), (2, 2))], quiet=True)["target"].tolist() == [(2, 2)]


def test_labels_come_with_the_ids(tmp_path):
    (tmp_path / "edges.csv").write_text("source,target\n1,2\n2,3\n")
    (tmp_path / "nodes.csv").write_text("node,label\n1,Ann\n2,Bob\n3,Cy\n")
    result = tk.fit(
        tmp_path / "edges.csv", nodes=tmp_path / "nodes.csv", kind="undirected", model="epm", **QUICK
    )
    best = tk.recommend(result, quiet=True)
    assert best[["source_label", "target_label"]].to_numpy().tolist() == [["Ann", "Cy"], ["Cy", "Ann"]]


def test_pairs_may_use_the_graphs_own_column_names_in_any_order(tmp_path):
    (tmp_path / "edges.csv").write_text("user,item\n1,2\n2,3\n3,1\n")
    (tmp_path / "pairs.csv").write_text("item,user\n2,1\n")
    result = tk.fit(tmp_path / "edges.csv", kind="bipartite", model="epm", **QUICK)
    found = tk.predict(result, tmp_path / "pairs.csv", quiet=True)
    assert found[["source", "target"]].astype(str).to_numpy().tolist() == [["1", "2"]]


def test_an_unknown_node_is_named(fitted):
    with pytest.raises(tk.InputError, match=r"no target 'N3' \(pair 2\).*letter case"):
        tk.predict(fitted, [("n1", "n2"), ("n2", "N3")], quiet=True)


def test_swapped_sides_are_named():
    result = tk.fit([("ann", "tea"), ("bob", "tea"), ("bob", "jam")], kind="bipartite", model="epm", **QUICK)
    with pytest.raises(tk.InputError, match="swap the two columns"):
        tk.predict(result, [("jam", "ann")], quiet=True)


def test_a_result_of_another_verb_is_refused():
    with pytest.raises(tk.InputError, match="Give a result of `fit`"):
        tk.recommend(tk.evaluate(cliques(), model="epm", folds=2, **QUICK), quiet=True)


def test_a_graph_past_a_models_limit_is_refused_before_any_fit(monkeypatch):
    monkeypatch.delattr(evaluating, "fit_model")
    with pytest.raises(tk.InputError, match="RDIRM"):
        tk.evaluate(nx.path_graph(20_000), model=["epm", "rdirm"], quiet=True)


def test_an_output_spares_inputs_and_other_files(fitted, tmp_path):
    pairs, out = tmp_path / "pairs.csv", tmp_path / "best.csv"
    pairs.write_text("source,target\nn1,n2\n")
    with pytest.raises(tk.InputError, match="overlaps the input"):
        tk.predict(fitted, pairs, out=pairs, replace=True, quiet=True)
    with pytest.raises(tk.InputError, match="overlaps the input"):
        tk.recommend(fitted, out=fitted.path / "members.parquet", replace=True, quiet=True)
    out.write_text("mine")
    with pytest.raises(tk.InputError, match="--replace"):
        tk.recommend(fitted, out=out, quiet=True)
    assert out.read_text() == "mine"


def test_the_commands_write_their_tables(fitted, command, tmp_path):
    (tmp_path / "pairs.csv").write_text("Target;Source\nn3;n2\nn12;n2\n")
    done = command("predict", fitted.path, tmp_path / "pairs.csv", "--out", tmp_path / "p.csv", "--json")
    assert json.loads(done.stdout)["rows"] == 2
    expected = tk.predict(fitted, [("n2", "n3"), ("n2", "n12")], quiet=True)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "p.csv"), expected)
    assert "72 rows; the first 20 are shown" in command("recommend", fitted.path, "--top", 3).stdout
    done = command("evaluate", fitted.path, "--model", "epm", "--folds", 2, "--sweeps", 20, "--chains", 1)
    assert "Best by AUC-PR: epm" in done.stdout


def test_models_are_scored_on_the_same_folds_beside_the_baseline(tmp_path):
    both = tk.evaluate(cliques(), model=["irm", "epm"], folds=3, out=tmp_path / "scores", **QUICK)
    alone, scores = tk.evaluate(cliques(), model="epm", folds=3, **QUICK), tk.load(tmp_path / "scores").scores
    assert scores[scores["model"] != "irm"].reset_index(drop=True).equals(alone.scores)
    models = both.summary["models"]
    assert models["epm"]["auc_pr_sd"] == pytest.approx(scores[scores["model"] == "epm"]["auc_pr"].std())
    assert min(models["irm"]["auc_pr"], models["epm"]["auc_pr"]) > 0.8 > 0.5 > models["popularity"]["auc_pr"]
    assert both.curves.groupby("model")["precision"].mean()["epm"] == pytest.approx(
        models["epm"]["auc_pr"], abs=0.02
    )


@pytest.mark.parametrize("listed_cells", [10**6, 0])
def test_no_model_beats_chance_on_a_random_graph(listed_cells, monkeypatch):
    monkeypatch.setattr("tightknit.prediction.folds.LISTED_CELLS", listed_cells)
    graph = nx.gnp_random_graph(200, 0.04, seed=0, directed=True)
    result = tk.evaluate(graph, model=["rib", "irm", "epm"], folds=3, **QUICK)
    assert result.summary["non_edges"] == ("all" if listed_cells else "sampled")
    assert np.allclose([scores["auc_roc"] for scores in result.summary["models"].values()], 0.5, atol=0.03)


def test_an_interrupted_evaluation_keeps_its_finished_folds(tmp_path, monkeypatch):
    options = {"model": "epm", "folds": 3, **QUICK}
    whole, fit_model, fits = tk.evaluate(cliques(), **options), evaluating.fit_model, []

    def failing_once(*arguments):
        fits.append(arguments)
        if len(fits) == 3:
            raise KeyboardInterrupt
        return fit_model(*arguments)

    monkeypatch.setattr(evaluating, "fit_model", failing_once)
    with pytest.raises(KeyboardInterrupt):
        tk.evaluate(cliques(), out=tmp_path / "scores", **options)
    assert tk.evaluate(cliques(), out=tmp_path / "scores", **options).scores.equals(whole.scores)
    assert len(fits) == 4


def test_shortlists_on_a_cluster_are_those_of_this_machine(fitted, client, tmp_path, monkeypatch):
    monkeypatch.setattr("tightknit.prediction.recommending.SCREENING_BUDGET", 0)
    monkeypatch.setattr("tightknit.prediction.recommending._SHORTLIST_BUDGET", 0)
    there = tk.recommend(fitted, top=2, cluster=client, scratch=tmp_path, quiet=True)
    assert there.equals(tk.recommend(fitted, top=2, quiet=True))


@pytest.mark.parametrize("file", ["best.csv", "best.parquet"])
def test_long_names_are_held_once_and_written_in_full(file, tmp_path):
    graph = nx.relabel_nodes(cliques(), lambda node: node + "x" * 1000)
    result = tk.fit(graph, model="epm", **QUICK)
    made = recommended(result, {"out": tmp_path / file, "quiet": True})
    assert made.table.nbytes < 100 * len(made.table) + 2 * 1100 * len(graph)
    written = (pd.read_csv if file.endswith("csv") else pd.read_parquet)(tmp_path / file)
    pd.testing.assert_frame_equal(written, made.frame(), check_dtype=False)
    assert set(written["source"]) == set(graph)
