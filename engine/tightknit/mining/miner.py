"""Report the best groups, absorb them, and go on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tightknit.arrays import Ints
from tightknit.maxent.absorb import absorbing_term, with_groups
from tightknit.maxent.cells import Absorbed
from tightknit.maxent.tally import Tally, tally
from tightknit.mining.anchored import AnchoredSearch
from tightknit.mining.climbing import Ground, Peak
from tightknit.mining.rounds import Rounds
from tightknit.mining.score import SIGNIFICANT_BELOW, Score, score_tally
from tightknit.mining.search import Search
from tightknit.mining.seeded import SMALL_GRAPH_EDGES, SeededSearch
from tightknit.runtime.mapreduce import Runtime
from tightknit.runtime.progress import stage

DEFAULT_CAP = 100


@dataclass(frozen=True, eq=False)
class Found:
    """A group, scored under the background that was in force when it was found."""

    vertices: Ints
    tally: Tally
    score: Score
    term: float
    """What absorbing it adds to the logits of its cells."""
    proven: bool | None = None
    upper_bound: float | None = None


Choose = Callable[[Search, int], list[Found]]
"""Gives the next groups of a search, no more than so many. They share no cell."""


class Miner:
    def __init__(
        self, ground: Ground, absorbed: Absorbed, runtime: Runtime, seed: int, top: int | None
    ) -> None:
        """`top` is how many groups to report, significant or not. None: the significant ones, up to a cap."""
        self.rounds, self.absorbed, self.seed, self.top = Rounds(ground, runtime), absorbed, seed, top
        self.cap = top or DEFAULT_CAP
        self.found: list[Found] = []
        self.capped = False
        """Whether a further significant group was left out."""
        self.best_candidate: Found | None = None
        """The best group of all, where none qualifies."""

    def qualifies(self, group: Peak | Score) -> bool:
        return self.top is not None or group.log_p < SIGNIFICANT_BELOW

    def mine(self, anchors: Ints | None = None, choose: Choose | None = None) -> None:
        """Fill up to the cap. With `anchors`, each group holds one of them."""
        places = max(0, self.cap - len(self.found))
        if self.top is not None and not places:
            return
        start = self.rounds, self.absorbed, self.seed, self.qualifies
        search = (
            SeededSearch(*start, places / self.cap) if anchors is None else AnchoredSearch(*start, anchors)
        )
        self.drain(search, places, choose)
        self.capped = self.top is None and len(self.found) >= self.cap and bool(search.best(self.absorbed))
        if not self.found and self.best_candidate is None and search.passed_over is not None:
            [self.best_candidate] = self.examine([search.passed_over.vertices])

    def drain(self, search: Search, count: int, choose: Choose | None = None) -> None:
        """Report up to `count` more groups, the best that `search` has."""
        with stage("Choosing groups", count) as advance:
            while count > 0 and (groups := (choose or self.climbed)(search, count)):
                self.report(groups)
                count -= len(groups)
                advance(len(groups))

    def climbed(self, search: Search, most: int) -> list[Found]:
        """Several groups at once make for fewer and fuller rounds. The first matter most, and come singly."""
        small = self.rounds.ground.adjacency.edges <= SMALL_GRAPH_EDGES
        leaders = search.best(self.absorbed, 1 if small else 1 + len(self.found) // 2)
        return self.examine([peak.vertices for peak in leaders[:most]])

    def examine(self, groups: Sequence[Ints]) -> list[Found]:
        return self.rounds.each_group(examine, groups, self.absorbed)

    def report(self, groups: Sequence[Found]) -> None:
        """The groups were examined under the current background, and share no cell."""
        self.found += groups
        self.absorbed = with_groups(self.absorbed, [(group.vertices, group.term) for group in groups])


def examine(vertices: Ints, ground: Ground, absorbed: Absorbed) -> Found:
    counted = tally(ground.adjacency, ground.fitted, absorbed, vertices)
    score = score_tally(ground.adjacency, ground.coding, vertices, counted)
    return Found(vertices, counted, score, absorbing_term(ground.fitted, absorbed, vertices, score.edges))
