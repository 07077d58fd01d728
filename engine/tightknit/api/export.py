"""The verb `export`."""

from functools import partial
from typing import Any

import pyarrow as pa
from upath import UPath

from tightknit.api.load import record_in
from tightknit.api.options.exporting import ExportOptions
from tightknit.api.result import Result
from tightknit.api.session import addresses_in
from tightknit.errors import InputError
from tightknit.results.export_file import check_not_origin, check_replaceable, extension_of, write_file
from tightknit.results.export_graphs import network_of, write_gexf, write_graphml
from tightknit.results.export_tables import write_table_file
from tightknit.results.export_text import write_gmt
from tightknit.results.extensions import EXTENSIONS, NETWORK_EXTENSIONS, TABLE_EXTENSIONS
from tightknit.results.record import Record
from tightknit.storage.output import check_apart
from tightknit.storage.places import Address, place

_NETWORK_WRITERS = {".graphml": write_graphml, ".gexf": write_gexf}


def export(result: Result | Address, file: Address, /, **options: Any) -> UPath:
    """Write a result in the format that the file's extension names, and return the file's path.

    .csv and .parquet hold one table; .graphml and .gexf the graph, with groups as node attributes; .gmt a
    line of members for each group. The options are those of `tightknit export`.
    """
    check_apart(file, addresses_in(result))
    chosen, extension = ExportOptions.parse(options), extension_of(file, EXTENSIONS)
    if chosen.table is not None and extension not in TABLE_EXTENSIONS:
        raise InputError(f"--table is for .csv and .parquet. Leave it out for {extension}.")
    if chosen.members_only and extension not in NETWORK_EXTENSIONS:
        raise InputError(f"--members-only is for .graphml and .gexf. Leave it out for {extension}.")
    record = record_in(result, "mine", "fit", *["evaluate"] * (extension in TABLE_EXTENSIONS))
    check_not_origin(file, record.graph)
    check_replaceable(file)
    tables = record.findings.tables
    if extension in TABLE_EXTENSIONS:
        write_table_file(_table(record, chosen.table), file, chosen.replace)
    elif extension in NETWORK_EXTENSIONS:
        network = network_of(record.graph, tables["members"], chosen.members_only)
        write_file(file, partial(_NETWORK_WRITERS[extension], network), chosen.replace)
    else:
        write_file(file, partial(write_gmt, tables["groups"], tables["members"]), chosen.replace)
    return place(file)


def _table(record: Record, name: str | None) -> pa.Table:
    name = name.lower() if name else "scores" if record.verb == "evaluate" else "members"
    table = record.findings.table(name)
    # `number` is a place in the store, which means nothing outside the result's folder.
    return table.select([column for column in table.column_names if column != "number"])
