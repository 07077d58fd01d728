"""The first pass: each part's rows become a piece, with its ids as integers."""

from collections import Counter
from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tightknit.arrays import Array, Flags
from tightknit.errors import InputError
from tightknit.graph.build_shelf import Kept, KeptArrow, Shelf, discard, fetch
from tightknit.graph.names import as_text
from tightknit.readers.listing import Part
from tightknit.readers.plan import Plan
from tightknit.readers.times import NO_TIME, read_times
from tightknit.readers.values import Locate, is_blank, lacks_id, matches, numbers, plain, text_ids, typed_ids
from tightknit.storage.columns import text_array, to_arrow, to_numpy


class State(IntEnum):
    """What a row is. All of them name nodes."""

    EDGE = 0
    BOTH_WAYS = 1
    ZERO = 2
    BELOW = 3
    MISSING = 4
    NODES = 5


@dataclass(frozen=True)
class Piece:
    ends: Kept
    """The sources and then the targets, where they are integers."""
    ids: KeptArrow | None
    """The same, where they are not."""
    rows: int
    bounds: tuple[int, int]
    types: tuple[pa.DataType, pa.DataType]
    states: Kept | None = None
    """None where all rows are edges."""
    times: Kept | None = None
    latest: int = NO_TIME
    counts: Counter[str] = field(default_factory=Counter)

    def __len__(self) -> int:
        return self.rows


def load_piece(work: tuple[Part, Plan], shelf: Shelf) -> Piece:
    part, plan = work
    loaded = part(plan.positions)
    rows = _Selection(dict(zip(plan.positions, map(plain, loaded.columns), strict=True)), loaded.locate)
    options, counts = plan.options, Counter(rows=len(loaded.columns[0]))
    if plan.condition:
        counts["filtered"] = rows.drop(~plan.condition.test(rows.columns, options, rows.locate))

    ends = [
        typed_ids(rows.columns[end], rows.locate) if plan.typed else text_ids(rows.columns[end])
        for end in plan.ends
    ]
    if pa.types.is_integer(ends[0].type) != pa.types.is_integer(ends[1].type):
        ends = [_whole(end) for end in ends]
    lacks = is_blank if plan.typed else lacks_id
    gaps = {"end point": lacks(ends[0]) | lacks(ends[1])}
    states = times = None
    if plan.weight is not None:
        weights = numbers(
            rows.columns[plan.weight], options.decimal, rows.locate, "weight", options.min_value is not None
        )
        states = _weigh(weights, rows.columns[plan.weight].type, options.min_value)
        if not plan.matrix:
            gaps["weight"] = states == State.MISSING
    if plan.direction is not None:
        states = np.zeros(len(ends[0]), np.uint8) if states is None else states
        said = pc.cast(rows.columns[plan.direction], pa.large_string())
        one_way, both = (
            matches(said, rf"(?i)^\s*({word})\s*$") for word in ("directed", "undirected|mutual")
        )
        counts.update(directed=int(one_way.sum()), undirected=int(both.sum()))
        states[both & (states == State.EDGE)] = State.BOTH_WAYS
    if plan.time is not None:
        times = read_times(rows.columns[plan.time], options.time_format, rows.locate)
        gaps["time"] = times == NO_TIME

    incomplete = np.logical_or.reduce(list(gaps.values()))
    if incomplete.any():
        row = int(incomplete.argmax())
        if not options.skip_incomplete:
            raise _incomplete(rows.locate(row), next(what for what, gap in gaps.items() if gap[row]))
        counts["incomplete"] = int(incomplete.sum())
        ends = [end.filter(to_arrow(~incomplete)) for end in ends]
        states, times = (None if values is None else values[~incomplete] for values in (states, times))
    piece = replace(make_piece(ends[0], ends[1], states, shelf), counts=counts)
    return (
        piece
        if times is None
        else replace(piece, times=shelf.keep(times), latest=int(times.max(initial=NO_TIME)))
    )


def make_piece(sources: pa.Array, targets: pa.Array, states: Array | None, shelf: Shelf) -> Piece:
    types = sources.type, targets.type
    kept_states = shelf.keep(states) if states is not None and states.any() else None
    if all(pa.types.is_integer(kind) for kind in types):
        sides = [to_numpy(sources), to_numpy(targets)]
        low, high = (
            pick(int(pick_of(side)) for side in sides) if len(sources) else 0
            for pick, pick_of in ((min, np.min), (max, np.max))
        )
        if high < 2**63:
            width = np.int32 if low >= -(2**31) and high < 2**31 else np.int64
            ends = np.concatenate(sides, dtype=width, casting="unsafe")
            return Piece(shelf.keep(ends), None, len(sources), (low, high), types, kept_states)
    kind = common_type(types)
    ids = pa.concat_arrays([cast_ids(sources, kind), cast_ids(targets, kind)])
    return Piece(np.empty(0, np.int32), shelf.keep_arrow([ids])[0], len(sources), (0, 0), types, kept_states)


def ids_of(piece: Piece) -> pa.Array:
    """The sources and then the targets."""
    return to_arrow(piece.ends[:]) if piece.ids is None else fetch(piece.ids)


def common_type(types: "set[pa.DataType] | tuple[pa.DataType, ...]") -> pa.DataType:
    """The one type in which ids of these types can be compared."""
    distinct = set(types)
    if len(distinct) == 1:
        return distinct.pop()
    if pa.uint64() not in distinct and all(pa.types.is_integer(kind) for kind in distinct):
        return pa.int64()
    return pa.large_string()


def cast_ids(ids: pa.Array, kind: pa.DataType) -> pa.Array:
    try:
        return ids if ids.type == kind else pc.cast(_whole(ids), kind)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise InputError(
            f"Ids of the types {ids.type} and {kind} cannot be compared. Give all one type."
        ) from None


def _whole(ids: pa.Array) -> pa.Array:
    """Whole floats as integers, so that 1e15 in one column meets its twin in another."""
    return (
        pc.cast(ids, pa.int64()) if pa.types.is_floating(ids.type) and not (to_numpy(ids) % 1).any() else ids
    )


def within(piece: Piece, after: int, until: int, shelf: Shelf) -> Piece:
    """Only the rows in a window of time."""
    if piece.times is None:
        return piece
    times = piece.times[:]
    inside = (times > after) & (times <= until)
    ids, states = ids_of(piece), None if piece.states is None else piece.states[:][inside]
    ends = (
        cast_ids(side.filter(to_arrow(inside)), kind)
        for side, kind in zip((ids[: len(piece)], ids[len(piece) :]), piece.types, strict=True)
    )
    counts = piece.counts + Counter(outside=len(inside) - int(inside.sum()))
    return replace(make_piece(next(ends), next(ends), states, shelf), counts=counts)


def mentions(piece: Piece, texts: list[str]) -> list[bool]:
    """Whether the piece has each of these ids."""
    ids = as_text(ids_of(piece))
    return [bool(pc.any(pc.equal(ids, text)).as_py()) for text in text_array(texts)]


def discard_pieces(pieces: list[Piece]) -> None:
    for piece in pieces:
        discard(piece.ends, piece.ids, piece.states, piece.times)
    pieces.clear()


def _weigh(weights: Array, stored: pa.DataType, least: float | None) -> Array:
    states = np.zeros(len(weights), np.uint8)
    if least is not None:
        # 0.7 as a float32 is less than 0.7, and must still pass --min-value 0.7.
        states[weights < (float(np.float32(least)) if stored == pa.float32() else least)] = State.BELOW
    states[weights == 0] = State.ZERO
    states[np.isnan(weights)] = State.MISSING
    return states


def _incomplete(where: str, what: str) -> InputError:
    other = ", pass --value none to ignore weights" if what == "weight" else ""
    article = "an" if what == "end point" else "a"
    return InputError(
        f"{where} lacks {article} {what}. Correct it{other}, or pass --skip-incomplete to skip such rows."
    )


class _Selection:
    """The rows that are left, and where each came from."""

    def __init__(self, columns: dict[int, pa.Array], locate: Locate) -> None:
        self.columns, self.locate = columns, locate

    def drop(self, unwanted: Flags) -> int:
        kept, before = np.flatnonzero(~unwanted), self.locate
        self.columns = {place: column.take(to_arrow(kept)) for place, column in self.columns.items()}
        self.locate = lambda row: before(int(kept[row]))
        return len(unwanted) - len(kept)
