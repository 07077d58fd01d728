"""METIS: a line of counts, and then each node's neighbours on a line of its own."""

import re
from array import array

import numpy as np

from tightknit.errors import InputError
from tightknit.keys import pack
from tightknit.readers import limits
from tightknit.readers.inputs import Stream
from tightknit.readers.listing import Listing, table_parts
from tightknit.readers.matrices import cell_table, numbered_matrix
from tightknit.readers.options import ReadOptions
from tightknit.readers.text import lines

_HEADER = re.compile(r"\s*([0-9]{1,30})\s+([0-9]{1,30})(?:\s+([01]{1,3})(?:\s+([0-9]{1,5}))?)?\s*")


def read_metis(stream: Stream, options: ReadOptions) -> Listing:
    origin = stream.name
    rows = (
        (number, line)
        for number, line in lines(stream, options.encoding)
        if not line.lstrip().startswith("%")
    )
    header = _HEADER.fullmatch(next((line for _, line in rows if line.strip()), ""))
    if not header:
        raise _malformed(origin, "it does not start with the numbers of nodes and edges")
    nodes, edges = int(header[1]), int(header[2])
    limits.check_claim(origin, nodes, stream.source.size)
    has_size, has_node_weights, weighted = map(int, (header[3] or "").zfill(3))
    skipped = has_size + has_node_weights * int(header[4] or 1)

    degrees, neighbours, weights = array("q"), array("q"), array("d")
    for number, line in rows:
        words = line.split()[skipped:]
        if len(degrees) == nodes:
            if line.strip():
                raise _malformed(origin, f"line {number:,} comes after the last of its {nodes:,} nodes")
            continue
        try:
            neighbours.extend(map(int, words[:: 1 + weighted]))
            weights.extend(map(float, words[1::2] if weighted else ()))
        except (ValueError, OverflowError):
            raise _malformed(origin, f"line {number:,} holds more than the numbers of nodes") from None
        if weighted and len(words) % 2:
            raise _malformed(origin, f"a neighbour on line {number:,} has no weight")
        degrees.append(len(words) >> weighted)

    sources, targets = np.repeat(np.arange(1, len(degrees) + 1), degrees), np.asarray(neighbours)
    if len(targets) and not 1 <= targets.min() <= targets.max() <= nodes:
        raise _malformed(origin, f"it names neighbours outside 1 to {nodes:,}")
    once = sources <= targets
    if edges not in (len(targets) // 2, once.sum()):
        raise _malformed(
            origin, f"it claims {edges:,} edges and lists {len(targets) // 2:,}, so it may be truncated"
        )
    if not np.array_equal(np.sort(pack(sources, targets)), np.sort(pack(targets, sources))):
        raise _malformed(
            origin, "some edges are listed at one end only, so it is truncated or has lost its empty lines"
        )
    values = np.asarray(weights)[once] if weighted else np.ones(once.sum(), np.float32)
    parts = table_parts(cell_table((sources[once], targets[once], values)), origin, "edge")
    listing = numbered_matrix(origin, "METIS", (nodes, nodes), parts, first=1)
    listing.kind, listing.weight = "undirected", 2 if weighted else None
    return listing


def _malformed(origin: str, cause: str) -> InputError:
    return InputError(
        f"{origin} is not valid METIS: {cause}. Correct it, or pass --format text for an edge list."
    )
