"""Look for a higher peak near a known one."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tightknit.arrays import Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.maxent.cells import Absorbed
from tightknit.maxent.tally import member_edges
from tightknit.mining.climbing import NO_ANCHOR, Climbed, Ground, Peak, Start
from tightknit.runtime.streams import generator

_PARTS = 4
_DOUBLED_FROM = 192
"""A peak this large may be a ledge on a far larger one, so its first kick doubles it."""
_LEVEL_WITH = 0.97
"""Such ledges can lie level for long, so a larger peak that scores this much of the best is doubled too."""
_RIVAL_FROM = 0.75
"""A peak that scores this much of the best one may hide a part that scores more."""
_AHEAD_TO = 0.68
"""Lower peaks then come along, which makes for fewer rounds, each with work for more workers."""
_PEAKS_AT_FIRST = 200
_PEAKS_A_GROUP = 6
"""The work that rivals may take, in peaks' worth: at first, and for each group reported.

The best peak may run up as much again in debt.
"""


class Polish(NamedTuple):
    peak: Peak
    parts: int
    kicks: int
    seed: int

    @property
    def work(self) -> int:
        return self.peak.work * (self.parts + self.kicks)


class Polisher:
    """Decides which peaks deserve a closer look."""

    def __init__(self, vertices: int, seed: int, work_a_peak: float) -> None:
        self._seed, self._work_a_peak = seed, work_a_peak
        self._credit = _PEAKS_AT_FIRST * work_a_peak
        self._waiting: list[tuple[float, int, int, Peak]] = []
        self._kicked: set[tuple[int, float]] = set()
        self._large: list[Peak] = []
        self._largest_kicked = 0
        self._size_around = np.zeros(vertices, np.int32)
        """For each vertex, the size of the last polished peak that holds it."""

    def offer(self, peak: Peak) -> None:
        heapq.heappush(self._waiting, (-peak.score, peak.key, peak.absorbed, peak))
        if len(peak.vertices) >= _DOUBLED_FROM:
            self._large.append(peak)

    def moved_on(self, vertices: Ints, groups: int) -> None:
        """So many groups, which have these vertices, were absorbed."""
        self._credit += groups * _PEAKS_A_GROUP * self._work_a_peak
        self._size_around[vertices] = self._largest_kicked = 0

    def spent(self, work: int) -> None:
        self._credit -= work

    def due(self, leaders: Sequence[Peak], is_stale: Callable[[Peak], bool]) -> list[Polish]:
        """What is left to do before the leaders may be reported."""
        due = self._rivals(leaders[-1].score, is_stale)
        credit = self._credit - sum(polish.work for polish in due)
        outgrown_from = max(_DOUBLED_FROM, 1.3 * self._largest_kicked)
        for peak in (*leaders, *self._ledge(leaders[0].score, outgrown_from, is_stale)):
            solvent = credit > -_PEAKS_AT_FIRST * self._work_a_peak
            if (solvent or len(peak.vertices) >= outgrown_from) and (kicks := self._kicks(peak)):
                due.append(Polish(peak, 0, kicks if solvent else 1, self._seed))
                credit -= due[-1].work
                self._largest_kicked = max(self._largest_kicked, len(peak.vertices))
        return due

    def _ledge(self, score: float, least_size: float, is_stale: Callable[[Peak], bool]) -> list[Peak]:
        """The largest peak that is about level with this score, if it has the size."""
        self._large = [peak for peak in self._large if not is_stale(peak)]
        level = [p for p in self._large if p.score >= _LEVEL_WITH * score and len(p.vertices) >= least_size]
        return heapq.nlargest(1, level, key=lambda peak: len(peak.vertices))

    def _rivals(self, score: float, is_stale: Callable[[Peak], bool]) -> list[Polish]:
        due, credit, waiting = [], self._credit, self._waiting
        if not waiting or -waiting[0][0] < _RIVAL_FROM * score:
            return []
        while credit > 0 and waiting and -waiting[0][0] >= _AHEAD_TO * score:
            peak = heapq.heappop(waiting)[-1]
            around = self._size_around[peak.vertices]
            size = len(around)
            # Peaks come in flocks that differ by a few vertices. One stands for all.
            if np.count_nonzero(np.abs(around - size) < 0.2 * size) < 0.8 * size and not is_stale(peak):
                self._size_around[peak.vertices] = size
                # A peak apart from all better ones will lead in its turn, as it is now.
                apart = np.count_nonzero(around) < 2
                due.append(Polish(peak, _PARTS, self._kicks(peak) if apart else 0, self._seed))
                credit -= due[-1].work
        return due

    def _kicks(self, peak: Peak) -> int:
        if (peak.key, round(peak.score, 9)) in self._kicked:
            return 0
        self._kicked.add((peak.key, round(peak.score, 9)))
        least = 4 if peak.work < 16 * self._work_a_peak else 1
        return int(min(max(self._work_a_peak / peak.work, least), 64))


def polish_task(polishes: Sequence[Polish], ground: Ground, absorbed: Absorbed) -> Climbed:
    starts = []
    for peak, parts, kicks, seed in polishes:
        for vertices, forced in (*_parts(ground.adjacency, peak, parts), *_kicks(peak, kicks, seed)):
            held = vertices if peak.anchor == NO_ANCHOR else np.append(vertices, peak.anchor)
            starts.append(Start(held, peak.anchor, forced))
    return ground.climb(starts, absorbed)


def _parts(adjacency: Adjacency, peak: Peak, count: int) -> Iterator[tuple[Ints, int]]:
    """Two groups that touch can make one peak, lower than the better of them.

    A part is a member of middling links with its neighbours in the peak. The next starts outside it.
    """
    vertices = peak.vertices
    left = np.argsort(member_edges(adjacency, vertices), kind="stable")
    while len(left) and (count := count - 1) >= 0:
        centre = left[len(left) // 2]
        neighbours = adjacency.neighbours(vertices[centre])
        inside = neighbours.take(neighbours.searchsorted(vertices), mode="clip") == vertices
        inside[centre] = True
        left = left[~inside[left]]
        yield vertices[inside], 0


def _kicks(peak: Peak, count: int, seed: int) -> Iterator[tuple[Ints, int]]:
    """A random share of the peak, or the whole, and how many vertices it is made to grow by."""
    size, rng = len(peak.vertices), generator(seed, peak.key % 2**63)
    for kick in range(count):
        kept = peak.vertices[rng.random(size) < (1.0, 0.5, 0.8, 0.25)[kick % 4]]
        if kick == 0 and size >= _DOUBLED_FROM:
            yield kept, size
            continue
        yield kept, int(rng.integers(2, 4 + min(size, 64))) if kick % 2 == 0 else 0
