"""Delimited text, as SNAP, KONECT, Network Repository, databases and spreadsheets write it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

import pyarrow as pa

from tightknit.readers import limits
from tightknit.readers.dialect import SEPARATORS, Dialect, find_dialect, flatten_attributes
from tightknit.readers.layout import Layout, find_layout
from tightknit.readers.listing import Listing, table_parts
from tightknit.readers.options import ReadOptions
from tightknit.readers.text import Block, count_lines, decode
from tightknit.readers.text_rows import Grammar
from tightknit.storage.columns import text_array
from tightknit.wording import counted

_HEAD_BYTES = 1 << 18
_HEAD_LINES = 30
_KONECT = re.compile(r"%\s*(sym|asym|bip)\s+([a-z]+)\s*$", re.IGNORECASE)
_KONECT_KINDS = {"sym": "undirected", "asym": "directed", "bip": "bipartite"}


def read_delimited(
    blocks: Iterator[Block], origin: str, options: ReadOptions, earlier: Listing | None = None
) -> Listing:
    """`earlier` is the first file of the same input."""
    head = _head(blocks)
    cut = len(head)
    if cut > _HEAD_BYTES and head.count(b"\n", 0, _HEAD_BYTES) > _HEAD_LINES:
        cut = head.rindex(b"\n", 0, _HEAD_BYTES) + 1
    lines = decode(Block(head[:cut], 1), origin).split("\n")[:-1]
    konect = _KONECT.match(lines[0]) if lines else None
    if konect:
        options = options.model_copy(update={"header": False, "comments": True})
    dialect = find_dialect(lines, options.separator, options.quotes)
    if dialect.attributes:
        lines = [flatten_attributes(line) for line in lines]
    layout = find_layout(lines, dialect, options, origin, whole=len(head) < _HEAD_BYTES)
    if earlier is not None:
        layout = _like(earlier, layout, lines, dialect, options, origin)
    ragged = konect is not None
    width = max(map(len, layout.sample)) if ragged and layout.sample else len(layout.columns)
    grammar = Grammar(origin, dialect, width, layout.header, options.comments, ragged)
    body = Block(head.split(b"\n", layout.start - 1)[-1], layout.start)
    parts = (partial(grammar.load, block) for block in _whole_rows(chain([body], blocks), dialect))
    name = f"{SEPARATORS.get(dialect.separator, repr(dialect.separator))}-separated"
    listing = Listing(
        origin, name, (layout.columns + [""] * width)[:width], parts if width else (), layout.sample
    )
    if layout.titles:
        listing.notes.append(f"skipped {counted(layout.titles, 'title line')}")
    if layout.doubtful:
        row = pa.table([text_array([cell]) for cell in layout.doubtful], layout.doubtful)
        listing.first_row = layout.doubtful, next(iter(table_parts(row, origin)))
    if dialect.attributes and width == 3:
        listing.format, listing.weight = "networkx edge list", 2
    if konect:
        listing.format, listing.fixed = "KONECT", True
        listing.kind = _KONECT_KINDS[konect[1].lower()]  # type: ignore[assignment]
        listing.columns = ["source", "target", "weight", "time", *[""] * width][:width]
        if konect[2].lower() == "unweighted" and width > 2:
            listing.columns[2] = "multiplicity"
    return listing


def _head(blocks: Iterator[Block]) -> bytes:
    head = b""
    for block in blocks:
        head += block.content
        if len(head) >= _HEAD_BYTES:
            break
    return head


def _like(
    earlier: Listing, layout: Layout, lines: list[str], dialect: Dialect, options: ReadOptions, origin: str
) -> Layout:
    """A later part has the first part's header, or none."""
    if any(layout.columns) or (earlier.first_row and earlier.first_row[0] == layout.doubtful):
        if options.header and sorted(layout.columns) != sorted(earlier.columns):
            layout = replace(layout, doubtful=layout.columns)
        else:
            return layout
    if layout.doubtful:
        layout = find_layout(
            lines, dialect, options.model_copy(update={"header": False}), origin, whole=False
        )
    return replace(layout, columns=earlier.columns) if len(layout.columns) == len(earlier.columns) else layout


def _whole_rows(blocks: Iterator[Block], dialect: Dialect) -> Iterator[Block]:
    """Move the start of a row to the next block, where a quoted cell runs on into it."""
    rest = Block(b"", 0)
    for block in blocks:
        if rest.content:
            block = Block(rest.content + block.content, rest.line)
        content, end = block.content, len(block.content)
        if dialect.spans_lines and b'"' in content and content.count(b'"') % 2:
            end = _last_row_end(content, dialect.separator.encode())
            end = end if len(content) - end <= limits.LINE_BYTES else len(content)
        rest = Block(content[end:], block.line + (count_lines(content[:end]) if end < len(content) else 0))
        if end:
            yield Block(content[:end], block.line)
    if rest.content:
        yield rest


def _last_row_end(content: bytes, separator: bytes) -> int:
    mark = re.escape(separator)
    cell = rb'(?: *+"(?:[^"]++|"")*+"|(?! *"))[^\n' + mark + rb"]*+"
    rows = re.match(rb"(?:[#%][^\n]*+\n|" + cell + b"(?:" + mark + cell + rb")*+\n)*+", content)
    return rows.end() if rows else 0
