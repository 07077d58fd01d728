"""A background as the named arrays of model.zarr."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tightknit.arrays import Array
from tightknit.maxent.cells import Absorbed, Fitted


def to_arrays(fitted: Fitted, absorbed: Absorbed) -> dict[str, Array]:
    parts = {"fitted": fitted._asdict(), "absorbed": absorbed._asdict()}
    return {
        f"{part}/{name}": np.asarray(value)
        for part, fields in parts.items()
        for name, value in fields.items()
    }


def from_arrays(arrays: Mapping[str, Array]) -> tuple[Fitted, Absorbed]:
    values: dict[str, Any] = {name: array if array.ndim else array.item() for name, array in arrays.items()}
    return (
        Fitted(*(values[f"fitted/{name}"] for name in Fitted._fields)),
        Absorbed(*(values[f"absorbed/{name}"] for name in Absorbed._fields)),
    )
