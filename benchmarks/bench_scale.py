"""More edges, more threads and more workers."""

import json
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from distributed import Client

import tightknit as tk
from benchmarks.bench_mining import planted_file, recovered
from benchmarks.bench_models import planted_store
from benchmarks.harness import Row, cached, fastest, measure, tightknit
from tightknit.models.fitting import observe
from tightknit.models.registry import sampler_of
from tightknit.runtime.launch import launched
from tightknit.runtime.opening import open_runtime
from tightknit.runtime.profile import Profile
from tightknit.runtime.threads import SERIAL
from tightknit.tracking.agreement import nmi

MILLION = 1_000_000
VERBS = {"`mine`": ("mine", {}), "R-IB": ("fit", {"model": "rib"}), "EPM": ("fit", {"model": "epm"})}
SHORT = {"sweeps": 12, "chains": 1}
NO_CELLS = np.empty((0, 2), np.int32)
TURNS, SETTLED = 11, 8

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
    profile = Profile.parse({"type": "local", "options": {"memory_limit": 0}})
    with launched(profile, count, None) as local, Client(local, set_as_default=False) as client:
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
    yield from _tenfold("EPM", scratch)


def mine_seconds(store, ways):
    """Whole runs, each in a process of its own, in each way by turns."""
    return [[probe("`mine`", store, **way).json["seconds"] for way in ways] for _ in range(TURNS)]


def sweep_seconds(sampler, store, state, ways):
    """The same sweeps of one chain, in each way by turns. The first two warm the workers up."""
    data, seconds = observe(tk.read(store, quiet=True).data.adjacency, NO_CELLS, SERIAL), []
    with ExitStack() as stack:
        samplers = [sampler(data, stack.enter_context(open_runtime(**way))) for way in ways]
        states = [state] * len(ways)
        for number in range(SETTLED, SETTLED + 2 + TURNS):
            seconds.append([])
            for at, each in enumerate(samplers):
                started = time.perf_counter()
                states[at] = each.step(states[at], (0, 0), range(number, number + 1), 0)[0]
                seconds[-1].append(time.perf_counter() - started)
    return seconds[2:]


def timer_of(name, store):
    if name == "`mine`":
        return partial(mine_seconds, store)
    sampler = sampler_of(VERBS[name][1]["model"])
    with open_runtime() as runtime:
        bound = sampler(observe(tk.read(store, quiet=True).data.adjacency, NO_CELLS, runtime), runtime)
        state = bound.step(bound.start((0, 0), None), (0, 0), range(SETTLED), SETTLED)[0]
    return partial(sweep_seconds, sampler, store, state)


def slow_speedup(scratch, names=VERBS):
    """Medians over the turns, since the machine's own speed drifts. The workers are up already."""
    for name in names:
        timer = timer_of(name, workload(name, MILLION, scratch)[0])
        threads = timer([{"workers": 1}, {"workers": 2}])
        with processes(1) as single, processes(2) as pair:
            apart = timer([{"cluster": each.scheduler.address} for each in (single, pair)])
        for what, seconds, target in (("threads", threads, 1.7), ("processes", apart, 1.5)):
            ratio, (one, two) = np.median([one / two for one, two in seconds]), np.median(seconds, axis=0)
            measured = f"{ratio:.2f}× ({one:.3g} s, {two:.3g} s)"
            yield Row(f"{name} at 1M nodes: two {what} against one", f"{target}×", measured, ratio >= target)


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
