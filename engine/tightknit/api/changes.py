"""Read the earlier result that `--previous` names."""

from typing import Any

from tightknit.api.result import Result
from tightknit.errors import InputError
from tightknit.graph.graph import GraphData
from tightknit.readers.naming import reversed_ends
from tightknit.storage.folder import open_folder
from tightknit.storage.places import Address, is_address
from tightknit.storage.tables import read_tables
from tightknit.tracking.changes import track
from tightknit.tracking.ledger import TABLES, Earlier, Previous, recall

__all__ = ["Previous", "read_previous", "track"]


def read_previous(
    source: Result | Address | None, graph: GraphData, verb: str, ledger: Result | Address | None = None
) -> Previous | None:
    """The groups of `source` in today's graph.

    `ledger` is the result that was computed last, where that is not `source`: no id of its is given to
    another group.
    """
    if source is None and ledger is None:
        return None
    previous, last = (None if given is None else _earlier(given, graph, verb) for given in (source, ledger))
    if previous and last and previous.fingerprint == last.fingerprint:
        last = None
    return recall(graph, previous, last)


def _earlier(source: Result | Address, graph: GraphData, verb: str) -> Earlier:
    if isinstance(source, Result):
        record = source.record
        _check("The previous result", record.verb, record.graph.describe(), verb, graph)
        return Earlier(record.fingerprint, record.findings.tables, record.findings.summary)
    if not is_address(source):
        raise InputError(f"The previous result is a {type(source).__name__}. Give a result, or its folder.")
    # Not `read_record`: the earlier graph and posterior are large, and not needed.
    folder = open_folder(source)
    _check(str(source), folder.holds, folder.manifest["graph"], verb, graph)
    return Earlier(folder.fingerprint, read_tables(folder, TABLES), folder.manifest["summary"])


def _check(name: str, holds: str, described: dict[str, Any], verb: str, graph: GraphData) -> None:
    kind = described["kind"]
    if holds != verb:
        raise InputError(f"{name} does not come from `{verb}`. Compare with an earlier result of `{verb}`.")
    if kind != graph.adjacency.kind:
        raise InputError(
            f"{name} is of a graph that is {kind}, and this one is {graph.adjacency.kind}. "
            f"Pass --kind {kind}, or leave the previous result out."
        )
    source, target = (described["reading"].get(end, "") for end in ("source", "target"))
    if graph.adjacency.two_sided and reversed_ends(graph.reading, source, target):
        raise InputError(
            f"{name} has edges from '{source}' to '{target}', and this graph has them the other way round. "
            f"Pass --source '{source}' --target '{target}'."
        )
