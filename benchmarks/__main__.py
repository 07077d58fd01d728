"""Run the benchmarks whose names contain one of the arguments, or all quick ones, and print their tables.

A benchmark is a function `bench_NAME(scratch)` in a module `bench_TOPIC`, and yields rows or whole tables.
One called `slow_NAME` runs only when an argument names it in full, or is `all`.
"""

import pkgutil
import sys
import tempfile
from importlib import import_module
from itertools import groupby
from pathlib import Path

from benchmarks.harness import Row, Skipped

_HEADER = "| What | Target | Measured | Met |\n|---|---|---|---|"


def chosen(topic, name, wanted):
    if name.startswith("slow_"):
        return "all" in wanted or name in wanted
    return name.startswith("bench_") and (not wanted or any(w in f"all {topic} {name}" for w in wanted))


def rows_of(benchmarks):
    for name, benchmark in benchmarks.items():
        with tempfile.TemporaryDirectory() as scratch:
            try:
                yield from benchmark(Path(scratch))
            except Skipped as reason:
                yield Row(name, "", f"skipped: {reason}")


def print_tables(rows):
    for is_table, run in groupby(rows, lambda row: isinstance(row, str)):
        if not is_table:
            print(f"\n{_HEADER}")
        for row in run:
            print(f"\n{row}" if is_table else row, flush=True)


def main(wanted):
    for topic in (found.name for found in pkgutil.iter_modules([str(Path(__file__).parent)])):
        module = vars(import_module(f"benchmarks.{topic}")) if topic.startswith("bench_") else {}
        benchmarks = {name: function for name, function in module.items() if chosen(topic, name, wanted)}
        if benchmarks:
            print(f"\n## {topic.removeprefix('bench_')}")
            print_tables(rows_of(benchmarks))


if __name__ == "__main__":
    main(sys.argv[1:])
