"""From listings to a graph, in passes over parts that need not fit in memory together."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain, islice

import numpy as np

from tightknit.arrays import Ints
from tightknit.graph.adjacency import Adjacency, Kind, default_partition_size
from tightknit.graph.build import Run, from_pairs, merge_runs, sorted_run
from tightknit.graph.build_shelf import Shelf
from tightknit.graph.graph import GraphData
from tightknit.graph.names import Names
from tightknit.keys import pack
from tightknit.readers import limits
from tightknit.readers.account import Account
from tightknit.readers.forecast import Forecast
from tightknit.readers.headers import is_header
from tightknit.readers.kinds import judge_kind
from tightknit.readers.labels import with_listed_labels
from tightknit.readers.listing import Declared, Listing
from tightknit.readers.misreads import (
    check_count_line,
    check_leftovers,
    check_rounding,
    check_spelling,
)
from tightknit.readers.numbering import Census, codes_of, take_census
from tightknit.readers.options import ReadOptions
from tightknit.readers.pieces import Piece, State, discard_pieces, load_piece, make_piece, mentions, within
from tightknit.readers.room import Room
from tightknit.readers.times import Window
from tightknit.runtime.mapreduce import Runtime
from tightknit.runtime.progress import stage
from tightknit.runtime.threads import SERIAL
from tightknit.storage.columns import to_arrow

_PARTS_A_SLOT, _PARTS_A_REMOTE_SLOT = 6, 2


def assemble(listings: Iterable[Listing], options: ReadOptions, runtime: Runtime) -> GraphData:
    window, account = Window.parse(options), Account(options)
    room = Room()
    forecast = Forecast(room, ordered=options.kind in ("directed", "bipartite"))
    # Which rows a window keeps is known only after the last.
    pieces, runtime = _load(account, listings, runtime, room, None if window else forecast)
    shelf = _shelf(runtime, pieces, room)
    held = [load_piece(work, Shelf()) for work in account.first_rows]
    pieces += held
    if window and pieces:
        bounds = account.note_window(window, max(piece.latest for piece in pieces))
        pieces = runtime.map(within, pieces, *bounds, shelf)
        forecast.check(pieces, account.origin, runtime)
    pieces, held = pieces[: len(pieces) - len(held)], pieces[len(pieces) - len(held) :]
    for piece in pieces:
        account.counts.update(piece.counts)
    account.check_rows()
    pieces = [piece for piece in pieces if len(piece)]
    if pieces and not (account.first.typed or account.first.fixed or account.first.matrix):
        check_leftovers(pieces[-1], account.origin)
    pieces += (_nodes_piece(nodes) for nodes in account.nodes if all(map(len, nodes)))
    if held and not _first_row_is_header(account, pieces, runtime):
        account.counts.update(sum((piece.counts for piece in held), Counter()))
        pieces += (piece for piece in held if len(piece))
    if not pieces:
        raise account.no_edges()

    census = take_census(pieces, account.first.typed, runtime, shelf)
    declared = account.declared()
    check_rounding(census, account.origin)
    if options.header is None and not account.first.named and not account.first.typed:
        check_count_line(account.first.sample, account.counts["rows"], census, account.origin)
    kind = _kind(declared, account, census, pieces)
    if (options.kind or declared) != "bipartite":
        check_spelling(census, kind, account.origin)
    sides = [census.side(side) for side in ((0, 1) if kind == "bipartite" else (None,))]
    shape = len(sides[0][0]), len(sides[-1][0])
    limits.check_vertices(shape[0] if kind == "undirected" else sum(shape))
    mirror = declared == "undirected" and (
        kind == "directed" or (kind == "bipartite" and account.first.matrix)
    )
    numbers = sides[0][1], sides[-1][1]
    sorted_pieces = runtime.map(_sort_piece, pieces, kind, shape, numbers, census.offset, mirror, shelf)
    discard_pieces(pieces)
    runs, unknown, counts = zip(*sorted_pieces, strict=True)
    account.counts.update(sum(counts, Counter()))
    adjacency = merge_runs(kind, shape, runs, runtime)
    account.counts["repeats"] = account.counts["kept"] - account.counts["loops"] - adjacency.edges
    if declared == "square" and options.kind is None:
        adjacency = _undirected_if_symmetric(adjacency, account.counts)
    if not adjacency.edges:
        raise account.no_edges()
    names = with_listed_labels(tuple(Names(ids) for ids, _ in sides), account.nodes)
    missing = _missing_cells(adjacency, np.concatenate(unknown, axis=1))
    if len(missing) and len(missing) + adjacency.edges == adjacency.cells:
        # As in a pivot table. If they were unknown, every known cell would be an edge.
        missing = missing[:0]
        account.first.notes.append("no cell is 0, so the empty cells are no edges")
    return GraphData(adjacency, names, missing, account.reading(adjacency, len(missing)))


def _load(
    account: Account, listings: Iterable[Listing], runtime: Runtime, room: Room, forecast: Forecast | None
) -> tuple[list[Piece], Runtime]:
    """Read the parts in waves. An input of one part stays in this process."""
    work = account.follow(listings)
    start = list(islice(work, 2))
    runtime = runtime if len(start) > 1 else SERIAL
    work, pieces = chain(start, work), list[Piece]()
    del start
    with stage("Reading parts") as advance:
        while wave := list(
            islice(work, (_PARTS_A_REMOTE_SLOT if runtime.remote else _PARTS_A_SLOT) * runtime.slots)
        ):
            pieces += runtime.map(load_piece, wave, _shelf(runtime, pieces, room))
            if forecast:
                forecast.check(pieces, account.origin, runtime)
            advance(len(wave))
    return pieces, runtime


def _shelf(runtime: Runtime, pieces: list[Piece], room: Room) -> Shelf:
    # Each row will be two keys of a run.
    needed = sum(
        16 * len(piece) + (4 * len(piece.ends) if piece.ids is None else piece.ids.nbytes) for piece in pieces
    )
    spill = runtime.remote or (runtime is not SERIAL and needed > room.for_pieces)
    return Shelf(runtime.scratch if spill else None)


def _nodes_piece(nodes: tuple[Names, ...]) -> Piece:
    """Rows that only name nodes, so that those without edges stay."""
    count = max(map(len, nodes))
    sources, targets = (
        side.ids if len(side) == count else side.ids.take(to_arrow(np.arange(count) % len(side)))
        for side in (nodes[0], nodes[-1])
    )
    return make_piece(sources, targets, np.full(count, State.NODES, np.uint8), Shelf())


def _first_row_is_header(account: Account, pieces: list[Piece], runtime: Runtime) -> bool:
    assert account.first.first_row is not None
    cells = [account.first.first_row[0][end] for end in account.plan.ends]
    found = runtime.map(mentions, pieces, cells)
    recurring = [any(answer[place] for answer in found) for place in (0, 1)]
    in_each_part = len(account.first_rows) > 1 and not any(recurring)
    header = in_each_part or is_header(
        cells, recurring, account.first.sample, account.origin, "Pass --header or --no-header."
    )
    if header:
        account.take_header(account.first.first_row[0])
    return header


def _kind(declared: Declared | None, account: Account, census: Census, pieces: list[Piece]) -> Kind:
    if account.options.kind:
        return account.options.kind
    if declared is None:
        return judge_kind(account.end_names, census, pieces, account.origin)
    if declared == "square":
        return "directed"
    return "undirected" if declared == "triangular" else declared


def _sort_piece(
    piece: Piece,
    kind: Kind,
    shape: tuple[int, int],
    numbers: tuple[Ints, Ints],
    offset: int,
    mirror: bool,
    shelf: Shelf,
) -> tuple[Run, Ints, Counter[str]]:
    """The piece's edges as a sorted run, its missing cells, and what became of its rows."""
    rows, columns = (table.take(codes) for table, codes in zip(numbers, codes_of(piece, offset), strict=True))
    counts, unknown = Counter[str](), np.empty((2, 0), np.int32)
    back = np.full(len(rows), mirror)
    if piece.states is not None:
        states = piece.states[:]
        tally = np.bincount(states, minlength=len(State))
        counts.update(zero=int(tally[State.ZERO]), below=int(tally[State.BELOW]))
        unknown = np.stack([rows[states == State.MISSING], columns[states == State.MISSING]])
        back |= (states == State.BOTH_WAYS) & (kind == "directed")
        rows, columns, back = (values[states <= State.BOTH_WAYS] for values in (rows, columns, back))
    if back.any():
        back &= rows != columns
        rows, columns = np.concatenate([rows, columns[back]]), np.concatenate([columns, rows[back]])
    counts.update(kept=len(rows), loops=0 if kind == "bipartite" else int(np.count_nonzero(rows == columns)))
    counts.update(upper=int(np.count_nonzero(rows < columns)))
    return sorted_run(kind, shape, rows, columns, shelf), unknown, counts


def _undirected_if_symmetric(adjacency: Adjacency, counts: Counter[str]) -> Adjacency:
    nodes, edges, indices = adjacency.shape[0], adjacency.edges, adjacency.indices()
    indptr = adjacency.indptr[: nodes + 1]
    if np.array_equal(indptr + edges, adjacency.indptr[nodes:]) and np.array_equal(
        indices[:edges] - nodes, indices[edges:]
    ):
        return Adjacency(
            "undirected",
            adjacency.shape,
            indptr.copy(),
            indices[edges:].copy(),
            default_partition_size(edges),
        )
    if counts["upper"] in (0, counts["kept"] - counts["loops"]):
        rows, columns = adjacency.pairs()
        return from_pairs("undirected", adjacency.shape, rows, columns - nodes)
    return adjacency


def _missing_cells(adjacency: Adjacency, unknown: Ints) -> Ints:
    """Sorted pairs of vertices. A cell that is also given as an edge is known."""
    if not unknown.size:
        return np.empty((0, 2), np.int32)
    lower, higher = from_pairs(adjacency.kind, adjacency.shape, *unknown).pairs()
    known = np.isin(pack(lower, higher), pack(*adjacency.pairs()))
    return np.stack([lower[~known], higher[~known]], axis=1)
