"""Tell a file that tightknit exported from any other, by its content, so that no record of it is needed."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq
from upath import UPath

XML_PROLOGUE = '<?xml version="1.0" encoding="UTF-8"?>\n<!-- Written by tightknit -->\n'

_HEAD_BYTES = 4096
_GMT_OPENING = re.compile(rb"group_\d+(_rows|_columns)?\trank \d+\t")
_CSV_HEADER = re.compile(rb'"\w+"(,"\w+")+\n')
# Each table's first columns, and those that may follow. With a column of the user's, it is the user's.
_TABLES = {
    "group node side": "label strength confidence edges expected_edges change absent",
    "group rank size": "side rows columns cells edges expected_edges information description_length "
    "interestingness log_p significant proven upper_bound",
    "group change added": "removed size previous_size related returned",
    "row_group column_group edges": "cells density lift",
    "model fold auc_pr": "auc_roc log_likelihood",
    "model recall precision": "",
    "source target probability": "rank source_label target_label",
}


def is_export(path: UPath) -> bool:
    """An empty file counts too: a result without groups gives one, and it holds nothing to lose."""
    with path.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
        if head.startswith(b"PAR1"):
            return _is_our_table(_parquet_columns(stream))
    if header := _CSV_HEADER.match(head):
        return _is_our_table(re.findall(r"\w+", header[0].decode()))
    return not head or head.startswith(XML_PROLOGUE.encode()) or _GMT_OPENING.match(head) is not None


def _parquet_columns(stream: IO[bytes]) -> Sequence[str]:
    with suppress(pa.ArrowException, OSError):
        schema = pq.read_schema(stream)
        # pandas, Spark and their kin sign what they save.
        return () if schema.metadata else list(schema.names)
    return ()


def _is_our_table(columns: Sequence[str]) -> bool:
    others = _TABLES.get(" ".join(columns[:3]))
    return others is not None and set(columns[3:]) <= set(others.split())
