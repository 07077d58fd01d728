"""Every feature through each interface at three sizes, and the main ones on graphs of awkward shapes."""

import shutil

import numpy as np
import pandas as pd

from benchmarks.features import FEATURES, by_command, by_python, by_service
from benchmarks.planted import write_edges
from benchmarks.planted_blocks import planted_blocks
from benchmarks.serving import Service
from benchmarks.shapes import SHAPES

SIZES = ((60, 300, 3), (5_000, 50_000, 10), (300_000, 3_000_000, 50))
"""Nodes, edges and planted groups."""
MOST_NODES = {"mine --exact": 100, "fit --model rdirm": 2_000}
# On the largest graph these take long, and an interface adds no more to them than to `fit --model rib`.
LONG = ("fit --model irm", "fit --model epm", "evaluate --folds 3")
ON_SHAPES = (
    "ingest",
    "mine",
    "fit --model rib",
    "fit --model epm",
    "predict",
    "recommend",
    "export .graphml",
)


def prepared(folder, sources, targets):
    """A folder with the edges, and a tenth as many pairs to ask about."""
    folder.mkdir()
    write_edges(folder / "edges.txt", sources, targets)
    linked = np.flatnonzero(sources != targets)
    one, other = np.random.default_rng(0).choice(linked, (2, len(sources) // 10))
    pd.DataFrame({"source": sources[one], "target": targets[other]}).to_csv(folder / "pairs.csv", index=False)
    return folder


def table(headers, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in (headers, ["---"] * len(headers), *rows))


def shown(seconds):
    return "–" if seconds is None else f"{max(seconds, 0.01):.{(seconds < 0.995) + (seconds < 9.95)}f}"


def timed(folder, nodes, service):
    """For each feature that suits this size, its seconds through each interface."""
    for title, feature in FEATURES.items():
        if nodes <= MOST_NODES.get(title, nodes):
            call = feature, folder, "undirected"
            seconds = by_command(*call).seconds
            once = title in LONG and nodes > 100_000
            yield (
                title,
                (seconds, None, None) if once else (seconds, by_python(*call), by_service(*call, service)),
            )


def warm_up(scratch):
    """Compile what is not compiled yet, and load it into this process."""
    folder = prepared(scratch / "warm", *planted_blocks("undirected", *SIZES[0], 0.2, seed=1)[:2])
    (folder / "python").symlink_to(folder)
    for feature in FEATURES.values():
        by_python(feature, folder, "undirected")


def slow_interfaces(scratch, sizes=SIZES):
    """Seconds through the command line, in a Python process that has its imports, and as a service's job."""
    warm_up(scratch)
    columns = []
    with Service(scratch / "state", scratch) as service:
        for nodes, edges, groups in sizes:
            ends = planted_blocks("undirected", nodes, edges, groups, 0.2, seed=23)[:2]
            columns.append(dict(timed(prepared(scratch / str(nodes), *ends), nodes, service)))
            shutil.rmtree(scratch / str(nodes))
    yield table(
        ["Seconds: command line / Python / service", *(f"{edges:,} edges" for _, edges, _ in sizes)],
        [
            [f"`{title}`", *(" / ".join(map(shown, column.get(title, [None]))) for column in columns)]
            for title in FEATURES
        ],
    )


def slow_shapes(scratch, edges=500_000):
    """Through the command line, with the highest peak of memory among the commands."""
    rows = []
    for shape, kind in SHAPES.items():
        folder = prepared(scratch / shape.__name__, *shape(edges, np.random.default_rng(23)))
        runs = [by_command(FEATURES[title], folder, kind) for title in ON_SHAPES]
        name, peak = shape.__name__.replace("_", " ").capitalize(), max(run.peak_gb for run in runs)
        rows.append([name, *(shown(run.seconds) for run in runs), f"{peak:.2f} GB"])
        shutil.rmtree(folder)
    yield table([f"Seconds at {edges:,} edges", *(f"`{title}`" for title in ON_SHAPES), "Peak"], rows)
