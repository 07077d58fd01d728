"""A pair of numbers as one int64, so that pairs can be sorted, searched and compared as numbers are."""

import numpy as np
from numpy.typing import ArrayLike

from tightknit.arrays import Ints


def pack(first: ArrayLike, second: ArrayLike) -> Ints:
    """Keys that sort by `first` and then by `second`. Both are from 0 to 2**31 - 1."""
    keys: Ints = np.asarray(first, np.int64) << 32 | np.asarray(second)
    return keys


def unpack(keys: Ints) -> tuple[Ints, Ints]:
    """The first and the second numbers, as int32."""
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)


def pair_keys(one: Ints, other: Ints) -> Ints:
    """Keys of pairs that have no order. A key is negative where one of its numbers is."""
    return pack(np.minimum(one, other), np.maximum(one, other))
