"""The tasks of a search: survey seeds, and climb."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tightknit.arrays import Array, Floats, Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.maxent.cells import Absorbed, Fitted
from tightknit.maxent.tally_kernels import kinds_of
from tightknit.mining.climb_kernels import climb_each
from tightknit.mining.group_kernels import Terrain, new_group
from tightknit.mining.score import Coding, description_length, is_informative, log_p_bound
from tightknit.mining.seed_kernels import LARGEST, new_scratch, survey
from tightknit.runtime.jit import python

NO_ANCHOR = -1
NO_LIMIT = 2**62
UNFINISHED = -1
_WORK_A_START = 2_000
"""What a climb costs outside its kernel."""
_NO_ROOM = np.empty(0, np.int32)


class Start(NamedTuple):
    vertices: Ints
    anchor: int = NO_ANCHOR
    """A vertex among them that must stay."""
    forced: int = 0
    """How many vertices to add first, whatever that costs."""
    limit: int = NO_LIMIT
    """The work after which the climb stops where it is."""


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
    """How many groups had been absorbed when it was climbed. `UNFINISHED` where a limit stopped it."""


class Climbed(NamedTuple):
    peaks: list[Peak]
    """Those that are distinct and have information."""
    work: int
    """What all the climbs took."""


@dataclass(eq=False)
class Ground:
    """What stays the same throughout a search. Each worker gets it once, and keeps its buffers with it."""

    adjacency: Adjacency
    fitted: Fitted
    coding: Coding
    seeded_from: Adjacency
    """The edges whose cycles make the seeds: the graph's own, or only some of them."""
    _buffers: threading.local = field(default_factory=threading.local, init=False)
    _peers: tuple[object, Ints] = field(default=(None, _NO_ROOM), init=False)

    def __reduce__(self) -> tuple[object, ...]:
        return Ground, (self.adjacency, self.fitted, self.coding, self.seeded_from)

    def survey(self, centres: Ints, absorbed: Absorbed, seeds: Ints = _NO_ROOM) -> tuple[Floats, Ints, Ints]:
        edges, buffers = self.seeded_from, self._buffers
        if not hasattr(buffers, "scratch"):
            buffers.scratch, buffers.ranks = new_scratch(edges.vertices), _ranks(edges.degrees)
        terrain = Terrain(edges.indptr, edges.indices(), self.fitted, absorbed, self.coding, _NO_ROOM)
        return survey(terrain, buffers.ranks, centres, buffers.scratch, seeds)

    def seeds(self, centres: Ints, absorbed: Absorbed) -> list[Ints]:
        seeds = np.empty(len(centres) * LARGEST, np.int32)
        bounds = self.survey(centres, absorbed, seeds)[2]
        return np.split(seeds[: bounds[-1]], bounds[1:-1])

    def climb(self, starts: Sequence[Start], absorbed: Absorbed) -> Climbed:
        adjacency, buffers = self.adjacency, self._buffers
        starts = [start for start in starts if len(start.vertices)]
        if not starts:
            return Climbed([], 0)
        if not hasattr(buffers, "group"):
            buffers.group = new_group(adjacency.vertices, len(self.fitted.multiplier))
            buffers.queue = np.empty(adjacency.vertices, np.int32)
        peers = self._peer_sets(absorbed)
        members, ends, scores, facts = climb_each(
            Terrain(adjacency.indptr, adjacency.indices(), self.fitted, absorbed, self.coding, peers),
            buffers.group,
            np.concatenate([start.vertices for start in starts], dtype=np.int32),
            np.cumsum([0, *(len(start.vertices) for start in starts)]),
            np.array([start[1:] for start in starts], np.int64),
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
                    _, anchor, _, limit = starts[each]
                    known = len(absorbed.term) if work <= limit else UNFINISHED
                    peaks[key] = Peak(score, key, vertices, anchor, log_p, edges, work + _WORK_A_START, known)
        return Climbed(list(peaks.values()), int(facts[:, 3].sum()) + _WORK_A_START * len(starts))

    def _peer_sets(self, absorbed: Absorbed) -> Ints:
        version, sets = self._peers
        if version != (now := (len(absorbed.vertex), absorbed.term.tobytes())):
            kinds = kinds_of(self.fitted, absorbed, absorbed.vertex)
            sets = np.unique(kinds, return_inverse=True)[1].astype(np.int32)
            self._peers = now, sets
        return sets


def _ranks(degrees: Ints) -> Array:
    """Degrees in a byte each, exact while small, so that the lookups stay in the processor's cache."""
    every = np.arange(degrees.max() + 1)
    ranks: Floats = np.minimum(every, 128) + 5 * np.log2(np.maximum(every, 128) / 128)
    return np.take(ranks.astype(np.uint8), degrees)


def survey_task(centres: range | Ints, ground: Ground, absorbed: Absorbed) -> tuple[Floats, Ints]:
    if isinstance(centres, range):
        centres = np.arange(centres.start, centres.stop, dtype=np.int32)
    return ground.survey(centres, absorbed)[:2]


def climb_seeds_task(centres: Ints, ground: Ground, absorbed: Absorbed, limit: int) -> Climbed:
    return ground.climb([Start(seed, limit=limit) for seed in ground.seeds(centres, absorbed)], absorbed)


def snowball_task(
    orders: Sequence[tuple[int, int]], ground: Ground, absorbed: Absorbed, limit: int
) -> Climbed:
    """Each order is a centre, and how many vertices its seed must grow by."""
    seeds = ground.seeds(np.array([centre for centre, _ in orders], np.int32), absorbed)
    starts = [Start(seed, forced=size, limit=limit) for seed, (_, size) in zip(seeds, orders, strict=True)]
    return ground.climb(starts, absorbed)


def climb_task(starts: Sequence[Start], ground: Ground, absorbed: Absorbed) -> Climbed:
    return ground.climb(starts, absorbed)
