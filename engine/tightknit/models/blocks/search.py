"""Find groups for a chain to start from. Moves of single vertices alone stall far from them."""

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.models.blocks.blocks import Blocks, Priors
from tightknit.models.blocks.counts import Counts
from tightknit.models.blocks.labels import LABEL, overlaps
from tightknit.models.blocks.merging import merge_greedily
from tightknit.models.blocks.moves import move_vertices
from tightknit.models.blocks.parameters import (
    draw_block_priors,
    draw_rates,
    draw_side_priors,
    first_priors,
    joint_score,
    mean_b,
)
from tightknit.models.blocks.spreading import bisect, spread_labels
from tightknit.models.sampler import Observed
from tightknit.runtime.mapreduce import Runtime

MOST_GROUPS = 512
"""For each side. The work for a vertex grows with the groups, and the block table with their square."""

_ADAPTING_PASSES = 12
_MOST_ROUNDS = 8
_SWEEPS_A_ROUND = 8
_WORTHWHILE_NATS_AN_EDGE = 0.002


class Search:
    """Climbs the model's own score, with a count of 1 for each edge and of 0 for every other cell."""

    def __init__(self, data: Observed, runtime: Runtime, poisson: bool, rng: np.random.Generator) -> None:
        self.counts, self.runtime, self.rng = Counts(data), runtime, rng
        self.adjacency = data.edges
        self.sides = [slice(side.start, side.stop) for side in data.edges.sides]
        self.degrees: list[Ints] = [data.edges.degrees[side].astype(np.int32) for side in self.sides]
        self.priors = first_priors(data, poisson)
        self._adapted = False

    def cold(self) -> tuple[Blocks, Priors]:
        """Propagate labels, then halve all groups and merge back for as long as that pays."""
        best = self._settled(self._spread(), 2)
        best = self._better(best, bisect(self.adjacency, self.runtime, self.rng), 2)[0]
        # Halving cannot part two groups that differ only in their inner edges.
        best = self._better(best, self._renewed(best.groups, self._spread()), 2)[0]
        for _ in range(_MOST_ROUNDS):
            halved = self._halved(best)
            if halved is None:
                break
            best, gain = self._better(best, halved, _SWEEPS_A_ROUND)
            if gain < _WORTHWHILE_NATS_AN_EDGE * self.adjacency.edges:
                break
        return best, self.priors

    def warm(self, earlier: Ints) -> tuple[Blocks, Priors]:
        """Start from an earlier result's groups, in which -1 marks a new vertex."""
        groups = self._largest(earlier + 1)
        blocks = self._settled(self._renewed(groups, self._spread()), 1)
        if self.counts.data.small:
            # Counts of 1 understate dense blocks, and would merge true groups. Here the chain can decide.
            blocks = Blocks(self.counts, self.runtime, self._renewed(groups, self._largest(blocks.groups)))
        return blocks, self.priors

    def allow_for_missing(self, blocks: Blocks) -> Floats:
        """Merge the groups that differ only in which cells are missing. Returns the known cells by block."""
        listed = self.counts.data.missing
        if not listed.edges:
            return blocks.cells(self.priors.poisson)
        missing = Blocks(Counts(Observed(listed, listed)), self.runtime, blocks.groups)
        # Degrees say little of relevances where cells are missing.
        merge_greedily(
            blocks, [self.priors.law(side)._replace(c=0.0) for side in blocks.sides], missing=missing
        )
        return blocks.cells(self.priors.poisson) - missing.block_counts()

    def _renewed(self, groups: Ints, labels: Ints) -> Ints:
        """The groups, and while there is room, a new one for each label that leads in none of them."""
        renewed = groups.copy()
        for side in self.sides:
            novel = np.ones(MOST_GROUPS, bool)
            novel[overlaps(groups[side], labels[side]).argmax(axis=1)] = False
            novel &= np.cumsum(novel) < MOST_GROUPS - groups[side].max()
            renewed[side] = np.where(novel[labels[side]], MOST_GROUPS + labels[side], groups[side])
        return self._largest(renewed)

    def _spread(self) -> Ints:
        return self._largest(spread_labels(self.adjacency, self.runtime, self.rng, MOST_GROUPS - 1))

    def _better(self, best: Blocks, groups: Ints, sweeps: int) -> tuple[Blocks, float]:
        """The better of `best` and what these groups settle into, and the gain in score."""
        priors, score = self.priors, self._score(best)
        trial = self._settled(groups, sweeps)
        if (gain := self._score(trial) - score) > 0:
            return trial, gain
        self.priors = priors
        return best, 0.0

    def _largest(self, labels: Ints) -> Ints:
        """Number each side's groups by falling size. Those past the limit become one."""
        groups = np.empty(len(labels), LABEL)
        for side in self.sides:
            ranks = np.argsort(np.argsort(-np.bincount(labels[side]), kind="stable"))
            groups[side] = np.minimum(ranks, MOST_GROUPS - 1)[labels[side]]
        return groups

    def _halved(self, blocks: Blocks) -> Ints | None:
        """Cut groups in two at random. Sweeps then amplify any real difference between the halves."""
        groups = self._largest(blocks.groups)
        rooms = [MOST_GROUPS - len(sizes) for sizes in blocks.sizes]
        for side, room in zip(self.sides, rooms, strict=True):
            moved = (groups[side] < room) & self.rng.integers(2, size=side.stop - side.start, dtype=bool)
            groups[side] += moved * LABEL(MOST_GROUPS - room)
        return groups if any(rooms) else None

    def _settled(self, groups: Ints, sweeps: int) -> Blocks:
        blocks = Blocks(self.counts, self.runtime, groups)
        # The priors decide the merges, and at first they are far from what suits the graph.
        for _ in range(0 if self._adapted else _ADAPTING_PASSES):
            self._adapt(blocks)
        self._adapted = True
        for _ in range(sweeps):
            self._sweep(blocks)
        merge_greedily(blocks, [self.priors.law(side) for side in blocks.sides])
        self._sweep(blocks)
        return blocks

    def _adapt(self, blocks: Blocks) -> None:
        priors = draw_side_priors(self.priors, blocks, self.degrees, self.rng, 16)
        self.priors = draw_block_priors(priors, blocks, mean_b(self.counts.data), self.rng, 4)

    def _sweep(self, blocks: Blocks) -> None:
        self._adapt(blocks)
        rates = draw_rates(self.priors, blocks.block_counts(), blocks.cells(self.priors.poisson), None)
        move_vertices(blocks, self.priors, rates, self.rng)
        blocks.recount()

    def _score(self, blocks: Blocks) -> float:
        return joint_score(self.priors, blocks, self.degrees)
