"""EPM: planted overlapping groups, the cost of a sweep, and com-DBLP."""

import gzip
import time

import numpy as np
import pandas as pd

import tightknit as tk
from benchmarks.bench_models import store_of
from benchmarks.harness import Row, data, fastest, peer, tightknit
from benchmarks.planted_overlaps import planted_overlaps
from tightknit.graph.build import from_pairs
from tightknit.models.epm.sampler import EPM
from tightknit.models.fitting import observe
from tightknit.runtime.threads import SERIAL, Threads

NO_CELLS = np.empty((0, 2), np.int32)
WARM_UP = 20

HPFREC = """
import sys, time, numpy, pandas, hpfrec
edges = numpy.load(sys.argv[1])
frame = pandas.DataFrame({"UserId": edges[0], "ItemId": edges[1], "Count": 1})
def seconds(sweeps):
    model = hpfrec.HPF(
        k=50, maxiter=sweeps, check_every=None, stop_crit="maxiter", ncores=1, reindex=False, verbose=False
    )
    started = time.process_time()
    model.fit(frame.copy())
    return time.process_time() - started
print((seconds(5) - seconds(1)) / 4 / len(frame))
"""


def graph_of(kind, *recipe, **more):
    return from_pairs(kind, *planted_overlaps(kind, *recipe, seed=1, **more)[:3])


def warmed(graph, runtime):
    sampler = EPM(observe(graph, NO_CELLS, runtime), runtime)
    return sampler, sampler.step(sampler.start((0, 0), None), (0, 0), range(WARM_UP), WARM_UP)[0]


def sweep_cost(graph):
    """CPU nanoseconds an edge, and the number of groups with at least 50 counts."""
    sampler, state = warmed(graph, SERIAL)
    started = time.process_time()
    sampler.step(state, (0, 0), range(WARM_UP, WARM_UP + 5), WARM_UP)
    return (time.process_time() - started) / 5 / graph.edges * 1e9, np.count_nonzero(state["sizes"] >= 50)


def planted_row(scratch, kind, nodes, edges, groups, **more):
    shape, sources, targets, (labels, vertices) = planted_overlaps(kind, nodes, edges, groups, seed=1, **more)
    name = "-".join(map(str, ["overlaps", kind, nodes, edges, groups, *more.values()]))
    store, out = store_of(name, kind, sources, targets, scratch), scratch / "result"
    run = tightknit("fit", store, "--model", "epm", "--out", out, "--replace", "--json")
    known = pd.DataFrame({"node": vertices - shape[0] * (vertices >= shape[0]), "group": labels})
    if kind != "undirected":
        known["side"] = np.where(vertices < shape[0], "row", "column")
    found = tk.load(out).compare(known)
    degrees = "even" if more.get("even", True) else "power-law"
    return Row(
        f"EPM, {kind}, {nodes:,} nodes, {groups:,} overlapping groups, {degrees} degrees",
        "F1 0.9",
        f"F1 {found.f1:.3f} (reverse {found.reverse_f1:.3f}), {run.json['groups']:,} groups, "
        f"{run.seconds:.1f} s, {run.peak_gb:.2f} GB",
        found.f1 >= 0.9,
    )


def bench_epm_planted(scratch):
    for kind in ("undirected", "directed", "bipartite"):
        yield planted_row(scratch, kind, 20_000, 300_000, 100)
    yield planted_row(scratch, "undirected", 20_000, 300_000, 100, even=False)


def bench_epm_sweep(scratch):
    few, found = sweep_cost(graph_of("undirected", 100_000, 1_000_000, 50))
    yield Row(f"An EPM sweep, 1M edges, {found} groups", "400 ns an edge", f"{few:.0f} ns", few <= 400)
    many, found = sweep_cost(graph_of("undirected", 100_000, 1_000_000, 5000))
    yield Row(
        f"The same, {found:,} groups", "within 2×", f"{many:.0f} ns, {many / few:.2f}×", many <= 2 * few
    )
    graph = graph_of("bipartite", 100_000, 1_000_000, 50)
    ours, (rows, columns) = sweep_cost(graph)[0], graph.pairs()
    np.save(scratch / "edges.npy", [rows, columns - graph.column_offset])
    theirs = float(peer(HPFREC, scratch / "edges.npy").stdout.split()[-1]) * 1e9
    measured = f"{ours:.0f} ns; hpfrec {theirs:,.0f} ns, {theirs / ours:.0f}×"
    yield Row("Bipartite, beside hpfrec at 50 factors", "400 ns an edge", measured, ours <= 400)


def bench_epm_dblp(scratch):
    edges, out = data("com-dblp.ungraph.txt.gz"), scratch / "result"
    run = tightknit("fit", edges, "--kind", "undirected", "--model", "epm", "--out", out, "--json")
    with gzip.open(data("com-dblp.top5000.cmty.txt.gz"), "rt") as lines:
        f1 = tk.load(out).compare([set(line.split()) for line in lines]).f1
    measured = f"{run.seconds:.0f} s, {run.peak_gb:.2f} GB, {run.json['groups']:,} groups, F1 {f1:.3f}"
    yield Row("EPM on com-DBLP", "2 minutes, 2 GB", measured, run.seconds <= 120 and run.peak_gb <= 2)


def slow_epm_million(scratch):
    yield planted_row(scratch, "undirected", 1_000_000, 10_000_000, 100)
    graph = graph_of("undirected", 1_000_000, 10_000_000, 100)
    sampler, state = warmed(graph, Threads(2))

    def seconds(sampler):
        return fastest(lambda: sampler.step(state, (0, 0), range(WARM_UP, WARM_UP + 1), WARM_UP))

    one, two = seconds(EPM(sampler.data, SERIAL)), seconds(sampler)
    cost = one / graph.edges * 1e9
    yield Row("An EPM sweep there, on one thread", "400 ns an edge", f"{cost:.0f} ns", cost <= 400)
    yield Row("Two threads against one", "1.7×", f"{one / two:.2f}×", one >= 1.7 * two)
