"""Number the ids of all pieces canonically: by their sorted order."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tightknit.arrays import Flags, Ints
from tightknit.graph.build_shelf import Shelf, discard, fetch_arrow
from tightknit.readers.pieces import Piece, cast_ids, common_type
from tightknit.readers.values import canonical_integers
from tightknit.runtime.mapreduce import Runtime
from tightknit.storage.columns import is_text, to_arrow, to_numpy

# Integer ids serve as places in a table while that table is no larger than the pieces themselves.
_SMALL_TABLE = 1 << 20
_PLACES_A_ROW = 4
_IDS_A_WAVE = 1 << 22


@dataclass(frozen=True)
class Census:
    """Every id that occurs. A piece's ends, less `offset`, are codes: places in `seen`."""

    ids: pa.Array | None
    """The id of each code. None where the ends are the ids."""
    offset: int
    seen: Flags
    """Which codes occur as a source, and as a target."""
    types: tuple[pa.DataType, pa.DataType]
    typed: bool

    def side(self, side: int | None) -> tuple[pa.Array, Ints]:
        """The sorted ids of the sources, of the targets or of both, and each code's number among them."""
        codes = np.flatnonzero(self.seen.any(axis=0) if side is None else self.seen[side])
        ids = self._ids_of(codes, common_type(self.types) if side is None else self.types[side])
        if self.ids is not None or is_text(ids.type):
            order = pc.sort_indices(ids)
            ids, codes = ids.take(order), codes[to_numpy(order)]
        numbers = np.zeros(self.seen.shape[1], np.int32)
        numbers[codes] = np.arange(len(codes), dtype=np.int32)
        return ids, numbers

    def ids_of_side(self, side: int) -> pa.Array:
        return self._ids_of(np.flatnonzero(self.seen[side]), self.types[side])

    def _ids_of(self, codes: Ints, kind: pa.DataType) -> pa.Array:
        ids = to_arrow(codes + self.offset) if self.ids is None else self.ids.take(to_arrow(codes))
        if self.typed:
            return cast_ids(ids, kind)
        integers = canonical_integers(ids) if is_text(ids.type) else None
        return ids if integers is None else integers


def take_census(pieces: list[Piece], typed: bool, runtime: Runtime, shelf: Shelf) -> Census:
    """Changes the pieces, so that their ends are codes."""
    types = (
        common_type({piece.types[0] for piece in pieces}),
        common_type({piece.types[1] for piece in pieces}),
    )
    low, high = min(piece.bounds[0] for piece in pieces), max(piece.bounds[1] for piece in pieces)
    room = _SMALL_TABLE + _PLACES_A_ROW * sum(map(len, pieces))
    integers = all(piece.ids is None for piece in pieces)
    ids, offset = None, 0 if low >= 0 and high < room else low
    if not integers or high - low >= min(room, 2**31):
        pieces[:] = runtime.map(_coded, pieces, shelf)
        ids, offset = _unify(pieces, pa.int64() if integers else common_type(types), shelf), 0
    seen = np.zeros((2, high - offset + 1 if ids is None else len(ids)), bool)
    for piece in pieces:
        for side, codes in enumerate(codes_of(piece, offset)):
            seen[side][codes] = True
    return Census(ids, offset, seen, types, typed)


def codes_of(piece: Piece, offset: int) -> Ints:
    ends = piece.ends[:].reshape(2, -1)
    return ends - np.int64(offset) if offset else ends


def _coded(piece: Piece, shelf: Shelf) -> Piece:
    if piece.ids is not None:
        return piece
    coded = to_arrow(piece.ends[:]).dictionary_encode()
    return replace(piece, ends=shelf.keep(to_numpy(coded.indices)), ids=shelf.keep_arrow(coded.dictionary))


def _unify(pieces: list[Piece], kind: pa.DataType, shelf: Shelf) -> pa.Array:
    """One dictionary for all pieces. It grows in waves, and an id keeps the code that it first got."""
    if len(pieces) == 1 and pieces[0].ids is not None:
        return cast_ids(fetch_arrow(pieces[0].ids), kind)
    known, start = pa.nulls(0, kind), 0
    while start < len(pieces):
        wave: list[pa.Array] = []
        # Each wave hashes the known ids again, so it must be larger than they are.
        while start + len(wave) < len(pieces) and sum(map(len, wave)) < _IDS_A_WAVE + 2 * len(known):
            kept = pieces[start + len(wave)].ids
            assert kept is not None
            wave.append(cast_ids(fetch_arrow(kept), kind))
        coded = pa.chunked_array([known, *wave]).dictionary_encode()
        codes = np.concatenate([to_numpy(chunk.indices) for chunk in coded.chunks])[len(known) :]
        known = coded.chunks[-1].dictionary
        for ids in wave:
            piece = pieces[start]
            pieces[start] = replace(piece, ends=shelf.keep(codes[: len(ids)].take(piece.ends[:])), ids=None)
            discard(piece.ends, piece.ids)
            codes, start = codes[len(ids) :], start + 1
    return known
