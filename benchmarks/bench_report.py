"""The report and the exports at a million nodes, and the changes between two runs."""

import numpy as np

import tightknit as tk
from benchmarks.bench_mining import planted_file
from benchmarks.harness import Row, fastest, tightknit
from benchmarks.planted import dense_groups, draw, recovery, write_edges
from benchmarks.planted_blocks import planted_blocks
from tightknit.report.page import render

MILLION = 1_000_000


def report_rows(what, run, out):
    record = tk.load(out).record
    # In a run, the graph is in memory by the time that the report is made.
    record.graph.adjacency.indices()
    seconds = fastest(lambda: render(record))
    share, megabytes = seconds / (run.seconds - seconds), (out / "report.html").stat().st_size / 1e6
    yield Row(f"{what}: size of the report", "5 MB", f"{megabytes:.2f} MB", megabytes < 5)
    yield Row(f"{what}: what the report adds", "10%", f"{share:.1%} ({seconds:.2f} s)", share < 0.1)


def changes_in(result):
    changes = result.changes
    return {change: rows["group"].tolist() for change, rows in changes.groupby("change")}


def churned(sources, targets, rng):
    """Half a percent of the edges are dropped, and as many are drawn anew, in proportion to degree."""
    replaced = rng.choice(len(sources), len(sources) // 200, replace=False)
    degrees = np.bincount(np.concatenate([sources, targets])).astype(float)
    sources, targets = sources.copy(), targets.copy()
    sources[replaced], targets[replaced] = (draw(degrees, len(replaced), rng) for _ in range(2))
    return sources, targets


def bench_mine_report(scratch, nodes=MILLION):
    out = scratch / "result"
    run = tightknit("mine", planted_file("undirected", nodes)[0], "--out", out)
    yield from report_rows("`mine`, 1M nodes", run, out)
    for extension in ("csv", "graphml", "gexf"):
        file = scratch / f"export.{extension}"
        run = tightknit("export", out, file)
        measured = f"{run.seconds:.1f} s, {run.peak_gb:.2f} GB of memory, {file.stat().st_size / 1e6:,.1f} MB"
        yield Row(f"`export` of that result to .{extension}", "", measured)
        file.unlink()


def bench_mine_changes(scratch, nodes=MILLION):
    sources, targets, truth = dense_groups("undirected", nodes, 10 * nodes, 101, seed=11)
    (gone, _), (come, _) = truth[:2]
    days = {
        "before": (sources, targets, come),
        "after": (*churned(sources, targets, np.random.default_rng(1)), gone),
    }
    seconds = {}
    for day, (one, other, absent) in days.items():
        kept = ~(np.isin(one, absent) & np.isin(other, absent))
        write_edges(scratch / f"{day}.txt", one[kept], other[kept])
        previous = ("--previous", scratch / "before") if day == "after" else ()
        seconds[day] = tightknit("mine", scratch / f"{day}.txt", "--out", scratch / day, *previous).seconds
    before, after = tk.load(scratch / "before"), tk.load(scratch / "after")
    changes = changes_in(after)

    def are(result, change, planted):
        members = result.members[result.members["group"].isin(changes.get(change, []))]
        return len(changes.get(change, [])) == 1 and recovery(members, [planted])[0] > 0.9

    rest_last = len(set(before.groups["group"]) ^ set(after.groups["group"])) == 2
    yield Row(
        "`mine --previous`, 1M nodes: 1% of edges changed, one group planted and one removed",
        "those two are new and dissolved; the rest keep their ids",
        ", ".join(f"{len(groups)} {change}" for change, groups in changes.items()),
        are(after, "new", truth[1]) and are(before, "dissolved", truth[0]) and rest_last,
    )
    yield Row(
        "The same, against the first run", "", f"{seconds['after']:.1f} s against {seconds['before']:.1f} s"
    )


def slow_fit_changes(scratch, nodes=MILLION, groups=100):
    """One group's nodes are absent on the first day, and another's on the second."""
    sources, targets, (truth,) = planted_blocks("undirected", nodes, 10 * nodes, groups + 1, 0.3, seed=11)
    rng = np.random.default_rng(1)
    days = {"before": (sources, targets, 0), "after": (*churned(sources, targets, rng), 1)}
    runs = {}
    for day, (one, other, absent) in days.items():
        kept = (truth[one] != absent) & (truth[other] != absent)
        write_edges(scratch / f"{day}.txt", one[kept], other[kept])
        previous = ("--previous", scratch / "before") if day == "after" else ()
        runs[day] = tightknit("fit", scratch / f"{day}.txt", "--out", scratch / day, *previous)
    yield from report_rows("`fit --previous`, 1M nodes", runs["after"], scratch / "after")
    changes = changes_in(tk.load(scratch / "after"))
    counts = {change: len(ids) for change, ids in changes.items()}
    yield Row(
        "`fit --previous`, 1M nodes: 1% of edges changed, one group come and one gone",
        "one new, one dissolved; the rest keep their ids",
        ", ".join(f"{count} {change}" for change, count in counts.items()),
        (counts.get("new"), counts.get("dissolved")) == (1, 1) and not {"merged", "split"} & counts.keys(),
    )
    warm, cold = runs["after"].seconds, runs["before"].seconds
    yield Row(
        "The same, against the first run", "a third", f"{warm:.1f} s against {cold:.1f} s", warm <= cold / 3
    )
