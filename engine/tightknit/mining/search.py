"""Keep the peaks that climbs have reached up to date, polish the best, and hand those out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tightknit.arrays import Ints
from tightknit.maxent.cells import Absorbed
from tightknit.mining.climbing import Climbed, Peak, Start, climb_task
from tightknit.mining.effort import Effort
from tightknit.mining.peaks import Peaks
from tightknit.mining.polish import Polisher, polish_task
from tightknit.mining.rounds import Rounds


class Search(ABC):
    """A subclass decides where climbs start."""

    def __init__(self, rounds: Rounds, absorbed: Absorbed, seed: int, wanted: Callable[[Peak], bool]) -> None:
        """Only peaks that are `wanted` are handed out."""
        self.passed_over: Peak | None = None
        """The best peak that was not wanted."""
        self._rounds, self._absorbed, self._wanted = rounds, absorbed, wanted
        edges = rounds.ground.seeded_from
        self._effort = Effort(edges)
        self._peaks = Peaks(absorbed, edges.vertices, self._effort.budget / 10)
        self._polisher = Polisher(edges.vertices, seed, self._effort.allowance / 4)
        self._seen: set[tuple[int, int]] = set()
        self._handed_out: Sequence[Peak] = ()

    def best(self, absorbed: Absorbed, most: int = 1) -> list[Peak]:
        """The best wanted peak under `absorbed`, and up to `most` in all that can be absorbed with it."""
        if len(absorbed.term) > len(self._absorbed.term):
            self._move_on(absorbed)
        leaders = self._find_leaders(most)
        while leaders and (due := self._polisher.due(leaders, self._peaks.is_stale)):
            work_each = sum(polish.work for polish in due) / len(due)
            self._polisher.spent(self._climb(polish_task, due, work_each))
            leaders = self._leaders(most)
        self._handed_out = leaders
        return leaders

    @abstractmethod
    def _look_around(self, touched: Ints) -> None:
        """Look for what is left in the groups just absorbed, which have these vertices."""

    def _find_leaders(self, most: int) -> list[Peak]:
        return self._leaders(most)

    def _move_on(self, absorbed: Absorbed) -> None:
        groups = len(absorbed.term) - len(self._absorbed.term)
        touched = np.unique(absorbed.vertex[absorbed.group >= len(self._absorbed.term)])
        self._absorbed = absorbed
        self._peaks.moved_on(absorbed, groups)
        self._polisher.moved_on(touched, groups)
        self._effort.earn(self._handed_out)
        self._look_around(touched)

    def _leaders(self, most: int) -> list[Peak]:
        """The best of the known peaks, once all that might beat them have been climbed again."""
        while True:
            leaders, stale = self._peaks.front(most)
            if not stale:
                return leaders
            starts = [Start(peak.vertices, peak.anchor) for peak in stale]
            self._climb(climb_task, starts, sum(peak.work for peak in stale) / len(stale))

    def _climb(self, task: Callable[..., Climbed], orders: Any, work_each: float) -> int:
        """Run a round of climbs, keep the new peaks, and return the work that it took."""
        peaks, work = self._rounds.climb(task, orders, self._absorbed, work_each)
        for peak in peaks:
            if (peak.key, peak.absorbed) not in self._seen:
                self._seen.add((peak.key, peak.absorbed))
                self._keep(peak)
        return work

    def _keep(self, peak: Peak) -> None:
        if self._wanted(peak):
            self._peaks.add(peak)
            self._polisher.offer(peak)
        elif self.passed_over is None or peak.score > self.passed_over.score:
            self.passed_over = peak
