"""Between numpy and Arrow by their buffers. Arrow's own conversions import pandas, which is slow."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tightknit.arrays import Array


def to_arrow(values: Array) -> pa.Array:
    """A vector of numbers or flags as an Arrow array."""
    content = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    return pa.Array.from_buffers(
        pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(content)]
    )


def table_of(columns: Mapping[str, Array | pa.Array | pa.ChunkedArray]) -> pa.Table:
    arrays = [to_arrow(column) if isinstance(column, np.ndarray) else column for column in columns.values()]
    return pa.Table.from_arrays(arrays, list(columns))


def to_numpy(values: pa.Array | pa.ChunkedArray, null: float = 0) -> Array:
    """Numbers or flags as a read-only vector, with `null` in place of each null."""
    if isinstance(values, pa.ChunkedArray):
        values = pa.concat_arrays(values.chunks or [pa.nulls(0, values.type)])
    if values.type == pa.bool_():
        return to_numpy(pc.cast(values, pa.uint8()), null).view(bool)
    code = (
        "f" if pa.types.is_floating(values.type) else "i" if pa.types.is_signed_integer(values.type) else "u"
    )
    whole = np.frombuffer(
        values.buffers()[1] or b"", f"{code}{values.type.byte_width}", values.offset + len(values)
    )
    vector = whole[values.offset :]
    return (
        np.where(to_numpy(values.is_null()), vector.dtype.type(null), vector) if values.null_count else vector
    )


def text_array(texts: Iterable[str | None]) -> pa.Array:
    cells = list(texts)
    encoded = [text.encode(errors="replace") if text else b"" for text in cells]
    offsets = np.zeros(len(cells) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, encoded), np.int64, len(cells)), out=offsets[1:])
    present = to_arrow(np.array([text is not None for text in cells])).buffers()[1] if None in cells else None
    buffers = [present, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(cells), buffers)


def text_buffers(texts: pa.Array) -> tuple[Array, Array]:
    """The offsets and the bytes of a large-string array. The offsets start at 0."""
    offsets = np.frombuffer(texts.buffers()[1], np.int64, len(texts) + 1, 8 * texts.offset)
    content = np.frombuffer(texts.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]
    return offsets - offsets[0] if offsets[0] else offsets, content


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind))


def equals(texts: pa.Array | pa.ChunkedArray, *wanted: str) -> Array:
    """Where a text is one of those wanted."""
    return to_numpy(pc.is_in(texts, text_array(wanted)))


def from_list(values: Sequence[Any], kind: pa.DataType) -> pa.Array:
    """Numbers, flags, texts or lists of those, none of them None."""
    if pa.types.is_list(kind):
        offsets = to_arrow(np.cumsum([0, *map(len, values)], dtype=np.int32))
        return pa.ListArray.from_arrays(offsets, from_list(list(chain(*values)), kind.value_type))
    return (text_array(values) if is_text(kind) else to_arrow(np.array(values))).cast(kind)
