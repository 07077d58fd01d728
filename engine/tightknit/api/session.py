"""What every verb does around its computation: open the runtime, show progress, read the graph."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from tightknit.api.display import display
from tightknit.api.graph import Graph
from tightknit.api.options.common import RunOptions
from tightknit.errors import InputError
from tightknit.graph.graph import GraphData
from tightknit.graph.store import open_store
from tightknit.readers.options import ReadOptions
from tightknit.readers.reading import read_graph
from tightknit.runtime.mapreduce import Runtime
from tightknit.runtime.opening import open_runtime
from tightknit.runtime.progress import Advance, Event, listening, note, stage
from tightknit.storage.folder import find_folder
from tightknit.storage.places import Address, is_address


@dataclass(frozen=True)
class Session:
    runtime: Runtime
    timings: dict[str, float]
    """Seconds spent in each stage so far."""

    def read(self, source: Any, options: ReadOptions) -> GraphData:
        """The graph in a `Graph`, a store, a result, input files or a Python object."""
        if isinstance(source, list | tuple) and len(source) == 1 and is_address(source[0]):
            source = source[0]
        if isinstance(getattr(source, "graph", None), Graph):
            source = source.graph
        if isinstance(source, Graph):
            return _as_it_is(source.data, options)
        with stage("Reading the graph"):
            folder = find_folder(source) if is_address(source) and source != "-" else None
            graph = (
                _as_it_is(open_store(folder), options)
                if folder
                else read_graph(source, options, self.runtime)
            )
        note(graph.reading["summary"])
        return graph


@contextmanager
def open_session(options: RunOptions) -> Iterator[Session]:
    timings: dict[str, float] = defaultdict(float)

    def time_stage(event: Event) -> None:
        if isinstance(event, Advance) and event.ended:
            timings[event.label] += event.seconds

    with ExitStack() as stack:
        stack.enter_context(listening(time_stage))
        if not options.quiet:
            stack.enter_context(listening(display))
        yield Session(
            stack.enter_context(open_runtime(options.cluster, options.workers, options.scratch)), timings
        )


def addresses_in(*sources: Any) -> list[Address]:
    """The paths that these inputs were or will be read from."""
    found: list[Address] = []
    for source in sources:
        if is_address(source):
            found.append(source)
        elif isinstance(source, list | tuple):
            found += filter(is_address, source)
        elif is_address(getattr(source, "path", None)):
            found.append(source.path)
    return found


def _as_it_is(graph: GraphData, options: ReadOptions) -> GraphData:
    """Refuse reading options that a graph which was read already cannot honour."""
    for name, field in ReadOptions.model_fields.items():
        given = getattr(options, name)
        already = graph.adjacency.kind if name == "kind" else field.default
        if given is not field.default and not (isinstance(given, type(already)) and given == already):
            raise InputError(
                f"--{name.replace('_', '-')} applies when an input file is read, and this "
                f"{graph.adjacency.kind} graph was read already. Leave it out, or give the original file."
            )
    return graph
