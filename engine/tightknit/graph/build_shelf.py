"""Where arrays wait between the passes of a build: in memory, or in files that every worker sees."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias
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


@dataclass(frozen=True)
class SpilledArrow:
    path: UPath
    type: pa.DataType
    start: int
    stop: int

    @property
    def nbytes(self) -> int:
        return self.stop - self.start


Kept = Array | Spilled
KeptArrow: TypeAlias = pa.Array | SpilledArrow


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

    def keep_arrow(self, arrays: Sequence[pa.Array]) -> list[KeptArrow]:
        """The arrays share one file, and each can be fetched alone."""
        if self.folder is None:
            return list(arrays)
        path, bounds = self.folder / uuid4().hex, [0]
        with path.open("wb") as stream:
            for values in arrays:
                batch = pa.RecordBatch.from_arrays([values], ["values"])
                bounds.append(bounds[-1] + stream.write(memoryview(batch.serialize())))
        return [
            SpilledArrow(path, values.type, *span)
            for values, span in zip(arrays, pairwise(bounds), strict=True)
        ]


def fetch(kept: KeptArrow) -> pa.Array:
    if not isinstance(kept, SpilledArrow):
        return kept
    content = kept.path.fs.cat_file(kept.path.path, kept.start, kept.stop)
    return pa.ipc.read_record_batch(pa.py_buffer(content), pa.schema([("values", kept.type)])).column(0)


def discard(*kept: Kept | KeptArrow | None) -> None:
    for values in kept:
        if isinstance(values, Spilled | SpilledArrow):
            values.path.unlink(missing_ok=True)
