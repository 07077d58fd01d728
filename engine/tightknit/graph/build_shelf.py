"""Where arrays wait between the passes of a build: in memory, or in files that every worker sees."""

from dataclasses import dataclass
from uuid import uuid4

import numpy as np
import pyarrow as pa
from upath import UPath

from tightknit.arrays import Array


@dataclass(frozen=True)
class Spilled:
    """A vector in a file. Slicing it reads only the slice."""

    path: UPath
    dtype: str
    length: int

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, wanted: slice) -> Array:
        start, stop, _ = wanted.indices(self.length)
        size = np.dtype(self.dtype).itemsize
        content = self.path.fs.cat_file(self.path.path, start * size, stop * size) if stop > start else b""
        return np.frombuffer(content, self.dtype)


Kept = Array | Spilled


@dataclass(frozen=True)
class Shelf:
    folder: UPath | None = None

    def keep(self, values: Array) -> Kept:
        if self.folder is None:
            return values
        path = self.folder / uuid4().hex
        with path.open("wb") as stream:
            stream.write(np.ascontiguousarray(values).view(np.uint8).data)
        return Spilled(path, values.dtype.str, len(values))

    def keep_arrow(self, values: pa.Array) -> Kept:
        sink, batch = pa.BufferOutputStream(), pa.RecordBatch.from_arrays([values], ["values"])
        with pa.ipc.new_stream(sink, batch.schema) as writer:
            writer.write_batch(batch)
        return self.keep(np.frombuffer(sink.getvalue(), np.uint8))


def fetch_arrow(kept: Kept) -> pa.Array:
    return pa.ipc.open_stream(pa.py_buffer(kept[:])).read_next_batch().column(0)


def discard(*kept: Kept | None) -> None:
    for values in kept:
        if isinstance(values, Spilled):
            values.path.unlink(missing_ok=True)
