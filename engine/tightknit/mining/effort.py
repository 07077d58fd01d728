"""How much a search may climb.

Effort is counted in the climbs' steps, never in seconds, so any number of workers gives the same groups.
"""

from collections.abc import Iterable

import numpy as np

from tightknit.graph.adjacency import Adjacency
from tightknit.mining.climbing import Peak

USUAL_CLIMB = 20_000
"""The work of a climb from a seed, until some have been counted."""

_BASE_WORK = 50_000_000
_WORK_AN_EDGE = 10
_GROUPS_A_BUDGET = 60
_CLIMBS_A_GROUP = 16
_SMALLEST_WAVE, _LARGEST_WAVE = 8, 2048


class Effort:
    def __init__(self, edges: Adjacency) -> None:
        self.budget = _BASE_WORK + _WORK_AN_EDGE * edges.edges
        """For exploring, before the first group is chosen."""
        self.allowance = self.budget // _GROUPS_A_BUDGET
        """What each group earns at least."""
        self.reserve = self.budget // 4
        """The credit for choosing the first group, and the most that can be saved up."""
        self.credit = self.reserve
        self.work_a_climb: float = USUAL_CLIMB
        self._wave_size = _SMALLEST_WAVE // 2

    def earn(self, reported: Iterable[Peak]) -> None:
        """Forgive any debt. A large group earns several climbs like its own."""
        earned = sum(max(self.allowance, _CLIMBS_A_GROUP * peak.work) for peak in reported)
        self.credit = min(max(self.credit, 0), self.reserve) + min(earned, self.budget)

    def next_wave(self) -> int:
        """How many seeds to climb at once. Waves grow by steps, as the next seeds may cost far more."""
        affordable = min(self.credit, self.budget / 16) / self.work_a_climb
        self._wave_size = int(np.clip(affordable, _SMALLEST_WAVE, min(_LARGEST_WAVE, 4 * self._wave_size)))
        return self._wave_size

    def spend_on_wave(self, work: int, seeds: int) -> None:
        self.credit -= work
        self.work_a_climb = work / seeds + 1
