"""The kind of a graph that declares none, judged from its header and all its ids."""

import numpy as np
import pyarrow as pa

from tightknit.errors import InputError
from tightknit.graph.adjacency import Kind
from tightknit.readers.naming import id_space, two_things
from tightknit.readers.numbering import Census, codes_of
from tightknit.readers.pieces import Piece
from tightknit.storage.columns import to_numpy
from tightknit.wording import counted

_CURE = (
    "Pass --kind bipartite if they are two kinds of node, and otherwise --kind undirected or --kind directed."
)

_FILLED = 0.75
_LEAST_GAP = 5
_LOOPS_BY_CHANCE = 7


def judge_kind(names: tuple[str, str], census: Census, pieces: list[Piece], origin: str) -> Kind:
    shared = int(np.count_nonzero(census.seen.all(axis=0)))
    if all(names):
        if id_space(names[0]) != id_space(names[1]):
            return "bipartite"
        if not two_things(*names):
            return "undirected"
        if not shared:
            return "bipartite"
        raise InputError(
            f"The columns '{names[0]}' and '{names[1]}' of {origin} name two different things, but share "
            f"{counted(shared, 'id')}. {_CURE}"
        )
    if not shared:
        one, other = (str(census.ids_of_side(side)[0])[:40] for side in (0, 1))
        raise InputError(
            f"The two columns of {origin}, with ids like '{one}' and '{other}', have no header and share no "
            f"id. {_CURE}"
        )
    if _two_numberings(census, pieces):
        raise InputError(
            f"The two columns of {origin} have no header, and look like two separate numberings. {_CURE}"
        )
    return "undirected"


def _two_numberings(census: Census, pieces: list[Piece]) -> bool:
    """Whether each column counts from 0 or 1 to an end of its own, as users and items do."""
    sizes = []
    for side in (0, 1):
        ids = census.ids_of_side(side)
        if not pa.types.is_integer(ids.type):
            return False
        numbers = to_numpy(ids)
        if numbers.min() not in (0, 1) or len(numbers) < _FILLED * numbers.max():
            return False
        sizes.append(int(numbers.max()))
    if min(sizes) < 3 or max(sizes) - min(sizes) < max(_LEAST_GAP, max(sizes) / 20):
        return False
    lower = equal = higher = 0
    numbering = None if census.ids is None else census.side(None)[1]
    for piece in pieces:
        codes = codes_of(piece, census.offset)
        sources, targets = codes if numbering is None else numbering[codes]
        lower += int(np.count_nonzero(sources < targets))
        equal += int(np.count_nonzero(sources == targets))
        higher += int(np.count_nonzero(sources > targets))
    # One numbering gives itself away by putting the lower id first, or by having no loops where chance would.
    return bool(lower and higher and (equal or (lower + higher) / max(sizes) < _LOOPS_BY_CHANCE))
