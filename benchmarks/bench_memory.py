"""The memory estimate against the measured peak."""

import json
import subprocess
import time
from contextlib import suppress

import psutil

from benchmarks.harness import Row, cached, tightknit
from benchmarks.planted import dense_groups, write_edges
from benchmarks.serving import TIGHTKNIT

RIB, EPM = ("fit", "--model", "rib"), ("fit", "--model", "epm")


def graph(nodes, edges):
    def write(path):
        write_edges(path, *dense_groups("undirected", nodes, edges, min(100, edges // 5000), seed=21)[:2])

    return cached(f"memory-{nodes}-{edges}.txt", write)


def row(what, out, part, peak):
    estimate = json.loads((out / "manifest.json").read_text())["provenance"]["estimated_memory"][part]
    measured = f"{estimate / 1e9:.2f} GB for {peak / 1e9:.2f} GB: {estimate / peak:.2f}×"
    return Row(what, "1× to 2×", measured, peak <= estimate <= 2 * peak)


def compare(scratch, nodes, edges, *commands, stored=False):
    source = graph(nodes, edges)
    if stored:
        tightknit("ingest", source, source := scratch / "graph.zarr", "--replace")
    for number, (verb, *options) in enumerate(commands):
        out = scratch / f"{nodes}-{edges}-{stored}-{number}"
        peak = tightknit(verb, source, "--out", out, *options).peak_gb * 1e9
        what = f"`{' '.join([verb, *options])}`, {nodes:,} nodes, {edges:,} edges{', stored' * stored}"
        yield row(what, out, "command", peak)


def compare_workers(scratch, nodes, edges, *commands):
    (scratch / "two.toml").write_text('type = "local"\nworkers = 2')
    for number, (verb, *options) in enumerate(commands):
        out, peaks = scratch / f"workers-{number}", {"command": 0, "worker": 0}
        line = [verb, graph(nodes, edges), "--out", out, "--cluster", scratch / "two.toml", "--quiet"]
        process = psutil.Popen([*TIGHTKNIT, *line, *options], stdout=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                for part, members in (("command", [process]), ("worker", process.children())):
                    peaks[part] = max([peaks[part], *(member.memory_info().rss for member in members)])
            time.sleep(0.02)
        for part, peak in peaks.items():
            what = f"`{' '.join([verb, *options])}`, {nodes:,} nodes, on two workers: the {part}"
            yield row(what, out, part, peak)


def bench_memory(scratch):
    yield from compare(
        scratch, 1000, 8000, ("mine",), RIB, EPM, ("fit", "--model", "rdirm", "--sweeps", "20")
    )
    yield from compare(scratch, 20_000, 200_000, RIB, EPM, ("evaluate", "--folds", "2", "--sweeps", "20"))
    yield from compare(
        scratch, 300_000, 600_000, ("mine",), ("mine", "--kind", "directed"), (*RIB, "--sweeps", "15")
    )
    yield from compare(scratch, 1_000_000, 10_000_000, ("mine",))
    yield from compare_workers(
        scratch, 100_000, 1_000_000, ("mine",), (*RIB, "--sweeps", "6"), (*EPM, "--sweeps", "6")
    )


def slow_memory_million(scratch):
    yield from compare(scratch, 1_000_000, 10_000_000, ("mine",), RIB, EPM, stored=True)
    yield from compare_workers(
        scratch, 1_000_000, 10_000_000, ("mine",), (*RIB, "--sweeps", "6"), (*EPM, "--sweeps", "6")
    )


def slow_memory_ten_million(scratch):
    few = ("--sweeps", "8")
    yield from compare(scratch, 10_000_000, 100_000_000, ("mine",), (*RIB, *few), (*EPM, *few), stored=True)
