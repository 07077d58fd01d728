"""More edges, more threads and more workers."""

import json
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.bench_mining import planted_file, recovered
from benchmarks.bench_models import planted_store
from benchmarks.harness import Row, cached, fastest, measure, tightknit
from tightknit.runtime.opening import open_runtime
from tightknit.tracking.agreement import nmi

MILLION = 1_000_000
VERBS = {"`mine`": ("mine", {}), "R-IB": ("fit", {"model": "rib"}), "EPM": ("fit", {"model": "epm"})}
SHORT = {"sweeps": 20, "chains": 1}

# What the projection assumes of a cluster.
BYTES_A_SECOND = 1.25e9


def workload(name, nodes, scratch):
    """The store for this verb, with ten edges a node, and what is planted in it."""
    if name != "`mine`":
        return planted_store(("undirected", nodes, 10 * nodes, 100, 0.3, 11), scratch)
    file, truth = planted_file("undirected", nodes)
    store = cached(f"{file.stem}.zarr", lambda path: tightknit("ingest", file, path, "--kind", "undirected"))
    return store, truth


def probe(name, store, short=False, **options):
    verb, own = VERBS[name]
    options |= own | (SHORT if short and verb == "fit" else {})
    return measure(sys.executable, "-m", "benchmarks.probe", verb, store, json.dumps(options, default=str))


def quality(name, result, truth):
    if name == "`mine`":
        return f"{recovered(result, truth, 0.9)} of 100 groups"
    members = pd.read_parquet(result / "members.parquet").sort_values("strength", kind="stable")
    strongest = members.drop_duplicates("node", keep="last")
    return f"NMI {nmi(strongest['group'], truth[0][strongest['node']]):.3f}"


@contextmanager
def processes(count):
    from distributed import Client, LocalCluster

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    local = LocalCluster(n_workers=count, threads_per_worker=1, memory_limit=0, **loopback)
    with local, Client(local, set_as_default=False) as client:
        yield client


def _tenfold(name, scratch, **options):
    runs = {}
    for nodes in (MILLION, 10 * MILLION):
        store, truth = workload(name, nodes, scratch)
        runs[nodes] = run = probe(name, store, out=scratch / str(nodes), **options)
    small, large = (each.json.get("sweep", each.seconds) for each in runs.values())
    what = "a sweep" if "sweep" in run.json else "the whole run"
    whole = f"{run.seconds:.0f} s in all, " if "sweep" in run.json else ""
    yield Row(
        f"{name} on 10M nodes and 100M edges, {what}",
        f"13× the {small:.2g} s of 1M nodes; 12 GB",
        f"{large:.3g} s ({large / small:.1f}×); {whole}{run.peak_gb:.1f} GB, "
        + quality(name, scratch / str(nodes), truth),
        large <= 13 * small and run.peak_gb < 12,
    )
    estimate = json.loads((scratch / str(nodes) / "manifest.json").read_text())["provenance"][
        "estimated_memory"
    ]
    ratio = estimate["command"] / 1e9 / run.peak_gb
    yield Row("Its memory estimate", "1 to 2× the peak", f"{ratio:.2f}×", 1 <= ratio <= 2)


def slow_tenfold_mine(scratch):
    yield from _tenfold("`mine`", scratch)


def slow_tenfold_rib(scratch):
    yield from _tenfold("R-IB", scratch)


def slow_tenfold_epm(scratch):
    yield from _tenfold("EPM", scratch, sweeps=30)


def alternating(name, store, *ways):
    """The median time in each way: of a sampler's sweeps, or of several runs of `mine`."""
    repeats = range(9 if name == "`mine`" else 1)
    runs = [[probe(name, store, short=True, **way).json for way in ways] for _ in repeats]
    return np.median([[run.get("median_sweep", run["seconds"]) for run in each] for each in runs], axis=0)


def slow_speedup(scratch, names=VERBS):
    """The verb's own time, from an open store; for the samplers, a sweep. The workers are up already."""
    for name in names:
        store, _ = workload(name, MILLION, scratch)

        threads = alternating(name, store, {"workers": 1}, {"workers": 2})
        with processes(1) as single, processes(2) as pair:
            apart = alternating(
                name, store, *({"cluster": each.scheduler.address} for each in (single, pair))
            )
        for what, (one, two), target in (("threads", threads, 1.7), ("processes", apart, 1.5)):
            measured = f"{one / two:.2f}× ({one:.3g} s, {two:.3g} s)"
            yield Row(
                f"{name} at 1M nodes: two {what} against one", f"{target}×", measured, one >= target * two
            )


def call_seconds():
    """What one worker adds to a round that has no work."""
    with processes(2) as client, open_runtime(client) as runtime:
        return fastest(lambda: [runtime.map(abs, range(2)) for _ in range(200)]) / 400


def projected_seconds(facts, call, workers, scale=1):
    """A round takes its share of the work, or its longest task, plus its calls and its bytes.

    On a graph `scale` times as large, all work and bytes grow alike, and so does the number of tasks.
    """
    rounds = pd.DataFrame(facts["rounds"])
    busy = np.minimum(workers, rounds["tasks"] * scale)
    # EPM's rounds double once more, in their tasks and in their number, and no further.
    more = np.where(rounds["holding"] & (scale > 1), 2, 1)
    busy = np.where(rounds["holding"], np.minimum(busy, more * rounds["tasks"]), busy)
    sent = busy * rounds["to_each"] + rounds["besides"] + 2 * more * rounds["between"] / busy
    work = np.maximum(scale * rounds["work"] / busy, rounds["longest"])
    serial = facts["seconds"] - rounds["work"].sum()
    return scale * serial + (work + call * busy * more + scale * sent / BYTES_A_SECOND).sum()


def slow_projection(scratch, names=VERBS):
    call = call_seconds()
    yield Row("A round without work, for each worker", "", f"{call * 1e3:.2f} ms")
    for name in names:
        facts = probe(name, workload(name, MILLION, scratch)[0], rounds=True).json
        rounds = pd.DataFrame(facts["rounds"])
        serial = 1 - rounds["work"].sum() / facts["seconds"]
        each, besides, between = rounds[["to_each", "besides", "between"]].mean() / 1e6
        yield Row(
            f"{name} at 1M nodes: the coordinator's serial share",
            "10%",
            f"{serial:.1%} of {facts['seconds']:.1f} s; {len(rounds)} rounds, on average {each:.2g} MB to "
            f"each worker, {besides:.2g} MB besides, and {between:.2g} MB between workers",
            serial < 0.1,
        )
        times = [projected_seconds(facts, call, count, scale) for scale in (1, 100) for count in (16, 64)]
        measured = "10M edges: {:.1f} s, {:.1f} s; a billion: {:.0f} s, {:.0f} s".format(*times)
        yield Row(f"{name}, **projected** to 16 and 64 workers", "", measured)


def _private_gb(pid):
    [line] = [line for line in Path(f"/proc/{pid}/status").read_text().splitlines() if "RssAnon" in line]
    return int(line.split()[1]) * 1024 / 1e9


def slow_four_workers(scratch, nodes=10 * MILLION, names=("`mine`", "R-IB")):
    """A worker's private memory, beyond what it holds after the same verb on a small graph."""
    for name in names:
        store, _ = workload(name, nodes, scratch)
        probe(name, store, short=True, out=scratch / name / "local")
        with processes(4) as client:
            address, pids = client.scheduler.address, list(client.run(lambda: psutil.Process().pid).values())
            probe(name, workload(name, nodes // 100, scratch)[0], short=True, cluster=address)
            idle, peak, done = min(map(_private_gb, pids)), [0.0], threading.Event()

            def watch(pids=pids, peak=peak, done=done):
                while not done.wait(0.05):
                    peak[0] = max(peak[0], *map(_private_gb, pids))

            threading.Thread(target=watch).start()
            try:
                probe(name, store, short=True, cluster=address, out=scratch / name / "cluster")
            finally:
                done.set()
        local, remote = (
            pd.read_parquet(scratch / name / where / "members.parquet") for where in ("local", "cluster")
        )
        graph_gb, same = (8 * nodes + 4 * 20 * nodes) / 1e9, local.equals(remote)
        yield Row(
            f"{name} on four workers, {10 * nodes // MILLION}M edges: the most private memory of a worker",
            f"half the graph's {graph_gb:.2f} GB; the local result",
            f"{peak[0] - idle:.2f} GB above its {idle:.2f} GB at rest; "
            f"{'the same' if same else 'another'} result",
            same and peak[0] - idle <= graph_gb / 2,
        )
