"""Tell from the rows read so far whether the graph has outgrown the memory.

Rows say little, since a log may repeat one edge a million times. So distinct edges and ids are counted, by
keeping those whose hash falls in a small range. That starts only once the rows alone could be too many.
"""

from collections.abc import Sequence

import numpy as np

from tightknit.arrays import Array
from tightknit.graph.names import as_text
from tightknit.readers.pieces import Piece, State, ids_of
from tightknit.readers.room import Room
from tightknit.runtime.mapreduce import Runtime

_ONE_IN = 1024
_EDGE_BYTES = 8
_NODE_BYTES = 48
# An id's text is held in its bucket, among all ids, and in sorted order.
_TEXT_COPIES = 3


class Forecast:
    def __init__(self, room: Room, ordered: bool) -> None:
        self._room, self._ordered = room, ordered
        self._free = room.free - room.for_pieces
        self._sampled = 0
        self._edges, self._nodes = np.empty(0, np.uint64), np.empty(0, np.uint64)

    def check(self, pieces: Sequence[Piece], origin: str, runtime: Runtime) -> None:
        """Call this whenever `pieces` has grown."""
        if sum(map(_at_most, pieces)) <= self._free:
            return
        samples = runtime.map(_sample, pieces[self._sampled :], self._ordered)
        self._sampled = len(pieces)
        self._edges = np.unique(np.concatenate([self._edges, *(edges for edges, _ in samples)]))
        self._nodes = np.unique(np.concatenate([self._nodes, *(nodes for _, nodes in samples)]))
        edges, nodes = _ONE_IN * len(self._edges), _ONE_IN * len(self._nodes)
        text = sum(map(_text_bytes, pieces)) // max(1, 2 * sum(map(len, pieces)))
        needed = _EDGE_BYTES * edges + (_NODE_BYTES + _TEXT_COPIES * text) * nodes
        if needed > self._free:
            cure = f"It has about {edges:,} edges and {nodes:,} nodes so far. Read less of it"
            raise self._room.refusal(origin, needed + self._room.for_pieces, cure)


def _text_bytes(piece: Piece) -> int:
    return 0 if piece.ids is None else int(piece.ids.nbytes)


def _at_most(piece: Piece) -> int:
    """As if each row were a new edge with a new node."""
    return (_EDGE_BYTES + _NODE_BYTES) * len(piece) + _TEXT_COPIES * _text_bytes(piece) // 2


def _sample(piece: Piece, ordered: bool) -> tuple[Array, Array]:
    """The hashes of some of the piece's edges, and of some of its ids."""
    import pandas as pd

    hash_array = pd.util.hash_array
    if piece.ids is None:
        hashes = hash_array(piece.ends[:].astype(np.int64))
    else:
        coded = as_text(ids_of(piece)).dictionary_encode()
        texts = coded.dictionary.to_numpy(zero_copy_only=False)
        hashes = hash_array(texts, categorize=False)[coded.indices.to_numpy()]
    sources, targets = hashes.reshape(2, -1)
    pairs = hash_array(sources * np.uint64(3 if ordered else 1) + targets)
    if piece.states is not None:
        pairs = pairs[piece.states[:] <= State.BOTH_WAYS]
    edges, nodes = (np.unique(each[each < 2**64 // _ONE_IN]) for each in (pairs, hashes))
    return edges, nodes
