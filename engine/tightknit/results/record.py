"""The result of any verb as plain data, and its folder."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
from upath import UPath

from tightknit.arrays import Array
from tightknit.errors import InputError
from tightknit.graph.graph import GraphData
from tightknit.graph.store import IN_RESULT, open_store, write_store
from tightknit.storage.chunked import create_group, read_arrays, write_arrays
from tightknit.storage.folder import Folder, seal, sealed_at
from tightknit.storage.tables import read_table, write_table

MODEL = "model.zarr"
REPORT = "report.html"


@dataclass(frozen=True, eq=False)
class Findings:
    """What a verb computes."""

    tables: Mapping[str, pa.Table]
    """Each becomes NAME.parquet."""
    model: Mapping[str, Array]
    """The arrays of model.zarr. A slash in a name makes a subgroup."""
    summary: Mapping[str, Any]
    """JSON for the manifest, `--json` and the report. "notes" is a list of sentences for the user."""

    def table(self, name: str) -> pa.Table:
        if name not in self.tables:
            raise InputError(
                f"This result has no table '{name}'. Pass one of {', '.join(sorted(self.tables))}."
            )
        return self.tables[name]


@dataclass(frozen=True, eq=False)
class Record:
    verb: str
    fingerprint: str
    graph: GraphData
    findings: Findings
    options: Mapping[str, Any]
    provenance: Mapping[str, Any] = field(default_factory=dict)
    """When it ran, the versions, and the timings."""


def write_record(record: Record, path: UPath, report: str) -> Folder:
    """Write and seal a result in a folder that is empty, or holds only the result's graph."""
    findings = record.findings
    if sealed_at(path / IN_RESULT) is None:
        write_store(record.graph, path / IN_RESULT)
    for name, table in findings.tables.items():
        write_table(path / f"{name}.parquet", table)
    write_arrays(create_group(path / MODEL), findings.model)
    (path / REPORT).write_text(report, encoding="utf-8")
    details = {
        "graph": {**record.graph.describe(), "fingerprint": record.graph.fingerprint},
        "options": record.options,
        "summary": findings.summary,
        "provenance": record.provenance,
    }
    return seal(path, record.verb, record.fingerprint, details)


def read_record(folder: Folder) -> Record:
    if folder.holds == "graph":
        raise InputError(f"{folder.path} is a graph store, not a result. Run `mine` or `fit` on it first.")
    manifest = folder.manifest
    tables = {
        name.removesuffix(".parquet"): read_table(folder, name)
        for name in folder.files
        if name.endswith(".parquet") and "/" not in name
    }
    findings = Findings(tables, read_arrays(folder, MODEL), manifest["summary"])
    graph = open_store(folder)
    return Record(
        folder.holds, folder.fingerprint, graph, findings, manifest["options"], manifest["provenance"]
    )
