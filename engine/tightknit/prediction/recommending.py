"""The probabilities of given pairs, and each source's most likely new targets, a slice at a time."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.errors import InputError
from tightknit.graph.adjacency import Adjacency
from tightknit.models.blocks.predictor import BlockPredictor
from tightknit.models.epm.predictor import OverlapPredictor
from tightknit.models.sampler import Predictor
from tightknit.runtime.mapreduce import Runtime

if TYPE_CHECKING:
    from tightknit.prediction.shortlists import Shortlists

MOST_ROWS = 200_000_000
SCORING_BUDGET = 1_500_000_000
"""Pairs times draws. Within it, every pair is scored; beyond it, a shortlist for each source."""

_PAIRS_A_TASK = 1 << 19
_DRAWS_A_SORT = 10


@dataclass(frozen=True, eq=False)
class Recommended:
    """Ordered by source, then by rank."""

    sources: Ints
    targets: Ints
    probabilities: Floats
    ranks: Ints


def pair_probabilities(
    predictor: Predictor, graph: Adjacency, rows: Ints, columns: Ints, runtime: Runtime
) -> Floats:
    """Each side counts from 0. A node has no edge to itself, since the readers drop loops."""
    one, other = rows, columns + graph.column_offset
    pairs = np.stack([np.minimum(one, other), np.maximum(one, other)])
    slices = np.array_split(pairs, 1 + len(rows) // _PAIRS_A_TASK, axis=1)
    found = np.concatenate(runtime.map(_probabilities, slices, runtime.share(predictor), label="Predicting"))
    return found if graph.kind == "bipartite" else np.where(rows == columns, 0.0, found)


def _probabilities(pairs: Ints, predictor: Predictor) -> Floats:
    return predictor.probabilities(*pairs)


def recommend_targets(predictor: Predictor, graph: Adjacency, top: int, runtime: Runtime) -> Recommended:
    rows, columns = graph.shape
    top = min(top, columns)
    if rows * top > MOST_ROWS:
        raise InputError(
            f"{top:,} targets for each of {rows:,} sources are more than {MOST_ROWS:,} rows. Lower --top."
        )
    width = _width(predictor, graph, top)
    shortlists = None
    if width < columns:
        from tightknit.prediction.shortlists import Shortlists

        shortlists = Shortlists.of(runtime.share(predictor), graph, width, runtime)
    # Each task clears an array over all vertices, so a larger graph gets larger tasks.
    step = max(1, max(_PAIRS_A_TASK, graph.vertices // 4) // width)
    slices = [range(first, min(first + step, rows)) for first in range(0, rows, step)]
    shared = runtime.share((predictor, graph, shortlists))
    parts = runtime.map(_best_of, slices, shared, top, label="Recommending")
    return Recommended(*map(np.concatenate, zip(*parts, strict=True)))


def _width(predictor: Predictor, graph: Adjacency, top: int) -> int:
    """How many targets are scored for each source."""
    assert isinstance(predictor, BlockPredictor | OverlapPredictor)
    rows, columns = graph.shape
    affordable = SCORING_BUDGET // (rows * (len(predictor.draws) + _DRAWS_A_SORT))
    # RDIRM's ranking differs from source to source within a group, and its graphs are small.
    has_floor = isinstance(predictor, BlockPredictor) and predictor.draws[0].floor != 0
    if has_floor or affordable >= columns:
        return columns
    return min(columns, max(2 * top + 10, min(affordable // 4, 10 * top + 100)))


def _best_of(
    sources: range, shared: tuple[Predictor, Adjacency, "Shortlists | None"], top: int
) -> tuple[Ints, Ints, Floats, Ints]:
    predictor, graph, shortlists = shared
    own = np.arange(sources.start, sources.stop, dtype=np.int32)
    candidates = shortlists.targets(graph, sources) if shortlists else _all_targets(graph, sources)
    allowed = candidates >= 0
    scores = np.full(candidates.shape, -1.0)
    scores[allowed] = predictor.probabilities(np.repeat(own, allowed.sum(axis=1)), candidates[allowed])
    best = _best_places(scores, top)
    row, rank = np.nonzero(np.take_along_axis(allowed, best, axis=1))
    column = best[row, rank]
    return own[row], candidates[row, column], scores[row, column], (rank + 1).astype(np.int32)


def _best_places(scores: Floats, top: int) -> Ints:
    """The places of each row's `top` highest scores, from the highest. Ties go to the lower place."""
    least = np.partition(scores, -top)[:, -top, None]
    above, tied = scores > least, scores == least
    kept = above | (tied & (tied.cumsum(axis=1, dtype=np.int32) <= top - above.sum(axis=1, keepdims=True)))
    places = (np.flatnonzero(kept) % scores.shape[1]).reshape(-1, top)
    order = np.argsort(-scores[kept].reshape(-1, top), kind="stable")
    return np.take_along_axis(places, order, axis=1)


def _all_targets(graph: Adjacency, sources: range) -> Ints:
    """A row of all targets for each source, with -1 for itself and its neighbours."""
    columns, rows = graph.sides[-1], np.arange(len(sources))
    targets = np.tile(np.arange(columns.start, columns.stop, dtype=np.int32), (len(sources), 1))
    bounds = graph.indptr[sources.start : sources.stop + 1]
    neighbours = graph.indices(sources)[bounds[0] : bounds[-1]]
    targets[np.repeat(rows, np.diff(bounds)), neighbours - columns.start] = -1
    if graph.kind != "bipartite":
        targets[rows, rows + sources.start] = -1
    return targets
