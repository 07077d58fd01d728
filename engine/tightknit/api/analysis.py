"""The path from a graph to a committed result, shared by `mine`, `fit` and `evaluate`."""

import platform
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from upath import UPath

from tightknit.api.memory import check_fits
from tightknit.api.options.common import AnalysisOptions
from tightknit.api.result import Outcome, commit_record
from tightknit.api.session import Session, addresses_in, open_session
from tightknit.graph.graph import GraphData
from tightknit.graph.store import IN_RESULT, open_store, reachable, write_store
from tightknit.results.record import Findings, Record, read_record
from tightknit.runtime.progress import note
from tightknit.storage.fingerprint import fingerprint
from tightknit.storage.folder import MANIFEST, open_folder
from tightknit.storage.output import check_apart, check_usable, writing
from tightknit.version import __version__

Compute = Callable[[GraphData, UPath | None], Findings]
"""Takes the graph, fit for tasks to carry, and the folder for checkpoints where there is an output."""


@dataclass(frozen=True)
class Analysis:
    verb: str
    options: AnalysisOptions
    session: Session
    graph: GraphData

    def produce(self, compute: Compute, side_inputs: Sequence[Any] = ()) -> Outcome:
        """Compute and commit, unless the output is there already.

        `side_inputs` are the arrays and JSON values, beyond graph and options, that decide the result.
        """
        options, graph, runtime = self.options, self.graph, self.session.runtime
        digest = fingerprint(self.verb, graph.fingerprint, options.settings(), *side_inputs)

        def record_of(carried: GraphData, checkpoints: UPath | None) -> Record:
            memory = check_fits(self.verb, options.settings(), graph, runtime)
            if carried.store is not None:
                runtime.check_sees(carried.store.path / MANIFEST)
            findings = compute(carried, checkpoints)
            for sentence in findings.summary.get("notes", ()):
                note(sentence)
            return Record(self.verb, digest, graph, findings, options.settings(), self._provenance(memory))

        if options.out is None:
            return Outcome(record_of(replace(graph, adjacency=reachable(graph.adjacency, runtime)), None))
        with writing(options.out, digest, options.replace) as output:
            if output.unchanged:
                note(f"{options.out} is unchanged: it holds this result already.")
                return Outcome(read_record(output.unchanged), output.path, unchanged=True)
            store = write_store(graph, output.staging / IN_RESULT)
            needs_address = runtime.remote and graph.store is None
            record = record_of(open_store(store) if needs_address else graph, output.checkpoints)
            commit_record(record, output.staging)
        if graph.store is not None:
            # The result must outlive the store that it was made from.
            record = replace(record, graph=open_store(open_folder(output.path)))
        return Outcome(record, output.path)

    def _provenance(self, memory: dict[str, int]) -> dict[str, Any]:
        libraries = ("dask", "distributed", "numba", "numpy", "pyarrow", "scipy", "zarr")
        return {
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
            "versions": {
                "tightknit": __version__,
                "python": platform.python_version(),
                **{name: sys.modules[name].__version__ for name in libraries if name in sys.modules},
            },
            "estimated_memory": memory,
            "timings": {label: round(seconds, 3) for label, seconds in self.session.timings.items()},
        }


@contextmanager
def analysing(verb: str, source: Any, options: AnalysisOptions) -> Iterator[Analysis]:
    """Check the output before any long work, then read the graph."""
    if options.out is not None:
        check_apart(
            options.out, addresses_in(source, *(getattr(options, name) for name in options.sources()))
        )
        check_usable(options.out, options.replace)
    with open_session(options) as session:
        yield Analysis(verb, options, session, session.read(source, options))
