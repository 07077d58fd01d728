"""What the results of all verbs have in common."""

import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from upath import UPath

from tightknit.api.graph import Graph
from tightknit.report.page import render
from tightknit.results.members import member_vertices
from tightknit.results.record import Record, write_record
from tightknit.runtime.progress import stage
from tightknit.storage.output import check_apart, writing
from tightknit.storage.places import Address, place

if TYPE_CHECKING:
    import pandas as pd

    from tightknit.api.compare import Comparison


@dataclass(frozen=True, eq=False)
class Outcome:
    record: Record
    path: UPath | None = None
    unchanged: bool = False


def commit_record(record: Record, staging: UPath) -> None:
    with stage("Writing the result"):
        write_record(record, staging, render(record))


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """An immutable result. Each table comes as a fresh DataFrame."""

    outcome: Outcome

    @property
    def record(self) -> Record:
        """The plain data behind this result."""
        return self.outcome.record

    @property
    def path(self) -> UPath | None:
        """The result's folder, if it has one."""
        return self.outcome.path

    @property
    def graph(self) -> Graph:
        """The graph that was analysed."""
        return Graph(self.record.graph)

    @property
    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return copy.deepcopy(
            {
                "status": "unchanged" if self.outcome.unchanged else "done",
                "result": str(self.path) if self.path else None,
                "graph": self.record.graph.describe(),
                "options": dict(self.record.options),
                **self.record.findings.summary,
            }
        )

    def table(self, name: str) -> "pd.DataFrame":
        """The table that is NAME.parquet in the result's folder."""
        return self.record.findings.table(name).to_pandas().copy()

    def save(self, out: Address, replace: bool = False) -> UPath:
        """Write the result's folder, and return its path."""
        if (store := self.graph.path) is not None and place(out) != self.path:
            check_apart(out, [store])
        with writing(out, self.record.fingerprint, replace) as output:
            if not output.unchanged:
                commit_record(self.record, output.staging)
        return output.path

    def export(self, file: Address, /, **options: Any) -> UPath:
        """Write a .csv, .parquet, .graphml, .gexf or .gmt file, as `tk.export` does."""
        from tightknit.api.export import export

        return export(self, file, **options)

    def plot(self, group: int | None = None, ax: Any = None) -> Any:
        """Draw the ranking, the sorted matrix or the curves, or one group's edges. Returns the axes."""
        from tightknit.api.plots import plot_result

        return plot_result(self.record, group, ax)

    def __repr__(self) -> str:
        from tightknit.api.notebook import result_text

        return result_text(type(self).__name__, self.record)

    def _repr_html_(self) -> str:
        from tightknit.api.notebook import result_html

        return result_html(self.record)


class GroupResult(Result):
    """A result that has groups."""

    @property
    def groups(self) -> "pd.DataFrame":
        """One row for each group, by rank."""
        return self.table("groups")

    @property
    def members(self) -> "pd.DataFrame":
        """One row for each membership, with the ids exactly as they came."""
        frame, graph = self.table("members"), self.record.graph
        plain = all(
            names.literals is None and names.ids.type == graph.names[0].ids.type for names in graph.names
        )
        if not plain:
            side, number = graph.locate(member_vertices(graph, self.record.findings.tables["members"]))
            nodes = np.empty(len(frame), object)
            for each in np.unique(side):
                nodes[side == each] = np.fromiter(graph.names_of(each).objects(number[side == each]), object)
            frame["node"] = nodes
        return frame

    @property
    def changes(self) -> "pd.DataFrame | None":
        """What changed since the previous result, if one was given."""
        return self.table("changes") if "changes" in self.record.findings.tables else None

    def compare(self, known: Any, /) -> "Comparison":
        """NMI and best-match F1 against known groups, from a table, a GMT file or a result."""
        from tightknit.api.compare import compare

        return compare(self.record, known)
