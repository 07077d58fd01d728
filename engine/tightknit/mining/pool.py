"""The seeds that wait for a climb, most promising first."""

import numpy as np

from tightknit.arrays import Flags, Floats, Ints

_WINDOW = 1 << 13
"""How many seeds are kept sorted. Most of a large graph's never come up."""
_LOOK_AHEAD = 8


class Pool:
    def __init__(self, promise: Floats, family: Ints) -> None:
        self._promise = promise
        self._family = family
        self._explained = np.zeros(len(promise), promise.dtype)
        self._marked = np.zeros(len(promise), np.bool_)
        self._floor = np.inf
        """Seeds that promise less have not been queued yet."""
        self._waiting: Ints = np.empty(0, np.int32)

    def explain(self, vertices: Ints, score: float) -> None:
        """Spare the seeds within a known peak that promise no more than it has."""
        self._explained[vertices] = np.maximum(self._explained[vertices], 1.1 * score)

    def explains(self, vertices: Ints, score: float) -> bool:
        """Whether most of these vertices lie in known peaks that have this score or more."""
        return bool(np.mean(self._explained[vertices] >= score) > 0.5)

    def renew(self, centres: Ints, promise: Floats, family: Ints) -> None:
        """Queue these centres again, as surveyed under a new background."""
        kept = self._waiting[~self._among(self._waiting, centres)]
        self._promise[centres], self._family[centres], self._explained[centres] = promise, family, 0
        again = self._sorted(centres[(promise >= self._floor) & (promise > 0)])
        self._waiting = np.insert(kept, np.searchsorted(-self._promise[kept], -self._promise[again]), again)

    def take(self, count: int, least_promise: float, apart_from: Ints | None = None) -> Ints:
        """Up to `count` centres, of different families, so that they seldom climb the same peak."""
        ahead = self._ahead(count * _LOOK_AHEAD if apart_from is None else _WINDOW // 2)
        fit = self._promise[ahead] >= least_promise
        places = np.flatnonzero(fit if apart_from is None else fit & ~self._among(ahead, apart_from))
        chosen = places[np.sort(np.unique(self._family[ahead[places]], return_index=True)[1])[:count]]
        self._waiting = np.delete(self._waiting, chosen)
        return ahead[chosen]

    def _ahead(self, count: int) -> Ints:
        while True:
            self._waiting = self._waiting[self._explained[self._waiting] < self._promise[self._waiting]]
            if len(self._waiting) >= count or self._floor <= 0:
                return self._waiting[:count]
            self._lower_floor()

    def _lower_floor(self) -> None:
        """Queue about a window of the next best seeds. A sample tells how far down that reaches."""
        promise, ceiling = self._promise, self._floor
        stride = 1 + len(promise) // (8 * _WINDOW)
        sample = promise[::stride]
        below = np.sort(sample[sample < ceiling])
        self._floor = below[-1 - _WINDOW // stride] if len(below) > _WINDOW // stride else 0.0
        centres = np.flatnonzero(promise >= self._floor if self._floor else promise > 0).astype(np.int32)
        self._waiting = np.append(self._waiting, self._sorted(centres[promise[centres] < ceiling]))

    def _among(self, centres: Ints, vertices: Ints) -> Flags:
        self._marked[vertices] = True
        found = self._marked[centres]
        self._marked[vertices] = False
        return found

    def _sorted(self, centres: Ints) -> Ints:
        return centres[np.argsort(-self._promise[centres], kind="stable")]
