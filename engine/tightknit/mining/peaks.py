"""The peaks found so far, best first.

Absorbing a group lowers only the scores of groups that share a cell with it. So every other peak stays a
true local optimum, and a stale one needs a new climb only when its old score reaches the top.
"""

import heapq

import numpy as np

from tightknit.arrays import Ints
from tightknit.maxent.cells import Absorbed
from tightknit.mining.climbing import Peak

_STALE_AT_ONCE = 32


class Peaks:
    def __init__(self, absorbed: Absorbed, vertices: int, work_a_round: float) -> None:
        """Stale peaks are all handed out for a new climb until those of a round take `work_a_round`."""
        self._heap: list[tuple[float, bytes, int, Peak]] = []
        self._work_a_round = work_a_round
        self._handed_out = np.zeros(vertices, np.int32)
        """For each vertex, the last round in which a stale peak around it was handed out."""
        self._round = 0
        self.moved_on(absorbed)

    def __len__(self) -> int:
        return len(self._heap)

    def moved_on(self, absorbed: Absorbed) -> None:
        self._absorbed, self._credit = absorbed, self._work_a_round
        self._sizes = np.bincount(absorbed.group)
        self._round += 1

    def add(self, peak: Peak) -> None:
        # Rounded, so that equal groups tie and go by their vertices' numbers.
        order = (-float(f"{peak.score:.11e}"), peak.vertices.astype(">i4").tobytes())
        heapq.heappush(self._heap, (*order, -peak.absorbed, peak))

    def top(self) -> Peak | None:
        return self._heap[0][-1] if self._heap else None

    def take_stale(self) -> list[Peak]:
        """Stale peaks from the top that deserve a new climb. None are left there once this is empty."""
        stale: dict[int, Peak] = {}
        while self._heap and len(stale) < _STALE_AT_ONCE and self.is_stale(self._heap[0][-1]):
            peak = heapq.heappop(self._heap)[-1]
            covered = self._credit <= 0 and np.mean(self._handed_out[peak.vertices] == self._round) > 0.5
            if not covered and not self._nearly_absorbed(peak):
                stale[peak.key], self._handed_out[peak.vertices] = peak, self._round
                self._credit -= peak.work
        return list(stale.values())

    def is_stale(self, peak: Peak) -> bool:
        """Whether it may share a cell with a group absorbed since its climb."""
        return len(self._absorbed_since(peak)) > 1

    def _absorbed_since(self, peak: Peak) -> Ints:
        """For each of its vertices that lies in groups absorbed since its climb, the latest of those."""
        absorbed = self._absorbed
        if peak.absorbed == len(absorbed.term):
            return absorbed.group[:0]
        # A vertex's last membership is its latest.
        last = absorbed.vertex.searchsorted(peak.vertices, side="right") - 1
        groups = absorbed.group[last]
        return groups.compress((absorbed.vertex[last] == peak.vertices) & (groups >= peak.absorbed))

    def _nearly_absorbed(self, peak: Peak) -> bool:
        """Whether a stale peak is a variant of an absorbed group, whose own peak is climbed again anyway."""
        shared = np.bincount(self._absorbed_since(peak))
        union = self._sizes[shared.argmax()] + len(peak.vertices) - shared.max()
        return bool(0.8 < shared.max() / union < 1)
