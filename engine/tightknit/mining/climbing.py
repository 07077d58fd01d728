"""The tasks of a search: survey seeds, and climb."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tightknit.arrays import Array, Floats, Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.maxent.cells import Absorbed, Fitted
from tightknit.mining.climb_kernels import climb_each
from tightknit.mining.group_kernels import Terrain, new_group
from tightknit.mining.score import Coding, description_length, is_informative, log_p_bound
from tightknit.mining.seed_kernels import LARGEST, new_scratch, survey
from tightknit.runtime.jit import python

NO_ANCHOR = -1
_NO_ROOM = np.empty(0, np.int32)


class Start(NamedTuple):
    vertices: Ints
    anchor: int = NO_ANCHOR
    """A vertex among them that must stay."""
    forced: int = 0
    """How many vertices to add first, whatever that costs."""


class Peak(NamedTuple):
    """A local optimum."""

    score: float
    key: int
    """A hash of the vertices."""
    vertices: Ints
    anchor: int
    log_p: float
    edges: int
    work: int
    """What the climb cost, in steps of a few nanoseconds. Unlike time, it is the same everywhere."""
    absorbed: int
    """How many groups had been absorbed when it was climbed."""


@dataclass(eq=False)
class Ground:
    """What stays the same throughout a search. Each worker gets it once, and keeps its buffers with it."""

    adjacency: Adjacency
    fitted: Fitted
    coding: Coding
    seeded_from: Adjacency
    """The edges whose cycles make the seeds: the graph's own, or only some of them."""
    _buffers: threading.local = field(default_factory=threading.local, init=False)

    def __reduce__(self) -> tuple[object, ...]:
        return Ground, (self.adjacency, self.fitted, self.coding, self.seeded_from)

    def survey(self, centres: Ints, absorbed: Absorbed, seeds: Ints = _NO_ROOM) -> tuple[Floats, Ints, Ints]:
        edges, buffers = self.seeded_from, self._buffers
        if not hasattr(buffers, "scratch"):
            buffers.scratch, buffers.ranks = new_scratch(edges.vertices), _ranks(edges.degrees)
        terrain = Terrain(edges.indptr, edges.indices(), self.fitted, absorbed, self.coding)
        return survey(terrain, buffers.ranks, centres, buffers.scratch, seeds)

    def seeds(self, centres: Ints, absorbed: Absorbed) -> list[Ints]:
        seeds = np.empty(len(centres) * LARGEST, np.int32)
        bounds = self.survey(centres, absorbed, seeds)[2]
        return np.split(seeds[: bounds[-1]], bounds[1:-1])

    def climb(self, starts: Sequence[Start], absorbed: Absorbed) -> tuple[list[Peak], int]:
        """The distinct peaks that have information, and the work that all the climbs took."""
        adjacency, buffers = self.adjacency, self._buffers
        starts = [start for start in starts if len(start.vertices)]
        if not starts:
            return [], 0
        if not hasattr(buffers, "group"):
            buffers.group = new_group(adjacency.vertices, len(self.fitted.multiplier))
            buffers.queue = np.empty(adjacency.vertices, np.int32)
        members, ends, scores, facts = climb_each(
            Terrain(adjacency.indptr, adjacency.indices(), self.fitted, absorbed, self.coding),
            buffers.group,
            np.concatenate([start.vertices for start in starts], dtype=np.int32),
            np.cumsum([0, *(len(start.vertices) for start in starts)]),
            np.array([start.anchor for start in starts], np.int64),
            np.array([start.forced for start in starts], np.int64),
            buffers.queue,
        )
        peaks: dict[int, Peak] = {}
        for each, (score, (key, columns, edges, work)) in enumerate(
            zip(scores.tolist(), facts.tolist(), strict=True)
        ):
            if key not in peaks:
                vertices = np.sort(members[ends[each] : ends[each + 1]])
                rows = len(vertices) - columns
                nats = score * python(description_length)(self.coding, rows, columns)
                if is_informative(nats, edges):
                    log_p = log_p_bound(adjacency, rows, columns, nats)
                    anchor = starts[each].anchor
                    peaks[key] = Peak(score, key, vertices, anchor, log_p, edges, work, len(absorbed.term))
        return list(peaks.values()), int(facts[:, 3].sum())


def _ranks(degrees: Ints) -> Array:
    """Degrees in a byte each, exact while small, so that the lookups stay in the processor's cache."""
    return np.where(degrees < 128, degrees, 128 + 5 * np.log2(np.maximum(degrees, 128) / 128)).astype(
        np.uint8
    )


def survey_task(centres: range | Ints, ground: Ground, absorbed: Absorbed) -> tuple[Floats, Ints]:
    if isinstance(centres, range):
        centres = np.arange(centres.start, centres.stop, dtype=np.int32)
    return ground.survey(centres, absorbed)[:2]


def climb_seeds_task(centres: Ints, ground: Ground, absorbed: Absorbed) -> tuple[list[Peak], int]:
    return ground.climb([Start(seed) for seed in ground.seeds(centres, absorbed)], absorbed)


def climb_task(starts: Sequence[Start], ground: Ground, absorbed: Absorbed) -> tuple[list[Peak], int]:
    return ground.climb(starts, absorbed)
