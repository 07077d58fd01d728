"""More edges, more threads and more workers."""

import json
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import psutil

from benchmarks.bench_mining import planted_file, recovered
from benchmarks.bench_models import planted_store
from benchmarks.harness import Row, cached, measure, tightknit
from tightknit.tracking.agreement import nmi

MILLION = 1_000_000
VERBS = {"`mine`": ("mine", {}), "R-IB": ("fit", {"model": "rib"}), "EPM": ("fit", {"model": "epm"})}
SHORT = {"sweeps": 12, "chains": 1}

# What the projection assumes of a cluster.
ROUND_SECONDS = 0.015
BYTES_A_SECOND = 1.25e9


def workload(name, nodes, scratch):
    """The store for this verb, with ten edges a node, and what is planted in it."""
    if name != "`mine`":
        return planted_store(("undirected", nodes, 10 * nodes, 100, 0.3, 1), scratch)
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


def slow_speedup(scratch):
    """The verb's own time, from an open store; for the samplers, a sweep."""
    for name in VERBS:
        store, _ = workload(name, MILLION, scratch)

        def seconds(store=store, name=name, **options):
            # A sampler gives the mean of many sweeps, and `mine` one short run.
            repeats = 3 if name == "`mine`" else 1
            runs = (probe(name, store, short=True, **options).json for _ in range(repeats))
            return min(run.get("sweep", run["seconds"]) for run in runs)

        alone, threads = seconds(workers=1), seconds(workers=2)
        with processes(2) as client:
            apart = seconds(cluster=client.scheduler.address)
        yield Row(
            f"{name} at 1M nodes: two threads, and two processes, against one thread",
            "1.7×, 1.5×",
            f"{alone / threads:.2f}×, {alone / apart:.2f}× (of {alone:.2f} s)",
            alone / threads >= 1.7 and alone / apart >= 1.5,
        )


def projected_seconds(facts, workers, scale=1):
    """A round takes its share of the work, or its longest task, plus a fixed cost and its bytes.

    On a graph `scale` times as large, everything but the size of a task and the count of rounds grows alike.
    """
    rounds = facts["rounds"]
    sent = workers * facts["sent_once"]
    sent += sum(min(workers, each["tasks"] * scale) * each["to_each"] + each["in_all"] for each in rounds)
    serial = facts["seconds"] - sum(each["work"] for each in rounds)
    parallel = sum(max(scale * each["work"] / workers, each["longest"]) for each in rounds)
    return scale * (serial + sent / BYTES_A_SECOND) + parallel + ROUND_SECONDS * len(rounds)


def slow_projection(scratch):
    for name in VERBS:
        facts = probe(name, workload(name, MILLION, scratch)[0], rounds=True).json
        rounds = pd.DataFrame(facts["rounds"])
        serial = 1 - rounds["work"].sum() / facts["seconds"]
        each, besides = rounds[["to_each", "in_all"]].mean() / 1e6
        yield Row(
            f"{name} at 1M nodes: the coordinator's serial share",
            "10%",
            f"{serial:.1%} of {facts['seconds']:.1f} s; {len(rounds)} rounds, "
            f"on average {each:.2g} MB to each worker and {besides:.2g} MB besides",
            serial < 0.1,
        )
        small, large = ([projected_seconds(facts, count, scale) for count in (16, 64)] for scale in (1, 100))
        measured = "10M edges: {:.0f} s, {:.0f} s; a billion: {:.0f} s, {:.0f} s".format(*small, *large)
        yield Row(f"{name}, **projected** to 16 and 64 workers", "", measured)


def _private_gb(pid):
    [line] = [line for line in Path(f"/proc/{pid}/status").read_text().splitlines() if "RssAnon" in line]
    return int(line.split()[1]) * 1024 / 1e9


def slow_four_workers(scratch, nodes=10 * MILLION):
    """A worker's private memory, beyond what it holds after the same verb on a small graph."""
    for name in ("`mine`", "R-IB"):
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
