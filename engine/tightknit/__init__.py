"""Find the groups in large sparse graphs.

>>> import tightknit as tk
>>> tk.demo(quiet=True).groups["size"][0]
np.int64(8)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tightknit.errors import InputError
from tightknit.version import __version__

if TYPE_CHECKING:
    from tightknit.api.background import Background as Background
    from tightknit.api.background import background as background
    from tightknit.api.demo import demo as demo
    from tightknit.api.evaluate import EvaluateResult as EvaluateResult
    from tightknit.api.evaluate import evaluate as evaluate
    from tightknit.api.export import export as export
    from tightknit.api.fit import FitResult as FitResult
    from tightknit.api.fit import fit as fit
    from tightknit.api.graph import Graph as Graph
    from tightknit.api.load import load as load
    from tightknit.api.mine import MineResult as MineResult
    from tightknit.api.mine import mine as mine
    from tightknit.api.predict import predict as predict
    from tightknit.api.predict import recommend as recommend
    from tightknit.api.read import info as info
    from tightknit.api.read import ingest as ingest
    from tightknit.api.read import read as read

# Numba, Zarr and pandas are slow to import, so each name loads its module on first use.
_MODULE_OF = {
    "Background": "background",
    "EvaluateResult": "evaluate",
    "FitResult": "fit",
    "Graph": "graph",
    "MineResult": "mine",
    "background": "background",
    "demo": "demo",
    "evaluate": "evaluate",
    "export": "export",
    "fit": "fit",
    "info": "read",
    "ingest": "read",
    "load": "load",
    "mine": "mine",
    "predict": "predict",
    "read": "read",
    "recommend": "predict",
}
__all__ = ["InputError", "__version__"]
__all__ += _MODULE_OF


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'tightknit' has no attribute '{name}'")
    return getattr(import_module(f"tightknit.api.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
