"""Rough views of a fitted model that can point at its likely pairs without a look at every cell.

`recommend` takes its shortlists from sketches, and `evaluate` its sample of non-edges. Neither takes
a probability from them: those always come from the whole predictor.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array

from tightknit.arrays import Floats, Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.models.blocks.predictor import BlockDraw, BlockPredictor
from tightknit.models.epm.predictor import OverlapDraw, OverlapPredictor, chain_mean
from tightknit.models.sampler import Predictor

Item = TypeVar("Item")

_FLEETING = 0.3
"""A mean count below this is left out of EPM's sketch."""


class BlockSketch:
    """One draw of a block model."""

    def __init__(self, draw: BlockDraw, graph: Adjacency) -> None:
        self.draw = draw
        by_vertex = csr_array((draw.weights, draw.groups, np.arange(graph.vertices + 1, dtype=np.int32)))
        self.sources, self.targets = _by_side(by_vertex, graph, draw.rates.shape)
        self.rates = np.maximum(draw.rates, 0).astype(np.float64) + 1e-30
        self._masses = self.rates * np.outer(_sums(self.sources), _sums(self.targets))

    def sample(self, count: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """Pairs of vertices (source, target), with replacement."""
        rows, columns = np.divmod(_dealt(self._masses.ravel(), count, rng), self._masses.shape[1])
        return _member_of(self.sources, rows, rng), _member_of(self.targets, columns, rng)

    def chance(self, sources: Ints, targets: Ints) -> Floats:
        """The probability that one sampled pair is this one, in this order."""
        groups, weights = self.draw.groups, self.draw.weights
        rates: Floats = self.rates[groups[sources], groups[targets]] / self._masses.sum()
        return rates * weights[sources] * weights[targets]


class OverlapSketch:
    """The mean of one chain of EPM, with the methods of `BlockSketch`."""

    def __init__(self, draws: Sequence[OverlapDraw], graph: Adjacency) -> None:
        counts, self.rates = chain_mean(draws)
        counts.data[counts.data < _FLEETING] = 0
        counts.eliminate_zeros()
        self.counts, self.source_alpha = counts, draws[-1].alphas[0]
        self.sources, self.targets = _by_side(counts, graph, (len(self.rates), len(self.rates)))
        self._masses = self.rates * _sums(self.sources) * _sums(self.targets)
        indptr, groups = counts.indptr.astype(np.int64), counts.indices.astype(np.int32, copy=False)
        self._mean = OverlapDraw(indptr, groups, counts.data, self.rates, np.zeros(2), 0.0, 0)

    def sample(self, count: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
        groups = _dealt(self._masses, count, rng)
        return _member_of(self.sources, groups, rng), _member_of(self.targets, groups, rng)

    def chance(self, sources: Ints, targets: Ints) -> Floats:
        return self._mean.pair_rates(sources, targets) / float(self._masses.sum() or 1)


Sketch = BlockSketch | OverlapSketch


def sketches_of(predictor: Predictor, graph: Adjacency, most: int) -> list[Sketch]:
    if isinstance(predictor, OverlapPredictor):
        chains = [list(draws) for _, draws in groupby(predictor.draws, lambda draw: draw.chain)]
        return [OverlapSketch(draws, graph) for draws in spread(chains, most)]
    assert isinstance(predictor, BlockPredictor)
    return [BlockSketch(draw, graph) for draw in spread(predictor.draws, most)]


def one_block(weights: Floats, rate: float) -> BlockDraw:
    """A draw without groups, in which a pair scores `rate` times its ends' weights."""
    rates = np.full((1, 1), rate, np.float32)
    return BlockDraw(np.zeros(len(weights), np.int32), weights.astype(np.float32), rates, 0.0)


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """Evenly spaced, and ending with the last."""
    count = min(most, len(items))
    return [items[len(items) * (at + 1) // count - 1] for at in range(count)]


def _by_side(by_vertex: csr_array, graph: Adjacency, groups: Sequence[int]) -> tuple[csr_array, csr_array]:
    """The matrices of groups by vertices, for sources and for targets."""
    found = []
    for side, count in zip(graph.sides, groups, strict=False):
        part = by_vertex[side.start : side.stop]
        part.resize(len(side), count)
        part = part.T.tocsr()
        found.append(csr_array((part.data, part.indices + side.start, part.indptr), (count, graph.vertices)))
    return found[0], found[-1]


def _sums(members: csr_array) -> Floats:
    sums: Floats = members @ np.ones(members.shape[1])
    return sums


def _dealt(masses: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Places drawn in proportion to their masses; none where there is no mass."""
    total = masses.sum()
    return np.repeat(np.arange(len(masses)), rng.multinomial(count, masses / total) if total else 0)


def _member_of(members: csr_array, groups: Ints, rng: np.random.Generator) -> Ints:
    """For each given group one vertex, in proportion to its entry."""
    running = np.concatenate([[0], np.cumsum(members.data, dtype=np.float64)])
    first, stop = members.indptr[groups], members.indptr[groups + 1]
    marks = running[first] + rng.random(len(groups)) * (running[stop] - running[first])
    # Searches in rising order stay in the cache, which more than pays for the sort.
    order, entries = np.argsort(marks), np.empty(len(marks), np.int64)
    entries[order] = np.searchsorted(running, marks[order], "right") - 1
    return np.asarray(members.indices[np.clip(entries, first, stop - 1)], np.int32)
