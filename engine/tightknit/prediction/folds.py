"""Cut a graph's cells into folds: what a fit may see of each, and the cells that it is scored on."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from tightknit.arrays import Flags, Floats, Ints
from tightknit.errors import InputError
from tightknit.graph.adjacency import Adjacency
from tightknit.graph.build import from_pairs
from tightknit.keys import pair_keys
from tightknit.models.sampler import Predictor
from tightknit.prediction.sketches import BlockSketch, one_block, sketches_of
from tightknit.runtime.streams import generator

LISTED_CELLS = 2_500_000
"""Up to this many cells, every one is held out once."""

# So it is in a somewhat larger graph that has edges in 5% of its cells.
_CELLS_AN_EDGE, _DENSE_CELLS = 20, 10_000_000
_LEAST_SAMPLE, _MOST_SAMPLE = 200_000, 1_000_000
_SKETCHES = 3
_DEALING, _SAMPLING = 0, 1


@dataclass(frozen=True, eq=False)
class Trial:
    """Scored cells. Each stands for `weights` cells of the fold."""

    probabilities: Floats
    linked: Flags
    weights: Floats


class Folds(ABC):
    """Each fold has the same share of the edges, whatever model is scored on it."""

    def __init__(self, graph: Adjacency, unknown: Ints, count: int, seed: int) -> None:
        self.graph, self.unknown, self.count, self.seed = graph, unknown, count, seed
        self._non_edges = graph.cells - graph.edges - len(unknown)
        if min(graph.edges, self._non_edges) < count:
            raise InputError(
                f"{count} folds need at least {count} edges and {count} pairs without one. This graph has "
                f"{graph.edges:,} and {self._non_edges:,}. Lower --folds, or give a larger graph."
            )
        self._rng = generator(seed, _DEALING)
        self._lower, self._higher = graph.pairs()
        self._edge_folds = self._dealt(graph.edges)
        self._listed = np.sort(
            np.concatenate([pair_keys(self._lower, self._higher), pair_keys(*unknown.T)]), kind="stable"
        )

    def seen_edges(self, fold: int) -> Adjacency:
        graph, kept = self.graph, self._edge_folds != fold
        columns = self._higher[kept] - graph.column_offset
        return from_pairs(graph.kind, graph.shape, self._lower[kept], columns, graph.partition_size)

    @abstractmethod
    def missing(self, fold: int) -> Ints:
        """The cells that the fit must treat as unknown."""

    @abstractmethod
    def trial(self, fold: int, predictor: Predictor, seen: Adjacency) -> Trial: ...

    def _dealt(self, count: int) -> Ints:
        return self._rng.permutation(np.resize(np.arange(self.count, dtype=np.int16), count))

    def _held_edges(self, fold: int) -> tuple[Ints, Ints]:
        held = self._edge_folds == fold
        return self._lower[held], self._higher[held]

    def _only_non_edges(self, keys: Ints) -> Flags:
        free = self._listed[np.searchsorted(self._listed, keys).clip(max=len(self._listed) - 1)] != keys
        lower, higher = _ends(keys)
        wanted: Flags = free & (
            (higher - lower != self.graph.column_offset) | (self.graph.kind == "bipartite")
        )
        return wanted


class ListedFolds(Folds):
    """Every cell is in one fold, whose fit treats it as missing."""

    def __init__(self, graph: Adjacency, unknown: Ints, count: int, seed: int) -> None:
        super().__init__(graph, unknown, count, seed)
        rows, columns = np.indices(graph.shape, np.int32).reshape(2, -1)
        columns += graph.column_offset
        keys = pair_keys(rows, columns)[rows < columns]
        self._empty = keys[self._only_non_edges(keys)]
        self._empty_folds = self._dealt(len(self._empty))

    def _held(self, fold: int) -> tuple[Ints, Flags]:
        edges = pair_keys(*self._held_edges(fold))
        keys = np.concatenate([edges, self._empty[self._empty_folds == fold]])
        # Sorted, so that a cell's place in the list does not tell its value.
        order = np.argsort(keys)
        return keys[order], order < len(edges)

    def missing(self, fold: int) -> Ints:
        return np.stack(_ends(np.sort(np.append(self._held(fold)[0], pair_keys(*self.unknown.T)))), axis=1)

    def trial(self, fold: int, predictor: Predictor, seen: Adjacency) -> Trial:
        keys, linked = self._held(fold)
        return Trial(predictor.probabilities(*_ends(keys)), linked, np.ones(len(keys)))


class SampledFolds(Folds):
    """For graphs whose cells are too many to list.

    The fit sees a held-out edge as it sees a non-edge, so nothing tells them apart. It thus learns a
    graph thinned by the fold's share, and its probabilities are scaled back up. Non-edges are sampled
    after the fit, most densely where the model expects edges, and weighted by their chance of that.
    """

    def missing(self, fold: int) -> Ints:
        return self.unknown

    def trial(self, fold: int, predictor: Predictor, seen: Adjacency) -> Trial:
        edges = self._held_edges(fold)
        size = int(np.clip(len(edges[0]), _LEAST_SAMPLE, _MOST_SAMPLE))
        non_edges, weights = self._non_edge_sample(fold, predictor, seen, size)
        thinned = predictor.probabilities(*map(np.concatenate, zip(edges, non_edges, strict=True)))
        linked = np.arange(len(thinned)) < len(edges[0])
        weights = np.concatenate([np.ones(len(edges[0])), weights / self.count])
        return Trial(_unthinned(thinned, self.count), linked, weights)

    def _non_edge_sample(
        self, fold: int, predictor: Predictor, seen: Adjacency, size: int
    ) -> tuple[tuple[Ints, Ints], Floats]:
        own = sketches_of(predictor, seen, _SKETCHES)
        even, popular = (
            BlockSketch(one_block(w, 1), seen) for w in (np.ones(seen.vertices), seen.degrees + 1.0)
        )
        plan = [(even, size // 4), (popular, size // 4), *((sketch, 2 * size // len(own)) for sketch in own)]
        rng = generator(self.seed, _SAMPLING, fold)
        drawn = np.concatenate([pair_keys(*sketch.sample(count, rng)) for sketch, count in plan])
        keys, times = np.unique(drawn, return_counts=True)
        wanted = self._only_non_edges(keys)
        lower, higher = _ends(keys[wanted])
        expected = sum(count * sketch.chance(lower, higher) for sketch, count in plan)
        # An undirected pair can be drawn in either order.
        return (lower, higher), times[wanted] / expected / (1 if seen.two_sided else 2)


def cut(graph: Adjacency, unknown: Ints, count: int, seed: int) -> Folds:
    listed = graph.cells <= max(LISTED_CELLS, min(_CELLS_AN_EDGE * graph.edges, _DENSE_CELLS))
    return (ListedFolds if listed else SampledFolds)(graph, unknown, count, seed)


def _unthinned(probabilities: Floats, folds: int) -> Floats:
    """Divide by the share of edges that was seen. Near certainty, bend so as to keep the order."""
    seen = 1 - 1 / folds
    return np.interp(probabilities, [0, 0.95 * seen, 1], [0, 0.95, 1])


def _ends(keys: Ints) -> tuple[Ints, Ints]:
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)
