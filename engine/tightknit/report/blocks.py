"""How a model's groups relate: the blocks of highest lift, and the members that groups share."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from markupsafe import Markup

from tightknit.arrays import Floats, Ints
from tightknit.report.markup import bar, figure, group_link, names, percent, section, table, tag
from tightknit.report.payload import rounded
from tightknit.report.roster import Roster
from tightknit.results.family import Family, overlaps
from tightknit.storage.columns import to_numpy
from tightknit.wording import counted

_LISTED = 12
_PARTNERS = 5
# The lift of a block with fewer edges is mostly luck.
_LEAST_EDGES = 10


class Blocks:
    """The table of blocks, with groups by their place in the ranking."""

    def __init__(self, roster: Roster, blocks: pa.Table) -> None:
        self.roster = roster
        self.rows, self.columns = (roster.places(to_numpy(blocks[n])) for n in ("row_group", "column_group"))
        self.edges, self.density, self.lift = (to_numpy(blocks[n]) for n in ("edges", "density", "lift"))
        self.least_edges = min(_LEAST_EDGES, int(self.edges.max(initial=0)))

    @cached_property
    def weight(self) -> Floats:
        """How far each block departs from the graph's density, in nats. Negative where it is sparser."""
        nats: Floats = np.copysign(self.edges * (np.log(self.lift) - 1 + 1 / self.lift), self.lift - 1)
        return nats

    @property
    def pull(self) -> tuple[Ints, Ints, Floats] | None:
        """What orders the column groups, where they are not the row groups too."""
        if self.roster.sizes.all(axis=1).any():
            return None
        return self.rows, self.columns, self.weight

    @cached_property
    def notable(self) -> Ints:
        """The blocks that are denser than the graph and not tiny, highest lift first."""
        chosen = np.flatnonzero((self.lift > 1) & (self.edges >= self.least_edges))
        return chosen[np.lexsort((-self.edges[chosen], -self.lift[chosen]))]

    def partners(self) -> list[list[Any]]:
        """For each group that is shown, its densest blocks: the other's place, edges, density and lift."""
        dense = np.flatnonzero(self.lift > 1)
        apart = dense[self.rows[dense] != self.columns[dense]]
        blocks = np.concatenate([dense, apart])
        own = np.concatenate([self.rows[dense], self.columns[apart]])
        other = np.concatenate([self.columns[dense], self.rows[apart]])
        order = np.lexsort((-self.lift[blocks], self.edges[blocks] < self.least_edges, own))
        order = order[other[order] < self.roster.shown]
        bounds = np.searchsorted(own[order], np.arange(self.roster.shown + 1))
        kept = order[: bounds[-1]]
        kept = kept[np.arange(len(kept)) - bounds[own[kept]] < _PARTNERS]
        figures = (rounded(values[blocks[kept]]) for values in (self.edges, self.density, self.lift))
        partners: list[list[Any]] = [[] for _ in range(self.roster.shown)]
        for place, *row in zip(own[kept].tolist(), other[kept].tolist(), *figures, strict=True):
            partners[place].append(row)
        return partners


def lift_section(blocks: Blocks) -> list[Markup]:
    roster, listed = blocks.roster, blocks.notable[:_LISTED]
    if not len(listed):
        return []
    rows = []
    for block in listed:
        row, column, lift = blocks.rows[block], blocks.columns[block], blocks.lift[block]
        inside = row == column and roster.sides == 1
        rows.append(
            [
                _named(roster, row, 0),
                tag("span.muted", "itself") if inside else _named(roster, column, roster.sides - 1),
                f"{blocks.edges[block]:,}",
                percent(blocks.density[block]),
                [f"{figure(lift)}×", bar(lift / blocks.lift[listed[0]])],
            ]
        )
    lead = (
        "A block holds the edges between two groups. Its lift is its density over that of the whole graph. "
        f"These are the highest of the blocks with at least {counted(blocks.least_edges, 'edge')}; "
        f"blocks.parquet has all {len(blocks.edges):,}."
    )
    headers = ("Group", "Linked to", "#Edges", "#Density", "#Lift")
    return [section("blocks", "The strongest ties", lead, table(headers, rows))]


def overlap_section(roster: Roster) -> list[Markup]:
    memberships = np.bincount(roster.vertices)
    several = memberships[roster.vertices] > 1
    if not several.any():
        return []
    family = Family.of(roster.owners, roster.vertices).only(several)
    one, other, shared = overlaps(family, family)
    share = np.where(one < other, shared / np.minimum(family.sizes[one], family.sizes[other]), 0)
    jaccard = shared / (family.sizes[one] + family.sizes[other] - shared)
    pairs = np.flatnonzero(one < other)
    rows = []
    for pair in pairs[np.lexsort((other[pairs], one[pairs], -jaccard[pairs]))][:_LISTED]:
        places = family.ids[[one[pair], other[pair]]]
        first, second = (roster.vertices[roster.owners == place] for place in places)
        common = first[np.isin(first, second)]
        rows.append(
            [
                *(group_link(roster.ids[place], place < roster.shown) for place in places),
                names(roster.graph.shown(common[:5]), len(common)),
                [percent(share[pair]), bar(share[pair])],
            ]
        )
    nodes = len(np.unique(roster.vertices[several] % roster.graph.adjacency.nodes))
    lead = f"Groups share {counted(nodes, 'node')}. The pairs that are most alike come first."
    if len(rows) < len(pairs):
        lead += f" These are {len(rows)} of the {len(pairs):,} pairs that overlap."
    headers = ("Group", "And", "In both", "#Share of the smaller")
    return [section("overlaps", "Where groups overlap", lead, table(headers, rows))]


def _named(roster: Roster, place: int, side: int) -> list[Any]:
    members = names(roster.leaders(place, side, 3), roster.sizes[place, side])
    return [group_link(roster.ids[place], place < roster.shown), ": ", members]
