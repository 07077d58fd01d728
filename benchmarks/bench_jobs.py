"""Jobs and the service."""

import datetime
import os
import time
from collections import Counter

import numpy as np

from benchmarks.bench_mining import planted_file
from benchmarks.harness import Row, tightknit
from benchmarks.planted import dense_groups, write_edges
from benchmarks.serving import Service, kill_at_random, submit_at_once, tables_in
from tightknit.storage.folder import open_folder
from tightknit_jobs.plan import make_plan
from tightknit_jobs.run import run_plan
from tightknit_jobs.spec import Job


def bench_unchanged(scratch, nodes=1_000_000):
    edges = scratch / "edges.txt"
    edges.write_bytes(planted_file("undirected", nodes)[0].read_bytes())
    (scratch / "job.toml").write_text('name = "a"\noutput = "out"\n[graph]\ninput = "edges.txt"\n[mine]\n')

    def run():
        return tightknit("run", scratch / "job.toml", "--json")

    yield Row(f"A job that mines {nodes:,} nodes: the first run", "", f"{run().seconds:.1f} s")
    again = run()
    met = again.json["status"] == "unchanged" and again.seconds < 2
    yield Row(
        "The same input again", "`unchanged` in 2 s", f"{again.json['status']} in {again.seconds:.2f} s", met
    )
    edges.touch()
    touched = run()
    status = touched.json["status"]
    yield Row(
        "Touched, but identical", "no changes", f"{status} in {touched.seconds:.1f} s", status == "unchanged"
    )


def slow_many_jobs(scratch, count=200):
    """Of every ten jobs, one has no input and one repeats another."""
    (data := scratch / "data").mkdir()
    write_edges(data / "edges.txt", *dense_groups("undirected", 1000, 5000, 2, seed=1, sizes=(15, 20))[:2])
    jobs = [
        {
            "name": "a",
            "output": f"out/{n - (n % 10 == 1)}",
            "graph": {"input": "absent.txt" if n % 10 == 9 else "edges.txt"},
            "mine": {},
        }
        for n in range(count)
    ]
    expected = tables_in(
        run_plan(make_plan(Job.parse({**jobs[0], "output": "direct"}), data), quiet=True)["run"]
    )
    with Service(scratch / "state", data) as service:
        started = time.perf_counter()
        ended, waits = submit_at_once(service, jobs)
        seconds = time.perf_counter() - started
    states = Counter(job["state"] for job in ended)
    right = states == {"done": count * 8 // 10, "unchanged": count // 10, "failed": count // 10} and all(
        tables_in(job["outcome"]["run"]) == expected for job in ended if job["outcome"]
    )
    measured = ", ".join(f"{number} {state}" for state, number in sorted(states.items()))
    what = f"{count} jobs submitted at once, a tenth of them repeats and a tenth without input"
    yield Row(what, "all end rightly", f"{measured} in {seconds:.0f} s", right)
    measured = f"median {np.median(waits) * 1000:.0f} ms, slowest {max(waits) * 1000:.0f} ms"
    yield Row("Listing all of them meanwhile", "responsive: under 1 s", measured, max(waits) < 1)


def slow_kills(scratch, kills=50):
    (data := scratch / "data").mkdir()
    (data / "two.toml").write_text('type = "local"\nworkers = 2')
    steps = {"mine": {}, "fit": {"sweeps": 12, "chains": 1}, "export": {}}
    job, days, broken = {"name": "a", "graph": {"input": "{date}.txt"}, **steps}, [], []
    sources, targets, _ = dense_groups("undirected", 10_000, 80_000, 10, seed=2)

    def submit_next():
        days.append(datetime.date(2024, 1, 1) + datetime.timedelta(len(days)))
        kept = np.random.default_rng(len(days)).random(len(sources)) > 0.01
        write_edges(data / f"{days[-1]}.txt", sources[kept], targets[kept])
        return service.submit({**job, "output": "out", "cluster": "two.toml"}, date=str(days[-1]))

    def check_latest():
        if os.path.lexists(data / "out/latest"):
            latest = (data / "out/latest").resolve()
            for step in ("mine", "fit"):
                open_folder(latest / step).verify()
            assert (latest / "export.csv").stat().st_size

    options = ("--profile", data / "two.toml", "--retries", kills, "--retry-pause", 0)
    with Service(scratch / "state", data, *options) as service:
        compiling = service.ended(submit_next())
        # Pauses as long as a whole job let the kills fall on every stage, the commit included.
        started = time.perf_counter()
        timed = service.ended(submit_next())
        longest_pause = time.perf_counter() - started
        ended = [
            compiling,
            timed,
            *map(service.ended, kill_at_random(service, submit_next, kills, longest_pause, check_latest)),
        ]
    for day, status in zip(days, ended, strict=True):
        unbroken = run_plan(make_plan(Job.parse({**job, "output": "unbroken"}), data, day), quiet=True)
        if not status["outcome"] or tables_in(status["outcome"]["run"]) != tables_in(unbroken["run"]):
            broken.append(status)
    runs = len(list((data / "out/runs").iterdir()))
    yield Row(
        f"SIGKILL at {kills} random moments, over worker, job and service",
        "no job lost or finished twice, `latest` whole, the unbroken result",
        f"{len(days)} jobs, {runs} runs, {len(broken)} lost or different",
        runs == len(days) and not broken,
    )
