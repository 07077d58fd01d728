"""`mine`, as whole runs of the command line."""

import numpy as np
import pandas as pd

from benchmarks.harness import Row, cached, data, peer, tightknit
from benchmarks.planted import dense_groups, groups_in_blocks, recovery, write_edges
from benchmarks.shapes import large_blocks

LEIDEN = """
import sys, igraph
igraph.Graph.Read_Ncol(sys.argv[1], directed=False).community_leiden("modularity", n_iterations=2)
"""
LOUVAIN = """
import sys, networkit
networkit.community.PLM(networkit.graphio.EdgeListReader(" ", 0).read(sys.argv[1])).run()
"""


def planted_file(kind, nodes=1_000_000, seed=7):
    """A text file with ten edges a node and 100 planted groups, and those groups."""
    shapes = {} if kind == "undirected" else {"sizes": (10, 60), "densities": (0.4, 0.9)}
    sources, targets, truth = dense_groups(kind, nodes, 10 * nodes, 100, seed, **shapes)
    return cached(f"dense-{kind}-{nodes}-{seed}.txt", lambda path: write_edges(path, sources, targets)), truth


def recovered(result, truth, jaccard):
    return int((recovery(pd.read_parquet(result / "members.parquet"), truth) > jaccard).sum())


def mine(graph, out, *options, repeats=1):
    """The fastest of a few runs, each of which computes and writes the whole result."""
    runs = (tightknit("mine", graph, "--out", out / str(run), "--json", *options) for run in range(repeats))
    return min(runs, key=lambda run: run.seconds)


def bench_demo(scratch):
    seconds = min(tightknit("demo", "--out", scratch / str(run)).seconds for run in range(4))
    yield Row("Les Misérables, with its report", "2 s", f"{seconds:.2f} s", seconds <= 2)


def bench_million(scratch):
    file, truth = planted_file("undirected")
    ours = mine(file, scratch, "--kind", "undirected", repeats=3)
    found = recovered(scratch / "0", truth, 0.9)
    yield Row(
        "1M nodes, 10M edges: planted groups with Jaccard above 0.9", "98", f"{found} of 100", found >= 98
    )
    measured = f"{ours.seconds:.1f} s, {ours.peak_gb:.2f} GB"
    yield Row(
        "The same, from text to the result", "8 s, 1.5 GB", measured, ours.seconds < 8 and ours.peak_gb < 1.5
    )
    for name, code, goal in (
        ("igraph's Read_Ncol and Leiden", LEIDEN, 8),
        ("networkit's Louvain", LOUVAIN, 2),
    ):
        theirs = peer(code, file).seconds
        ratio = theirs / ours.seconds
        yield Row(f"The same, against {name}", f"{goal}×", f"{ratio:.1f}× ({theirs:.1f} s)", ratio >= goal)


def bench_two_sided(scratch):
    for kind in ("bipartite", "directed"):
        file, truth = planted_file(kind)
        tightknit("ingest", file, scratch / f"{kind}.zarr", "--kind", kind)
        seconds = mine(scratch / f"{kind}.zarr", scratch / kind).seconds
        found = recovered(scratch / kind / "0", truth, 0.8)
        what = f"1M nodes, 10M edges, {kind}, from the store: planted blocks with Jaccard above 0.8"
        yield Row(what, "95 in 20 s", f"{found} of 100 in {seconds:.1f} s", found >= 95 and seconds <= 20)


def bench_beyond_blocks(scratch):
    sources, targets, truth = groups_in_blocks("undirected", 200, 300, 0.2, 50, seed=3)
    write_edges(scratch / "edges.txt", sources, targets)
    nodes = np.arange(200 * 300)
    pd.DataFrame({"node": nodes, "group": nodes // 300}).to_csv(scratch / "blocks.csv", index=False)
    run = mine(
        scratch / "edges.txt", scratch / "out", "--kind", "undirected", "--blocks", scratch / "blocks.csv"
    )
    found, others = recovered(scratch / "out/0", truth, 0.9), run.json["groups"]
    yield Row(
        "50 cliques of 20 within 200 blocks of 300 at density 0.2, with `--blocks`",
        "all, and no block",
        f"{found} of 50 and {others - found} others in {run.seconds:.1f} s",
        found == others == 50,
    )


def bench_real(scratch):
    for name, kind, limit in (
        ("com-dblp.ungraph.txt.gz", "undirected", 5),
        ("cnr-2000.tsv.gz", "undirected", 30),
        ("cnr-2000.tsv.gz", "directed", 30),
        ("email-Enron.txt.gz", "undirected", None),
        ("facebook.txt.gz", "undirected", None),
    ):
        run = mine(data(name), scratch / f"{name}-{kind}", "--kind", kind, repeats=2)
        groups = run.json["groups"]
        yield Row(
            f"{name.split('.')[0]}, {kind}, from its file",
            f"100 groups in {limit} s" if limit else "",
            f"{groups} groups in {run.seconds:.1f} s",
            limit and groups == 100 and run.seconds <= limit,
        )


def slow_huge_blocks(scratch):
    """About two minutes. The best group leaves out a block's least linked sixth, so 0.85 is the ceiling."""
    write_edges(scratch / "edges.txt", *large_blocks(2_000_000, np.random.default_rng(7)))
    run = mine(scratch / "edges.txt", scratch / "out", "--kind", "directed")
    truth = [(block, block) for block in np.arange(200_000).reshape(20, -1)]
    what = "20 directed blocks of 10,000 nodes with 8 edges a node inside: Jaccard above 0.7"
    yield Row(what, "", f"{recovered(scratch / 'out/0', truth, 0.7)} of 20 in {run.seconds:.0f} s")
