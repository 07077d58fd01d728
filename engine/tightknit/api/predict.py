"""The verbs `predict` and `recommend`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from tightknit.api.load import record_in
from tightknit.api.options.predicting import PredictOptions, RecommendOptions
from tightknit.api.session import addresses_in, open_session
from tightknit.arrays import Array, Ints
from tightknit.errors import InputError
from tightknit.graph.graph import GraphData
from tightknit.graph.store import reachable
from tightknit.models.posterior import saved_predictor
from tightknit.models.sampler import Predictor
from tightknit.prediction.recommending import pair_probabilities, recommend_targets
from tightknit.results.export_file import check_not_origin, check_replaceable, extension_of
from tightknit.results.export_tables import write_table_file
from tightknit.results.extensions import TABLE_EXTENSIONS
from tightknit.runtime.progress import note, stage
from tightknit.storage.columns import table_of, to_arrow, to_numpy
from tightknit.storage.output import check_apart

if TYPE_CHECKING:
    import pandas as pd

_ENDS = ("source", "target")


@dataclass(frozen=True, eq=False)
class Predictions:
    """A table of pairs, as `predict` and `recommend` make it."""

    graph: GraphData
    table: pa.Table
    """Ids and labels are dictionary columns over their side's nodes, so no row holds a copy of a name."""
    out: str | None
    unchanged: bool

    @property
    def summary(self) -> dict[str, Any]:
        return {
            "status": "unchanged" if self.unchanged else "done",
            "file": self.out,
            "rows": len(self.table),
        }

    def frame(self) -> "pd.DataFrame":
        """With the ids exactly as they came."""
        plain = [(each.name, getattr(each.type, "value_type", each.type)) for each in self.table.schema]
        frame = self.table.cast(pa.schema(plain)).to_pandas()
        for side, end in enumerate(_ENDS):
            if (names := self.graph.names_of(side)).literals is not None:
                numbers = to_numpy(self.table[end].chunk(0).indices)
                distinct, places = np.unique(numbers, return_inverse=True)
                frame[end] = np.fromiter(names.objects(distinct), object)[places]
        return frame


def predict(result: Any, pairs: Any, /, **options: Any) -> "pd.DataFrame":
    """The probability of an edge for each of these pairs, in their order, from a result of `fit`.

    The options are those of `tightknit predict`. With `out`, the table is also written there.

    >>> import networkx as nx, tightknit as tk
    >>> fitted = tk.fit(nx.ring_of_cliques(3, 8), quiet=True)
    >>> tk.predict(fitted, [(2, 3), (2, 12)], quiet=True)["probability"].round().tolist()
    [1.0, 0.0]
    """
    return predicted(result, pairs, options).frame()


def recommend(result: Any, /, **options: Any) -> "pd.DataFrame":
    """Each source's most likely targets that it has no edge to yet, from a result of `fit`.

    The options are those of `tightknit recommend`. With `out`, the table is also written there.

    >>> import networkx as nx, tightknit as tk
    >>> graph = nx.ring_of_cliques(3, 8)
    >>> graph.remove_edge(2, 3)
    >>> tk.recommend(tk.fit(graph, quiet=True), top=1, quiet=True)["target"][2]
    np.int64(3)
    """
    return recommended(result, options).frame()


def predicted(result: Any, pairs: Any, options: Mapping[str, Any]) -> Predictions:
    from tightknit.readers.side_tables import read_pairs

    chosen = PredictOptions.parse(options)
    graph, predictor = _opened(result, chosen, pairs)
    with open_session(chosen) as session:
        with stage("Reading the pairs"):
            asked = read_pairs(pairs, graph.reading)
        sources, targets = (_numbers(graph, asked, side) for side in range(len(_ENDS)))
        found = pair_probabilities(predictor, graph.adjacency, sources, targets, session.runtime)
        return _written(graph, (sources, targets), {"probability": found}, chosen)


def recommended(result: Any, options: Mapping[str, Any]) -> Predictions:
    chosen = RecommendOptions.parse(options)
    graph, predictor = _opened(result, chosen)
    with open_session(chosen) as session:
        adjacency = reachable(graph.adjacency, session.runtime)
        best = recommend_targets(predictor, adjacency, chosen.top, session.runtime)
        numbers = best.sources, best.targets - adjacency.column_offset
        return _written(graph, numbers, {"probability": best.probabilities, "rank": best.ranks}, chosen)


def _opened(result: Any, options: PredictOptions, *more_inputs: Any) -> tuple[GraphData, Predictor]:
    if options.out is not None:
        extension_of(options.out, TABLE_EXTENSIONS)
        check_apart(options.out, addresses_in(result, *more_inputs))
    record = record_in(result, "fit")
    if options.out is not None:
        check_not_origin(options.out, record.graph)
        check_replaceable(options.out)
    findings = record.findings
    return record.graph, saved_predictor(findings.summary["model"], findings.model, record.graph.adjacency)


def _numbers(graph: GraphData, pairs: pa.Table, side: int) -> Ints:
    ids = pairs[_ENDS[side]]
    numbers = graph.names_of(side).find(ids)
    if len(unknown := np.flatnonzero(numbers < 0)):
        first = ids[int(unknown[0])]
        others = f", nor that of {len(unknown) - 1:,} more" if len(unknown) > 1 else ""
        crossed = graph.names_of(1 - side).find(ids.take(unknown[:1]))[0] >= 0
        cure = (
            f"It is a {_ENDS[1 - side]} there: swap the two columns."
            if crossed
            else "Check its spelling and letter case, or name it in --missing when you fit."
        )
        raise InputError(
            f"The fitted graph has no {_ENDS[side]} '{first}' (pair {unknown[0] + 1:,}){others}. {cure}"
        )
    return numbers


def _written(
    graph: GraphData, numbers: tuple[Ints, Ints], more: Mapping[str, Array], options: PredictOptions
) -> Predictions:
    ends, labels = {}, {}
    for side, end in enumerate(_ENDS):
        names, places = graph.names_of(side), to_arrow(numbers[side])
        ends[end] = pa.DictionaryArray.from_arrays(places, names.ids)
        if names.labels is not None:
            labels[f"{end}_label"] = pa.DictionaryArray.from_arrays(places, names.labels)
    table, unchanged = table_of({**ends, **more, **labels}), False
    if options.out is not None:
        with stage("Writing the table"):
            unchanged = not write_table_file(table, options.out, options.replace)
        if unchanged:
            note(f"{options.out} is unchanged: it holds this table already.")
    return Predictions(graph, table, options.out, unchanged)
