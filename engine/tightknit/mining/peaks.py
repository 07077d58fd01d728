"""The peaks found so far, best first.

Absorbing a group lowers only the scores of groups that share a cell with it. So every other peak stays a
true local optimum, and a stale one needs a new climb only when its old score reaches the front. Likewise,
peaks that share no cell can be absorbed together.
"""

import heapq

import numpy as np

from tightknit.maxent.cells import Absorbed
from tightknit.mining.climbing import Peak

_STALE_AT_ONCE = 32
_CLOSE_BEHIND = 0.8
"""A peak that scores this much of the best one may be absorbed with it."""
_LOOKED_AT_A_LEADER = 8
_MOSTLY = 0.8

_Entry = tuple[float, bytes, int, Peak]


class Peaks:
    def __init__(self, absorbed: Absorbed, vertices: int, work_a_group: float) -> None:
        """Stale peaks are all climbed again until that has taken `work_a_group` for each absorbed group."""
        self.largest = 0
        """The size of the largest peak that was ever added."""
        self._heap: list[_Entry] = []
        self._work_a_group = work_a_group
        self._last_group = np.zeros(vertices, np.int32)
        """For each vertex, the last absorbed group that holds it, counted from 1."""
        self._retried = np.zeros(vertices, np.int32)
        """For each vertex, how many groups were absorbed when a stale peak around it was last handed out."""
        self._in_leader = np.zeros(vertices, np.bool_)
        self.moved_on(absorbed, 1)

    def __len__(self) -> int:
        return len(self._heap)

    def moved_on(self, absorbed: Absorbed, groups: int) -> None:
        """So many more groups were absorbed."""
        self._credit = groups * self._work_a_group
        self._sizes = np.bincount(absorbed.group)
        np.maximum.at(self._last_group, absorbed.vertex, absorbed.group + 1)

    def add(self, peak: Peak) -> None:
        self.largest = max(self.largest, len(peak.vertices))
        # Rounded, so that equal groups tie and go by their vertices' numbers.
        order = (-float(f"{peak.score:.11e}"), peak.vertices.astype(">i4").tobytes())
        heapq.heappush(self._heap, (*order, -peak.absorbed, peak))

    def front(self, most: int) -> tuple[list[Peak], list[Peak]]:
        """The leaders, and the stale peaks among them that deserve a new climb, which are taken out.

        The leaders are the best peak and those close behind it that share no cell, `most` in all.
        """
        heap = self._heap
        fresh: list[_Entry] = []
        leaders: list[Peak] = []
        stale: dict[int, Peak] = {}
        while heap and len(leaders) < most and len(stale) < _STALE_AT_ONCE * most:
            peak = heap[0][-1]
            if leaders and (
                peak.score < _CLOSE_BEHIND * leaders[0].score or len(fresh) >= _LOOKED_AT_A_LEADER * most
            ):
                break
            entry = heapq.heappop(heap)
            if self.is_stale(peak):
                if self._retry(peak):
                    stale[peak.key] = peak
                continue
            fresh.append(entry)
            shared = np.count_nonzero(self._in_leader[peak.vertices])
            if shared < 2:
                leaders.append(peak)
                self._in_leader[peak.vertices] = True
            elif shared < _MOSTLY * len(peak.vertices):
                break  # what the leaders leave of it may beat all that follows
        for entry in fresh:
            heapq.heappush(heap, entry)
        for peak in leaders:
            self._in_leader[peak.vertices] = False
        return leaders, list(stale.values())

    def is_stale(self, peak: Peak) -> bool:
        """Whether it may share a cell with a group absorbed since its climb."""
        if peak.absorbed == len(self._sizes):
            return False
        return int(np.count_nonzero(self._last_group[peak.vertices] > peak.absorbed)) > 1

    def _retry(self, peak: Peak) -> bool:
        """Decide whether a stale peak gets a new climb, and charge for it."""
        now = len(self._sizes)
        covered = self._credit <= 0 and np.mean(self._retried[peak.vertices] == now) > 0.5
        if covered or self._nearly_absorbed(peak):
            return False
        self._retried[peak.vertices] = now
        self._credit -= peak.work
        return True

    def _nearly_absorbed(self, peak: Peak) -> bool:
        """Whether a stale peak is a variant of an absorbed group, whose own peak is climbed again anyway."""
        last = self._last_group[peak.vertices]
        shared = np.bincount(last[last > peak.absorbed] - 1)
        group = shared.argmax()
        return bool(_MOSTLY < shared[group] / (self._sizes[group] + len(last) - shared[group]) < 1)
