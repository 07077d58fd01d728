"""`evaluate` beside the published table, and `recommend` and `evaluate` on large graphs.

BENCH_MOVIELENS names the folder of MovieLens 100K, with `u1.base` and `u1.test`.
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import coo_array

import tightknit as tk
from benchmarks.bench_models import EASY, MILLION, planted_store
from benchmarks.harness import Row, Skipped, data, tightknit
from benchmarks.shapes import SHAPES
from tightknit.prediction.folds import cut
from tightknit.prediction.scores import score

MODELS = ("irm", "rdirm", "rib", "epm")
# AUC-PR over ten folds, as mean and standard deviation, for IRM, RDIRM and R-IB.
PUBLISHED = {
    "Animals": ((0.8106, 0.0356), (0.7515, 0.0525), (0.8023, 0.0255)),
    "Enron 08": ((0.2736, 0.0693), (0.2044, 0.0482), (0.2885, 0.0741)),
    "Enron 09": ((0.2710, 0.0488), (0.2129, 0.0447), (0.2964, 0.0546)),
    "Enron 10": ((0.3519, 0.0398), (0.3100, 0.0327), (0.3810, 0.0421)),
    "MovieLens": ((0.4098, 0.0062), (0.4130, 0.0061), (0.4473, 0.0058)),
}


def table_rows(name, graph, *options):
    chosen = [word for model in MODELS for word in ("--model", model)]
    found = tightknit("evaluate", graph, *options, *chosen, "--json").json["models"]
    published = dict(zip(MODELS, PUBLISHED[name], strict=False))
    for model, scores in found.items():
        measured = f"{scores['auc_pr']:.3f} ± {scores['auc_pr_sd']:.3f}"
        if model in published:
            mean, deviation = published[model]
            least = mean - 2 * deviation / np.sqrt(10)
            yield Row(
                f"{name}, {model}", f"{least:.3f} (published {mean:.3f})", measured, scores["auc_pr"] >= least
            )
        else:
            yield Row(f"{name}, {model}", "", measured)
    best = max(found[model]["auc_pr"] for model in MODELS)
    target = 0.5 if name == "MovieLens" else max(mean for mean, _ in published.values())
    yield Row(f"{name}, the best model", f"above {target:.3f}", f"{best:.3f}", best > target)


def slow_published_table(scratch):
    yield from table_rows("Animals", data("animals.csv"))
    for month in ("08", "09", "10"):
        yield from table_rows(f"Enron {month}", data(f"enron-2001-{month}.csv"), "--kind", "directed")


def movielens():
    """Ratings of 4 and 5, in the whole 943 × 1,682 matrix."""
    if "BENCH_MOVIELENS" not in os.environ:
        raise Skipped("set BENCH_MOVIELENS to the folder of MovieLens 100K")
    folder = Path(os.environ["BENCH_MOVIELENS"])
    users, films, ratings, _ = np.concatenate(
        [np.loadtxt(folder / name, int) for name in ("u1.base", "u1.test")]
    ).T
    liked = coo_array(((ratings >= 4).astype(np.int8), (users - 1, films - 1))).tocsr()
    liked.eliminate_zeros()
    return liked


def ease_auc_pr(graph, ridge=300):
    """A strong linear recommender, on the folds that `evaluate` uses. It sees held-out cells as zeros."""
    whole, found = np.zeros(graph.shape), []
    folds, offset = cut(graph, np.empty((0, 2), np.int32), 10, 0), graph.column_offset
    users, films = graph.pairs()
    whole[users, films - offset] = 1
    for fold in range(10):
        held, seen = tuple((folds.missing(fold) - (0, offset)).T), whole.copy()
        seen[held] = 0
        inverse = np.linalg.inv(seen.T @ seen + ridge * np.eye(graph.shape[1]))
        scores = (seen - seen @ inverse / np.diag(inverse))[held]
        found.append(score(scores, whole[held] > 0, np.ones(len(scores))).auc_pr)
    return np.mean(found), np.std(found, ddof=1)


def slow_movielens(scratch):
    store = scratch / "movielens.zarr"
    tk.ingest(movielens(), store, kind="bipartite", quiet=True)
    yield from table_rows("MovieLens", store)
    yield Row("MovieLens, EASE", "", "{:.3f} ± {:.3f}".format(*ease_auc_pr(tk.read(store).data.adjacency)))


def recommend_rows(recipe, scratch):
    store, result, out = planted_store(recipe, scratch)[0], scratch / "result", scratch / "best.parquet"
    for model in ("rib", "epm"):
        run = tightknit("fit", store, "--model", model, "--out", result, "--replace", "--json")
        measured = f"{run.seconds:.0f} s, {run.peak_gb:.2f} GB, {run.json['groups']:,} groups"
        yield Row(f"`fit`, {recipe[1]:,} nodes, {model}", "", measured)
        run = tightknit("recommend", result, "--top", 10, "--out", out, "--replace")
        share = shares_of_best(tk.load(result), pd.read_parquet(out), 20).mean()
        measured = f"{run.seconds:.1f} s, {run.peak_gb:.2f} GB, {share:.1%} of the best ten's probability"
        yield Row(f"`recommend --top 10`, {recipe[1]:,} nodes, {model}", "", measured)


def shares_of_best(result, recommended, count):
    """For some random sources: the probability of what was recommended, over that of the best ten."""
    graph, shares = result.graph, []
    sources, targets, lists = graph.row_ids, graph.column_ids, graph.data.adjacency
    for number in np.random.default_rng(0).choice(len(sources), count):
        source, new = sources[number], targets.delete(lists.neighbours(number) - lists.column_offset)
        every = tk.predict(result, pd.DataFrame({"source": source, "target": new}), quiet=True)
        ours = recommended["probability"][recommended["source"] == source]
        shares.append(ours.sum() / every["probability"].nlargest(10).sum())
    return np.array(shares)


def slow_shortlists(scratch, edges=150_000):
    """What `recommend` loses by not scoring every pair."""
    for shape, kind in SHAPES.items():
        ends = dict(zip(("source", "target"), shape(edges, np.random.default_rng(41)), strict=True))
        graph, measured = tk.read(pd.DataFrame(ends), kind=kind, quiet=True), []
        for model in ("rib", "epm"):
            result = tk.fit(graph, model=model, sweeps=60, quiet=True)
            shares = shares_of_best(result, tk.recommend(result, quiet=True), 100)
            measured.append(f"{model}: mean {shares.mean():.1%}, least {shares.min():.1%}")
        yield Row(
            f"Of the best ten's probability, {shape.__name__.replace('_', ' ')}", "", "; ".join(measured)
        )


def evaluate_row(recipe, scratch):
    run = tightknit("evaluate", planted_store(recipe, scratch)[0], "--folds", 3, "--json")
    scores = ", ".join(f"{model} {found['auc_pr']:.4f}" for model, found in run.json["models"].items())
    return Row(
        f"`evaluate --folds 3`, {recipe[1]:,} nodes",
        "",
        f"{run.seconds:.0f} s, {run.peak_gb:.2f} GB, AUC-PR {scores}",
    )


def bench_prediction(scratch):
    yield from recommend_rows(EASY, scratch)
    yield evaluate_row(EASY, scratch)


def slow_prediction_million(scratch):
    yield from recommend_rows(MILLION, scratch)
    yield evaluate_row(MILLION, scratch)
