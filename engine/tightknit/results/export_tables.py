"""A table as a CSV or Parquet file."""

from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from tightknit.results.export_file import extension_of, write_file
from tightknit.results.extensions import TABLE_EXTENSIONS
from tightknit.storage.cells import escape_cells
from tightknit.storage.places import Address

_BATCH_ROWS = 1 << 18


def write_table_file(table: pa.Table, path: Address, replace: bool = False) -> bool:
    """Write the table whole or not at all. Returns False where the file holds it already."""
    write = _write_csv if extension_of(path, TABLE_EXTENSIONS) == ".csv" else _write_parquet
    return write_file(path, partial(write, table), replace)


def _write_csv(table: pa.Table, stream: BinaryIO) -> None:
    """Text that a spreadsheet would run is escaped, in the way that the reader reverses."""
    for number, batch in enumerate(_batches(table)):
        escaped = pa.table([_escaped(column) for column in batch.columns], batch.column_names)
        pa.csv.write_csv(escaped, stream, pa.csv.WriteOptions(include_header=number == 0))


def _write_parquet(table: pa.Table, stream: BinaryIO) -> None:
    with pq.ParquetWriter(stream, next(_batches(table[:0])).schema) as writer:
        for batch in _batches(table):
            writer.write_batch(batch)


def _batches(table: pa.Table) -> Iterator[pa.RecordBatch]:
    """At least one. Ids that come as a dictionary are spelled out only a batch at a time."""
    for start in range(0, max(1, len(table)), _BATCH_ROWS):
        columns = [column.combine_chunks() for column in table.slice(start, _BATCH_ROWS).columns]
        plain = [each.dictionary_decode() if pa.types.is_dictionary(each.type) else each for each in columns]
        yield pa.RecordBatch.from_arrays(plain, table.column_names)


def _escaped(column: pa.Array) -> pa.Array:
    if pa.types.is_list(column.type):
        column = pc.binary_join(column.cast(pa.list_(pa.string())), ";")
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type) or column.type == pa.bool_():
        return column
    return escape_cells(column.cast(pa.large_string()))
