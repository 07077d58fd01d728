"""Parquet. Each task reads its own row groups."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from tightknit.errors import InputError
from tightknit.readers.inputs import Input, Stream
from tightknit.readers.listing import ROWS_A_PART, Listing, Part, Rows, rows_of, sample_of, table_parts
from tightknit.readers.options import ReadOptions
from tightknit.readers.room import Room

_CELL_BYTES = 8


def read_parquet(stream: Stream, options: ReadOptions) -> Listing:
    with _parsing(stream.name):
        file = pq.ParquetFile(stream.seekable())
        schema = file.schema_arrow
        # pandas stores an unnamed index as a last column.
        names = [name for name in schema.names if not name.startswith("__index_level_")]
        if len(set(names)) < len(names):
            raise InputError(f"{stream.name} has several columns of the same name. Rename them.")
        batch = next(file.iter_batches(20, columns=names, use_threads=False), None)
        sample = [] if batch is None else sample_of(batch)
    if stream.source.path is None or not (stream.plain and stream.raw.seekable()):
        Room().check_loaded(stream.name, _CELL_BYTES * file.metadata.num_rows * len(names))
        with _parsing(stream.name):
            parts = table_parts(file.read(names), stream.name)
    else:
        parts = _parts(stream.source, file.metadata, names)
    return Listing(stream.name, "Parquet", names, parts, sample, typed=True)


def _parts(source: Input, metadata: pq.FileMetaData, names: list[str]) -> Iterator[Part]:
    groups: list[int] = []
    start = stop = 0
    for group in range(metadata.num_row_groups):
        groups.append(group)
        stop += metadata.row_group(group).num_rows
        if stop - start > ROWS_A_PART:
            # A row group is loaded whole: two ids a row, and then their two keys.
            Room().check_loaded(source.name, 4 * _CELL_BYTES * (stop - start))
        if stop - start >= ROWS_A_PART // 2 or group == metadata.num_row_groups - 1:
            yield partial(_load, source, groups, names, start)
            groups, start = [], stop


def _load(source: Input, groups: list[int], names: list[str], start: int, positions: Sequence[int]) -> Rows:
    with source.open() as stream, _parsing(source.name):
        wanted = [names[place] for place in positions]
        table = pq.ParquetFile(stream.seekable()).read_row_groups(groups, wanted, use_threads=False)
        table.validate(full=True)
        return rows_of((table[name] for name in wanted), f"{source.name}, row", start)


@contextmanager
def _parsing(origin: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(
            f"{origin} is damaged or truncated, or not Parquet ({error}). Copy it again."
        ) from None
