"""Refuse files that would read without an error, but as another graph than the one that is meant."""

import pyarrow as pa
import pyarrow.compute as pc

from tightknit.errors import InputError
from tightknit.graph.adjacency import Kind
from tightknit.graph.names import as_text
from tightknit.readers.naming import TOTAL
from tightknit.readers.numbering import Census
from tightknit.readers.pieces import Piece, ids_of
from tightknit.readers.values import is_number, matches
from tightknit.storage.columns import is_text, to_numpy

_ROUNDED = r"^[1-9](E|[.,][0-9]+[Ee])\+(1[1-9]|[2-9][0-9])$"


def check_spelling(census: Census, kind: Kind, origin: str) -> None:
    """Refuse ids such as 7 in one column and 7.0 in the other, which a table of floats leaves behind."""
    if census.typed or census.ids is None or not is_text(census.ids.type) or census.seen.all(axis=0).any():
        return
    sides = [census.ids_of_side(side) for side in (0, 1)]
    for whole, other in (sides, sides[::-1]):
        if pa.types.is_integer(whole.type) and is_text(other.type) and matches(other, r"^-?\d+[.,]0+$").all():
            twins = pc.is_in(pc.replace_substring_regex(other, "[.,]0+$", ""), as_text(whole))
            if kind == "bipartite" and not pc.any(twins).as_py():
                return
            raise InputError(
                f"One column of {origin} has ids like {whole[0]} and the other like {other[0]}, so no id "
                "would meet its twin. Write both columns as integers, or pass --kind bipartite."
            )


def check_rounding(census: Census, origin: str) -> None:
    """Refuse ids such as 4.11111E+15, which is how a spreadsheet saves a card or phone number."""
    if census.typed or census.ids is None or not is_text(census.ids.type):
        return
    suspects = census.ids.filter(pc.match_substring(census.ids, "+"))
    if (rounded := matches(suspects, _ROUNDED)).any():
        raise InputError(
            f"{origin} has the id {suspects[int(rounded.argmax())]}: a spreadsheet rounded a long number, so "
            "different ids may have become one. Export the ids again as text, or leave such rows out."
        )


def check_leftovers(last: Piece, origin: str) -> None:
    """Refuse a last row of totals, and pairs that were printed with their brackets."""
    if last.ids is None:
        return
    ids = ids_of(last)
    source, target = ids[len(last) - 1], str(ids[-1])
    if TOTAL.fullmatch(str(source)) and is_number(target) and pc.sum(pc.equal(ids, source)).as_py() == 1:
        raise InputError(f"The last row of {origin} ({source}, {target}) seems to hold totals. Remove it.")
    ends = (ids[: len(last)], r"^[(\[][^)\]]*$"), (ids[len(last) :], r"^[^(\[]*[)\]],?$")
    if str(source)[:1] in "([" and all(matches(side, pattern).all() for side, pattern in ends):
        raise InputError(
            f"The rows of {origin} are in brackets, as in {source}, {target}, which would become part of the "
            "ids. Remove the brackets."
        )


def check_count_line(sample: list[list[str]], rows: int, census: Census, origin: str) -> None:
    """Refuse a first row that could be the numbers of nodes and of edges, as many programs write them."""
    first = sample[0] if sample else []
    if rows < 4 or not first or first[-1] != str(rows - 1) or len(set(first[:-1])) != 1 or len(first) > 3:
        return
    ids = census.side(None)[0]
    if pa.types.is_integer(ids.type) and first[0].lstrip("-").isdigit():
        nodes, numbers = int(first[0]), to_numpy(ids)
        if nodes <= 2 * len(numbers) and ((numbers <= nodes) | (numbers == rows - 1)).all():
            raise InputError(
                f"The first row of {origin} ({', '.join(first)}) could be an edge, or the counts of nodes "
                "and edges. Pass --header to skip it, or --no-header."
            )
