"""Fitting the background and drawing from it, beside NEMtropy and bicm."""

from functools import partial

import numpy as np

from benchmarks.harness import Row, fastest, peer
from benchmarks.planted import dense_groups
from benchmarks.planted_blocks import planted_blocks
from tightknit.graph.build import from_pairs
from tightknit.maxent.cells import NOTHING_ABSORBED, pair_logits, probabilities
from tightknit.maxent.fit import fit_beliefs
from tightknit.maxent.sample import sample
from tightknit.runtime.opening import open_runtime
from tightknit.runtime.threads import SERIAL

KINDS = ("undirected", "directed", "bipartite")
PEERS = {
    "undirected": ("NEMtropy's cm_exp, Newton", 10),
    "directed": ("NEMtropy's dcm_exp, fixed point", 20),
    "bipartite": ("bicm's Newton", 5),
}
# A first, small solve compiles the peer's kernels. Then the solve alone is timed.
SOLVE = """
import sys, time
import numpy as np
kind, folder, method = sys.argv[1:]

def solve(rows, columns):
    np.random.seed(0)
    if kind == "bipartite":
        from bicm import BipartiteGraph
        graph = BipartiteGraph(degree_sequences=(rows, columns))
        started = time.perf_counter()
        graph.solve_tool(method=method)
    else:
        from NEMtropy import DirectedGraph, UndirectedGraph
        if kind == "directed":
            graph, model = DirectedGraph(degree_sequence=np.r_[rows, columns]), "dcm_exp"
        else:
            graph, model = UndirectedGraph(degree_sequence=rows), "cm_exp"
        started = time.perf_counter()
        graph._solve_problem(model=model, method=method, initial_guess="random")
    return time.perf_counter() - started, graph.x, graph.x if kind == "undirected" else graph.y

solve(*[np.array([1, 2, 2, 3, 2, 1, 3, 2])] * 2)
given = np.load(f"{folder}/degrees.npz")
seconds, x, y = solve(given["rows"], given["columns"])
np.savez(f"{folder}/odds.npz", x=x, y=y, seconds=seconds)
"""


def shape_of(kind, nodes):
    return (nodes * 6 // 10, nodes - nodes * 6 // 10) if kind == "bipartite" else (nodes, nodes)


def power_law_graph(kind, nodes):
    return from_pairs(kind, shape_of(kind, nodes), *dense_groups(kind, nodes, 10 * nodes, 100, seed=7)[:2])


def solved_by_peer(graph, scratch, method):
    """The seconds that the peer took, and its odds for each row and each column."""
    np.savez(
        scratch / "degrees.npz",
        rows=graph.degrees[: graph.shape[0]],
        columns=graph.degrees[graph.column_offset :],
    )
    peer(SOLVE, graph.kind, scratch, method)
    odds = np.load(scratch / "odds.npz")
    return float(odds["seconds"]), odds["x"], odds["y"]


def degree_error(graph, chances):
    """The worst relative error in the expected degree of the ten largest rows and of ten others."""
    order = np.argsort(graph.degrees[: graph.shape[0]])
    rows = np.append(order[-10:], order[:: len(order) // 10])
    expected = np.array([chances(row).sum() for row in rows])
    return np.max(np.abs(expected - graph.degrees[rows]) / np.maximum(1, graph.degrees[rows]))


def our_row(graph, fitted, row):
    columns = np.arange(graph.column_offset, graph.vertices, dtype=np.int32)
    return probabilities(pair_logits(fitted, NOTHING_ABSORBED, np.full_like(columns, row), columns))


def their_row(graph, x, y, row):
    chances = x[row] * y / (1 + x[row] * y)
    return chances if graph.kind == "bipartite" else np.where(np.arange(len(y)) == row, 0, chances)


def bench_agreement(scratch):
    for kind in KINDS:
        ends = (np.random.default_rng(0).random((2, 3000)) ** 2 * 300).astype(int)
        graph = from_pairs(kind, (300, 300), *ends)
        fitted, (_, x, y) = fit_beliefs(graph, SERIAL), solved_by_peer(graph, scratch, "newton")
        gap = max(
            np.abs(our_row(graph, fitted, row) - their_row(graph, x, y, row)).max() for row in range(300)
        )
        what = f"300 nodes, {kind}: largest difference from the peer's probabilities"
        yield Row(what, "1e-6", f"{gap:.0e}", gap < 1e-6)


def bench_degrees(scratch, nodes=1_000_000):
    for kind, (name, goal) in PEERS.items():
        graph = power_law_graph(kind, nodes)
        with open_runtime(None, None, None) as runtime:
            fit = partial(fit_beliefs, graph, runtime)
            fitted, ours = fit(), fastest(fit)
        error = degree_error(graph, partial(our_row, graph, fitted))
        what = f"Degree fit, {kind}, {nodes:,} nodes"
        yield Row(what, "to 1e-8", f"{ours:.3f} s, error {error:.0e}", error < 1e-8)
        theirs, x, y = solved_by_peer(graph, scratch, "fixed-point" if kind == "directed" else "newton")
        error = degree_error(graph, partial(their_row, graph, x, y))
        measured = f"{theirs / ours:.0f}× ({theirs:.1f} s, error {error:.0e})"
        yield Row(f"The same, against {name}", f"{goal}×", measured, theirs >= goal * ours)


def bench_beliefs(scratch, nodes=1_000_000):
    for kind in KINDS:
        sources, targets, truth = planted_blocks(kind, nodes, 10 * nodes, 100, mixing=0.3, seed=7)
        graph = from_pairs(kind, shape_of(kind, nodes), sources, targets)
        beliefs = {
            "Degrees with 100 blocks": ("degree", np.concatenate(truth)),
            "Assortativity": ("assortativity",),
        }
        with open_runtime(None, None, None) as runtime:
            for name, belief in beliefs.items():
                seconds = fastest(partial(fit_beliefs, graph, runtime, *belief), repeats=2)
                yield Row(f"{name}, {kind}, {nodes:,} nodes", "10 s", f"{seconds:.1f} s", seconds <= 10)


def bench_null_graphs(scratch, nodes=1_000_000):
    for size in (nodes // 10, nodes):
        graph = power_law_graph("undirected", size)
        seconds = fastest(partial(sample, graph, fit_beliefs(graph, SERIAL), NOTHING_ABSORBED, 0), repeats=2)
        measured = f"{seconds:.2f} s, {seconds / graph.edges * 1e9:.0f} ns an edge"
        yield Row(f"A null graph of {size:,} nodes", "O(edges)", measured)
