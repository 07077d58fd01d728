"""Give each distinct id a code, where ids cannot serve as places in a table.

Ids are dealt into buckets by their content, and each bucket is coded by a task of its own. No task needs
all ids, and each one's hash table is small enough for the processor's cache.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pyarrow as pa

from tightknit.arrays import Array, Ints
from tightknit.graph.build_shelf import Kept, KeptArrow, Shelf, discard, fetch
from tightknit.graph.names import as_text
from tightknit.readers.pieces import Piece, cast_ids, ids_of
from tightknit.runtime.mapreduce import Runtime
from tightknit.storage.columns import text_buffers, to_arrow, to_numpy

_BUCKETS = 61
_PIECES_A_SLOT = 4


@dataclass(frozen=True)
class _Dealt:
    """A piece's ids in the order of their buckets."""

    buckets: list[KeptArrow]
    counts: Ints
    order: Kept


def code_ids(pieces: list[Piece], kind: pa.DataType, runtime: Runtime, shelf: Shelf) -> pa.Array:
    """The distinct ids. Changes the pieces, so that their ends are places among those."""
    buckets = _BUCKETS if len(pieces) > 1 else 1
    dealt: list[_Dealt] = []
    step = _PIECES_A_SLOT * runtime.slots
    for start in range(0, len(pieces), step):
        wave = pieces[start : start + step]
        dealt += runtime.map(_deal, wave, kind, buckets, shelf)
        discard(*(kept for piece in wave for kept in (piece.ends, piece.ids)))
        pieces[start : start + step] = (
            replace(piece, ends=np.empty(0, np.int32), ids=None) for piece in wave
        )
    slices = [[each.buckets[at] for each in dealt] for at in range(buckets)]
    dictionaries, codes = zip(*runtime.map(_code, slices, shelf, uneven=True), strict=True)
    discard(*(each.buckets[0] for each in dealt))
    firsts = np.cumsum([0, *map(len, dictionaries)]).tolist()
    bounds = np.cumsum([np.zeros(buckets, int), *(each.counts for each in dealt)], axis=0)
    work = [(each.order, *bounds[place : place + 2]) for place, each in enumerate(dealt)]
    del dealt, slices
    coded = runtime.map(_gather, work, codes, firsts, shelf)
    pieces[:] = (replace(piece, ends=ends) for piece, ends in zip(pieces, coded, strict=True))
    discard(*codes, *(order for order, *_ in work))
    return pa.concat_arrays(dictionaries)


def _deal(piece: Piece, kind: pa.DataType, buckets: int, shelf: Shelf) -> _Dealt:
    ids = cast_ids(ids_of(piece), kind)
    bucket = (_digest(ids) % buckets).astype(np.uint8)
    order, counts = np.argsort(bucket, kind="stable").astype(np.int32), np.bincount(bucket, minlength=buckets)
    ids = ids.take(to_arrow(order))
    slices = [ids[start:stop] for start, stop in pairwise([0, *np.cumsum(counts).tolist()])]
    return _Dealt(shelf.keep_arrow(slices), counts, shelf.keep(order))


def _digest(ids: pa.Array) -> Array:
    """A number that equal ids share."""
    if pa.types.is_integer(ids.type):
        return to_numpy(ids)
    offsets, content = text_buffers(as_text(ids))
    # Each id counts its bytes, and its last byte more. The padding stands in for an empty last id.
    padded = np.append(content, np.uint8(0))
    filled = offsets[1:] > offsets[:-1]
    return np.asarray(
        (np.add.reduceat(padded, offsets[:-1], dtype=np.uint8) + 7 * padded[offsets[1:] - 1]) * filled
    )


def _code(slices: list[KeptArrow], shelf: Shelf) -> tuple[pa.Array, Kept]:
    coded = pa.chunked_array(list(map(fetch, slices))).dictionary_encode()
    if not len(coded):
        return pa.nulls(0, coded.type.value_type), np.empty(0, np.int32)
    return coded.chunks[-1].dictionary, shelf.keep(
        np.concatenate([to_numpy(c.indices) for c in coded.chunks])
    )


def _gather(work: tuple[Kept, Ints, Ints], codes: tuple[Kept, ...], firsts: list[int], shelf: Shelf) -> Kept:
    order, starts, stops = work
    ends = np.empty(len(order), np.int32)
    parts = zip(codes, starts, stops, firsts, strict=False)
    ends[order[:]] = np.concatenate([kept[start:stop] + first for kept, start, stop, first in parts])
    return shelf.keep(ends)
