"""Values on their way between the coordinator and its workers. What a worker has already goes by name."""

import io
import pickle
from collections.abc import Callable, Sequence
from typing import Any

import cloudpickle
import numpy as np
from distributed.protocol import to_serialize

Parcel = Sequence[Any]
"""A pickle, and the large buffers that it leaves out so that they are sent without a copy."""

_LARGE_BYTES = 1 << 16


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    name_of: Callable[[Any], str | None]

    def persistent_id(self, value: Any) -> str | None:
        return self.name_of(value)


class _Unpacker(pickle.Unpickler):
    named: Callable[[str], Any]

    def persistent_load(self, name: str) -> Any:
        return self.named(name)


def pack(value: Any, name_of: Callable[[Any], str | None] = lambda _: None) -> Parcel:
    """`name_of` sees every object within `value`, and names those that are to be left out."""
    file, large = io.BytesIO(), []

    def is_small(buffer: pickle.PickleBuffer) -> bool:
        if buffer.raw().nbytes < _LARGE_BYTES:
            return True
        large.append(buffer.raw())
        return False

    packer = _Packer(file, protocol=5, buffer_callback=is_small)
    packer.name_of = name_of
    packer.dump(value)
    return [to_serialize(frame) for frame in (file.getvalue(), *large)]


def unpack(parcel: Parcel, named: Callable[[str], Any]) -> Any:
    # Frames are unaligned slices of one message, which any of them would keep alive.
    buffers = [np.frombuffer(frame, np.uint8).copy() for frame in parcel[1:]]
    unpacker = _Unpacker(io.BytesIO(parcel[0]), buffers=buffers)
    unpacker.named = named
    return unpacker.load()
