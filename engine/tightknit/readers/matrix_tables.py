"""Tables of text that are matrices: a row and a column for each node, with or without labels."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tightknit.errors import InputError
from tightknit.graph.names import as_text
from tightknit.readers.listing import Listing, table_parts
from tightknit.readers.matrices import Cells, cell_table, labelled_matrix, numbered_matrix
from tightknit.readers.naming import TOTAL, WEIGHTS, is_thing, named_like, squash, usual_ends
from tightknit.readers.options import ReadOptions
from tightknit.readers.values import Locate, is_blank, is_number, is_unknown, numbers, plain, text_ids
from tightknit.storage.columns import is_text, text_array, to_arrow

_TICKS = ({"yes", "no"}, {"y", "n"}, {"x"}, {"✓"})
_BINARY = re.compile(r"[01]([.,]0*)?(e\+00)?|true|false", re.IGNORECASE)


def as_matrix_if_one(listing: Listing, options: ReadOptions) -> Listing:
    if listing.fixed or not listing.columns or not (options.matrix or _is_matrix(listing, options)):
        return listing
    origin, names = listing.origin, listing.first_row[0] if listing.first_row else listing.columns
    width = _used_width(names, listing.sample)
    labelled = any(names) and not (listing.sample and _unlabelled_rows(names, listing.sample))
    ticked = _is_ticked(listing.sample)
    labels, found, height = [], [], 0
    for part in listing.parts:
        columns, locate = part(range(width))
        if len(columns[0]) and width > labelled:
            labels.append(plain(columns[0]))
            rows, *rest = _cells(columns[labelled:], locate, listing.typed, ticked, options)
            found.append((rows + height, *rest))
            height += len(columns[0])
    if not found:
        return Listing(origin, listing.format, [], ())
    cells: Any = tuple(np.concatenate(column) for column in zip(*found, strict=True))
    if not any(names):
        return numbered_matrix(
            origin, "matrix", (height, width), table_parts(cell_table(cells, 1, 1), origin, "cell"), first=1
        )
    column_ids = text_ids(text_array(names[labelled:width]))
    if labelled:
        row_ids = pa.concat_arrays(labels) if listing.typed else text_ids(pa.concat_arrays(labels))
    else:
        row_ids = column_ids if height == len(column_ids) else to_arrow(np.arange(1, height + 1))
    if is_blank(row_ids).any() or is_blank(column_ids).any():
        raise InputError(f"A row or a column of the matrix in {origin} has no label. Label each.")
    if any(TOTAL.fullmatch(str(ids[-1])) for ids in (row_ids, column_ids)):
        raise InputError(f"The matrix in {origin} ends in a row or a column of totals. Remove it.")
    matrix = labelled_matrix(
        origin, "labelled matrix", row_ids, _spelled_as(row_ids, column_ids), cells, options
    )
    matrix.notes = listing.notes
    return matrix


def _cells(columns: list[pa.Array], locate: Locate, typed: bool, ticked: bool, options: ReadOptions) -> Cells:
    columns, count = [plain(column) for column in columns], len(columns[0])
    if len({column.type for column in columns}) > 1:
        columns = [to_arrow(numbers(column, options.decimal, locate, "cell")) for column in columns]
    cells = pa.concat_arrays(columns)
    if ticked and is_text(cells.type):
        for words, number in (("(?i)^(yes|y|x|✓)$", "1"), ("(?i)^no?$", "0")):
            cells = pc.replace_substring_regex(cells, words, number)
    values = numbers(
        cells, options.decimal, lambda at: locate(at % count), "cell", options.min_value is not None
    )
    # People leave a cell empty for 0, and write NA where they do not know.
    places = np.flatnonzero((values != 0) & (typed | ~is_blank(cells)))
    return places % count, places // count, values[places]


def _used_width(names: list[str], sample: list[list[str]]) -> int:
    """The number of columns, less empty ones at the end."""
    rows = [names, *sample]
    return max(
        (place + 1 for row in rows for place, cell in enumerate(row[: len(names)]) if cell),
        default=len(names),
    )


def _spelled_as(rows: pa.Array, columns: pa.Array) -> pa.Array:
    """The rows' labels, where the header has the same ones in another letter case, or as R respells them."""
    if len(rows) != len(columns) or set(rows.to_pylist()) == set(columns.to_pylist()):
        return columns
    ours, theirs = ([squash(text) for text in as_text(ids).to_pylist()] for ids in (rows, columns))
    respelled = ["x" * name[:1].isdigit() + name for name in ours]
    return rows if theirs in (ours, respelled) else columns


def _unlabelled_rows(names: list[str], sample: list[list[str]]) -> bool:
    """Whether the first column holds cells, since it repeats numbers where labels would be distinct."""
    first = [row[0] for row in sample]
    return bool(names[0]) and len(set(first)) < len(first) and all(map(_is_cell, first))


def _is_cell(text: str) -> bool:
    return bool(_BINARY.fullmatch(text)) or is_number(text) or is_unknown(text)


def _is_ticked(sample: list[list[str]]) -> bool:
    """Whether the cells beside the labels say yes or no, or are crossed or left empty."""
    said = {cell.lower() for row in sample[:50] for cell in row[1:] if not is_unknown(cell)}
    return bool(said) and any(said <= ticks for ticks in _TICKS)


def _ends_in_totals(header: list[str], sample: list[list[str]]) -> bool:
    counts = [[int(cell) if cell.isdecimal() else 0 for cell in row[1:]] for row in sample]
    return bool(TOTAL.fullmatch(header[-1])) and all(sum(row[:-1]) == row[-1] > 0 for row in counts)


def _names_two_things(header: list[str]) -> bool:
    """Like user, item, clicked. In a wide matrix, a column may have such a name by chance."""
    return len(header) < 6 and is_thing(header[0]) and is_thing(header[1])


def _is_matrix(listing: Listing, options: ReadOptions) -> bool:
    header = listing.first_row[0] if listing.first_row else listing.columns
    width = _used_width(header, listing.sample)
    sample = [row[:width] if len(row) > 1 else [*row, ""] for row in listing.sample[:50]]
    told = (options.matrix, options.source, options.target, options.value, options.where, options.time)
    if any(option is not None for option in told) or width < 3 or not sample:
        return False
    if _is_ticked(sample) or (width > 3 and _ends_in_totals(header[:width], sample)):
        return any(header) and not usual_ends(header) and not _names_two_things(header)
    tally = Counter(cell for row in sample for cell in row[1:])
    # A few spoilt cells leave it a matrix, whose reading then names them.
    words = sum(count for cell, count in tally.items() if not _is_cell(cell))
    if not any(tally) or words > tally.total() // 20 or words >= len(sample) / 2:
        mostly_flags = 5 * (tally["0"] + tally["1"]) >= 4 * tally.total()
        if mostly_flags and not usual_ends(header) and all(row[1:2] in (["0"], ["1"]) for row in sample):
            raise InputError(
                f"{listing.origin} looks like a matrix, but has words beyond its first column. Remove them, "
                "or pass --no-matrix."
            )
        return False
    first = [row[0] for row in sample]
    binary = all(_BINARY.fullmatch(cell) for cell in tally if is_number(cell))
    if not any(header):
        if (
            binary
            and len(sample) > 2
            and len(set(first)) <= 3
            and all(map(_is_cell, first))
            and (width > 3 or len(sample) == 3)
        ):
            return True
        unclear = len(listing.sample) == width > 3 or (width > 10 and all(map(_is_cell, first)))
    elif set(map(squash, first)) <= set(map(squash, header[1:])) and len(set(first)) == len(first) >= min(
        width - 1, 50
    ):
        return True
    elif usual_ends(header) or named_like(header, WEIGHTS) is not None or _names_two_things(header):
        return False
    elif len(set(first)) < len(first):
        return binary and (not header[0] or width > 4 or all(map(_BINARY.fullmatch, first)))
    else:
        counting = first in ([str(row + start) for row in range(len(first))] for start in (0, 1))
        # A table that is sorted by its second column starts with the same id there, often 0 or 1.
        sorted_by_id = header[0] and len({row[1] for row in sample}) == 1 and len(sample) > 10 and width < 6
        if sorted_by_id:
            unclear = binary
        elif binary or (not header[0] and not counting and not all(map(is_number, first))):
            return bool(binary and len(sample) > 1) or not header[0]
        else:
            unclear = 4 * (tally["0"] + tally["0.0"] + tally[""]) > tally.total() or width > 10
    if unclear:
        raise InputError(
            f"{listing.origin} could be a matrix or a list of edges. Pass --matrix or --no-matrix."
        )
    return False
