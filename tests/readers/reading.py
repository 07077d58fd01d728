"""What the readers' tests share."""

import numpy as np

from tightknit.readers.options import ReadOptions
from tightknit.readers.reading import read_graph
from tightknit.runtime.opening import open_runtime


def read(source, /, workers=1, cluster=None, **options):
    with open_runtime(cluster, workers) as runtime:
        return read_graph(source, ReadOptions.parse(options), runtime)


def ids(graph, side=0):
    names = graph.names_of(side)
    return names.objects(np.arange(len(names)))


def edges(graph):
    """The edges as pairs of ids. An undirected edge has the lower id first."""
    return by_id(graph, *graph.adjacency.pairs())


def by_id(graph, lower, higher):
    rows, columns, offset = ids(graph), ids(graph, 1), graph.adjacency.column_offset
    return {(rows[i], columns[j - offset]) for i, j in zip(lower, higher, strict=True)}


def size(graph):
    return graph.adjacency.kind, graph.adjacency.nodes, graph.adjacency.edges


def pairs(text):
    """'ab bc' as {('a', 'b'), ('b', 'c')}, and '12' as {(1, 2)}."""
    return {tuple(int(end) if end.isdigit() else end for end in pair) for pair in text.split()}
