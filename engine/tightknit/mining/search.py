"""The coordinator of climbs: it keeps their peaks in a queue, and hands out the best one.

Absorbing a group lowers only the scores of groups that share a cell with it. So every other peak stays a
true local optimum, and a stale one is climbed again only when its old score reaches the top of the queue.
Effort is counted in the climbs' steps, never in seconds, so any number of workers gives the same groups.
"""

import heapq
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tightknit.arrays import Ints
from tightknit.maxent.cells import Absorbed
from tightknit.mining.climbing import Ground, Peak, Start, climb_seeds_task, climb_task, survey_task
from tightknit.mining.polish import Polisher, polish_task
from tightknit.mining.pool import Pool
from tightknit.mining.starts import anchored_starts, edge_starts
from tightknit.runtime.mapreduce import Runtime
from tightknit.runtime.progress import stage

_BASE_WORK = 50_000_000
_WORK_AN_EDGE = 10
"""With `_BASE_WORK`, the budget for exploring before the first group is chosen."""
_GROUPS_A_BUDGET = 60
_CLIMBS_A_GROUP = 16
"""Each further group earns this fraction of the budget or, if it is large, this many climbs like its own."""
_WORTH_A_CLIMB = 0.6
"""After exploring, a seed is climbed if it promises this much of the best peak's score."""
_SMALL_GRAPH_EDGES = 5_000
_WORK_A_TASK = 500_000
_STALE_AT_ONCE = 32


class Search:
    def __init__(
        self,
        ground: Ground,
        absorbed: Absorbed,
        runtime: Runtime,
        seed: int,
        wanted: Callable[[Peak], bool],
        anchors: Ints | None = None,
    ) -> None:
        """Only peaks that are `wanted` are handed out. With `anchors`, each holds one of them."""
        self.absorbed = absorbed
        self.passed_over: Peak | None = None
        """The best peak that was not wanted."""
        self._ground, self._shared = ground, runtime.share(ground)
        self._runtime, self._wanted, self._anchors = runtime, wanted, anchors
        self._queue: list[tuple[float, bytes, int, Peak]] = []
        self._seen: set[tuple[int, int]] = set()
        self._budget = _BASE_WORK + _WORK_AN_EDGE * ground.seeded_from.edges
        self._credit = self._budget
        self._work_a_climb = 20_000.0
        self._pool: Pool | None = None
        self._explored = False
        self._touched: list[Ints] = []
        self._polisher = Polisher(ground.adjacency.vertices, seed, self._budget / _GROUPS_A_BUDGET / 4)
        self._best_work = 0

    def moved_on(self, absorbed: Absorbed, vertices: Ints) -> None:
        """Go on under a background that has absorbed these vertices' group."""
        self.absorbed = absorbed
        self._touched.append(vertices)
        self._polisher.forget(vertices)
        earned = max(self._budget // _GROUPS_A_BUDGET, min(_CLIMBS_A_GROUP * self._best_work, self._budget))
        self._credit = min(max(self._credit, 0), self._budget // 4) + earned

    def climb_from(self, starts: Sequence[Start], work_each: float | None = None) -> None:
        self._climb(climb_task, starts, work_each or self._work_a_climb)

    def best(self) -> Peak | None:
        """The best wanted peak under the current background."""
        self._look_around()
        peak = self._fresh_top()
        fruitful = True
        while self._credit > 0 or (peak is None and fruitful):
            queued = len(self._queue)
            if not self._wave(_WORTH_A_CLIMB * peak.score if peak else 0.0):
                break
            fruitful, peak = len(self._queue) > queued, self._fresh_top()
        while peak is not None and (due := self._polisher.due(peak, self._is_stale)):
            self._climb(polish_task, due, sum(polish.work for polish in due) / len(due))
            peak = self._fresh_top()
        self._best_work = peak.work if peak else 0
        return peak

    def _look_around(self) -> None:
        """Explore the whole graph at first, and later the groups just absorbed, for what is left in them."""
        if self._explored and not self._touched:
            return
        touched = np.unique(np.concatenate(self._touched)) if self._explored else None
        self._explored, self._touched = True, []
        edges = self._ground.seeded_from
        if self._anchors is not None:
            self.climb_from(anchored_starts(self._ground, self.absorbed, self._anchors))
            return
        if touched is None:
            self._explore()
        elif self._pool is not None:
            self._pool.renew(touched, *self._survey(np.array_split(touched, 1 + len(touched) // 256)))
        if edges.edges <= _SMALL_GRAPH_EDGES:
            self.climb_from(edge_starts(edges, touched))

    def _explore(self) -> None:
        self._pool = Pool(*self._survey(self._ground.seeded_from.partitions(), "Looking for seeds"))
        with stage("Climbing", self._budget) as advance:
            while (before := self._credit) > 0 and self._wave(0.0):
                advance(before - max(self._credit, 0))
        self._credit = self._budget // 4

    def _survey(self, centres: Sequence[Any], label: str | None = None) -> tuple[Any, Any]:
        parts = self._runtime.map(survey_task, centres, self._shared, self.absorbed, label=label, uneven=True)
        promise, family = zip(*parts, strict=True)
        return np.concatenate(promise), np.concatenate(family)

    def _wave(self, least_promise: float) -> bool:
        """Climb from the next few seeds. Say whether there were any."""
        if self._pool is None:
            return False
        count = int(np.clip(min(self._credit, self._budget / 16) / self._work_a_climb, 8, 2048))
        centres = self._pool.take(count, least_promise)
        if len(centres):
            work = self._climb(climb_seeds_task, centres, self._work_a_climb)
            self._credit -= work
            self._work_a_climb = max(1000.0, work / len(centres))
        return len(centres) > 0

    def _climb(self, task: Callable[..., tuple[list[Peak], int]], starts: Any, work_each: float) -> int:
        step = max(1, int(_WORK_A_TASK / work_each))
        items = [starts[first : first + step] for first in range(0, len(starts), step)]
        done = self._runtime.map(task, items, self._shared, self.absorbed, uneven=True)
        for peaks, _ in done:
            for peak in peaks:
                self._offer(peak)
        return sum(work for _, work in done)

    def _offer(self, peak: Peak) -> None:
        if (peak.key, peak.absorbed) in self._seen:
            return
        self._seen.add((peak.key, peak.absorbed))
        if self._pool is not None:
            self._pool.explain(peak.vertices, peak.score)
        if self._wanted(peak):
            # Rounded, so that equal groups tie and go by their vertices' numbers.
            order = (-float(f"{peak.score:.11e}"), peak.vertices.astype(">i4").tobytes())
            heapq.heappush(self._queue, (*order, -peak.absorbed, peak))
            self._polisher.offer(peak)
        elif self.passed_over is None or peak.score > self.passed_over.score:
            self.passed_over = peak

    def _fresh_top(self) -> Peak | None:
        while self._queue:
            stale: dict[int, Peak] = {}
            while self._queue and len(stale) < _STALE_AT_ONCE and self._is_stale(self._queue[0][-1]):
                peak = heapq.heappop(self._queue)[-1]
                stale[peak.key] = peak
            if not stale:
                return self._queue[0][-1]
            work_each = sum(peak.work for peak in stale.values()) / len(stale)
            self.climb_from([Start(peak.vertices, peak.anchor) for peak in stale.values()], work_each)
        return None

    def _is_stale(self, peak: Peak) -> bool:
        """Whether two of its vertices lie in groups absorbed since, as they must to share a cell."""
        absorbed = self.absorbed
        if peak.absorbed == len(absorbed.term):
            return False
        # A vertex's last membership is its latest.
        last = np.searchsorted(absorbed.vertex, peak.vertices, side="right") - 1
        since = (absorbed.vertex[last] == peak.vertices) & (absorbed.group[last] >= peak.absorbed)
        return bool(np.count_nonzero(since) > 1)
