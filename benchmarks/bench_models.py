"""`fit` with IRM and R-IB: planted groups, the cost of a sweep, and a start from an earlier result."""

import time

import numpy as np
import pandas as pd

import tightknit as tk
from benchmarks.harness import Row, cached, peer, tightknit
from benchmarks.planted import write_edges
from benchmarks.planted_blocks import planted_blocks
from tightknit.graph.build import from_pairs
from tightknit.models.blocks.samplers import RIB
from tightknit.models.fitting import fit_model, observe
from tightknit.runtime.threads import SERIAL
from tightknit.tracking.agreement import nmi

MILLION = ("undirected", 1_000_000, 10_000_000, 100, 0.3, 1)
EASY = ("undirected", 100_000, 1_000_000, 50, 0.3, 1)
HARD = ("undirected", 100_000, 1_000_000, 50, 0.65, 1)
OTHER_STRUCTURE = {
    "Bipartite: 30 groups a side, each linked to 3": ("bipartite", 100_000, 2_000_000, 30, 0.2, 1, (0, 1, 5)),
    "Disassortative: 30 groups, each linked to 2": ("undirected", 100_000, 1_500_000, 30, 0.2, 1, (1,)),
    "Disassortative: 3 groups with no edge inside": ("undirected", 100_000, 1_500_000, 3, 0.0, 1, (1,)),
}

LEIDEN = """
import sys, igraph, numpy
graph = igraph.Graph(edges=numpy.load(sys.argv[1])).simplify()
numpy.save(sys.argv[2], graph.community_leiden("modularity", n_iterations=2).membership)
"""
GRAPH_TOOL = """
import sys, time, numpy, graph_tool.all as gt
gt.openmp_set_num_threads(1)
graph = gt.Graph(numpy.load(sys.argv[1]), directed=False)
gt.remove_parallel_edges(graph)
gt.remove_self_loops(graph)
"""
GRAPH_TOOL_FIT = GRAPH_TOOL + "numpy.save(sys.argv[2], gt.minimize_blockmodel_dl(graph).get_blocks().a)"
GRAPH_TOOL_SWEEP = (
    GRAPH_TOOL
    + """
state = gt.BlockState(graph, b=graph.new_vp("int", numpy.load(sys.argv[2])[: graph.num_vertices()]))
state.mcmc_sweep()
started = time.process_time()
state.mcmc_sweep(niter=2)
print((time.process_time() - started) / 2 / graph.num_edges())
"""
)


def store_of(name, kind, sources, targets, scratch):
    def write(path):
        write_edges(scratch / "edges.txt", sources, targets)
        tightknit("ingest", scratch / "edges.txt", path, "--kind", kind)

    return cached(f"blocks-{name}.zarr", write)


def planted_store(recipe, scratch):
    sources, targets, truth = planted_blocks(*recipe)
    name = "-".join(map(str, np.hstack(recipe)))
    return store_of(name, recipe[0], sources, targets, scratch), truth


def fit(recipe, scratch, model="rib"):
    """A whole run from the store, and the NMI of the reported groups: of two sides, the lower."""
    (store, truth), out = planted_store(recipe, scratch), scratch / "result"
    run = tightknit("fit", store, "--model", model, "--out", out, "--replace", "--json")
    members = pd.read_parquet(out / "members.parquet")
    sides = [
        members[members["side"] == side] for side in (["row", "column"] if len(truth) == 2 else ["node"])
    ]
    return run, min(nmi(side["group"], known[side["node"]]) for side, known in zip(sides, truth, strict=True))


def peer_fit(code, recipe, scratch, **environment):
    sources, targets, (truth,) = planted_blocks(*recipe)
    np.save(scratch / "edges.npy", np.column_stack([sources, targets]))
    run = peer(code, scratch / "edges.npy", scratch / "groups.npy", **environment)
    linked = np.union1d(sources, targets)
    return run, nmi(np.load(scratch / "groups.npy")[linked], truth[linked])


def bench_million_blocks(scratch):
    for model, recipe, name in (
        ("rib", MILLION, "R-IB, power-law degrees"),
        ("irm", (*MILLION, (0,), True), "IRM, even degrees"),
    ):
        run, score = fit(recipe, scratch, model)
        measured = f"NMI {score:.3f}, {run.json['groups']} groups, {run.seconds:.1f} s, {run.peak_gb:.2f} GB"
        met = score >= 0.98 and run.seconds <= 60 and run.peak_gb < 3
        yield Row(f"1M nodes, 10M edges, 100 groups: {name}", "NMI 0.98, 60 s, 3 GB", measured, met)


def bench_hundred_thousand(scratch):
    for recipe, goal in ((EASY, 0.98), (HARD, 0.75)):
        run, score = fit(recipe, scratch)
        what = f"100,000 nodes, 1M edges, 50 groups, {recipe[4]:.0%} of edges at random"
        yield Row(what, f"NMI {goal}", f"{score:.3f} in {run.seconds:.1f} s", score >= goal)
    for recipe in (EASY, HARD):
        run, score = peer_fit(LEIDEN, recipe, scratch)
        yield Row(f"Leiden at {recipe[4]:.0%}", "", f"{score:.3f} in {run.seconds:.1f} s")


def bench_other_structure(scratch):
    for name, recipe in OTHER_STRUCTURE.items():
        run, score = fit(recipe, scratch)
        yield Row(name, "NMI 0.95", f"{score:.3f} in {run.seconds:.1f} s", score >= 0.95)
    groups = fit(("undirected", 100_000, 1_000_000, 1, 1.0, 1), scratch)[0].json["groups"]
    yield Row("Power-law degrees and no groups", "1 group", str(groups), groups == 1)


def sweep_seconds(store, truth, sweeps=6):
    """CPU time for each edge in one whole sweep of R-IB, at the planted groups."""
    graph = tk.read(store, quiet=True).data
    sampler = RIB(observe(graph.adjacency, graph.missing, SERIAL), SERIAL)
    state = sampler.start((0, 0), truth[graph.names[0].ids.to_numpy()].astype(np.int32))
    state = sampler.step(state, (0, 0), range(1), 0)[0]
    started = time.process_time()
    sampler.step(state, (0, 0), range(1, 1 + sweeps), 0)
    return (time.process_time() - started) / sweeps / graph.adjacency.edges


def bench_sweep(scratch, recipe=MILLION):
    sources, targets, (truth,) = planted_blocks(*recipe)
    ours = sweep_seconds(planted_store(recipe, scratch)[0], truth)
    yield Row("A whole R-IB sweep at 1M nodes, on one core", "", f"{ours * 1e9:.0f} ns an edge")
    np.save(scratch / "edges.npy", np.column_stack([sources, targets]))
    np.save(scratch / "truth.npy", truth)
    run = peer(GRAPH_TOOL_SWEEP, scratch / "edges.npy", scratch / "truth.npy", environment="BENCH_GRAPH_TOOL")
    theirs = float(run.stdout.split()[-1])
    measured = f"{theirs / ours:.1f}× ({theirs * 1e9:.0f} ns an edge)"
    yield Row("The same, against graph-tool's mcmc_sweep", "2×", measured, theirs >= 2 * ours)


def bench_previous_fit(scratch, recipe=MILLION):
    sources, targets, _ = planted_blocks(*recipe)
    rng = np.random.default_rng(0)
    changed = rng.choice(len(targets), len(targets) // 100, replace=False)
    targets[changed] = rng.permutation(targets[changed])
    today = store_of(f"changed-{recipe[1]}", recipe[0], sources, targets, scratch)
    cold = tightknit("fit", planted_store(recipe, scratch)[0], "--out", scratch / "cold", "--json")
    warm = tightknit("fit", today, "--previous", scratch / "cold", "--out", scratch / "warm", "--json")
    share, changes = warm.seconds / cold.seconds, warm.json["changes"]
    measured = f"{share:.2f} ({warm.seconds:.1f} s of {cold.seconds:.1f} s)"
    yield Row(
        "1% of edges changed: --previous, as a share of the cold time", "0.33", measured, share <= 1 / 3
    )
    moved = sum(changes[change] for change in ("new", "dissolved", "merged", "split"))
    yield Row("The same: groups that came or went", "0", f"{moved} of {warm.json['groups']}", moved == 0)


def slow_graph_tool_fit(scratch, recipe=EASY):
    """About twenty minutes."""
    ours, score = fit(recipe, scratch)
    theirs, their_score = peer_fit(GRAPH_TOOL_FIT, recipe, scratch, environment="BENCH_GRAPH_TOOL")
    ratio = theirs.seconds / ours.seconds
    measured = f"{ratio:.0f}× ({ours.seconds:.1f} s and {theirs.seconds:.0f} s)"
    measured += f", NMI {score:.3f} and {their_score:.3f}"
    what = "100,000 nodes, against graph-tool's minimize_blockmodel_dl"
    yield Row(what, "100×, NMI 0.98", measured, ratio >= 100 and score >= 0.98)


def slow_leiden_million(scratch, recipe=MILLION):
    run, score = peer_fit(LEIDEN, recipe, scratch)
    yield Row("Leiden on the 1M nodes with 100 groups", "", f"NMI {score:.3f} in {run.seconds:.0f} s")


def slow_partitioned_chain(scratch, recipe=HARD):
    """How far simultaneous moves take an undirected graph's chain from the exact one. A minute or two."""
    sources, targets, (truth,) = planted_blocks(*recipe)
    for partition_size in (1 << 40, None):
        adjacency = from_pairs("undirected", (len(truth),) * 2, sources, targets, partition_size)
        posterior = fit_model("rib", adjacency, np.empty((0, 2)), SERIAL, 0, sweeps=120, chains=1)
        home, linked = RIB(posterior.data, SERIAL).grouping(posterior.draws).home, adjacency.degrees > 0
        level = posterior.traces["log_likelihood"][0, 60:]
        measured = f"log-likelihood {level.mean():,.0f} ± {level.std():,.0f}"
        what = f"R-IB at {recipe[4]:.0%}, partitions: {len(adjacency.partitions())}"
        yield Row(what, "", f"{measured}, NMI {nmi(home[linked], truth[linked]):.3f}")
