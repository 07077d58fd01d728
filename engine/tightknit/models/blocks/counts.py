"""The counts behind the cells, which one sweep holds fixed. They are drawn where needed, never stored."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.models.blocks.count_kernels import Lists, compact, draw_counts, tally
from tightknit.models.sampler import Observed
from tightknit.runtime.mapreduce import Runtime, cut

_NONE = np.empty(0, np.int32)
_RUNS_A_THREAD = 12


class Source(NamedTuple):
    """The parameters that counts are drawn under. IRM has no weights."""

    groups: Ints
    weights: Floats
    rates: Floats
    key: np.uint64


@dataclass(frozen=True, eq=False)
class Counts:
    """Without a source, each edge counts 1 and every other cell 0. Tasks can carry this."""

    data: Observed
    source: Source | None = None
    _kept: dict[range, tuple[Lists, float]] = field(default_factory=dict)

    def of(self, partition: range, vertices: Ints | None = None) -> tuple[Lists, float]:
        """The lists of a partition's vertices, or of some, and their share of the log-likelihood."""
        if vertices is not None:
            return self._draw(partition, vertices)
        found = self._kept.get(partition)
        found = found or self._draw(partition, np.arange(partition.start, partition.stop, dtype=np.int32))
        if self.data.small:
            self._kept[partition] = found
        return found

    def gather(self, side: int, vertices: Ints, runtime: Runtime) -> Lists:
        """The lists of these sorted vertices."""
        partitions = self.data.edges.partitions(side)
        if self.data.small:
            whole, rows = self.of(partitions[0])[0], vertices - partitions[0].start
            return Lists(vertices, whole.starts[rows], whole.stops[rows], whole.neighbours, whole.counts)
        pieces = np.split(vertices, np.searchsorted(vertices, [part.start for part in partitions[1:]]))
        wanted = [(part, piece) for part, piece in zip(partitions, pieces, strict=True) if len(piece)]
        lengths, neighbours, counts = map(
            np.concatenate, zip(*runtime.map(_gather, wanted, self), strict=True)
        )
        stops = np.cumsum(lengths)
        return Lists(vertices, stops - lengths, stops, neighbours, counts)

    def tally(self, groups: Ints, shape: tuple[int, int], runtime: Runtime) -> tuple[Floats, float]:
        """The counts by block, and what the edges and missing cells add to the source's log-likelihood.

        An undirected graph's table counts ends: it is symmetric, with each count twice on the diagonal.
        """
        spans = bundles(self.data.edges, 0, runtime)
        tables, fits = zip(*runtime.map(_tally, spans, self, groups, shape), strict=True)
        fit = sum(share for bundle in fits for share in bundle)
        return sum(tables[1:], tables[0]), fit if self.data.edges.two_sided else fit / 2

    def _draw(self, partition: range, vertices: Ints) -> tuple[Lists, float]:
        adjacency, source = self.data.edges, self.source
        edges = listed(adjacency, partition, vertices)
        edges = edges if len(vertices) == len(partition) else compact(edges)
        if source is None:
            return edges, 0.0
        is_column = partition.start >= adjacency.shape[0]
        diagonal: Ints = _NONE
        if adjacency.kind == "directed":
            diagonal = vertices + np.int32(-adjacency.shape[0] if is_column else adjacency.shape[0])
        elif adjacency.kind == "undirected" and len(source.weights):
            diagonal = vertices
        missing = listed(self.data.missing, partition, vertices)
        rates = np.ascontiguousarray(source.rates.T) if is_column else source.rates
        return draw_counts(edges, missing, diagonal, source.groups, source.weights, rates, source.key)


def bundles(adjacency: Adjacency, side: int, runtime: Runtime) -> list[list[range]]:
    """A side's partitions in runs, which spare large results. Only for results that no cut changes."""
    partitions = adjacency.partitions(side)
    runs = runtime.slots * (1 if runtime.remote else _RUNS_A_THREAD)
    return cut(partitions, [1] * min(len(partitions), runs))


def listed(adjacency: Adjacency, partition: range, vertices: Ints) -> Lists:
    """The lists of these vertices of a partition, with nothing copied."""
    indptr = adjacency.indptr
    return Lists(
        vertices, indptr.take(vertices), indptr[1:].take(vertices), adjacency.indices(partition), _NONE
    )


def _tally(
    partitions: list[range], counts: Counts, groups: Ints, shape: tuple[int, int]
) -> tuple[Floats, list[float]]:
    table, fits = np.zeros(shape), []
    for partition in partitions:
        lists, fit = counts.of(partition)
        tally(lists, groups, table)
        fits.append(fit)
    return table, fits


def _gather(wanted: tuple[range, Ints], counts: Counts) -> tuple[Ints, Ints, Ints]:
    """Only counts that have a source are gathered, and their lists lie end to end."""
    lists = counts.of(*wanted)[0]
    return lists.stops - lists.starts, lists.neighbours[: lists.stops[-1]], lists.counts[: lists.stops[-1]]
