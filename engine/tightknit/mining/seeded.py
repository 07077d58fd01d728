"""The search of a whole graph: climb from its most promising seeds, for as long as there is credit."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice

import numpy as np

from tightknit.arrays import Ints
from tightknit.maxent.cells import Absorbed
from tightknit.mining.climbing import UNFINISHED, Peak, Start, climb_seeds_task, climb_task, snowball_task
from tightknit.mining.pool import Pool
from tightknit.mining.rounds import WORK_A_TASK, Rounds
from tightknit.mining.search import Search
from tightknit.runtime.progress import stage

SMALL_GRAPH_EDGES = 5_000
"""Up to here every edge is a start too."""

_WORTH_A_CLIMB = 0.6
"""After exploring, a seed is climbed if it promises this much of the leaders' scores."""
_LIMITS_A_BUDGET = 64
"""A seed's climb pauses after this fraction of the budget, lest a whole wave climb one huge group."""
_SNOWBALLS = (256, 256, 2048, 2048)
_HUGE_FROM = 4096
_CENTRES_A_TASK = 1024


class SeededSearch(Search):
    def __init__(
        self, rounds: Rounds, absorbed: Absorbed, seed: int, wanted: Callable[[Peak], bool], exploring: float
    ) -> None:
        """`exploring` is the share of the budget to spend before the first group is chosen."""
        super().__init__(rounds, absorbed, seed, wanted)
        self._edges = rounds.ground.seeded_from
        self._pool = Pool(*rounds.survey(self._edges.partitions(), absorbed, "Looking for seeds"))
        self._paused: list[Peak] = []
        if exploring > 0:
            self._explore(int(exploring * self._effort.budget))
        self._climb_edges()

    def _explore(self, work: int) -> None:
        effort = self._effort
        effort.credit = work
        with stage("Climbing") as advance:
            while effort.credit > 0 and self._wave(0.0):
                advance(1)
        self._snowball(_SNOWBALLS, effort.budget // 8)
        effort.credit = effort.reserve

    def _look_around(self, touched: Ints) -> None:
        parts = np.array_split(touched, 1 + len(touched) // _CENTRES_A_TASK)
        self._pool.renew(touched, *self._rounds.survey(parts, self._absorbed))
        self._climb_edges(touched)

    def _find_leaders(self, most: int) -> list[Peak]:
        leaders = self._climb_on(most)
        # Where there was one huge group, more of its size are likely.
        if not leaders and self._peaks.largest >= _HUGE_FROM:
            self._snowball([min(self._peaks.largest, self._edges.vertices // 9)] * 2, 8 * self._effort.budget)
            leaders = self._climb_on(most)
        if not leaders:
            self._snowball(_SNOWBALLS, self._effort.budget // 8)
            leaders = self._climb_on(most)
        return leaders

    def _keep(self, peak: Peak) -> None:
        if peak.absorbed == UNFINISHED:
            self._paused.append(peak)
        else:
            self._pool.explain(peak.vertices, peak.score)
            super()._keep(peak)

    def _climb_on(self, most: int) -> list[Peak]:
        """Climb while there is credit, a paused climb is ahead already, or nothing is found but much was."""
        leaders, fruitful = self._leaders(most), True
        while True:
            bar, known = leaders[-1].score if leaders else 0.0, len(self._peaks)
            overtaken = any(paused.score > bar for paused in self._paused)
            goes_on = self._effort.credit > 0 or overtaken or (fruitful and not leaders)
            if not (goes_on and self._wave(_WORTH_A_CLIMB * bar)):
                return leaders
            fruitful, leaders = len(self._peaks) > known, self._leaders(most)

    def _wave(self, least_promise: float) -> bool:
        """Go on with two paused climbs, or else climb from the next few seeds. Say whether there were any."""
        effort = self._effort
        if resumed := self._take_paused():
            effort.credit -= self._climb(climb_task, resumed, WORK_A_TASK)
            return True
        centres = self._pool.take(effort.next_wave(), least_promise)
        if len(centres):
            task = partial(climb_seeds_task, limit=effort.budget // _LIMITS_A_BUDGET)
            effort.spend_on_wave(self._climb(task, centres, effort.work_a_climb), len(centres))
        return len(centres) > 0

    def _take_paused(self) -> list[Start]:
        """The best paused climb that no known peak explains, and the best that lies elsewhere."""
        paused = [peak for peak in self._paused if not self._pool.explains(peak.vertices, peak.score)]
        paused.sort(key=lambda peak: -peak.score)
        chosen = paused[:1]
        chosen += islice(
            (peak for peak in paused if np.isin(peak.vertices, chosen[0].vertices).mean() < 0.1), 1
        )
        self._paused = [peak for peak in paused if all(peak is not other for other in chosen)]
        return [Start(peak.vertices) for peak in chosen]

    def _snowball(self, sizes: Sequence[int], limit: int) -> None:
        """Make a few seeds grow to these sizes. A huge, sparse group shows only from some size on."""
        sizes = [size for size in sizes if 8 * size < self._edges.vertices]
        centres = self._pool.take(len(sizes), 0.0, apart_from=self._absorbed.vertex)
        task = partial(snowball_task, limit=limit)
        self._climb(task, list(zip(centres.tolist(), sizes, strict=False)), WORK_A_TASK)

    def _climb_edges(self, touching: Ints | None = None) -> None:
        """In a small graph, climb from every edge, or from those that touch these vertices."""
        if self._edges.edges <= SMALL_GRAPH_EDGES:
            ends = np.column_stack(self._edges.pairs())
            chosen = ends if touching is None else ends[np.isin(ends, touching).any(axis=1)]
            self._climb(climb_task, [Start(edge) for edge in chosen], self._effort.work_a_climb)
