"""The probabilities of given pairs, and each source's most likely new targets, a slice at a time."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.errors import InputError
from tightknit.graph.adjacency import Adjacency
from tightknit.models.blocks.predictor import BlockPredictor
from tightknit.models.sampler import Predictor
from tightknit.prediction.screening import Fitted, screening_cost, upper_bounds
from tightknit.runtime.mapreduce import Runtime

if TYPE_CHECKING:
    from tightknit.prediction.shortlists import Shortlists

MOST_ROWS = 200_000_000
SCREENING_BUDGET = 100_000_000_000
"""Some seconds of work. Within it, every pair is considered; beyond it, a shortlist for each source."""

_SHORTLIST_BUDGET = 375_000_000
_PAIRS_A_TASK = 1 << 19
_SOURCES_A_VECTOR = 64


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
    assert isinstance(predictor, Fitted)
    predictor, shortlists = runtime.share(predictor), None
    width = _shortlist_width(predictor, rows, top)
    if width >= columns or _is_screened(predictor, graph):
        # Whole vectors of sources, unless their rows would take much memory.
        breadth = max(columns, predictor.draws[-1].rates.shape[-1])
        vectors = 1 + _PAIRS_A_TASK // (breadth * _SOURCES_A_VECTOR)
        step = min(vectors * _SOURCES_A_VECTOR, 1 + 16 * _PAIRS_A_TASK // breadth)
    else:
        from tightknit.prediction.shortlists import Shortlists

        shortlists = Shortlists.of(predictor, graph, width, runtime)
        # Each task clears an array over all vertices, so a larger graph gets larger tasks.
        step = 1 + max(_PAIRS_A_TASK, graph.vertices // 4) // width
    slices = [range(first, min(first + step, rows)) for first in range(0, rows, step)]
    shared = runtime.share((predictor, graph, shortlists))
    parts = runtime.map(_best_of, slices, shared, top, label="Recommending")
    return Recommended(*map(np.concatenate, zip(*parts, strict=True)))


def _is_screened(predictor: Fitted, graph: Adjacency) -> bool:
    # RDIRM's ranking differs from source to source within a group, and its graphs are small.
    has_floor = isinstance(predictor, BlockPredictor) and predictor.draws[0].floor != 0
    return has_floor or screening_cost(predictor, graph) <= SCREENING_BUDGET


def _shortlist_width(predictor: Fitted, rows: int, top: int) -> int:
    affordable = _SHORTLIST_BUDGET // (rows * (len(predictor.draws) + 10))
    return max(2 * top + 10, min(affordable, 10 * top + 100))


def _best_of(
    sources: range, shared: tuple[Fitted, Adjacency, "Shortlists | None"], top: int
) -> tuple[Ints, Ints, Floats, Ints]:
    predictor, graph, shortlists = shared
    targets = (
        shortlists.targets(graph, sources) if shortlists else _contenders(predictor, graph, sources, top)
    )
    scores = _scores(predictor, sources, targets)
    best = _best_places(scores, top)
    row, rank = np.nonzero(np.take_along_axis(targets, best, axis=1) >= 0)
    chosen = row, best[row, rank]
    return (
        (row + sources.start).astype(np.int32),
        targets[chosen],
        scores[chosen],
        (rank + 1).astype(np.int32),
    )


def _best_places(scores: Floats, top: int) -> Ints:
    """The places of each row's `top` highest scores, from the highest. Ties go to the lower place."""
    least = np.partition(scores, -top)[:, -top, None]
    above, tied = scores > least, scores == least
    kept = above | (tied & (tied.cumsum(axis=1, dtype=np.int32) <= top - above.sum(axis=1, keepdims=True)))
    places = (np.flatnonzero(kept) % scores.shape[1]).reshape(-1, top)
    order = np.argsort(-scores[kept].reshape(-1, top), kind="stable")
    return np.take_along_axis(places, order, axis=1)


def _contenders(predictor: Fitted, graph: Adjacency, sources: range, top: int) -> Ints:
    """A sorted row for each source with every target that may be among its best, padded with -1."""
    bounds, rows = upper_bounds(predictor, graph, sources), np.arange(len(sources))
    ends = graph.indptr[sources.start : sources.stop + 1]
    neighbours = graph.indices(sources)[ends[0] : ends[-1]]
    bounds[np.repeat(rows, np.diff(ends)), neighbours - graph.column_offset] = -1
    if graph.kind != "bipartite":
        bounds[rows, rows + sources.start] = -1
    likely = _best_places(bounds, top)
    allowed = np.take_along_axis(bounds, likely, axis=1) > -1
    to_beat = _scores(predictor, sources, np.where(allowed, likely + graph.column_offset, -1)).min(axis=1)
    # The margin is for rounding. Without it, all targets that tie with the last of the best would be scored.
    contends = bounds > (to_beat.clip(min=0) * (1 + 1e-5)).astype(np.float32)[:, None]
    np.put_along_axis(contends, likely, allowed, axis=1)
    counts = contends.sum(axis=1)
    found = np.full((len(rows), max(top, counts.max())), -1, np.int32)
    places = np.flatnonzero(contends) % contends.shape[1]
    found[np.arange(found.shape[1]) < counts[:, None]] = places + graph.column_offset
    return found


def _scores(predictor: Predictor, sources: range, targets: Ints) -> Floats:
    """The probability of each source's row of targets, and -1 for its padding."""
    real, scores = targets >= 0, np.full(targets.shape, -1.0)
    own = np.repeat(np.arange(sources.start, sources.stop), real.sum(axis=1))
    scores[real] = predictor.probabilities(own, targets[real])
    return scores
