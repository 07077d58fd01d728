"""Matrix Market, also as Network Repository writes it: with one % in the banner, or without a size line."""

import io
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa

from tightknit.arrays import Floats
from tightknit.errors import InputError
from tightknit.readers import limits
from tightknit.readers.dialect import SPACE, Dialect
from tightknit.readers.inputs import Stream
from tightknit.readers.listing import Listing, Rows, table_parts
from tightknit.readers.matrices import CELL_COLUMNS, cell_table, dense_cells, numbered_matrix
from tightknit.readers.options import ReadOptions
from tightknit.readers.text import Block, blocks
from tightknit.readers.text_rows import Grammar
from tightknit.readers.values import canonical_integers, is_blank, matches, numbers
from tightknit.storage.columns import to_arrow, to_numpy

_FORMAT = "Matrix Market"
_REMARKS = re.compile(rb"(?:[ \t]*+(?:%[^\n]*+)?\n)*+")
_FIRST_ROWS = re.compile(rb"([^\n]*)\n" + _REMARKS.pattern + rb"([^\n]*)")
_NO_LIMIT = 2**62


def read_market(stream: Stream, options: ReadOptions) -> Listing:
    origin, rest = stream.name, blocks(stream, options.encoding)
    head = next(rest, Block(b"", 1)).content
    banner = head[:200].partition(b"\n")[0].lower().split() if b"matrixmarket" in head[:30].lower() else []
    start = len(_REMARKS.match(head)[0])  # type: ignore[index]
    found = _FIRST_ROWS.match(head, start)
    if not found:
        return Listing(origin, _FORMAT, [], ())
    first, second = found[1].split(), found[2].split()
    sizes = [int(word) for word in first if word.isdigit() and len(word) < 40]
    if len(sizes) != len(first) or len(sizes) not in (2, 3):
        raise InputError(f"{origin} has no size line such as '5 5 8'. Correct it, or pass --format text.")
    if b"array" in banner:
        listing = _dense(origin, banner, head[start:], rest, sizes)
    else:
        sized = len(sizes) == 3
        start = found.end(1) + 1 if sized else start
        width = min(4, max(2, len(second if sized else first)))
        valued = width > 2 and b"pattern" not in banner
        grammar = Grammar(origin, Dialect(SPACE, quotes=False), width, [], comments=True)
        shape = (sizes[0], sizes[1]) if sized else (_NO_LIMIT, _NO_LIMIT)
        body = chain([Block(head[start:], 1 + head.count(b"\n", 0, start))], rest)
        parts = (partial(_load, grammar, block, shape, valued) for block in body)
        if sized:
            limits.check_claim(origin, shape[0] if shape[0] == shape[1] else sum(shape), stream.source.size)
        listing = numbered_matrix(origin, _FORMAT, shape if sized else (0, 0), parts, first=1)
        listing.rows, listing.weight = sizes[2] if sized else None, 2 if valued else None
        if not sized:
            listing.nodes, listing.notes = (), ["it has no size line, so the first row is an edge"]
    if {b"symmetric", b"skew-symmetric", b"hermitian"} & set(banner):
        if listing.kind == "bipartite":
            raise InputError(f"{origin} says that it is symmetric, and is not square. Correct its header.")
        listing.kind = "undirected"
    return listing


def _load(
    grammar: Grammar, block: Block, shape: tuple[int, int], valued: bool, positions: Sequence[int]
) -> Rows:
    cells, locate = grammar.load(block, range(grammar.width))
    columns = []
    for side, size in enumerate(shape):
        ids = canonical_integers(cells[side]) if len(cells[side]) else cells[side].cast(pa.int64())
        if ids is None:
            wrong = ~matches(cells[side], "^[1-9][0-9]{0,17}$")
        else:
            wrong = (to_numpy(ids) < (size != _NO_LIMIT)) | (to_numpy(ids) > size)
        if wrong.any():
            raise InputError(
                f"{locate(int(wrong.argmax()))} names no {CELL_COLUMNS[side]} of the matrix, which counts "
                "from 1 to the size in its header. Correct the line or the header."
            )
        columns.append(ids)
    values: Floats = np.ones(len(cells[0]))
    if valued:
        if (blank := is_blank(cells[2])).any():
            raise InputError(f"{locate(int(blank.argmax()))} has no value. Correct the line.")
        values = numbers(cells[2], "point", locate, "value")
        values = np.hypot(values, numbers(cells[3], "point", locate, "value")) if len(cells) > 3 else values
    columns.append(to_arrow(values))
    return Rows([columns[place] for place in positions], locate)


def _dense(origin: str, banner: list[bytes], head: bytes, rest: Iterator[Block], sizes: list[int]) -> Listing:
    from scipy.io import mmread

    content = b"".join([head, *(block.content for block in rest)])
    if not sizes[0] * sizes[1] or sizes[0] * sizes[1] > 2 * len(content):
        raise InputError(
            f"{origin} cannot hold the {sizes[0]:,} × {sizes[1]:,} cells that it claims. Copy it again."
        )
    if sizes[0] != sizes[1] and b"general" not in banner:
        raise InputError(f"{origin} says that it is symmetric, and is not square. Correct its header.")
    try:
        matrix = mmread(io.BytesIO(b"%%MatrixMarket " + b" ".join(banner[-4:]) + b"\n" + content))
    except (ValueError, OverflowError) as error:
        raise InputError(f"{origin} is not valid Matrix Market ({error}). Correct it.") from None
    cells = dense_cells(matrix if b"general" in banner else np.tril(matrix), origin)
    return numbered_matrix(
        origin, _FORMAT, matrix.shape, table_parts(cell_table(cells, 1, 1), origin, "cell"), first=1
    )
