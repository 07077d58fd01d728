"""Compare a result's groups with groups that are known."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from tightknit.api.memberships import find_memberships
from tightknit.arrays import Floats, Ints
from tightknit.keys import pack, unpack
from tightknit.results.family import Family, strongest
from tightknit.results.record import Record
from tightknit.tracking.agreement import best_match_f1, best_matches, nmi

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Comparison:
    """The sides of a two-sided graph are compared one by one, and their figures averaged."""

    nmi: float
    """Over the nodes of the known groups, each in its strongest group. Those in none count as one group."""
    f1: float
    """The mean, over the known groups, of the F1 with the found group that fits each best."""
    reverse_f1: float
    """The same over the found groups. It is low where many of them are not among the known."""
    matches: "pd.DataFrame"
    """For each known group: its best `group`, the members `shared`, `precision`, `recall` and `f1`."""
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        figures = f"NMI {self.nmi:.3f}, best-match F1 {self.f1:.3f} (reverse {self.reverse_f1:.3f})"
        return "\n".join([f"<Comparison: {figures}>", *self.notes])


def compare(record: Record, source: Any) -> Comparison:
    import pandas as pd

    graph, members = record.graph, record.findings.tables["members"]
    given, ours = find_memberships(graph, source, "the known groups"), Family.in_table(graph, members)
    count = graph.adjacency.vertices
    owners = ours.ids[ours.places]
    found_home = _homes(owners, ours.vertices, members["strength"].to_numpy(), count)
    known_home = _homes(given.group, given.vertex, given.strength, count)
    groups, vertices = unpack(np.unique(pack(given.group, given.vertex)))
    figures, tables = [], []
    for side, name in enumerate(graph.side_names):
        here, there = (graph.locate(each)[0] == side for each in (vertices, ours.vertices))
        if here.any():
            known, found = (
                Family.of(groups[here], vertices[here]),
                Family.of(owners[there], ours.vertices[there]),
            )
            covered = np.unique(known.vertices)
            information = nmi(known_home[covered], found_home[covered])
            figures.append((information, best_match_f1(known, found), best_match_f1(found, known)))
            tables.append(_matches(known, found, given.labels, name))
    matches = pa.concat_tables(tables).to_pandas().astype({"group": pd.Int64Dtype()})
    information, f1, reverse_f1 = np.mean(figures, axis=0).tolist()
    return Comparison(information, f1, reverse_f1, matches, tuple(given.notes))


def _homes(groups: Ints, vertices: Ints, strength: Floats, count: int) -> Ints:
    return np.append(groups, -1)[strongest(vertices, strength, count)]


def _matches(known: Family, found: Family, labels: pa.Array, side: str) -> pa.Table:
    places, shared, f1 = best_matches(known, found)
    return pa.table(
        {
            "known": labels.take(known.ids),
            "side": pa.repeat(side, len(places)),
            "size": known.sizes,
            "group": pa.array(np.append(found.ids, 0)[places], mask=places < 0),
            "shared": shared,
            "precision": shared / np.append(found.sizes, 1)[places],
            "recall": shared / known.sizes,
            "f1": f1,
        }
    )
