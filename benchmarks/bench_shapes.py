"""Each verb on graphs of awkward shapes, through the command line."""

import numpy as np

from benchmarks.harness import Row, tightknit
from benchmarks.planted import write_edges
from benchmarks.shapes import SHAPES


def slow_shapes(scratch, edges=1_000_000):
    for shape, kind in SHAPES.items():
        folder = scratch / shape.__name__
        folder.mkdir()
        store = folder / "store"
        write_edges(folder / "edges.txt", *shape(edges, np.random.default_rng(5)))
        steps = {
            "ingest": ("ingest", folder / "edges.txt", store, "--kind", kind),
            "mine": ("mine", store, "--out", folder / "mined"),
            "R-IB": ("fit", store, "--out", folder / "rib"),
            "EPM": ("fit", store, "--model", "epm", "--out", folder / "epm"),
            "recommend": ("recommend", folder / "rib", "--out", folder / "top.parquet"),
            "export": ("export", folder / "rib", folder / "groups.graphml"),
        }
        measured = ", ".join(f"{name} {tightknit(*line).seconds:.1f} s" for name, line in steps.items())
        yield Row(f"{shape.__name__.replace('_', ' ').capitalize()}, {edges:,} edges", "", measured)
