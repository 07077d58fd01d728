"""A model's reported groups as the tables `groups`, `members` and `blocks`."""

import numpy as np
import pyarrow as pa

from tightknit.arrays import Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.graph.graph import GraphData
from tightknit.keys import pack
from tightknit.models.sampler import Grouping, Observed
from tightknit.results.members import members_table
from tightknit.runtime.mapreduce import Runtime
from tightknit.storage.columns import table_of, text_array, to_arrow


def grouping_tables(
    graph: GraphData, data: Observed, grouping: Grouping, runtime: Runtime
) -> dict[str, pa.Table]:
    """Groups are numbered from 1 by falling size, and each lists its strongest members first."""
    labels = max(grouping.groups.max(initial=-1), grouping.home.max(initial=-1)) + 1
    sizes = np.bincount(grouping.groups, minlength=labels)
    first = np.full(labels, graph.adjacency.vertices)
    np.minimum.at(first, grouping.groups, grouping.vertices.astype(first.dtype))
    ranked = np.lexsort((first, -sizes))[: np.count_nonzero(sizes)]
    # The extra entry at the end gives the label -1 the id 0.
    ids = np.zeros(labels + 1, np.int32)
    ids[ranked] = np.arange(1, len(ranked) + 1)
    groups = ids[grouping.groups]
    # Positive floats sort as their bits do, and one key sorts five times as fast as two.
    strength = grouping.strength.astype(np.float32)
    order = np.argsort(pack(groups, np.iinfo(np.int32).max - strength.view(np.int32)), kind="stable")
    confidence = {"confidence": np.asarray(grouping.confidence[order], np.float64)}
    is_column = grouping.vertices >= graph.adjacency.shape[0]
    columns = np.bincount(grouping.groups[is_column], minlength=labels)[ranked]
    sides = np.select([columns == 0, columns == sizes[ranked]], [0, 1], 2)
    side_names = text_array([graph.side_names[0], "column", "both"]).cast(pa.string()).take(to_arrow(sides))
    ranks = np.arange(1, len(ranked) + 1)
    return {
        "groups": table_of({"group": ranks, "rank": ranks, "size": sizes[ranked], "side": side_names}),
        "members": members_table(
            graph, groups[order], grouping.vertices[order], strength[order].astype(np.float64), confidence
        ),
        "blocks": _blocks_table(data, ids[grouping.home], len(ranked) + 1, runtime),
    }


def _blocks_table(data: Observed, home: Ints, width: int, runtime: Runtime) -> pa.Table:
    """`home` has each vertex's group, or 0. Missing cells and the diagonal are not among the cells."""
    adjacency = data.edges
    keys, edges = _count_blocks(adjacency, home, width, runtime)
    rows, columns = np.divmod(keys, width)
    homes = [home[side.start : side.stop] for side in adjacency.sides]
    row_sizes, column_sizes = (np.bincount(homes[side], minlength=width) for side in (0, -1))
    cells = row_sizes[rows] * column_sizes[columns]
    if adjacency.kind == "undirected":
        cells = np.where(rows == columns, (cells - row_sizes[rows]) // 2, cells)
    elif adjacency.kind == "directed":
        cells -= _at(keys, *np.unique(homes[0].astype(np.int64) * width + homes[1], return_counts=True))
    cells -= _at(keys, *_count_blocks(data.missing, home, width, runtime))
    density = edges / cells
    lift = density * (adjacency.cells - data.missing.edges) / adjacency.edges
    table = {"row_group": rows, "column_group": columns, "edges": edges, "cells": cells}
    return table_of({**table, "density": density, "lift": lift}).filter(to_arrow((rows > 0) & (columns > 0)))


def _count_blocks(adjacency: Adjacency, home: Ints, width: int, runtime: Runtime) -> tuple[Ints, Ints]:
    """The sorted keys of the blocks that hold a listed cell, and how many each holds."""
    parts = runtime.map(_count_partition, adjacency.partitions(0), adjacency, home, width)
    keys, places = np.unique(np.concatenate([keys for keys, _ in parts]), return_inverse=True)
    return keys, np.bincount(places, np.concatenate([counts for _, counts in parts])).astype(np.int64)


def _count_partition(vertices: range, adjacency: Adjacency, home: Ints, width: int) -> tuple[Ints, Ints]:
    rows, columns = (home.take(end).astype(np.int64) for end in adjacency.pairs(vertices))
    if not adjacency.two_sided:
        rows, columns = np.minimum(rows, columns), np.maximum(rows, columns)
    if width * width > len(rows):
        keys, counts = np.unique(rows * width + columns, return_counts=True)
        return keys, counts
    counts = np.bincount(rows * width + columns)
    return counts.nonzero()[0], counts[counts > 0]


def _at(wanted: Ints, keys: Ints, counts: Ints) -> Ints:
    """The count under each wanted key, or 0."""
    _, here, there = np.intersect1d(wanted, keys, assume_unique=True, return_indices=True)
    found = np.zeros(len(wanted), np.int64)
    found[here] = counts[there]
    return found
