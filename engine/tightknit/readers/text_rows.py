"""A block of delimited text as columns: by Arrow where the block is regular, and otherwise line by line."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tightknit.errors import InputError
from tightknit.readers.dialect import SPACE, Dialect, flatten_attributes, is_comment
from tightknit.readers.layout import comment_or_edge, is_like_edge
from tightknit.readers.listing import Rows
from tightknit.readers.text import Block, count_lines, decode
from tightknit.readers.values import is_blank
from tightknit.storage.columns import text_array, text_buffers

_CELLS_LEFT_OUT = 100


@dataclass(frozen=True)
class Grammar:
    """All that it takes to read a file's rows."""

    origin: str
    dialect: Dialect
    width: int
    header: list[str]
    comments: bool | None
    ragged: bool = False
    """Whether a row may leave out cells at its end."""

    def load(self, block: Block, positions: Sequence[int]) -> Rows:
        if self.dialect.attributes:
            block = Block(flatten_attributes(decode(block, self.origin)).encode(), block.line)
        columns = self._regular(block, positions)
        if columns is None:
            rows = [[cells[place] for place in positions] for _, cells in self.rows(block)]
            columns = [_trimmed(text_array(row[place] for row in rows)) for place in range(len(positions))]
        return Rows(
            columns, lambda row: f"{self.origin}, line {next(islice(self.rows(block), row, None))[0]:,}"
        )

    def rows(self, block: Block) -> Iterator[tuple[int, list[str]]]:
        lines = decode(block, self.origin).split("\n")
        for line, cells in self.dialect.records(lines, block.line, self.origin):
            if cells[0].removeprefix("\ufeff") in self.header[:1] and cells[1:] == self.header[1:]:
                continue
            if self.comments is not False and is_comment(lines[line - block.line]):
                if self.comments is None and is_like_edge(cells, self.width):
                    raise comment_or_edge(self.origin, line)
                continue
            yield line, cells if len(cells) == self.width else self._fitted(cells, line)

    def _fitted(self, cells: list[str], line: int) -> list[str]:
        # Without separators to count, nothing tells which cell a short row lacks.
        unclear = self.dialect.separator == SPACE and not self.ragged and 1 < len(cells) < self.width
        if unclear or self.width - len(cells) > _CELLS_LEFT_OUT or any(cells[self.width :]):
            raise InputError(
                f"{self.origin}, line {line:,} has {len(cells)} cells where the table has {self.width}. Put "
                "quotes around cells that hold the separator, check --separator, or correct the line."
            )
        return (cells + [""] * self.width)[: self.width]

    def _regular(self, block: Block, positions: Sequence[int]) -> list[pa.Array] | None:
        content, separator = block.content, self.dialect.separator
        quoted = self.dialect.quotes and b'"' in content
        if not content.isascii() and "\ufeff" in decode(block, self.origin):
            return None
        if separator == "::" and not quoted and b"\x1f" not in content:
            content, separator = content.replace(b"::", b"\x1f"), "\x1f"
        if separator == SPACE and b"\t" in content:
            content = content.replace(b"\t", b" ")
        if len(separator) > 1 or (quoted and separator == SPACE) or self._has_oddities(content, quoted):
            return None
        # Arrow takes a stray space for an empty cell, which shows only in the columns that it loads.
        tidy = separator != SPACE or len(set(positions)) == self.width
        columns = self._parse(content, separator, positions) if tidy else None
        if separator == SPACE and (columns is None or any(is_blank(column).any() for column in columns)):
            content = _single_spaces(content)
            columns = self._parse(content, separator, positions)
        if columns is None or np.logical_and.reduce([is_blank(column) for column in columns]).any():
            return None
        for place, column in zip(positions[:1], columns, strict=False):
            if (
                place < len(self.header)
                and pc.any(pc.equal(column, text_array(self.header[place : place + 1])[0])).as_py()
            ):
                return None
        # An open quote swallows the lines after it.
        return (
            None
            if quoted and (len(columns[0]) != count_lines(content) or self._ends_open(content))
            else columns
        )

    def _ends_open(self, content: bytes) -> bool:
        return self.dialect.ends_in_quotes(content[content.rfind(b"\n", 0, -1) + 1 : -1].decode())

    def _has_oddities(self, content: bytes, quoted: bool) -> bool:
        """Whether the block has comments, or quotes after a space, which Arrow reads in another way."""
        separator, patterns = self.dialect.separator.encode(), []
        if b"#" in content or b"%" in content:
            patterns += [rb"\n[ \t]*+[#%]"] * (self.comments is not False) + [rb" #[ \n]"] * (
                separator == b" "
            )
        if quoted and b' "' in content:
            patterns += [rb'\n ++"', re.escape(separator) + rb' ++"']
        return any(re.search(pattern, b"\n" + content) for pattern in patterns)

    def _parse(self, content: bytes, separator: str, positions: Sequence[int]) -> list[pa.Array] | None:
        names = [str(place) for place in range(self.width)]
        wanted = [names[place] for place in dict.fromkeys(positions)]
        try:
            table = pa.csv.read_csv(
                pa.BufferReader(content),
                pa.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
                pa.csv.ParseOptions(delimiter=separator, quote_char='"' if self.dialect.quotes else False),
                pa.csv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(wanted, pa.large_string()),
                    include_columns=wanted,
                ),
            )
        except pa.ArrowInvalid:
            return None
        columns = [table[names[place]] for place in positions]
        return [
            _trimmed(each.chunk(0) if each.num_chunks == 1 else each.combine_chunks()) for each in columns
        ]


def _trimmed(column: pa.Array) -> pa.Array:
    content = text_buffers(column)[1]
    spaced = len(content) and (content.min() <= ord(" ") or content.max() > 127)
    return pc.utf8_trim_whitespace(column) if spaced else column


def _single_spaces(content: bytes) -> bytes:
    """Leave one space between cells, and none at the ends of lines."""
    text = np.frombuffer(content, np.uint8)
    space = text == ord(" ")
    text = text[~(space & np.concatenate([[True], (space | (text == ord("\n")))[:-1]]))]
    trailing = (text == ord(" ")) & np.concatenate([text[1:] == ord("\n"), [True]])
    return bytes(text[~trailing].data)
