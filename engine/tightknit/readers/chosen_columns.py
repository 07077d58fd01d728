"""Read a few columns of a small table whole, from files or from a Python object."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tightknit.errors import InputError
from tightknit.graph.names import as_text
from tightknit.readers.formats import file_listings, names_files
from tightknit.readers.headers import is_header
from tightknit.readers.listing import Listing
from tightknit.readers.options import ReadOptions
from tightknit.readers.pieces import cast_ids, common_type
from tightknit.readers.python_tables import table_listing
from tightknit.readers.values import is_blank, matches, numbers, plain, text_ids, typed_ids
from tightknit.storage.cells import unescape_cells
from tightknit.storage.columns import text_array, to_arrow

_SIDES = {"row": "rows?|sources?", "column": "col(umn)?s?|targets?", "node": "nodes?|"}
Chooser = Callable[[Listing], dict[str, int]]


def read_columns(
    source: Any, choose: Chooser, required: Sequence[str], options: ReadOptions | None = None
) -> pa.Table:
    """Some columns of a table, under new names. Rows may not leave the `required` ones empty."""
    files = read_each(source, choose, required, options)
    first = files[0][1]
    for listing, table in files:
        if set(table.column_names) != set(first.column_names):
            raise InputError(f"{listing.origin} does not have the columns of the files before it.")
    columns = {}
    for name in first.column_names:
        column = _joined([chunk for _, table in files for chunk in table[name].chunks])
        as_it_is = files[-1][0].typed or name in ("side", "strength")
        columns[name] = column if as_it_is else text_ids(column, escaped=False)
    return pa.table(columns)


def read_each(
    source: Any, choose: Chooser, required: Sequence[str], options: ReadOptions | None = None
) -> list[tuple[Listing, pa.Table]]:
    """The chosen columns of each file that has rows, with the cells of text files still as text."""
    listings = (
        file_listings(source, options or ReadOptions()) if names_files(source) else [table_listing(source)]
    )
    files, origin = [], "the table"
    for listing in listings:
        origin = listing.origin
        columns = _read_listing(listing, choose, required) if listing.columns else {}
        if any(map(len, columns.get(required[0], ()))):
            files.append((listing, pa.table({name: _joined(chunks) for name, chunks in columns.items()})))
    if not files:
        raise InputError(f"{origin} has no rows. Give a table with the columns {' and '.join(required)}.")
    return files


def _joined(chunks: list[pa.Array]) -> pa.Array:
    kind = common_type({chunk.type for chunk in chunks})
    return pa.concat_arrays([cast_ids(chunk, kind) for chunk in chunks])


def _read_listing(listing: Listing, choose: Chooser, required: Sequence[str]) -> dict[str, list[pa.Array]]:
    parts = list(listing.parts)
    if listing.first_row:
        cells, part = listing.first_row
        first_two = list(range(min(2, len(cells))))
        seen = [column for each in parts for column in each(first_two).columns]
        recurring = pc.is_in(text_array(cells[:2]), pa.chunked_array(seen, pa.large_string())).to_pylist()
        cure = f"Put a header above it that names the columns: {', '.join(required)}."
        if is_header(cells[:2], recurring, listing.sample, listing.origin, cure):
            listing.columns = cells
        else:
            parts.insert(0, part)
    chosen = choose(listing)
    columns: dict[str, list[pa.Array]] = {name: [] for name in chosen}
    for part in parts:
        rows = part(list(chosen.values()))
        for name, cells in zip(chosen, map(plain, rows.columns), strict=True):
            if name == "strength":
                cells = to_arrow(np.nan_to_num(numbers(cells, None, rows.locate, name), nan=1.0))
            elif name == "side":
                cells = _sides(cells, rows.locate)
            else:
                cells = typed_ids(cells, rows.locate) if listing.typed else unescape_cells(cells)
            if name in required and (blank := is_blank(cells)).any():
                raise InputError(
                    f"{rows.locate(int(blank.argmax()))} has no {name}. Fill it in, or remove the row."
                )
            columns[name].append(cells)
    return columns


def _sides(cells: pa.Array, locate: Callable[[int], str]) -> pa.Array:
    text = as_text(cells)
    fits = np.array([matches(text, rf"(?i)^\s*({pattern})\s*$") for pattern in _SIDES.values()])
    fits[-1] |= is_blank(text)
    if not fits.any(axis=0).all():
        row = int(fits.any(axis=0).argmin())
        raise InputError(f"{locate(row)} has the side '{text[row]}'. Write row, column or node.")
    return text_array(_SIDES).take(to_arrow(fits.argmax(axis=0)))
