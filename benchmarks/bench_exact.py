"""`mine --exact`, as whole runs of the command line."""

import networkx as nx
import pandas as pd

from benchmarks.harness import Row, data, tightknit

BUILT_IN = {"karate": nx.karate_club_graph, "Les Misérables": nx.les_miserables_graph}


def prove(name, scratch):
    file = scratch / f"{name}.csv" if name in BUILT_IN else data(f"{name}.gml")
    if name in BUILT_IN:
        nx.to_pandas_edgelist(BUILT_IN[name]())[["source", "target"]].to_csv(file, index=False)
    for prior in ("density", "degree"):
        out = scratch / f"{name}-{prior}"
        run = tightknit("mine", file, "--out", out, "--exact", "--top", 1, "--prior", prior)
        best = pd.read_parquet(out / "groups.parquet").iloc[0]
        verdict = "proven" if best["proven"] else f"at most {best['upper_bound']:.6f}"
        measured = f"{best['interestingness']:.6f}, {verdict}, in {run.seconds:.1f} s"
        yield Row(f"{name}, {prior} belief", "proven in 60 s", measured, best["proven"] and run.seconds <= 60)


def bench_classics(scratch):
    for name in ("karate", "dolphins", "Les Misérables", "polbooks", "adjnoun", "football"):
        yield from prove(name, scratch)
