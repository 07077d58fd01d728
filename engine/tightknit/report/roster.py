"""A result's members in the order in which they are shown, and the part of them that fits on a page."""

import re
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from markupsafe import Markup

from tightknit.arrays import Ints
from tightknit.graph.names import as_text
from tightknit.report.markup import clipped, names, tag
from tightknit.report.payload import as_json, rounded
from tightknit.results.family import strongest
from tightknit.results.members import member_vertices
from tightknit.results.record import Record
from tightknit.storage.columns import equals, to_arrow, to_numpy
from tightknit.wording import counted

MAX_GROUPS = 1000
MAX_MEMBERS = 40_000
MAX_BYTES = 2_000_000
NAME_CHARACTERS = 200

_FIGURES = ("strength", "confidence", "edges", "expected_edges")
# A word whose plural takes just an s, perhaps followed by "id".
_NOUN = re.compile(r"(?!from|src|dst|left|right)([a-z]{2,18}[^\W\d_hsxyz])(?:[ _-](?:id|name))?")


class Roster:
    """Groups go by their place in the ranking. Members come by group, by side, and strongest first."""

    def __init__(self, record: Record) -> None:
        self.graph = graph = record.graph
        self.groups: pa.Table = record.findings.tables["groups"].sort_by("rank")
        self.ids: Ints = to_numpy(self.groups["group"])
        self.sides = len(graph.side_names)
        self._members = members = record.findings.tables["members"]
        vertices = member_vertices(graph, members)
        slots = self.places(to_numpy(members["group"])) * self.sides + graph.locate(vertices)[0]
        strength = to_numpy(members["strength"])
        self._order = np.lexsort((-graph.adjacency.degrees[vertices], -strength, slots))
        self.vertices, self.strength = vertices[self._order], strength[self._order]
        self.owners = slots[self._order] // self.sides
        self.sizes = np.bincount(slots, minlength=len(self.ids) * self.sides).reshape(-1, self.sides)
        self._starts = np.cumsum(self.sizes).reshape(-1, self.sides) - self.sizes
        self.shown = min(len(self.ids), MAX_GROUPS)
        self.new: set[int] = set()
        if (changes := record.findings.tables.get("changes")) is not None:
            self.new = set(to_numpy(changes["group"])[equals(changes["change"], "new")].tolist())

    def places(self, ids: Ints) -> Ints:
        by_id = np.argsort(self.ids)
        return by_id[np.searchsorted(self.ids, ids, sorter=by_id)]

    def of(self, place: int, side: int) -> Ints:
        start = self._starts[place, side]
        return self.vertices[start : start + self.sizes[place, side]]

    @cached_property
    def strongest(self) -> Ints:
        """Each vertex's strongest membership, or -1."""
        return strongest(self.vertices, self.strength, self.graph.adjacency.vertices)

    @cached_property
    def homes(self) -> Ints:
        """The place of each vertex's strongest group, or -1."""
        return np.append(self.owners, -1)[self.strongest]

    @cached_property
    def side_nouns(self) -> tuple[str, ...]:
        """What to call a node of each side: after the input's columns, where they are plain nouns."""
        kind = self.graph.adjacency.kind
        if kind != "bipartite":
            return ("node",) if kind == "undirected" else ("source", "target")
        found = [
            _NOUN.fullmatch(str(self.graph.reading.get(end, "")).lower()) for end in ("source", "target")
        ]
        nouns = tuple(noun[1] for noun in found if noun)
        return nouns if len(set(nouns)) == 2 else ("row", "column")

    def size_in_words(self, place: int) -> str:
        sizes = zip(self.sizes[place].tolist(), self.side_nouns, strict=True)
        return " and ".join(counted(size, noun) for size, noun in sizes if size)

    def leaders(self, place: int, side: int, count: int) -> list[str]:
        if place >= self.shown:
            return self.graph.shown(self.of(place, side)[:count])
        return self._leaders[place * self.sides + side][:count]

    @cached_property
    def _leaders(self) -> list[list[str]]:
        counts = np.minimum(self.sizes[: self.shown], 6).ravel()
        shown, ends = self.graph.shown(self.vertices[self._first(counts)]), np.cumsum(counts).tolist()
        return [shown[end - count : end] for end, count in zip(ends, counts.tolist(), strict=True)]

    def preview(self, place: int, count: int = 6) -> Markup:
        """The strongest members of each side that the group has."""
        sides = np.flatnonzero(self.sizes[place]).tolist()
        parts = [names(self.leaders(place, s, count // len(sides)), self.sizes[place, s]) for s in sides]
        return tag("span", parts[0], [[tag("span.muted", " → "), part] for part in parts[1:]])

    @cached_property
    def listing(self) -> dict[str, Any]:
        """As many members as fit. Small groups are listed whole, and large ones share what is left."""
        budget = MAX_MEMBERS
        while True:
            listing = self._listing(_fair_shares(self.sizes[: self.shown].ravel(), budget))
            size = len(as_json(listing).encode())
            if size <= MAX_BYTES:
                return listing
            budget = int(0.9 * len(listing["name"]) * MAX_BYTES / size)

    @property
    def listed(self) -> int:
        return len(self.listing["name"])

    def _first(self, counts: Ints) -> Ints:
        """The first `counts` memberships of each side of each group."""
        skipped = self._starts.ravel()[: len(counts)] - (np.cumsum(counts) - counts)
        chosen: Ints = np.repeat(skipped, counts) + np.arange(counts.sum())
        return chosen

    def _listing(self, counts: Ints) -> dict[str, Any]:
        chosen = self._first(counts)
        vertices, rows = self.vertices[chosen], self._members.take(to_arrow(self._order[chosen]))
        listing = {
            "counts": counts.reshape(-1, self.sides).tolist(),
            "name": [clipped(name, NAME_CHARACTERS) for name in self.graph.shown(vertices)],
            "vertex": vertices.tolist(),
            "degree": self.graph.adjacency.degrees[vertices].tolist(),
        }
        if "label" in rows.column_names:
            listing["id"] = [clipped(name, NAME_CHARACTERS) for name in as_text(rows["node"]).to_pylist()]
        for name in _FIGURES:
            if name in rows.column_names:
                listing[name] = rounded(to_numpy(rows[name]), 4)
        return listing


def _fair_shares(sizes: Ints, budget: int) -> Ints:
    if sizes.sum() <= budget:
        return sizes
    ascending = np.sort(sizes)
    below = np.cumsum(ascending) - ascending
    return sizes.clip(max=((budget - below) // np.arange(len(sizes), 0, -1)).max())
