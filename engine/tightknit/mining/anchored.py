"""The search for groups that hold a given vertex."""

from collections.abc import Callable, Iterator

import numpy as np

from tightknit.arrays import Ints
from tightknit.maxent.cells import Absorbed
from tightknit.mining.climbing import Peak, Start, climb_task
from tightknit.mining.effort import USUAL_CLIMB
from tightknit.mining.rounds import Rounds
from tightknit.mining.search import Search

_NEIGHBOURS_AN_ANCHOR = 256


class AnchoredSearch(Search):
    def __init__(
        self, rounds: Rounds, absorbed: Absorbed, seed: int, wanted: Callable[[Peak], bool], anchors: Ints
    ) -> None:
        super().__init__(rounds, absorbed, seed, wanted)
        self._anchors = anchors
        self._look_around(anchors)

    def _look_around(self, touched: Ints) -> None:
        starts = [start for anchor in self._anchors.tolist() for start in self._starts(anchor)]
        self._climb(climb_task, starts, USUAL_CLIMB)

    def _starts(self, anchor: int) -> Iterator[Start]:
        """The anchor with its own seed, and with each neighbour, alone and with that neighbour's seed."""
        ground = self._rounds.ground
        neighbours = ground.adjacency.neighbours(anchor)
        spread = np.linspace(0, len(neighbours) - 1, min(len(neighbours), _NEIGHBOURS_AN_ANCHOR)).astype(int)
        centres = np.append(neighbours[spread], np.int32(anchor))
        for centre, seed in zip(centres, ground.seeds(centres, self._absorbed), strict=True):
            yield Start(np.array([anchor, centre]), anchor)
            yield Start(np.r_[anchor, centre, seed], anchor)
