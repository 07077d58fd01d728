"""A job's output folder, and the one file that says which runs in it count.

    job.json          the history; writing it is the commit of a run
    runs/NAME/        one immutable run
    ledgers/NAME/     the group ids given out so far, which outlive the runs
    latest.json       the newest run, and on disk also the link `latest`

A run is deleted only where the history says so.
"""

import errno
import json
import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError
from upath import UPath

from tightknit.errors import InputError
from tightknit.storage.folder import check_version
from tightknit.storage.ownership import JOB_HISTORY, LEDGERS, RUNS
from tightknit.storage.places import is_local, remove, write_whole

LATEST = "latest"
WORK = ".work"
"""The lock, and a cluster's temporary stores."""

RunName = Annotated[str, Field(pattern=r"^\d{6,}(-\d{4}-\d\d-\d\d)?$")]
FileName = Annotated[str, Field(pattern=r"^\w[\w .-]*$")]


class Run(BaseModel):
    name: RunName
    number: int
    date: str | None
    position: str
    """Its date. An undated run takes the newest position there was, and so comes last."""
    finished: str
    graph: str
    """The graph's fingerprint."""
    edges: int
    stamp: str | None
    keys: dict[str, str]
    """For each step, a digest of all that decides its output, earlier runs aside."""
    outputs: dict[str, list[FileName]]


class History(BaseModel):
    format: Literal["tightknit job"] = "tightknit job"
    format_version: int = 1
    name: str
    kind: str | None = None
    next_number: int = 1
    runs: list[Run] = []
    """Oldest first, by position and then by number."""
    ledgers: dict[str, RunName] = {}
    """The run that computed each step last."""
    pending: RunName | None = None
    """A run that was begun and not committed."""
    expired: list[RunName] = []
    """Runs that no longer count, and may still have files."""

    def until(self, date: str | None) -> list[Run]:
        """The runs that are no later than `date`, newest first."""
        return [run for run in reversed(self.runs) if date is None or run.position <= date]


def read_history(output: UPath, name: str) -> History:
    """The history of the job called `name`, or an empty one where the folder is new."""
    file = output / JOB_HISTORY
    output.fs.invalidate_cache()
    if output.is_file():
        raise InputError(f"{output} is a file, and a job's output is a folder. Choose another output.")
    if not file.exists():
        if output.exists() and any(not entry.name.startswith(".") for entry in output.iterdir()):
            if file.exists():  # Another run of this job has begun just now.
                return read_history(output, name)
            raise InputError(
                f"{output} holds files but no {JOB_HISTORY}. Give the job a new or empty folder."
            )
        return History(name=name)
    try:
        content = json.loads(file.read_bytes())
        check_version(file, content["format_version"])
        history = History.model_validate(content)
    except (json.JSONDecodeError, UnicodeDecodeError, ValidationError, KeyError, TypeError):
        raise InputError(f"{file} is damaged. Restore it from a copy, or choose another output.") from None
    if history.name != name:
        raise InputError(
            f"{output} holds the runs of the job '{history.name}'. Use that name, or choose another output."
        )
    return history


def write_history(output: UPath, history: History) -> None:
    write_whole(output / JOB_HISTORY, history.model_dump_json(indent=1).encode(), durable=True)


def forget_deleted(output: UPath, history: History) -> None:
    """Drop the runs whose folders someone removed by hand."""
    present = {entry.name for entry in _entries(output / RUNS)}
    history.runs = [run for run in history.runs if run.name in present]


def describe(output: UPath, run: Run) -> dict[str, Any]:
    folder = output / RUNS / run.name
    return {
        "run": str(folder),
        "date": run.date,
        "finished": run.finished,
        "results": {verb: str(folder / names[0]) for verb, names in run.outputs.items()},
    }


def settle(output: UPath, history: History) -> None:
    """Do what follows from a commit. Safe to interrupt and to run again."""
    if history.runs:
        _point_at(output, history.runs[-1])
    for folder in _entries(output / LEDGERS):
        if folder.name not in history.ledgers.values():
            remove(folder)
    if history.expired:
        for name in history.expired:
            remove(output / RUNS / name)
        history.expired = []
        write_history(output, history)


def _point_at(output: UPath, run: Run) -> None:
    target = f"{RUNS}/{run.name}"
    pointer = output / f"{LATEST}.json"
    results = {verb: f"{target}/{names[0]}" for verb, names in run.outputs.items()}
    content = json.dumps({**describe(output, run), "run": target, "results": results}, indent=1).encode()
    if not pointer.exists() or pointer.read_bytes() != content:
        write_whole(pointer, content)
    if is_local(output) and os.name == "posix":
        _link(Path(output.path), Path(target))


def _link(output: Path, target: Path) -> None:
    link, fresh = output / LATEST, output / WORK / LATEST
    if link.is_symlink() and link.readlink() == target:
        return
    fresh.unlink(missing_ok=True)
    try:
        fresh.symlink_to(target)
    except OSError as error:
        # Some network shares have no links.
        if error.errno in (errno.EPERM, errno.EOPNOTSUPP):
            return
        raise
    fresh.replace(link)


def _entries(folder: UPath) -> list[UPath]:
    return list(folder.iterdir()) if folder.exists() else []
