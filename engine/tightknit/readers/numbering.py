"""Number the ids of all pieces canonically: by their sorted order."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tightknit.arrays import Flags, Ints
from tightknit.graph.build_shelf import Shelf
from tightknit.readers.coding import code_ids
from tightknit.readers.pieces import Piece, cast_ids, common_type
from tightknit.readers.values import canonical_integers
from tightknit.runtime.mapreduce import Runtime
from tightknit.storage.columns import is_text, to_arrow, to_numpy

# Integer ids serve as places in a table while that table is no larger than the pieces themselves.
_SMALL_TABLE = 1 << 20
_PLACES_A_ROW = 4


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
        ids, offset = code_ids(pieces, pa.int64() if integers else common_type(types), runtime, shelf), 0
    seen = np.zeros((2, high - offset + 1 if ids is None else len(ids)), bool)
    for piece in pieces:
        for side, codes in enumerate(codes_of(piece, offset)):
            seen[side][codes] = True
    return Census(ids, offset, seen, types, typed)


def codes_of(piece: Piece, offset: int) -> Ints:
    ends = piece.ends[:].reshape(2, -1)
    return ends - np.int64(offset) if offset else ends
