"""Values on their way between the coordinator and its workers. What a worker has already goes by name."""

import io
import pickle
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from distributed.protocol import to_serialize

Parcel = Sequence[Any]
"""A pickle, and the large buffers that it leaves out so that they are sent without a copy."""

_LARGE_BYTES = 1 << 16


def _left_out(name: str) -> Any:
    """Marks a value's place in a pickle. `_Unpacker` puts its own look-up in place of this function."""
    raise LookupError(name)


class _Packer(pickle.Pickler):
    name_of: Callable[[Any], str | None]

    # Unlike `persistent_id`, this is not asked about every number and string.
    def reducer_override(self, value: Any) -> Any:
        name = self.name_of(value)
        return NotImplemented if name is None else (_left_out, (name,))


class _Unpacker(pickle.Unpickler):
    named: Callable[[str], Any]

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return self.named if found is _left_out else found


def pack(value: Any, name_of: Callable[[Any], str | None] = lambda _: None) -> Parcel:
    """`name_of` sees every object in `value` that has no built-in type, and names those to leave out."""
    file, large = io.BytesIO(), []

    def is_small(buffer: pickle.PickleBuffer) -> bool:
        if buffer.raw().nbytes < _LARGE_BYTES:
            return True
        large.append(buffer.raw())
        return False

    packer = _Packer(file, protocol=5, buffer_callback=is_small)
    packer.name_of = name_of
    packer.dump(value)
    return [
        frame if len(frame) < _LARGE_BYTES else to_serialize(frame) for frame in (file.getvalue(), *large)
    ]


def unpack(parcel: Parcel, named: Callable[[str], Any]) -> Any:
    # Frames are unaligned slices of one message, which any of them would keep alive.
    buffers = [np.frombuffer(frame, np.uint8).copy() for frame in parcel[1:]]
    unpacker = _Unpacker(io.BytesIO(parcel[0]), buffers=buffers)
    unpacker.named = named
    return unpacker.load()
