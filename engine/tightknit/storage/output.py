"""Commit a store or result, such that a kill at any moment leaves the old one or the new one whole.

Files are written and sealed in a staging folder inside the output. That seal is the commit. Then the old
files go, the new ones are linked into place, and the manifest comes last. Until it does, readers use the
staged copy, and the next writer finishes the move. No step needs a rename, which object stores lack.
"""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from upath import UPath

from tightknit.errors import InputError
from tightknit.storage.folder import MANIFEST, STAGED, WORK, Folder, sealed_at
from tightknit.storage.locking import Check, exclusively
from tightknit.storage.ownership import check_unowned
from tightknit.storage.places import (
    Address,
    files_under,
    flush,
    is_local,
    place,
    remove,
    write_whole,
)

_CHECKPOINTS = f"{WORK}/checkpoints"
_CLAIM = f"{WORK}/fingerprint"
_REPLACED = f"{WORK}/replaced.json"


@dataclass(frozen=True)
class Output:
    path: UPath
    unchanged: Folder | None
    """What is there already, if it has the same fingerprint. Nothing is written then."""

    @property
    def staging(self) -> UPath:
        """Write the files here, and `seal` it."""
        return self.path / STAGED

    @property
    def checkpoints(self) -> UPath:
        """What is kept here outlives an interruption, for the next run with the same fingerprint."""
        return self.path / _CHECKPOINTS


def check_apart(target: Address, inputs: Iterable[Address]) -> None:
    """An input is never an output, nor is one inside the other."""
    path = place(target)
    for source in map(place, inputs):
        if source.protocol == path.protocol and (path.is_relative_to(source) or source.is_relative_to(path)):
            raise InputError(f"The output {path} overlaps the input {source}. Choose another output.")


def check_usable(target: Address, replace: bool) -> None:
    """Refuse, before any long work, a target that no fingerprint could make acceptable."""
    path = place(target)
    check_unowned(path)
    if path.is_file():
        raise InputError(f"{path} is a file, and the output is a folder. Choose another output.")
    if replace or not path.exists() or sealed_at(path) or sealed_at(path / STAGED):
        return
    if any(entry.name != WORK for entry in path.iterdir()):
        raise InputError(
            f"{path} holds files that are not a tightknit output. Choose another output, "
            "or pass --replace to write beside them."
        )


@contextmanager
def writing(target: Address, fingerprint: str, replace: bool = False) -> Iterator[Output]:
    """Hold `target` while the caller fills and seals the staging folder, then move that into place."""
    path = place(target)
    check_usable(path, replace)
    if not (path / WORK).exists() and (same := _same(path, fingerprint, replace)):
        yield Output(path, same)
        return
    with _held(path) as check:
        _promote(path)
        if same := _same(path, fingerprint, replace):
            yield Output(path, same)
            return
        _claim(path, fingerprint, replace)
        output = Output(path, None)
        remove(output.staging)
        output.staging.mkdir(parents=True, exist_ok=True)
        yield output
        check()
        _promote(path)
        remove(output.checkpoints)


def _same(path: UPath, fingerprint: str, replace: bool) -> Folder | None:
    """The intact output with this fingerprint. Any other output is refused, unless it may be replaced."""
    old = sealed_at(path)
    if old is not None and old.fingerprint == fingerprint:
        with suppress(InputError) if replace else ExitStack():
            old.verify()
            return old
    if old is not None and not replace:
        raise InputError(
            f"{path} holds the output of another graph or other options. "
            "Choose another output, or pass --replace."
        )
    return None


@contextmanager
def _held(path: UPath) -> Iterator[Check]:
    """Keep other writers out, and afterwards leave only what a later run can use."""
    existed = path.exists()
    with exclusively(path / WORK, wait=False) as check:
        try:
            yield check
        finally:
            check()
            if not sealed_at(path / STAGED):
                remove(path / STAGED)
                if not files_under(path / _CHECKPOINTS):
                    remove(path / WORK)
            if not existed and is_local(path) and not any(path.iterdir()):
                path.rmdir()


def _claim(path: UPath, fingerprint: str, replace: bool) -> None:
    claim = path / _CLAIM
    if files_under(path / _CHECKPOINTS) and not (claim.exists() and claim.read_text() == fingerprint):
        if not replace:
            raise InputError(
                f"{path} holds an interrupted run with another graph or other options. "
                "Run that command again to resume it, or pass --replace."
            )
        remove(path / _CHECKPOINTS)
    write_whole(claim, fingerprint.encode())


def _promote(path: UPath) -> None:
    """Move a sealed staging folder into place. Safe to interrupt and to run again."""
    new = sealed_at(path / STAGED)
    if new is None:
        return
    replaced = path / _REPLACED
    if not replaced.exists():
        old = sealed_at(path)
        old_files = list(old.files) if old else []
        _spare_foreign_files(path, new, ours=[*old_files, MANIFEST] if old else [])
        if old:
            flush(new.path)
        write_whole(replaced, json.dumps(old_files).encode())
    (path / MANIFEST).unlink(missing_ok=True)
    _delete(path, json.loads(replaced.read_bytes()))
    _delete(path, [left.name for left in path.glob(f".{MANIFEST}.*.partial")])
    new.copy_to(path)
    replaced.unlink()
    (new.path / MANIFEST).unlink()
    remove(new.path)


def _spare_foreign_files(path: UPath, new: Folder, ours: list[str]) -> None:
    clashes = set(files_under(path)).intersection([*new.files, MANIFEST]).difference(ours)
    if clashes:
        (new.path / MANIFEST).unlink()
        raise InputError(
            f"{path / min(clashes)} is in the way, and no manifest says that tightknit wrote it. "
            "Move it, or choose another output."
        )


def _delete(path: UPath, names: list[str]) -> None:
    for name in names:
        (path / name).unlink(missing_ok=True)
    if is_local(path):
        parents = {str(parent) for name in names for parent in PurePosixPath(name).parents[:-1]}
        for parent in sorted(parents, reverse=True):
            # One that still holds the user's files stays.
            with suppress(OSError):
                os.rmdir((path / parent).path)  # noqa: PTH106
