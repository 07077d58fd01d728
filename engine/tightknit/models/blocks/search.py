"""Find groups for a chain to start from. Moves of single vertices alone stall far from them."""

import numpy as np

from tightknit.arrays import Ints
from tightknit.models.blocks.blocks import Blocks, Priors
from tightknit.models.blocks.counts import Counts
from tightknit.models.blocks.merging import merge_greedily
from tightknit.models.blocks.moves import move_vertices
from tightknit.models.blocks.parameters import (
    draw_block_priors,
    draw_rates,
    draw_side_priors,
    first_priors,
    joint_score,
)
from tightknit.models.blocks.spreading import spread_labels
from tightknit.models.sampler import Observed
from tightknit.runtime.mapreduce import Runtime

MOST_GROUPS = 512


class Search:
    """Scores groups by the model, with a count of 1 for each edge."""

    def __init__(self, data: Observed, runtime: Runtime, poisson: bool, rng: np.random.Generator) -> None:
        self.counts, self.runtime, self.rng = Counts(data), runtime, rng
        self.adjacency = data.edges
        self.degrees = [data.edges.degrees[side.start : side.stop] for side in data.edges.sides]
        self.priors = first_priors(data, poisson)

    def cold(self) -> tuple[Blocks, Priors]:
        labels = spread_labels(self.adjacency, self.runtime, self.rng, 4096, 20, 1.0, 1.0)
        return self.settled(self.largest(labels), 3), self.priors

    def largest(self, labels: Ints) -> Ints:
        groups = np.empty(len(labels), np.int32)
        for side in self.adjacency.sides:
            own = labels[side.start : side.stop]
            ranks = np.argsort(np.argsort(-np.bincount(own), kind="stable"))
            groups[side.start : side.stop] = np.minimum(ranks, MOST_GROUPS - 1)[own]
        return groups

    def settled(self, groups: Ints, sweeps: int) -> Blocks:
        blocks = Blocks(self.counts, self.runtime, groups)
        self.sweep(blocks, sweeps)
        merge_greedily(blocks, [self.priors.law(side) for side in blocks.sides])
        return blocks

    def sweep(self, blocks: Blocks, sweeps: int) -> None:
        for _ in range(sweeps):
            priors = draw_side_priors(self.priors, blocks, self.degrees, self.rng, 8)
            self.priors = draw_block_priors(priors, blocks, self.rng, 2)
            rates = draw_rates(self.priors, blocks.block_counts(), blocks.cells(priors.poisson), None)
            move_vertices(blocks, self.priors, rates, self.rng)
            blocks.recount()

    def score(self, blocks: Blocks) -> float:
        return joint_score(self.priors, blocks, self.degrees)

    def warm(self, groups: Ints) -> tuple[Blocks, Priors]:
        return self.settled(self.largest(groups + 1), 2), self.priors
