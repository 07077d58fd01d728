"""Small inputs and jobs with known rings."""

import datetime
from itertools import combinations

import numpy as np
import pyarrow.parquet as pq

from tightknit_jobs.plan import make_plan
from tightknit_jobs.run import run_plan
from tightknit_jobs.spec import Job

RINGS = {"a": range(12), "b": range(20, 31), "c": range(40, 50), "d": range(60, 70)}


def write_graph(path, rings="ab", noise=900):
    pairs = np.random.default_rng(0).integers(500, size=(noise, 2)).tolist()
    pairs += [pair for ring in rings for pair in combinations(RINGS[ring], 2)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("source,target\n" + "".join(f"n{a},n{b}\n" for a, b in pairs if a != b))
    return path


def job(input="edges.csv", **more):
    return {"name": "rings", "output": "out", "graph": {"input": input}, "mine": {}, **more}


def plan(folder, given, day=None):
    return make_plan(Job.parse(given), folder, day and datetime.date(2024, 5, day))


def run(folder, given, day=None, **options):
    return run_plan(plan(folder, given, day), quiet=True, **options)


def ring_ids(outcome):
    """The id of the group that holds each ring."""
    groups = {}
    for row in pq.read_table(f"{outcome['results']['mine']}/members.parquet").to_pylist():
        groups.setdefault(row["group"], set()).add(row["node"])
    return {
        ring: group
        for ring, nodes in RINGS.items()
        for group, members in groups.items()
        if {f"n{node}" for node in nodes} <= members
    }


def changes(outcome):
    table = pq.read_table(f"{outcome['results']['mine']}/changes.parquet")
    return {row["group"]: row["change"] for row in table.to_pylist()}


def names_in(folder):
    return sorted(entry.name for entry in folder.iterdir())
