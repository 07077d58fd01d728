"""Names for the array types that pass between floors."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]

wide = cast(Callable[[Any], int], np.int64)
"""Widens an integer in a kernel, so that a callee is compiled once, and not for each width or constant."""
