"""Pajek: one or two modes, with edges as pairs, as lists or as a matrix."""

import re
from array import array

import numpy as np
import pyarrow as pa

from tightknit.errors import InputError
from tightknit.graph.names import Names
from tightknit.readers import limits
from tightknit.readers.inputs import Stream
from tightknit.readers.listing import Listing
from tightknit.readers.matrices import square_kind
from tightknit.readers.options import ReadOptions
from tightknit.readers.records import Records, named_by_labels
from tightknit.readers.text import lines
from tightknit.readers.values import is_number
from tightknit.storage.columns import text_array, to_arrow

_VERTEX = re.compile(r'\s*(\d+)(?:\s+(?:"(.*?)"(?!\S)|(\S+)).*)?\s*')
_LINKS = ("*edges", "*arcs", "*edgeslist", "*arcslist", "*matrix")
# A project file goes on with tables about the nodes.
_ABOUT_NODES = ("*partition", "*vector", "*permutation", "*cluster", "*hierarchy")


class _Network:
    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.nodes, self.rows = -1, 0
        """`rows` counts the first mode's nodes, in a network of two."""
        self.labels: dict[int, str] = {}
        self.sources, self.targets, self.weights, self.one_way = (
            array("q"),
            array("q"),
            array("d"),
            array("b"),
        )
        self.sections: set[str] = set()
        self.section, self.cells = "", 0

    def wrong(self, cause: str) -> InputError:
        return InputError(
            f"{self.stream.name} is not valid Pajek: {cause}. Correct it, or export the network again."
        )

    @property
    def shape(self) -> tuple[int, int]:
        return (self.rows, self.nodes - self.rows) if self.rows else (self.nodes, self.nodes)

    def open(self, words: list[str]) -> None:
        self.close()
        name = words[0].lower()
        if name == "*vertices" and self.section in _ABOUT_NODES:
            return
        if name == "*vertices":
            if self.nodes >= 0:
                raise self.wrong("it holds several networks")
            self.nodes, self.rows = int(words[1]), int(words[2]) if words[2:] else 0
            limits.check_claim(self.stream.name, self.nodes, self.stream.source.size)
            if not 0 <= self.rows <= self.nodes:
                raise ValueError
            self.rows *= self.rows < self.nodes
        elif name not in ("*network", *_ABOUT_NODES, *(_LINKS if self.nodes >= 0 else ())):
            raise self.wrong(f"{name[:20]} is unknown, or comes before *Vertices")
        self.section, self.cells = name, 0

    def close(self) -> None:
        if self.section == "*matrix" and self.cells != self.shape[0] * self.shape[1]:
            raise self.wrong(
                f"its matrix has {self.cells:,} cells, and not {self.shape[0]:,} × {self.shape[1]:,}"
            )

    def add(self, line: str, words: list[str]) -> None:
        section = self.section
        if section in ("*edges", "*arcs"):
            weighted = len(words) > 2 and (words[2] == "1" or is_number(words[2]))
            self.link(int(words[0]), int(words[1]), float(words[2].replace(",", ".")) if weighted else 1.0)
        elif section in ("*edgeslist", "*arcslist"):
            for word in words[1:]:
                self.link(abs(int(words[0])), abs(int(word)), 1.0)
        elif section == "*matrix":
            for cell, word in enumerate(words, self.cells):
                if word != "0" and (value := float(word)):
                    row, column = divmod(cell, self.shape[1])
                    self.link(row + 1, self.rows + column + 1, value)
            self.cells += len(words)
        elif section == "*vertices":
            found = _VERTEX.fullmatch(line)
            if not found or not 1 <= int(found[1]) <= self.nodes:
                raise ValueError
            self.labels[int(found[1])] = found[2] or found[3]
        elif section not in _ABOUT_NODES:
            raise ValueError

    def link(self, source: int, target: int, weight: float) -> None:
        if not (1 <= source <= self.nodes and 1 <= target <= self.nodes):
            raise ValueError
        self.sources.append(source - 1)
        self.targets.append(target - 1)
        self.weights.append(weight)
        self.one_way.append("edges" not in self.section)
        self.sections.add(self.section)


def read_pajek(stream: Stream, options: ReadOptions) -> Listing:
    network = _Network(stream)
    for number, line in lines(stream, options.encoding):
        words = line.split()
        try:
            if words and words[0][0] == "*":
                network.open(words)
            elif words and words[0][0] != "%":
                network.add(line, words)
        except InputError:
            raise
        except (ValueError, IndexError, ZeroDivisionError):
            raise network.wrong(
                f"line {number:,} is malformed, or names a node that *Vertices does not count"
            ) from None
    network.close()
    if network.nodes < 0:
        raise network.wrong("it has no *Vertices line")
    return _listing(network, options)


def _listing(network: _Network, options: ReadOptions) -> Listing:
    one_way, count = np.asarray(network.one_way, bool), network.nodes
    records = Records(network.stream.name, "Pajek", options, directed=bool(one_way.any()))
    records.exceptions = np.flatnonzero(one_way != records.directed).tolist()
    labels = text_array(map(network.labels.get, range(1, count + 1))) if network.labels else None
    nodes = named_by_labels(Names(to_arrow(np.arange(1, count + 1)), labels))
    sources, targets, weights = map(np.asarray, (network.sources, network.targets, network.weights))
    is_column = np.arange(count) >= network.rows if network.rows else None
    if is_column is not None and (is_column[sources] == is_column[targets]).any():
        if options.kind in (None, "bipartite"):
            raise InputError(
                f"{records.origin} has two modes, and an edge within one. Correct it, or pass --kind "
                "undirected."
            )
        is_column = None
    more: dict[str, pa.Array] = (
        {"weight": to_arrow(weights)}
        if (weights != 1).any() or options.min_value is not None or options.value
        else {}
    )
    listing = records.listing(nodes, sources, targets, is_column, more)
    if network.sections == {"*matrix"} and listing.kind == "directed":
        listing.kind = square_kind(targets - sources)
    return listing
