"""A chain's latent counts, seen by cell and by vertex."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tightknit.arrays import Array, Ints
from tightknit.models.epm.tiles import Dealing, Tile
from tightknit.models.sampler import State
from tightknit.runtime.mapreduce import Runtime

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Filling(NamedTuple):
    """What one tile's cells hold."""

    counts: Ints
    """uint8, for each cell."""
    labels: Ints
    """The group of each count, cell after cell."""


class Lists(NamedTuple):
    """One block's counts by vertex and group."""

    lengths: Ints
    entries: Ints
    """Group and count in turn, vertex after vertex."""

    def matrix(self, width: int) -> "csr_array":
        from scipy.sparse import csr_array

        indptr = np.append(np.int32(0), np.cumsum(self.lengths, dtype=np.int32))
        groups, counts = self.entries[::2].copy(), self.entries[1::2].astype(np.float32)
        return csr_array((counts, groups, indptr), (len(self.lengths), width))


@dataclass(frozen=True, eq=False)
class Counts:
    fillings: list[Filling]
    lists: list[Lists]
    sizes: Ints
    """The counts in each group. A label with none is free."""

    def arrays(self) -> State:
        parts: list[tuple[int, Filling | Lists]] = [*enumerate(self.fillings), *enumerate(self.lists)]
        named = {f"{name}_{at}": values for at, part in parts for name, values in part._asdict().items()}
        return {**named, "sizes": self.sizes}

    @classmethod
    def of(cls, state: State, dealing: Dealing) -> "Counts":
        def part(names: tuple[str, ...], at: int) -> list[Array]:
            return [state[f"{name}_{at}"] for name in names]

        fillings = [Filling(*part(Filling._fields, at)) for at in range(len(dealing.pairs))]
        return cls(
            fillings, [Lists(*part(Lists._fields, at)) for at in range(dealing.blocks)], state["sizes"]
        )


def tally(tiles: list[Tile], fillings: list[Filling], dealing: Dealing, runtime: Runtime) -> Counts:
    """Count by vertex and by group what the cells hold."""
    by_block = [
        [
            (tile, filling, pair.index(block))
            for tile, filling, pair in zip(tiles, fillings, dealing.pairs, strict=True)
            if block in pair
        ]
        for block in range(dealing.blocks)
    ]
    lists = runtime.map(_tally_block, by_block, dealing.places)
    width = 1 + max(int(each.entries[::2].max(initial=0)) for each in lists)
    ends = sum(np.bincount(each.entries[::2], each.entries[1::2], width) for each in lists)
    return Counts(fillings, lists, np.asarray(ends, np.int64) // 2)


def _tally_block(parts: list[tuple[Tile, Filling, int]], places: int) -> Lists:
    pieces = []
    for tile, filling, half in parts:
        for end in (tile.owners, tile.others):
            vertices = np.repeat(end, filling.counts)
            here = np.flatnonzero(vertices >= places if half else vertices < places)
            pieces.append((vertices[here] - half * places).astype(np.int64) << 32 | filling.labels[here])
    keys, counts = np.unique(np.concatenate(pieces), return_counts=True)
    entries = np.stack([keys, counts], axis=1, dtype=np.int32, casting="unsafe").ravel()
    return Lists(np.bincount(keys >> 32, minlength=places).astype(np.int32), entries)
