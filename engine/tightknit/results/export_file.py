"""An output that is one file, which readers see whole or not at all."""

import os
import tempfile
from collections.abc import Callable, Collection
from pathlib import Path, PurePath
from typing import BinaryIO
from uuid import uuid4

from tightknit.errors import InputError
from tightknit.graph.graph import GraphData
from tightknit.results.export_marks import is_export
from tightknit.storage.ownership import check_unowned
from tightknit.storage.places import Address, creating, file_digest, is_local, place


def extension_of(file: Address, known: Collection[str]) -> str:
    """The extension that picks the format. Call this before any long work."""
    path = place(file)
    if path.suffix.lower() not in known:
        raise InputError(f"{file} names no format that can be written. End it in one of {', '.join(known)}.")
    if path.is_dir():
        raise InputError(f"{file} is a folder, and the output is a file. Choose another output.")
    return path.suffix.lower()


def check_not_origin(file: Address, graph: GraphData) -> None:
    """Keep the file that the graph was read from. A graph remembers the name of that, and not its folder."""
    path = place(file)
    if path.name in {PurePath(name).name for name in graph.reading.get("files", ())} and path.exists():
        raise InputError(f"{file} has the name of the file that the graph came from. Choose another output.")


def check_replaceable(file: Address) -> None:
    """Refuse a place that holds, or belongs to, anything but an earlier export."""
    path = place(file)
    check_unowned(path)
    if path.exists() and not is_export(path):
        raise InputError(
            f"{file} is not a file as tightknit writes them, and --replace replaces only those. "
            "Choose another output, or move that file away."
        )


def write_file(file: Address, write: Callable[[BinaryIO], None], replace: bool) -> bool:
    """Commit what `write` streams. Returns False where the file holds exactly that already."""
    check_replaceable(file)
    path = place(file)
    folder = Path(path.parent.path if is_local(path) else tempfile.gettempdir())
    partial = folder / f".{uuid4().hex}.partial"
    with creating(path):
        folder.mkdir(parents=True, exist_ok=True)
        stream = partial.open("xb")
    try:
        with stream:
            write(stream)
            stream.flush()
            os.fsync(stream.fileno())
        if path.exists():
            same_size = partial.stat().st_size == path.stat().st_size
            if same_size and file_digest(place(partial)) == file_digest(path):
                return False
            if not replace:
                raise InputError(f"{path} holds something else. Choose another output, or pass --replace.")
        if is_local(path):
            partial.replace(path.path)
        else:
            path.fs.put_file(str(partial), path.path)
        return True
    finally:
        partial.unlink(missing_ok=True)
