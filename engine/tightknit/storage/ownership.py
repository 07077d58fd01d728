"""Places that belong to an earlier output, and that no other output may take."""

import json
from contextlib import suppress

from upath import UPath

from tightknit.errors import InputError
from tightknit.storage.folder import sealed_at

JOB_HISTORY = "job.json"
JOB_FORMAT = "tightknit job"
RUNS = "runs"
LEDGERS = "ledgers"


def check_unowned(path: UPath) -> None:
    """Refuse a part of a store or result, and any place in the finished runs of a job."""
    for parent in path.parents:
        name = path.relative_to(parent).as_posix()
        if _is_listed(parent, name):
            raise InputError(f"{path} is a part of {parent}, which it would damage. Choose another output.")
        if _is_in_finished_run(parent, name):
            raise InputError(
                f"{path} is among the runs of the job in {parent}, which only that job changes and deletes. "
                "Choose another output."
            )


def _is_listed(folder: UPath, name: str) -> bool:
    # A folder higher up may be closed to us, or hold another program's manifest.
    with suppress(OSError, InputError):
        if sealed := sealed_at(folder):
            return any(f"{file}/".startswith(f"{name}/") for file in sealed.files)
    return False


def _is_in_finished_run(folder: UPath, name: str) -> bool:
    shelf, run, *_ = [*name.split("/"), ""]
    if shelf in (RUNS, LEDGERS):
        with suppress(OSError, ValueError):
            history = json.loads((folder / JOB_HISTORY).read_bytes())
            if isinstance(history, dict) and history.get("format") == JOB_FORMAT:
                return bool(run != history.get("pending"))
    return False
