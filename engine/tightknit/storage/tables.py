"""Tables as Parquet files of a sealed folder."""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.parquet as pq
from upath import UPath

from tightknit.storage.folder import Folder


def write_table(path: UPath, table: pa.Table) -> None:
    with path.open("wb") as file:
        # Most columns hold ids, all distinct, for which a dictionary only costs time.
        pq.write_table(table, file, use_dictionary=False)


def read_table(folder: Folder, name: str) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(folder.read(name))).read()


def read_tables(folder: Folder, names: Iterable[str]) -> dict[str, pa.Table]:
    """Each NAME.parquet that the folder has, by name."""
    files = {name: f"{name}.parquet" for name in names}
    return {name: read_table(folder, file) for name, file in files.items() if file in folder.files}
