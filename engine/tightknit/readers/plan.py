"""Which columns of a listing mean what."""

import re
from dataclasses import dataclass

from tightknit.errors import InputError
from tightknit.readers.conditions import Condition, parse_condition
from tightknit.readers.listing import Listing
from tightknit.readers.naming import TIMES, WEIGHTS, is_bookkeeping, is_date, named_like, position, usual_ends
from tightknit.readers.options import ReadOptions
from tightknit.readers.values import is_number

_DIRECTIONS = ("directed", "undirected", "mutual")


@dataclass(frozen=True)
class Plan:
    ends: tuple[int, int]
    weight: int | None
    time: int | None
    direction: int | None
    """The column that says of each edge whether it is directed, as Gephi writes one."""
    condition: Condition | None
    typed: bool
    matrix: bool
    options: ReadOptions

    @property
    def positions(self) -> list[int]:
        wanted = [
            *self.ends,
            self.weight,
            self.time,
            self.direction,
            *(self.condition.positions if self.condition else ()),
        ]
        return [place for place in dict.fromkeys(wanted) if place is not None]


def make_plan(listing: Listing, options: ReadOptions) -> Plan:
    columns, origin = listing.columns, listing.origin
    ends = find_ends(listing, options)
    if listing.nodes and ends != (0, 1):
        raise InputError(
            f"The format of {origin} says where its edges start and end. Leave out --source and --target."
        )
    weight = listing.weight if listing.weight is not None else named_like(columns, WEIGHTS)
    if options.value is not None:
        unweighted = str(options.value).lower() == "none"
        weight = None if unweighted else position(options.value, columns, origin, "--value")
        if weight in ends:
            raise InputError(f"--value names a column of end points in {origin}. Name the column of weights.")
    if weight in ends:
        weight = None
    if weight is None and options.min_value is not None:
        raise InputError(
            f"--min-value needs weights, and {origin} names none. Say which column with --value."
        )
    direction = named_like(columns, "type")
    said = [
        row[direction].lower() for row in listing.sample if direction is not None and direction < len(row)
    ]
    if not any(said) or not set(said) <= {*_DIRECTIONS, ""}:
        direction = listing.direction
    return Plan(
        ends,
        weight,
        None if options.time is None else position(options.time, columns, origin, "--time"),
        direction,
        parse_condition(options.where, columns, origin) if options.where else None,
        listing.typed,
        listing.matrix,
        options.model_copy(update={"nodes": None}),
    )


def find_ends(listing: Listing, options: ReadOptions) -> tuple[int, int]:
    columns, origin = listing.columns, listing.origin
    if len(columns) < 2:
        raise InputError(
            f"{origin} has one column, and an edge needs two. Check the file, or give its --separator."
        )
    source, target = (
        None if column is None else position(column, columns, origin, option)
        for column, option in ((options.source, "--source"), (options.target, "--target"))
    )
    if source is None or target is None:
        given = source if target is None else target
        usual = _default_ends(listing, options, strict=given is None)
        if given is None:
            return usual
        if given not in usual:
            raise InputError(f"Give both --source and --target: {origin} has more than one other column.")
        other = sum(usual) - given
        return (given, other) if target is None else (other, given)
    if source == target:
        raise InputError("--source and --target name the same column. Name two different ones.")
    return source, target


def _default_ends(listing: Listing, options: ReadOptions, strict: bool) -> tuple[int, int]:
    columns = listing.columns
    if listing.fixed:
        return 0, 1
    if usual := usual_ends(columns, listing.sample):
        return usual
    time = None if options.time is None else position(options.time, columns, listing.origin, "--time")
    # pandas and R save a table with its row numbers, in a first column without a name.
    numbered = listing.named and not columns[0]
    free = [
        place
        for place in range(numbered, len(columns))
        if place != time and named_like([columns[place]], WEIGHTS) is None
    ]
    first, second, *others = free if len(free) > 1 else range(numbered and len(columns) > 2, len(columns))
    if strict and listing.named and not all(is_bookkeeping(columns[place]) for place in others):
        _check_described(listing, first, second)
    if strict and (first, second) == (0, 1):
        _check_middle(listing)
    return first, second


def _check_described(listing: Listing, first: int, second: int) -> None:
    """Refuse to take a column that numbers or dates the rows, while there are others to choose from."""
    columns = listing.columns
    for place in (first, second):
        cells = [row[place] for row in listing.sample if place < len(row) and row[place]]
        dated = bool(cells) and all(map(is_date, cells))
        timed = named_like([columns[place]], TIMES) is not None
        if dated or timed or (place == first and is_bookkeeping(columns[place])):
            raise InputError(
                f"No columns of {listing.origin} have the usual names of end points, and "
                f"'{columns[place]}' may only describe the row. Name two with --source and --target: "
                f"{', '.join(columns[:20])}."
            )


def _check_middle(listing: Listing) -> None:
    """Refuse rows like `a -> b` or `TP53 pp MDM2`, whose second end point is in the third column."""
    rows = [row for row in listing.sample if len(row) > 2]
    if len(listing.columns) < 3 or len(rows) < 3:
        return
    starts, middles, ends = ({row[place] for row in rows} for place in range(3))
    few_words = len(middles) <= max(1, len(ends) // 4) and not any(map(is_number, middles))
    # Small numbers in the third column are as likely to be weights that happen to equal an id.
    meet = starts & ends if len(middles) == 1 else {end for end in starts & ends if not is_number(end)}
    arrows = all(re.fullmatch("[-<>=→]+", middle) for middle in middles)
    if arrows or (few_words and meet and not middles & (starts | ends)):
        raise InputError(
            f"The second column of {listing.origin} holds words like '{rows[0][1][:40]}', which may name the "
            "relation and not a node. Pass --source 1 --target 3, or --source 1 --target 2."
        )
