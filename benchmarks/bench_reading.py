"""Reading graphs, as whole processes beside the peers'."""

import sys

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from benchmarks.harness import Row, cached, data, measure, peer, tightknit
from benchmarks.planted import draw, power_law_weights

NETWORKIT = "import sys, networkit; networkit.graphio.EdgeListReader(' ', 0).read(sys.argv[1])"
IGRAPH = "import sys, igraph; igraph.Graph.Read_Ncol(sys.argv[1], directed=False)"
TIMED = """
import sys, time, networkx as nx, pandas as pd, scipy.io, scipy.sparse, tightknit as tk
path = sys.argv[1]
tk.read(nx.path_graph(3), quiet=True)
started = time.perf_counter()
graph = {}
print(time.perf_counter() - started)
"""
NETWORKX = {
    "csv": "nx.from_pandas_edgelist(pd.read_csv(path))",
    "parquet": "nx.from_pandas_edgelist(pd.read_parquet(path))",
    "xlsx": "nx.from_pandas_edgelist(pd.read_excel(path, engine='calamine'))",
    "mtx": "nx.from_scipy_sparse_array(scipy.io.mmread(path))",
    "npz": "nx.from_scipy_sparse_array(scipy.sparse.load_npz(path))",
    "graph": "nx.Graph((u, int(v)) for u, line in enumerate(open(path)) if u for v in line.split())",
    "net": "nx.read_pajek(path)",
    "gml": "nx.read_gml(path)",
    "graphml": "nx.read_graphml(path)",
    "gexf": "nx.read_gexf(path)",
}
# The start, a node, what comes between nodes and edges, an edge, and the end.
TEMPLATES = {
    "net": ("*Vertices {0}\n", '{0} "n{0}"\n', "*Edges\n", "{0} {1}\n", ""),
    "gml": ("graph [\n", 'node [ id {0} label "n{0}" ]\n', "", "edge [ source {0} target {1} ]\n", "]\n"),
    "graphml": (
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><graph edgedefault="undirected">\n',
        '<node id="n{0}"/>\n',
        "",
        '<edge source="n{0}" target="n{1}"/>\n',
        "</graph></graphml>\n",
    ),
    "gexf": (
        '<gexf xmlns="http://www.gexf.net/1.2draft"><graph defaultedgetype="undirected"><nodes>\n',
        '<node id="{0}" label="n{0}"/>\n',
        "</nodes><edges>\n",
        '<edge id="{0}-{1}" source="{0}" target="{1}"/>\n',
        "</edges></graph></gexf>\n",
    ),
}


def edge_list(edges, named=False):
    """A headerless power-law edge list with ten edges a node."""

    def write(path):
        rng = np.random.default_rng(5)
        weights, step = power_law_weights(edges // 10, rng), min(edges, 10_000_000)
        options = pa.csv.WriteOptions(include_header=False, delimiter=" ", quoting_style="none")
        with path.open("wb") as stream:
            for _ in range(edges // step):
                ends = [pa.array(draw(weights, step, rng)) for _ in "st"]
                if named:
                    ends = [pc.binary_join_element_wise("user", end.cast(pa.string()), "_") for end in ends]
                pa.csv.write_csv(pa.table(ends, ["source", "target"]), stream, options)

    return cached(f"reading-{edges}{'-named' * named}.txt", write)


def read(file, repeats=3):
    runs = (tightknit("info", file, "--kind", "undirected", "--json") for _ in range(repeats))
    return min(runs, key=lambda run: run.seconds)


def write_format(extension, edges, path):
    import scipy.io
    import scipy.sparse

    nodes, rng = edges // 10, np.random.default_rng(5)
    matrix = scipy.sparse.coo_array((np.ones(edges), rng.integers(nodes, size=(2, edges))), (nodes, nodes))
    lower = scipy.sparse.tril(matrix + matrix.T, -1).astype(bool).astype(int)
    both, ends = (lower + lower.T).tocsr(), {"source": lower.row + 1, "target": lower.col + 1}
    pairs = zip(*(column.tolist() for column in ends.values()), strict=True)
    if extension in TEMPLATES:
        start, node, middle, edge, end = TEMPLATES[extension]
        listed = map(node.format, range(1, nodes + 1))
        path.write_text(
            "".join([start.format(nodes), *listed, middle, *(edge.format(*p) for p in pairs), end])
        )
    elif extension == "graph":
        rows = (" ".join(map(str, row)) for row in np.split(both.indices + 1, both.indptr[1:-1]))
        path.write_text("\n".join([f"{nodes} {lower.nnz}", *rows, ""]))
    elif extension == "xlsx":
        import openpyxl

        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in (list(ends), *pairs):
            sheet.append(row)
        book.save(path)
    elif extension == "mtx":
        scipy.io.mmwrite(path, both, symmetry="symmetric")
    elif extension == "npz":
        scipy.sparse.save_npz(path, both)
    else:
        (pq.write_table if extension == "parquet" else pa.csv.write_csv)(pa.table(ends), path)


def compare_formats(edges):
    """Seconds inside the process, without imports, and how they grow from a quarter of the edges."""
    for extension, call in NETWORKX.items():
        quarter, whole = (
            cached(f"reading-{size}.{extension}", lambda path: write_format(extension, size, path))  # noqa: B023
            for size in (edges // 4, edges)
        )
        small, ours, theirs = (
            float(measure(sys.executable, "-c", TIMED.format(code), file).stdout)
            for code, file in (("tk.read(path)", quarter), ("tk.read(path)", whole), (call, whole))
        )
        yield Row(
            f".{extension}, {edges:,} edges",
            f"networkx: {theirs:.2f} s; linear growth",
            f"{ours:.2f} s; {ours / small:.1f}× the time of a quarter",
            ours <= theirs and ours < 6 * small,
        )


def bench_integer_ids(scratch):
    file = edge_list(10_000_000)
    ours, theirs = read(file), peer(NETWORKIT, file)
    measured = f"{ours.seconds:.2f} s, {ours.peak_gb:.2f} GB"
    yield Row(
        "10M edges, integer ids",
        f"networkit: {theirs.seconds:.1f} s",
        measured,
        ours.seconds < theirs.seconds,
    )


def bench_named_ids(scratch):
    file = edge_list(10_000_000, named=True)
    ours, theirs = read(file, 2), peer(IGRAPH, file)
    target = f"a quarter of igraph's {theirs.seconds:.1f} s"
    measured = f"{ours.seconds:.2f} s, {ours.peak_gb:.2f} GB"
    yield Row("10M edges, names", target, measured, 4 * ours.seconds <= theirs.seconds)


def bench_compressed(scratch):
    yield Row("com-DBLP from its .gz", "", f"{read(data('com-dblp.ungraph.txt.gz')).seconds:.2f} s")


def bench_refusals(scratch):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    inputs = {
        "a 100 MB line": ("csv", "a," + "b" * 100_000_000),
        "XML entities": ("graphml", f'<!DOCTYPE g [<!ENTITY e0 "x">{entities}]><graphml>&e10;</graphml>'),
        "XML nested a million deep": ("graphml", "<graphml>" + "<a>" * 1_000_000),
        "a header that claims 2 billion nodes": ("net", "*Vertices 2000000000\n*Edges\n1 2\n"),
    }
    refuse = "import sys, tightknit as tk\ntry: tk.read(sys.argv[1])\nexcept tk.InputError: print('refused')"
    for what, (extension, text) in inputs.items():
        (file := scratch / f"limit.{extension}").write_text(text)
        run = measure(sys.executable, "-c", refuse, file)
        met = "refused" in run.stdout and run.peak_gb < 1
        yield Row(f"Refusing {what}", "within 1 GB", f"{run.seconds:.1f} s, {run.peak_gb:.2f} GB", met)


def slow_formats(scratch):
    yield from compare_formats(1_000_000)


def slow_hundred_million_edges(scratch):
    small, large = (
        tightknit("ingest", edge_list(edges), scratch / f"{edges}.zarr", "--kind", "undirected")
        for edges in (10_000_000, 100_000_000)
    )
    ratio = large.seconds / small.seconds
    yield Row(
        "100M edges, 10M nodes, into a store",
        f"12× the {small.seconds:.1f} s of 10M edges; 4 GB",
        f"{large.seconds:.1f} s ({ratio:.1f}×), {large.peak_gb:.2f} GB",
        ratio <= 12 and large.peak_gb < 4,
    )
