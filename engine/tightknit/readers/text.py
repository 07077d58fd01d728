"""A stream as UTF-8 text, in blocks of whole lines."""

import codecs
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tightknit.errors import InputError
from tightknit.readers import limits
from tightknit.readers.inputs import Stream

BLOCK_BYTES = 1 << 22


class Block(NamedTuple):
    content: bytes
    """Lines that end in a line feed, whatever they ended in."""
    line: int
    """The number of the first."""


def chunks(stream: Stream, encoding: str | None) -> Iterator[bytes]:
    """The stream in UTF-8, cut anywhere."""
    raw = iter(lambda: stream.read(BLOCK_BYTES), b"")
    if encoding is None:
        yield from raw
        return
    try:
        "".encode(encoding)
        yield from (text.encode() for text in codecs.iterdecode(raw, encoding))
    except LookupError:
        raise InputError(f"--encoding: '{encoding}' is unknown. Give one like cp1252 or utf-16.") from None
    except UnicodeError:
        raise InputError(f"{stream.name} is not {encoding} text. Give its real --encoding.") from None


def blocks(stream: Stream, encoding: str | None, long_lines: bool = False) -> Iterator[Block]:
    line, rest = 1, b""
    for chunk in chunks(stream, encoding):
        content = rest + chunk
        if line == 1:
            content = content.removeprefix(codecs.BOM_UTF8)
        if b"\0" in chunk:
            raise not_text(stream.name, line + content[: content.index(b"\0")].count(b"\n"))
        # A last CR may be half of a CR LF.
        end = max(content.rfind(b"\n"), content.rfind(b"\r", 0, -1)) + 1
        if long_lines and not end:
            end = content.rfind(b" ") + 1
        content, rest = _line_feeds(content[:end]), content[end:]
        if max(len(rest), content.find(b"\n")) > limits.LINE_BYTES:
            raise InputError(
                f"{stream.name}, line {line:,} is longer than the limit of {limits.LINE_BYTES >> 20} MB. "
                "Check that it is a graph file, and its --format."
            )
        if content:
            yield Block(content, line)
            line += count_lines(content)
    if rest:
        yield Block(_line_feeds(rest.removesuffix(b"\r")) + b"\n", line)


def lines(stream: Stream, encoding: str | None) -> Iterator[tuple[int, str]]:
    for block in blocks(stream, encoding):
        yield from enumerate(decode(block, stream.name).split("\n")[:-1], block.line)


def decode(block: Block, origin: str) -> str:
    try:
        return block.content.decode()
    except UnicodeDecodeError as error:
        raise not_text(origin, block.line + block.content[: error.start].count(b"\n")) from None


def not_text(origin: str, line: int) -> InputError:
    return InputError(
        f"{origin}, line {line:,} is not UTF-8 text. Save the file as UTF-8. For edges and --nodes you "
        "can also give the --encoding, such as cp1252 or utf-16. If it is an archive, unpack it."
    )


def count_lines(content: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n")))


def _line_feeds(content: bytes) -> bytes:
    if b"\r" not in content:
        return content
    return content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
