"""Run and measure whole processes, ours and the peers'."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

CACHE = Path(os.environ.get("BENCH_CACHE", Path(tempfile.gettempdir()) / "tightknit-benchmarks"))
"""Generated graphs stay here between runs."""
DATA = Path(os.environ.get("BENCH_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))


class Skipped(Exception):
    """A benchmark lacks its data or its peer."""


@dataclass(frozen=True)
class Row:
    """One line of a benchmark's table."""

    what: str
    target: str
    measured: str
    met: bool | None = None

    def __str__(self):
        met = "" if self.met is None else "yes" if self.met else "no"
        return f"| {self.what} | {self.target} | {self.measured} | {met} |"


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_gb: float
    stdout: str

    @property
    def json(self):
        return json.loads(self.stdout[self.stdout.index("{") :])


# A child inherits its parent's peak memory, so a small process in between starts it and reports.
_METER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:])
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
sys.exit(status)
"""


def measure(*command) -> Run:
    done = subprocess.run([sys.executable, "-c", _METER, *map(str, command)], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    seconds, peak_kb = done.stderr.split()[-2:]
    return Run(float(seconds), int(peak_kb) * 1024 / 1e9, done.stdout)


def tightknit(*arguments) -> Run:
    """One whole run of the command line."""
    return measure(Path(sys.executable).with_name("tightknit"), *arguments)


def peer(code: str, *arguments, environment: str = "BENCH_PEERS") -> Run:
    """Run a peer's code in the Python that the environment variable names."""
    if environment not in os.environ:
        raise Skipped(f"set {environment} to a Python that has the peer")
    return measure(os.environ[environment], "-c", code, *arguments)


def data(name: str) -> Path:
    if not (DATA / name).exists():
        raise Skipped(f"{name} is not in BENCH_DATA")
    return DATA / name


def cached(name: str, write) -> Path:
    """The generated file `name`, made by `write(path)` the first time."""
    path = CACHE / name
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{os.getpid()}-{name}")
        write(partial)
        partial.rename(path)
    return path


def fastest(work, repeats: int = 3) -> float:
    """The least of a few timings of a call in this process."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return min(seconds)
