"""The coordinator of climbs: it decides where to climb next, and hands out the best peak.

Effort is counted in the climbs' steps, never in seconds, so any number of workers gives the same groups.
"""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

import numpy as np

from tightknit.arrays import Ints
from tightknit.maxent.cells import Absorbed
from tightknit.mining.climbing import (
    UNFINISHED,
    Ground,
    Peak,
    Start,
    climb_seeds_task,
    climb_task,
    snowball_task,
    survey_task,
)
from tightknit.mining.peaks import Peaks
from tightknit.mining.polish import Polisher, polish_task
from tightknit.mining.pool import Pool
from tightknit.mining.starts import anchored_starts, edge_starts
from tightknit.runtime.mapreduce import Runtime
from tightknit.runtime.progress import stage
from tightknit.runtime.threads import SERIAL

_BASE_WORK = 50_000_000
_WORK_AN_EDGE = 10
"""With `_BASE_WORK`, the budget for exploring before the first group is chosen."""
_GROUPS_A_BUDGET = 60
_CLIMBS_A_GROUP = 16
"""Each further group earns this fraction of the budget or, if it is large, this many climbs like its own."""
_WORTH_A_CLIMB = 0.6
"""After exploring, a seed is climbed if it promises this much of the best peak's score."""
_SNOWBALLS = (256, 256, 2048, 2048)
_SMALL_GRAPH_EDGES = 5_000
_WORK_A_TASK = 500_000
_LIMITS_A_BUDGET = 64
"""A seed's climb pauses after this fraction of the budget, lest a whole wave climb one huge group."""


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
        self._seen: set[tuple[int, int]] = set()
        self._budget = _BASE_WORK + _WORK_AN_EDGE * ground.seeded_from.edges
        self._credit = self._budget
        self._peaks = Peaks(absorbed, ground.adjacency.vertices, self._budget / 10)
        self._work_a_climb = 20_000.0
        self._pool: Pool | None = None
        self._explored = False
        self._touched: list[Ints] = []
        self._polisher = Polisher(ground.adjacency.vertices, seed, self._budget / _GROUPS_A_BUDGET / 4)
        self._best_work = 0
        self._wave_size = 4
        self._snowballs_left = True
        self._unfinished: list[Peak] = []

    def moved_on(self, absorbed: Absorbed, vertices: Ints) -> None:
        """Go on under a background that has absorbed these vertices' group."""
        self.absorbed = absorbed
        self._touched.append(vertices)
        self._peaks.moved_on(absorbed)
        self._polisher.moved_on(vertices)
        earned = max(self._budget // _GROUPS_A_BUDGET, min(_CLIMBS_A_GROUP * self._best_work, self._budget))
        self._credit = min(max(self._credit, 0), self._budget // 4) + earned

    def climb_from(self, starts: Sequence[Start], work_each: float | None = None) -> None:
        self._climb(climb_task, starts, work_each or self._work_a_climb)

    def best(self) -> Peak | None:
        """The best wanted peak under the current background."""
        self._look_around()
        peak = self._climb_on()
        if peak is None and self._snowballs_left:
            self._snowball()
            peak = self._climb_on()
            self._snowballs_left = peak is not None
        while peak is not None and (due := self._polisher.due(peak, self._peaks.is_stale)):
            self._polisher.spent(self._climb(polish_task, due, sum(polish.work for polish in due) / len(due)))
            peak = self._fresh_top()
        self._best_work = peak.work if peak else 0
        return peak

    def _climb_on(self) -> Peak | None:
        """Climb while there is credit, a paused climb is ahead already, or nothing is found but much was."""
        peak, fruitful = self._fresh_top(), True
        while True:
            score, known = peak.score if peak else 0.0, len(self._peaks)
            overtaken = any(paused.score > score for paused in self._unfinished)
            if not (self._credit > 0 or overtaken or (peak is None and fruitful)):
                return peak
            if not self._wave(_WORTH_A_CLIMB * score):
                return peak
            fruitful, peak = len(self._peaks) > known, self._fresh_top()

    def _snowball(self) -> None:
        """Make a few seeds grow far. A huge, sparse group shows only from some size on."""
        if self._pool is not None:
            sizes = [size for size in _SNOWBALLS if 8 * size < self._ground.seeded_from.vertices]
            centres = self._pool.take(len(sizes), 0.0, apart_from=self.absorbed.vertex)
            orders = [(centre, size) for centre, size in zip(centres.tolist(), sizes, strict=False)]
            self._climb(snowball_task, orders, _WORK_A_TASK, self._budget // 8)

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
        self._snowball()
        self._credit = self._budget // 4

    def _survey(self, centres: Sequence[Any], label: str | None = None) -> tuple[Any, Any]:
        parts = self._map(survey_task, centres, label=label)
        promise, family = zip(*parts, strict=True)
        return np.concatenate(promise), np.concatenate(family)

    def _wave(self, least_promise: float) -> bool:
        """Go on with two paused climbs, or else climb from the next few seeds. Say whether there were any."""
        if self._pool is None:
            return False
        if paused := self._paused_climbs(self._pool):
            self._credit -= self._climb(climb_task, paused, _WORK_A_TASK)
            return True
        affordable = min(self._credit, self._budget / 16) / self._work_a_climb
        self._wave_size = int(np.clip(affordable, 8, min(2048, 4 * self._wave_size)))
        centres = self._pool.take(self._wave_size, least_promise)
        if len(centres):
            work = self._climb(
                climb_seeds_task, centres, self._work_a_climb, self._budget // _LIMITS_A_BUDGET
            )
            self._credit -= work
            self._work_a_climb = work / len(centres) + 1
        return len(centres) > 0

    def _paused_climbs(self, pool: Pool) -> list[Start]:
        self._unfinished = [peak for peak in self._unfinished if not pool.explains(peak.vertices, peak.score)]
        self._unfinished.sort(key=lambda peak: -peak.score)
        chosen = self._unfinished[:1]
        apart = (peak for peak in self._unfinished if np.isin(peak.vertices, chosen[0].vertices).mean() < 0.1)
        chosen += islice(apart, 1)
        self._unfinished = [peak for peak in self._unfinished if all(peak is not other for other in chosen)]
        return [Start(peak.vertices) for peak in chosen]

    def _climb(
        self, task: Callable[..., tuple[list[Peak], int]], starts: Any, work_each: float, *more: Any
    ) -> int:
        step = max(1, int(_WORK_A_TASK / work_each))
        items = [starts[first : first + step] for first in range(0, len(starts), step)]
        done = self._map(task, items, *more)
        for peaks, _ in done:
            for peak in peaks:
                self._offer(peak)
        return sum(work for _, work in done)

    def _map(
        self, task: Callable[..., Any], items: Sequence[Any], *more: Any, label: str | None = None
    ) -> Any:
        """Most rounds have one small task, which is over before it could reach a worker."""
        runtime, ground = (self._runtime, self._shared) if len(items) > 1 else (SERIAL, self._ground)
        return runtime.map(task, items, ground, self.absorbed, *more, label=label, uneven=True)

    def _offer(self, peak: Peak) -> None:
        if (peak.key, peak.absorbed) in self._seen:
            return
        self._seen.add((peak.key, peak.absorbed))
        if peak.absorbed == UNFINISHED:
            self._unfinished.append(peak)
            return
        if self._pool is not None:
            self._pool.explain(peak.vertices, peak.score)
        if self._wanted(peak):
            self._peaks.add(peak)
            self._polisher.offer(peak)
        elif self.passed_over is None or peak.score > self.passed_over.score:
            self.passed_over = peak

    def _fresh_top(self) -> Peak | None:
        while stale := self._peaks.take_stale():
            work_each = sum(peak.work for peak in stale) / len(stale)
            self.climb_from([Start(peak.vertices, peak.anchor) for peak in stale], work_each)
        return self._peaks.top()
