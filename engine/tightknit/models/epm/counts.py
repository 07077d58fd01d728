"""A chain's latent counts, seen by cell and by vertex."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tightknit.arrays import Array, Ints
from tightknit.keys import pack, unpack
from tightknit.models.epm.priors import Priors
from tightknit.models.epm.tiles import Dealing, Tile, Tiling
from tightknit.models.sampler import State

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

    def matrix(self, width: int, dtype: type[np.generic] = np.float32) -> "csr_array":
        from scipy.sparse import csr_array

        indptr = np.append(np.int32(0), np.cumsum(self.lengths, dtype=np.int32))
        groups, counts = self.entries[::2].copy(), self.entries[1::2].astype(dtype)
        return csr_array((counts, groups, indptr), (len(self.lengths), width))


@dataclass(frozen=True, eq=False)
class Counts:
    """A chain's state. The arrays of its fillings and lists are held by the workers."""

    fillings: list[Filling]
    lists: list[Lists]
    sizes: Ints
    """The counts in each group. A label with none is free."""
    priors: Priors

    def arrays(self) -> State:
        parts: list[tuple[int, Filling | Lists]] = [*enumerate(self.fillings), *enumerate(self.lists)]
        named = {f"{name}_{at}": values for at, part in parts for name, values in part._asdict().items()}
        return {**named, "sizes": self.sizes, "priors": np.array(self.priors)}

    @classmethod
    def of(cls, state: State, dealing: Dealing) -> "Counts":
        def part(names: tuple[str, ...], at: int) -> list[Array]:
            return [state[f"{name}_{at}"] for name in names]

        fillings = [Filling(*part(Filling._fields, at)) for at in range(len(dealing.pairs))]
        lists = [Lists(*part(Lists._fields, at)) for at in range(dealing.blocks)]
        return cls(fillings, lists, state["sizes"], Priors(*state["priors"].tolist()))


def learned(tiling: Tiling, counts: Counts, rng: np.random.Generator, times: int = 1) -> Counts:
    """The same counts, with their priors drawn anew."""
    by_block = tiling.runtime.map(_histograms, counts.lists, tiling.dealing.row_places)
    histograms, priors = [_padded_sum(side) for side in zip(*by_block, strict=True)], counts.priors
    for _ in range(times):
        priors = priors.resampled(tiling.graph, counts.sizes, histograms, rng)
    return replace(counts, priors=priors)


def tally(tiling: Tiling, fillings: list[Filling], priors: Priors) -> Counts:
    """Count by vertex and by group what the cells hold."""
    filled = list(zip(tiling.tiles, fillings, tiling.dealing.pairs, strict=True))
    by_block = [
        [(tile, filling, pair.index(block)) for tile, filling, pair in filled if block in pair]
        for block in range(tiling.dealing.blocks)
    ]
    lists, ends = zip(*tiling.runtime.hold(_tally_block, by_block, tiling.dealing.places), strict=True)
    return Counts(fillings, list(lists), _padded_sum(ends) // 2, priors)


def relabelled(tiling: Tiling, counts: Counts, labels: Ints) -> Counts:
    """The counts once each group has become `labels[group]`."""
    fillings = tiling.for_each(_relabel_tile, counts.fillings, labels)
    lists = [each for each, _ in tiling.runtime.hold(_relabel_block, counts.lists, labels)]
    live = counts.sizes > 0
    return Counts(
        fillings, lists, np.bincount(labels[live], counts.sizes[live]).astype(np.int64), counts.priors
    )


def major_roots(members: "csr_array", least_share: float) -> "csr_array":
    """The square roots of the counts that make up at least this share of their vertex's."""
    found = members.sqrt()
    found.data[members.data < least_share * np.repeat(members.sum(axis=1), np.diff(members.indptr))] = 0
    found.eliminate_zeros()
    return found


def _histograms(lists: Lists, row_places: int) -> list[Ints]:
    held, rows = lists.entries[1::2], lists.lengths[:row_places].sum()
    return [np.bincount(held[:rows]), np.bincount(held[rows:])]


def _padded_sum(parts: Sequence[Ints]) -> Ints:
    total = np.zeros(max(map(len, parts)), np.int64)
    for part in parts:
        total[: len(part)] += part
    return total


def _relabel_tile(filling: Filling, labels: Ints) -> Filling:
    return Filling(filling.counts, labels[filling.labels])


def _relabel_block(lists: Lists, labels: Ints) -> tuple[Lists, None]:
    members = lists.matrix(len(labels), np.int32)
    members.indices = labels[members.indices]
    members.sum_duplicates()
    return Lists(np.diff(members.indptr), np.stack([members.indices, members.data], axis=1).ravel()), None


def _tally_block(parts: list[tuple[Tile, Filling, int]], places: int) -> tuple[Lists, Ints]:
    pieces = []
    for tile, filling, half in parts:
        for end in (tile.owners, tile.others):
            vertices = np.repeat(end, filling.counts)
            here = np.flatnonzero(vertices >= places if half else vertices < places)
            pieces.append(pack(vertices[here] - half * places, filling.labels[here]))
    keys, counts = np.unique(np.concatenate(pieces), return_counts=True)
    vertices, groups = unpack(keys)
    entries = np.stack([groups, counts], axis=1, dtype=np.int32, casting="same_kind").ravel()
    lengths = np.bincount(vertices, minlength=places).astype(np.int32)
    return Lists(lengths, entries), np.bincount(groups, counts).astype(np.int64)
