"""A rough view of a fitted model that can point at its likely pairs without a look at every cell.

`recommend` takes its shortlists from sketches, and `evaluate` its sample of non-edges. Neither takes
a probability from them: those always come from the whole predictor.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Protocol, TypeVar

import numpy as np
from scipy.sparse import csr_array

from tightknit.arrays import Floats, Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.models.blocks.predictor import BlockDraw, BlockPredictor
from tightknit.models.epm.predictor import OverlapDraw, OverlapPredictor, chain_mean
from tightknit.models.sampler import Predictor
from tightknit.prediction.shortlist_kernels import best_products

Item = TypeVar("Item")

_SKETCHES = 3
_FLEETING = 0.3
_LISTED_IN_ALL = 1_000_000


@dataclass(frozen=True, eq=False)
class Rankings:
    """Source i is drawn to target j by about `(tastes @ lists)[i, j]`."""

    tastes: csr_array
    lists: csr_array
    """Each row's entries are stored best first. Columns are vertices."""


class Sketch(Protocol):
    def sample(self, count: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """Pairs of vertices (source, target), with replacement."""

    def chance(self, sources: Ints, targets: Ints) -> Floats:
        """The probability that one sampled pair is this one, in this order."""

    def rankings(self, predictor: Predictor, depth: int) -> Rankings:
        """Lists that leave each source `depth` targets beyond its neighbours, where it has that many."""


def sketches_of(predictor: Predictor, graph: Adjacency) -> list[Sketch]:
    if isinstance(predictor, OverlapPredictor):
        chains = [list(draws) for _, draws in groupby(predictor.draws, lambda draw: draw.chain)]
        return [OverlapSketch(draws, graph) for draws in _spread(chains)]
    assert isinstance(predictor, BlockPredictor)
    return [BlockSketch(draw, graph) for draw in _spread(predictor.draws)]


def one_block(weights: Floats, rate: float) -> BlockDraw:
    """A draw without groups, in which a pair scores `rate` times its ends' weights."""
    rates = np.full((1, 1), rate, np.float32)
    return BlockDraw(np.zeros(len(weights), np.int32), weights.astype(np.float32), rates, 0.0)


class BlockSketch:
    """One draw of a block model."""

    def __init__(self, draw: BlockDraw, graph: Adjacency) -> None:
        self._draw, self._graph = draw, graph
        vertices = np.arange(graph.vertices, dtype=np.int32)
        by_vertex = csr_array((draw.weights, draw.groups, np.append(vertices, len(vertices))))
        self._members = _by_side(by_vertex, graph, draw.rates.shape)
        self._rates = np.maximum(draw.rates, 0).astype(np.float64) + 1e-30
        self._masses = self._rates * np.outer(*map(_sums, self._members))

    def sample(self, count: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
        blocks = np.repeat(
            np.arange(self._masses.size), rng.multinomial(count, self._masses.ravel() / self._masses.sum())
        )
        rows, columns = np.divmod(blocks, self._masses.shape[1])
        return _member_of(self._members[0], rows, rng), _member_of(self._members[1], columns, rng)

    def chance(self, sources: Ints, targets: Ints) -> Floats:
        groups, weights = self._draw.groups, self._draw.weights
        rates: Floats = self._rates[groups[sources], groups[targets]] / self._masses.sum()
        return rates * weights[sources] * weights[targets]

    def rankings(self, predictor: Predictor, depth: int) -> Rankings:
        """A group's list is chosen by this draw, and ordered by all draws for its best-known member."""
        graph, (sources, targets) = self._graph, self._members
        by_degree = _best_first(
            csr_array((graph.degrees[sources.indices], sources.indices, sources.indptr), sources.shape)
        )
        leaders = by_degree.indices[by_degree.indptr[:-1]]
        wanted = graph.degrees[leaders] + max(4 * depth, _LISTED_IN_ALL // len(leaders))
        indptr = np.concatenate([[0], np.cumsum(np.minimum(wanted, targets.nnz))])
        targets = _best_first(targets)
        listed = targets.indices[
            best_products(self._rates, targets.indptr.astype(np.int64), targets.data, indptr)
        ]
        scores = predictor.probabilities(np.repeat(leaders, np.diff(indptr)), listed)
        lists = _best_first(csr_array((scores, listed, indptr), sources.shape))
        tastes = sources.T.tocsr()[: graph.shape[0]]
        tastes.data[:] = 1
        return Rankings(tastes, lists)


class OverlapSketch:
    """The mean of one chain of EPM."""

    def __init__(self, draws: Sequence[OverlapDraw], graph: Adjacency) -> None:
        counts, rates = chain_mean(draws)
        counts.data[counts.data < _FLEETING] = 0
        counts.eliminate_zeros()
        self._counts, self._graph, self._row_alpha = counts, graph, draws[-1].alphas[0]
        self._members = _by_side(counts, graph, (len(rates), len(rates)))
        self._masses = rates * _sums(self._members[0]) * _sums(self._members[1])
        indptr, groups = counts.indptr.astype(np.int64), counts.indices.astype(np.int32, copy=False)
        self._mean = OverlapDraw(indptr, groups, counts.data, rates, np.zeros(2), 0.0, 0)

    def sample(self, count: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
        total = self._masses.sum()
        drawn = rng.multinomial(count, self._masses / total) if total else 0
        groups = np.repeat(np.arange(len(self._masses)), drawn)
        return _member_of(self._members[0], groups, rng), _member_of(self._members[1], groups, rng)

    def chance(self, sources: Ints, targets: Ints) -> Floats:
        return self._mean.pair_rates(sources, targets) / float(self._masses.sum() or 1)

    def rankings(self, predictor: Predictor, depth: int) -> Rankings:
        """A list for each group, and one of all targets for the pull of groups that a source is not in."""
        from scipy.sparse import hstack, vstack

        rows, rates, columns = self._graph.shape[0], self._mean.rates, self._graph.sides[-1]
        pull = self._members[1].T @ rates + 1e-30
        pull[: columns.start] = 0
        lists = vstack([self._members[1].multiply(rates[:, None]).tocsr(), csr_array(pull[None])], "csr")
        tastes = hstack([self._counts[:rows], csr_array(np.full((rows, 1), self._row_alpha))], "csr")
        return Rankings(tastes, _best_first(lists))


def _spread(items: Sequence[Item]) -> list[Item]:
    count = min(_SKETCHES, len(items))
    return [items[len(items) * (at + 1) // count - 1] for at in range(count)]


def _by_side(by_vertex: csr_array, graph: Adjacency, groups: Sequence[int]) -> list[csr_array]:
    """The matrices of groups by vertices, for sources and for targets."""
    found = []
    for side, count in zip(graph.sides, groups, strict=False):
        part = by_vertex[side.start : side.stop]
        part.resize(len(side), count)
        part = part.T.tocsr()
        found.append(csr_array((part.data, part.indices + side.start, part.indptr), (count, graph.vertices)))
    return [found[0], found[-1]]


def _sums(members: csr_array) -> Floats:
    sums: Floats = members @ np.ones(members.shape[1])
    return sums


def _member_of(members: csr_array, groups: Ints, rng: np.random.Generator) -> Ints:
    """For each given group one vertex, in proportion to its entry."""
    running = np.concatenate([[0], np.cumsum(members.data, dtype=np.float64)])
    first, stop = members.indptr[groups], members.indptr[groups + 1]
    marks = running[first] + rng.random(len(groups)) * (running[stop] - running[first])
    entries = np.clip(np.searchsorted(running, marks, "right") - 1, first, stop - 1)
    return np.asarray(members.indices[entries], np.int32)


def _best_first(lists: csr_array) -> csr_array:
    rows = np.repeat(np.arange(lists.shape[0]), np.diff(lists.indptr))
    # Floats that are not negative sort as their bits do, so one integer key does for row and score.
    order = np.argsort((rows << 32) - lists.data.astype(np.float32).view(np.int32), kind="stable")
    return csr_array((lists.data[order], lists.indices[order], lists.indptr), lists.shape)
