"""The cells that can carry counts, cut into tiles that can be swept side by side.

Vertices are dealt into blocks, and a tile has the cells between two blocks. The tiles of one round
share no block, so a task is alone in changing its vertices' counts.
"""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tightknit.arrays import Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.models.sampler import Observed
from tightknit.runtime.mapreduce import Runtime, Value, run_batch

# A sweep copies each block's counts once a round, so more blocks pay only in a larger graph.
_PARTITIONS_FOR_MORE_BLOCKS = (3, 8, 32, 512)


class Tile(NamedTuple):
    """A cell's ends are numbered within the tile: the first block's vertices, then the second's."""

    owners: Ints
    """The end of the higher degree. An owner's cells come together."""
    others: Ints
    edges: int
    """How many cells are edges. They come first, and the missing cells after them."""


class _Piece(NamedTuple):
    """What one partition adds to the tiles of one lane."""

    cells: Ints
    """The owners and the others, tile after tile."""
    ends: list[int]


@dataclass(frozen=True)
class Dealing:
    """Which block each vertex is in, and its place there. A block's rows come before its columns."""

    blocks: int
    first_column: int
    vertices: int

    @classmethod
    def of(cls, graph: Adjacency) -> "Dealing":
        doublings = sum(len(graph.partitions()) >= least for least in _PARTITIONS_FOR_MORE_BLOCKS)
        return cls(2 << doublings, graph.shape[0], graph.vertices)

    @property
    def row_places(self) -> int:
        return -(-self.first_column // self.blocks)

    @property
    def places(self) -> int:
        """In each block. The last place of each side may be empty."""
        return self.row_places - (self.first_column - self.vertices) // self.blocks

    def seats(self, vertices: Ints) -> tuple[Ints, Ints]:
        """Each vertex's block and place."""
        padded = vertices + (vertices >= self.first_column) * np.int32(-self.first_column % self.blocks)
        return padded & (self.blocks - 1), padded >> (self.blocks.bit_length() - 1)

    @property
    def positions(self) -> Ints:
        """Where each vertex is, once the blocks are laid end to end."""
        block, place = self.seats(np.arange(self.vertices, dtype=np.int32))
        return block * self.places + place

    @cached_property
    def rounds(self) -> list[list[tuple[int, int]]]:
        """The pairs of blocks in each round. The first round also takes the cells within each block."""
        return [
            [(block, block ^ turn) for block in range(self.blocks) if block < block ^ turn]
            for turn in range(1, self.blocks)
        ]

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """The two blocks of each tile."""
        return [pair for pairs in self.rounds for pair in pairs]

    @property
    def lanes(self) -> int:
        """The tiles in a round. Those at the same place in their rounds form a lane, which one worker has."""
        return self.blocks // 2


class Workspace(threading.local):
    """Memory that each thread keeps from tile to tile. Fresh pages would cost a tenth of a sweep."""

    _words: Ints = np.empty(0, np.int32)

    def take(self, words: int) -> Ints:
        if len(self._words) < words:
            self._words = np.empty(words + words // 4, np.int32)
        return self._words[:words]

    def __reduce__(self) -> tuple[Any, ...]:
        return Workspace, ()


@dataclass(frozen=True, eq=False)
class Tiling:
    """All that the moves of a chain need besides its counts."""

    graph: Adjacency
    dealing: Dealing
    tiles: list[Tile]
    """In the order of `dealing.pairs`. Their arrays are held by the workers."""
    runtime: Runtime
    workspace: Workspace

    def for_each(self, task: Callable[..., Value], items: Sequence[Any], *shared: Any) -> list[Value]:
        """`task(item, *shared)` for the item of each tile. It runs, and is held, where the tile is."""
        lanes = self.dealing.lanes
        return _by_round(self.runtime.hold(_run_lane, [items[n::lanes] for n in range(lanes)], task, shared))


def cut_tiles(data: Observed, runtime: Runtime) -> Tiling:
    graph, dealing = data.edges, runtime.share(Dealing.of(data.edges))
    degrees = runtime.share(graph.degrees.astype(np.int32))
    edges, missing = (
        [cut for cut, _ in runtime.hold(_cut_partition, cells.partitions(), cells, degrees, dealing)]
        for cells in (graph, data.missing)
    )
    if graph.kind != "bipartite":
        nodes = np.arange(graph.shape[0], dtype=np.int32)
        missing.append(_by_lane(nodes, nodes + graph.column_offset, dealing))
    pieces = [[cut[lane] for cut in (*edges, *missing)] for lane in range(dealing.lanes)]
    tiles = _by_round(runtime.hold(_join_lane, pieces, len(edges)))
    return Tiling(graph, dealing, tiles, runtime, runtime.share(Workspace()))


def _run_lane(
    items: list[Any], task: Callable[..., Value], shared: tuple[Any, ...]
) -> tuple[list[Value], None]:
    return run_batch(task, items, *shared), None


def _by_round(lanes: list[tuple[list[Value], None]]) -> list[Value]:
    return [value for turn in zip(*(lane for lane, _ in lanes), strict=True) for value in turn]


def _cut_partition(
    vertices: range, cells: Adjacency, degrees: Ints, dealing: Dealing
) -> tuple[list[_Piece], None]:
    """A draw scans the groups of a cell's other end, so that is the end with fewer edges."""
    bounds = cells.indptr[vertices.start : vertices.stop + 1]
    owners = np.repeat(np.arange(vertices.start, vertices.stop, dtype=np.int32), np.diff(bounds))
    others = cells.indices(vertices)[bounds[0] : bounds[-1]]
    owned = np.flatnonzero(degrees[owners] + (owners < others) > degrees[others])
    return _by_lane(owners[owned], others[owned], dealing), None


def _by_lane(owners: Ints, others: Ints, dealing: Dealing) -> list[_Piece]:
    turns = len(dealing.rounds)
    first, second = np.array(dealing.rounds, np.int32).T.reshape(2, -1)
    tile_of = np.empty((dealing.blocks, dealing.blocks), np.uint16)
    tile_of[first, second] = tile_of[second, first] = np.arange(len(first))
    np.fill_diagonal(tile_of, np.arange(dealing.blocks) // 2 * turns)
    blocks, places = dealing.seats(np.stack([owners, others]))
    tiles = tile_of.ravel()[blocks[0] * dealing.blocks + blocks[1]]
    places += (blocks == second[tiles]) * np.int32(dealing.places)
    ends = np.bincount(tiles, minlength=len(first)).reshape(dealing.lanes, turns).cumsum(axis=1)
    orders = np.split(np.argsort(tiles, kind="stable"), ends[:-1, -1].cumsum())
    return [_Piece(places.take(order, axis=1), own) for order, own in zip(orders, ends.tolist(), strict=True)]


def _join_lane(pieces: list[_Piece], of_edges: int) -> tuple[list[Tile], None]:
    """The first `of_edges` pieces have edges, and the rest missing cells."""
    tiles = []
    for parts in zip(*(np.split(piece.cells, piece.ends[:-1], axis=1) for piece in pieces), strict=True):
        owners, others = np.concatenate(parts, axis=1)
        tiles.append(Tile(owners, others, sum(part.shape[1] for part in parts[:of_edges])))
    return tiles, None
