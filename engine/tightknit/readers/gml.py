"""GML. networkx refuses files without labels or with repeated edges, which are common, so this reads it."""

import html
import re
from collections.abc import Iterator

from tightknit.errors import InputError
from tightknit.readers import limits
from tightknit.readers.inputs import Stream
from tightknit.readers.listing import Listing
from tightknit.readers.options import ReadOptions
from tightknit.readers.records import Records
from tightknit.readers.text import blocks, decode

_TOKEN = re.compile(r'"[^"]*"?|[\[\]]|#[^\n]*|[^\s\[\]"]+')
_ENTITY = re.compile(r"&#?\w{1,10};")


def read_gml(stream: Stream, options: ReadOptions) -> Listing:
    records = Records(stream.name, "GML", options)
    path: list[str] = []
    item: dict[str, str] = {}
    key, graphs = None, 0
    for token in _tokens(stream, options.encoding):
        if key is None:
            if token == "]" and path:
                closed = path.pop()
                if path == ["graph"]:
                    _add(records, closed, item)
            elif token[0] in '[]"':
                raise _malformed(stream.name, f"{token[:20]} stands where a key belongs")
            else:
                key = token.lower() if len(path) < 2 else token
            continue
        if token == "[":
            path.append(key)
            graphs += path == ["graph"]
            item = {} if len(path) == 2 else item
            if len(path) > limits.NESTING:
                raise limits.too_deep(stream.name)
        elif token == "]":
            raise _malformed(stream.name, f"'{key[:20]}' has no value")
        elif len(path) == 2:
            item[key] = token if token[0] != '"' else _unquote(token)
        elif path == ["graph"] and key == "directed":
            records.directed = token.strip('"').lower() in ("1", "true")
        key = None
    if path or key:
        raise InputError(f"{stream.name} is truncated: a bracket does not close. Download or copy it again.")
    if graphs != 1:
        raise InputError(f"{stream.name} holds {graphs} graphs. Give a GML file with exactly one.")
    return records.from_text(labels_are_ids=True)


def _tokens(stream: Stream, encoding: str | None) -> Iterator[str]:
    rest = ""
    for block in blocks(stream, encoding, long_lines=True):
        tokens = _TOKEN.findall(rest + decode(block, stream.name))
        is_open = tokens and tokens[-1][0] == '"' and tokens[-1].count('"') == 1
        rest = tokens.pop() if is_open else ""
        if len(rest) > limits.LINE_BYTES:
            break
        yield from (token for token in tokens if token[0] != "#")
    if rest:
        raise _malformed(stream.name, "a quote does not close")


def _add(records: Records, what: str, item: dict[str, str]) -> None:
    try:
        if what == "node":
            attributes, number = records.of_nodes, len(records.nodes)
            records.nodes.append(item.pop("id"))
        elif what == "edge":
            attributes, number = records.of_edges, len(records.sources)
            records.sources.append(item.pop("source"))
            records.targets.append(item.pop("target"))
        else:
            return
    except KeyError as error:
        raise _malformed(records.origin, f"{what} {number + 1:,} has no {error.args[0]}") from None
    for name, value in item.items():
        attributes.set(number, name, value)


def _unquote(token: str) -> str:
    return _ENTITY.sub(lambda found: html.unescape(found[0]), token[1:-1]) if "&" in token else token[1:-1]


def _malformed(origin: str, cause: str) -> InputError:
    return InputError(f"{origin} is not valid GML: {cause}. Correct it, or export the graph again.")
