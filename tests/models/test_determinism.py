"""One seed gives one result: on any number of workers, after a lost worker, and after a resume."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from distributed import LocalCluster
from upath import UPath

import tightknit as tk
from benchmarks.planted import write_edges
from benchmarks.planted_blocks import planted_blocks
from tightknit.graph.build import from_pairs
from tightknit.models import fitting
from tightknit.models.registry import sampler_of
from tightknit.runtime.opening import open_runtime
from tightknit.runtime.progress import Advance, Note, listening
from tightknit.runtime.threads import SERIAL

CASES = [
    ("rib", "undirected", 1024),
    ("irm", "directed", 1024),
    ("rib", "bipartite", None),
    ("rdirm", "directed", None),
    ("epm", "undirected", 256),
]
EAGER = """
import tightknit.models.fitting, tightknit_jobs.cli
tightknit.models.fitting.CHECKPOINT_SECONDS = 0
tightknit_jobs.cli.main()
"""


def fitted(model, kind, partition_size, runtime, seed=0, checkpoints=None):
    sources, targets, truth = planted_blocks(kind, 150, 2400, 4, 0.4, 0)
    adjacency = from_pairs(kind, (len(truth[0]), len(truth[-1])), sources, targets, partition_size)
    edges = set(zip(*adjacency.pairs(), strict=True))
    missing = sorted({(i, adjacency.vertices - 1 - i % 7) for i in range(60)} - edges)
    posterior = fitting.fit_model(model, adjacency, np.array(missing), runtime, seed, 6, 2, checkpoints)
    grouping = sampler_of(model)(posterior.data, runtime).grouping(posterior.draws)
    return {**posterior.arrays(), "home": grouping.home, "strength": grouping.strength}


def same(one, other):
    return one.keys() == other.keys() and all(np.array_equal(one[name], other[name]) for name in one)


@pytest.fixture
def every_sweep(monkeypatch):
    """Stop, and write a checkpoint, after each sweep."""
    monkeypatch.setattr(fitting, "CHECKPOINT_SECONDS", 0.0)
    monkeypatch.setattr(fitting, "_WORK_BETWEEN_STOPS", 1)


@pytest.mark.parametrize("case", CASES)
def test_threads_change_nothing_and_the_seed_does(case):
    with open_runtime(workers=3) as runtime:
        assert same(fitted(*case, runtime), fitted(*case, SERIAL))
    assert not same(fitted(*case, SERIAL, seed=1), fitted(*case, SERIAL))


@pytest.mark.usefixtures("every_sweep")
@pytest.mark.parametrize("case", [CASES[0], CASES[2], CASES[4]])
def test_a_cluster_that_loses_a_worker_gives_the_local_result(case, client):
    client.wait_for_workers(2)
    victims = list(client.run(os.getpid).values())[: case != CASES[2]]

    def kill_midway(event):
        if isinstance(event, Advance) and event.label == "Sampling" and event.done >= 3 and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    with open_runtime(client) as runtime, listening(kill_midway):
        remote = fitted(*case, runtime)
    client.wait_for_workers(2)
    assert not victims
    assert same(remote, fitted(*case, SERIAL))


@pytest.mark.parametrize("case", [CASES[0], CASES[4]])
def test_workers_with_unequal_threads_in_this_process_give_the_local_result(case):
    loopback = {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=3, processes=False, **loopback) as local:
        local.new_spec = {**local.new_spec, "options": {**local.new_spec["options"], "nthreads": 1}}
        local.scale(2)
        with open_runtime(local, 2) as runtime:
            assert same(fitted(*case, runtime), fitted(*case, SERIAL))
            assert runtime.slots == 4


@pytest.mark.parametrize("case", [CASES[0], CASES[3]])
def test_an_interrupted_run_resumes_exactly(case, tmp_path, request):
    unbroken, events = fitted(*case, SERIAL), []
    request.getfixturevalue("every_sweep")

    def interrupt(event):
        if isinstance(event, Advance) and event.done >= 10 and not event.ended:
            raise KeyboardInterrupt

    with open_runtime(workers=2) as runtime:
        with listening(interrupt), pytest.raises(KeyboardInterrupt):
            fitted(*case, runtime, checkpoints=UPath(tmp_path))
        for chunk in (tmp_path / "chain-0").glob("*/state/groups/c/0") if case == CASES[3] else ():
            chunk.write_bytes(b"damaged")
        with listening(events.append):
            assert same(fitted(*case, runtime, checkpoints=UPath(tmp_path)), unbroken)
    assert any(isinstance(event, Note) and "Resuming" in event.text for event in events)


def test_a_killed_command_resumes_with_the_result_of_an_unbroken_run(tmp_path, command):
    graph, out = tmp_path / "edges.txt", tmp_path / "result"
    write_edges(graph, *planted_blocks("undirected", 2000, 20_000, 5, 0.4, 0)[:2])
    arguments = ["fit", str(graph), "--sweeps", "500", "--chains", "1", "--out", str(out)]
    with subprocess.Popen([sys.executable, "-c", EAGER, *arguments, "--quiet"]) as process:
        while process.poll() is None and not any(out.glob(".tightknit/**/chain-0/*[1-9]*/manifest.json")):
            time.sleep(0.005)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert "Resuming from a checkpoint" in command(*arguments).stderr
    resumed, unbroken = tk.load(out), tk.fit(graph, sweeps=500, chains=1, quiet=True)
    assert same(resumed.record.findings.model, unbroken.record.findings.model)
    assert resumed.members.equals(unbroken.members)
