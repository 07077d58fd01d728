"""Tables of text that are matrices: a row and a column for each node, with or without labels."""

import re

import numpy as np
import pyarrow as pa

from tightknit.errors import InputError
from tightknit.readers.listing import Listing, table_parts
from tightknit.readers.matrices import cell_table, labelled_matrix, numbered_matrix
from tightknit.readers.naming import WEIGHTS, named_like, usual_ends
from tightknit.readers.options import ReadOptions
from tightknit.readers.values import is_blank, is_number, is_unknown, numbers, plain, text_ids
from tightknit.storage.columns import text_array, to_arrow

_BINARY = re.compile(r"[01]([.,]0*)?(e\+00)?|true|false", re.IGNORECASE)


def as_matrix_if_one(listing: Listing, options: ReadOptions) -> Listing:
    if listing.fixed or not listing.columns or not (options.matrix or _is_matrix(listing, options)):
        return listing
    if listing.first_row:
        listing.columns = listing.first_row[0]
    labelled = listing.named and not (listing.sample and _unlabelled_rows(listing))
    labels, found, height = [], [], 0
    for part in listing.parts:
        rows = part(range(len(listing.columns)))
        columns, count = [plain(column) for column in rows.columns], len(rows.columns[0])
        if labelled:
            labels.append(columns.pop(0))
        if not count or not columns:
            continue
        if len({column.type for column in columns}) > 1:
            columns = [column.cast(pa.float64()) for column in columns]
        cells = pa.concat_arrays(columns)
        values = numbers(
            cells, options.decimal, lambda at: rows.locate(at % count), "cell", options.min_value is not None
        )
        # People leave a cell empty for 0, and write NA where they do not know.
        places = np.flatnonzero((values != 0) & (listing.typed | ~is_blank(cells)))
        found.append((places % count + height, places // count, values[places]))
        height += count
    if not found:
        return Listing(listing.origin, listing.format, [], ())
    cells = tuple(np.concatenate(column) for column in zip(*found, strict=True))
    if not listing.named:
        parts = table_parts(cell_table(cells, 1, 1), listing.origin, "cell")
        return numbered_matrix(listing.origin, "matrix", (height, len(listing.columns)), parts, first=1)
    column_ids = text_ids(text_array(listing.columns[labelled:]))
    if labelled:
        row_ids = pa.concat_arrays(labels) if listing.typed else text_ids(pa.concat_arrays(labels))
    else:
        row_ids = column_ids if height == len(column_ids) else to_arrow(np.arange(1, height + 1))
    if is_blank(row_ids).any() or is_blank(column_ids).any():
        raise InputError(f"A row or a column of the matrix in {listing.origin} has no label. Label each.")
    matrix = labelled_matrix(listing.origin, "labelled matrix", row_ids, column_ids, cells, options)
    matrix.notes = listing.notes
    return matrix


def _unlabelled_rows(listing: Listing) -> bool:
    """Whether the first column holds cells, since it repeats numbers where labels would be distinct."""
    first = [row[0] for row in listing.sample]
    return bool(listing.columns[0]) and len(set(first)) < len(first) and all(map(_is_cell, first))


def _is_cell(text: str) -> bool:
    return bool(_BINARY.fullmatch(text)) or is_number(text) or is_unknown(text)


def _is_matrix(listing: Listing, options: ReadOptions) -> bool:
    header = listing.first_row[0] if listing.first_row else listing.columns
    sample, width = listing.sample[:50], len(header)
    told = (options.matrix, options.source, options.target, options.value, options.where, options.time)
    if any(option is not None for option in told) or listing.typed or width < 3 or not sample:
        return False
    distinct = {cell for row in sample for cell in row[1:]}
    if not all(map(_is_cell, distinct)):
        return False
    values = {cell for cell in distinct if not is_unknown(cell)}
    first = [row[0] for row in sample]
    binary = all(map(_BINARY.fullmatch, values))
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
    elif set(first) <= set(header[1:]) and len(set(first)) == len(first) >= min(width - 1, 50):
        return True
    elif usual_ends(header) or named_like(header, WEIGHTS) is not None:
        return False
    elif len(set(first)) < len(first):
        return binary and all(map(_BINARY.fullmatch, first))
    else:
        counting = first in ([str(row + start) for row in range(len(first))] for start in (0, 1))
        if binary or (not header[0] and not counting and not all(map(is_number, first))):
            return bool(binary and len(sample) > 1) or not header[0]
        zeros = sum(cell in ("0", "0.0", "") for row in sample for cell in row[1:])
        unclear = 4 * zeros > len(sample) * (width - 1) or width > 10
    if unclear:
        raise InputError(
            f"{listing.origin} could be a matrix or a list of edges. Pass --matrix or --no-matrix."
        )
    return False
