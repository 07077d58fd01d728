"""Run the benchmarks whose names contain one of the arguments, or all quick ones, and print their tables.

A benchmark is a function `bench_NAME(scratch)` in a module `bench_TOPIC`, and yields rows.
One called `slow_NAME` runs only when an argument names it in full, or is `all`.
"""

import pkgutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Skipped

_HEADER = "| What | Target | Measured | Met |\n|---|---|---|---|"


def chosen(topic, name, wanted):
    if name.startswith("slow_"):
        return "all" in wanted or name in wanted
    return name.startswith("bench_") and (not wanted or any(w in f"all {topic} {name}" for w in wanted))


def main(wanted):
    for topic in (found.name for found in pkgutil.iter_modules([str(Path(__file__).parent)])):
        module = vars(import_module(f"benchmarks.{topic}")) if topic.startswith("bench_") else {}
        benchmarks = {name: function for name, function in module.items() if chosen(topic, name, wanted)}
        if benchmarks:
            print(f"\n## {topic.removeprefix('bench_')}\n\n{_HEADER}")
        for name, benchmark in benchmarks.items():
            with tempfile.TemporaryDirectory() as scratch:
                try:
                    for row in benchmark(Path(scratch)):
                        met = {True: "yes", False: "no", None: ""}[None if row.met is None else bool(row.met)]
                        print(f"| {row.what} | {row.target} | {row.measured} | {met} |", flush=True)
                except Skipped as reason:
                    print(f"| {name} | | skipped: {reason} | |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
