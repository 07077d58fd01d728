"""A real service on loopback, and ways to load it and break it, for benchmarks and tests."""

import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pyarrow.parquet as pq

from tightknit_jobs.service.client import Client, Unreachable
from tightknit_jobs.service.state import State

TIGHTKNIT = (sys.executable, "-m", "tightknit_jobs.cli")


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting after {seconds} s")
        time.sleep(0.05)
    return found


def tables_in(folder):
    """The content of all tables below a result or a run."""
    folder = Path(folder).resolve()
    return {
        str(file.relative_to(folder)): pq.read_table(file).to_pydict() for file in folder.rglob("*.parquet")
    }


class Service:
    def __init__(self, state, root, *options):
        self.state, self.root, self.options = State(state), root, options
        self.client = Client(self.state)

    def __enter__(self):
        line = [
            *TIGHTKNIT,
            "serve",
            "--state",
            self.state.path,
            "--root",
            self.root,
            "--port",
            "0",
            *self.options,
        ]
        self.process = subprocess.Popen(list(map(str, line)), stderr=subprocess.DEVNULL)
        wait_for(self._answers, 120)
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()

    def _answers(self):
        assert self.process.poll() is None, "the service did not start"
        with suppress(Unreachable):
            return self.client.get("/health")

    def kill_and_restart(self):
        self.process.kill()
        self.process.wait()
        self.__enter__()

    def submit(self, job, **more):
        return self.client.request("POST", "/jobs", json={"job": job, **more}).json()["id"]

    def status(self, job):
        return self.client.get(f"/jobs/{job}")

    def ended(self, job, seconds=300):
        return wait_for(lambda: (status := self.status(job))["finished"] and status, seconds)

    def processes(self, kind):
        """Those of its own descendants that are a "job", or a "worker" of a job's local cluster."""
        mark = {"job": "tightknit_jobs.service.attempt", "worker": "--multiprocessing-fork"}[kind]
        found = []
        for process in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.Error):
                found += [process] * (mark in process.cmdline())
        return found

    def kill(self, kind):
        """SIGKILL the service, or one of its processes. Returns whether there was one."""
        if kind == "service":
            self.kill_and_restart()
            return True
        with suppress(psutil.NoSuchProcess, IndexError):
            self.processes(kind)[0].kill()
            return True
        return False


def kill_at_random(service, submit_next, kills, longest_pause, after_each, seed=0):
    """Keep the service busy while `kills` processes are killed. Returns the jobs that it accepted."""
    rng, jobs = random.Random(seed), [submit_next()]
    for count in range(kills):
        while True:
            until = time.monotonic() + rng.uniform(0, longest_pause)
            while time.monotonic() < until:
                if service.status(jobs[-1])["finished"]:
                    jobs.append(submit_next())
                time.sleep(0.1)
            if service.kill(("worker", "job", "service")[count % 3]):
                break
        after_each()
    return jobs


def submit_at_once(service, jobs):
    """Returns each job's last status, and the seconds that each request for the list took meanwhile."""
    waits = []

    def all_ended():
        started = time.perf_counter()
        listed = service.client.get("/jobs", limit=1000)
        waits.append(time.perf_counter() - started)
        time.sleep(0.2)
        return sum(bool(job["finished"]) for job in listed) >= len(jobs)

    with ThreadPoolExecutor(len(jobs)) as pool:
        accepted = pool.map(service.submit, jobs)
        wait_for(all_ended, 60 * len(jobs))
    return [service.status(job) for job in accepted], waits
