"""Report the best group, absorb it, and go on."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from tightknit.arrays import Ints
from tightknit.maxent.absorb import absorb
from tightknit.maxent.cells import Absorbed
from tightknit.maxent.tally import Tally, tally
from tightknit.mining.climbing import Ground, Peak
from tightknit.mining.score import SIGNIFICANT_BELOW, Score, is_informative, score_tally
from tightknit.mining.search import Search
from tightknit.runtime.mapreduce import Runtime
from tightknit.runtime.progress import stage

DEFAULT_CAP = 100


@dataclass(frozen=True, eq=False)
class Found:
    """A group, scored under the background that was in force when it was found."""

    vertices: Ints
    tally: Tally
    score: Score
    proven: bool | None = None
    upper_bound: float | None = None


@dataclass
class Miner:
    ground: Ground
    absorbed: Absorbed
    runtime: Runtime
    seed: int
    top: int | None
    """How many groups to report, significant or not. None: the significant ones, up to `DEFAULT_CAP`."""
    found: list[Found] = field(default_factory=list)
    capped: bool = False
    """Whether a further significant group was left out."""
    best_candidate: Found | None = None
    """The best group of all, where none qualifies."""

    @property
    def cap(self) -> int:
        return self.top or DEFAULT_CAP

    def qualifies(self, group: Peak | Score) -> bool:
        return self.top is not None or group.log_p < SIGNIFICANT_BELOW

    def examine(self, vertices: Ints) -> Found:
        adjacency = self.ground.adjacency
        counted = tally(adjacency, self.ground.fitted, self.absorbed, vertices)
        return Found(vertices, counted, score_tally(adjacency, self.ground.coding, vertices, counted))

    def report(self, group: Found) -> None:
        self.found.append(group)
        self.absorbed = absorb(self.ground.fitted, self.absorbed, group.vertices, group.score.edges)

    def drain(
        self, search: Search, count: int, choose: Callable[[Search], Found | None] | None = None
    ) -> None:
        """Report up to `count` more groups, each the best that `search` has."""
        with stage("Choosing groups", count) as advance:
            for _ in range(count):
                group = (choose or self._climbed)(search)
                if group is None:
                    return
                self.report(group)
                search.moved_on(self.absorbed, group.vertices)
                advance(1)

    def mine(self, anchors: Ints | None = None, prove_within: float | None = None) -> None:
        """Fill up to the cap. `prove_within` is the time in seconds for all the exact searches."""
        search = Search(self.ground, self.absorbed, self.runtime, self.seed, self.qualifies, anchors)
        self.drain(
            search, self.cap - len(self.found), None if prove_within is None else self._prover(prove_within)
        )
        self.capped = self.top is None and len(self.found) >= self.cap and search.best() is not None
        if not self.found and self.best_candidate is None and search.passed_over is not None:
            self.best_candidate = self.examine(search.passed_over.vertices)

    def _climbed(self, search: Search) -> Found | None:
        peak = search.best()
        return peak and self.examine(peak.vertices)

    def _prover(self, seconds: float) -> Callable[[Search], Found | None]:
        from tightknit.mining.exact.search import prove_best

        ground, deadline = self.ground, time.monotonic() + seconds

        def choose(search: Search) -> Found | None:
            climbed = self._climbed(search)
            known = climbed or search.passed_over
            incumbent = known.vertices if known else np.empty(0, np.int32)
            # One hard group leaves half of the time for the others.
            left = max(0.0, deadline - time.monotonic()) / min(2, self.cap - len(self.found))
            proof = prove_best(
                ground.adjacency, ground.fitted, self.absorbed, ground.coding, incumbent, left, self.runtime
            )
            if not len(proof.vertices):
                return None
            best = replace(self.examine(proof.vertices), proven=proof.proven, upper_bound=proof.upper_bound)
            if not is_informative(best.score.information, best.score.edges):
                return None
            if self.qualifies(best.score):
                return best
            if climbed is None and not self.found:
                self.best_candidate = best
            # The optimum is passed over, so what the climber has is bounded by it, but not proven.
            return climbed and replace(climbed, proven=False, upper_bound=proof.upper_bound)

        return choose
