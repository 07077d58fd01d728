"""Values as the page's script receives them."""

import json
from typing import Any

import numpy as np


def as_json(value: Any) -> str:
    """JSON that cannot end the script element that holds it."""
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":")).replace(
        "<", "\\u003c"
    )


def rounded(values: Any, digits: int = 3) -> Any:
    """As lists for JSON, to so many significant digits. What is not finite becomes null."""
    values = np.asarray(values)
    if values.dtype.kind != "f":
        return values.tolist()
    finite = np.isfinite(values)
    plain = np.where(finite, values, 0).astype(np.float64)
    scale = 10.0 ** np.clip(digits - 1 - np.floor(np.log10(np.abs(plain) + 1e-300)), 0, 20)
    shown = (np.round(plain * scale) / scale).astype(object)
    shown[~finite] = None
    return shown.tolist()
