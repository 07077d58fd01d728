"""Open a saved result."""

from typing import Any

import tightknit
from tightknit.api.result import Outcome, Result
from tightknit.errors import InputError
from tightknit.results.record import Record, read_record
from tightknit.storage.folder import open_folder
from tightknit.storage.places import Address

_CLASS_OF = {"mine": "MineResult", "fit": "FitResult", "evaluate": "EvaluateResult"}


def load(result: Address, /) -> Any:
    """Open the folder that `mine`, `fit` or `evaluate` wrote, as the result that the verb returned."""
    folder = open_folder(result)
    outcome = Outcome(read_record(folder), folder.path)
    return getattr(tightknit, _CLASS_OF[folder.holds])(outcome)


def record_in(result: Result | Address, *verbs: str) -> Record:
    """The data of a result or of its folder, which must come from one of these verbs."""
    record = result.record if isinstance(result, Result) else read_record(open_folder(result))
    if record.verb not in verbs:
        name = "This result" if isinstance(result, Result) else str(result)
        wanted = " or ".join(f"`{verb}`" for verb in verbs)
        raise InputError(f"{name} comes from `{record.verb}`. Give a result of {wanted}.")
    return record
