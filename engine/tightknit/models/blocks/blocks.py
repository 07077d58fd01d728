"""Groups with the counts between them, and the priors under which they are scored."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.models.blocks.counts import Counts
from tightknit.models.blocks.labels import LABEL
from tightknit.models.blocks.score_kernels import Law
from tightknit.runtime.mapreduce import Runtime


class Priors(NamedTuple):
    """The hyperparameters. `c` and `alpha` have an entry for each side."""

    poisson: bool
    a: float
    b: float
    c: tuple[float, ...]
    alpha: tuple[float, ...]

    def law(self, side: int) -> Law:
        return Law(self.poisson, len(self.alpha) == 1, self.a, self.b, self.c[side], self.alpha[side])

    def to_array(self) -> Floats:
        return np.array([self.a, self.b, *self.c, *self.alpha])

    @classmethod
    def from_array(cls, values: Floats) -> "Priors":
        a, b, *rest = values.tolist()
        return cls(rest[0] > 0, a, b, tuple(rest[: len(rest) // 2]), tuple(rest[len(rest) // 2 :]))


@dataclass(eq=False)
class Blocks:
    """The working state of one sweep. Moves change it in place."""

    counts: Counts
    runtime: Runtime
    groups: Ints
    """For each vertex. Each side numbers its groups from 0, and none is empty."""
    sizes: list[Floats] = field(init=False)
    table: Floats = field(init=False)
    """The counts by block. Moves of single vertices leave it behind, until `recount`."""
    fit: float = field(init=False)
    """What the edges and missing cells add to the log-likelihood of the counts' source."""

    def __post_init__(self) -> None:
        self.groups = self.groups.astype(LABEL)
        self.recount()

    @property
    def sides(self) -> range:
        return range(len(self.sizes))

    def labels(self, side: int) -> Ints:
        """A view of one side's groups."""
        vertices = self.counts.data.edges.sides[side]
        return self.groups[vertices.start : vertices.stop]

    def facing(self, side: int) -> Floats:
        """The sizes of the groups that this side's edges lead to."""
        return self.sizes[-1 - side]

    def rows(self, side: int) -> Floats:
        """The table with a row for each group of this side."""
        return np.ascontiguousarray(self.table.T) if side else self.table

    def cells(self, loops: bool) -> Floats:
        """The cells in each block. An undirected group's loops count half, or not at all."""
        cells = np.outer(self.sizes[0], self.sizes[-1])
        if len(self.sizes) == 1:
            np.fill_diagonal(cells, self.sizes[0] * (self.sizes[0] - (not loops)) / 2)
        return cells

    def block_counts(self) -> Floats:
        """The table with each count once on the diagonal."""
        return self.table - np.diag(self.table.diagonal()) / 2 if len(self.sizes) == 1 else self.table

    def recount(self) -> None:
        """Close the gaps among the labels, and count anew."""
        self.sizes = []
        for side in range(len(self.counts.data.edges.sides)):
            sizes = np.bincount(labels := self.labels(side))
            if not sizes.all():
                labels[:] = (np.cumsum(sizes > 0, dtype=np.int32) - 1).take(labels)
            self.sizes.append(sizes[sizes > 0].astype(np.float64))
        shape = len(self.sizes[0]), len(self.sizes[-1])
        self.table, self.fit = self.counts.tally(self.groups, shape, self.runtime)
