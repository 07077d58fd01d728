"""Paths on disk and URLs of object stores, treated alike."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from upath import UPath

from tightknit.errors import InputError

Address = str | os.PathLike[str] | UPath


def is_address(source: object) -> bool:
    return isinstance(source, str | os.PathLike | UPath)


def place(address: Address) -> UPath:
    """The absolute path or URL, which means the same to every worker."""
    if not is_address(address):
        raise InputError(f"A {type(address).__name__} was given where a path or a URL belongs.")
    try:
        path = UPath(address)
        _ = path.fs
    except ImportError as error:
        raise InputError(f"{address} needs a library that is not installed: {error}.") from error
    except ValueError as error:
        raise InputError(f"{address} is neither a path nor a URL that tightknit can open.") from error
    return UPath(Path(path.path).expanduser().resolve()) if is_local(path) else path


def is_local(path: UPath) -> bool:
    return path.protocol in ("", "file", "local")


@contextmanager
def creating(output: UPath) -> Iterator[None]:
    """Around the first write of an output, where a failure means that the place is the wrong one."""
    try:
        yield
    except (PermissionError, NotADirectoryError, FileExistsError) as error:
        raise InputError(f"{output} cannot be written: {error.strerror}. Choose another output.") from None


def files_under(folder: UPath) -> list[str]:
    """The names of all files below `folder`, relative to it and sorted."""
    root = folder.path.rstrip("/")
    folder.fs.invalidate_cache()
    return sorted(name[len(root) + 1 :] for name in folder.fs.find(root))


def remove(path: UPath) -> None:
    if path.exists():
        path.fs.rm(path.path, recursive=True)


def link_or_copy(source: UPath, target: UPath) -> None:
    """Give `target` the content of `source`, as a hard link where the file system allows one."""
    if is_local(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)
    if is_local(source) and is_local(target):
        try:
            os.link(source.path, target.path)
        except OSError:
            shutil.copyfile(source.path, target.path)
    elif source.fs == target.fs:
        source.fs.cp_file(source.path, target.path)
    else:
        target.write_bytes(source.read_bytes())


def flush(path: UPath) -> None:
    """Have a file, or all files below a folder, on the disk in case the power fails."""
    for name in path.fs.find(path.path) if is_local(path) else ():
        with Path(name).open("rb") as file:
            os.fsync(file.fileno())


def write_whole(path: UPath, content: bytes, durable: bool = False) -> None:
    """Write a file that readers see whole or not at all. An object store's writes are so already."""
    if not is_local(path):
        path.write_bytes(content)
        return
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        if durable:
            flush(partial)
        os.replace(partial.path, path.path)  # noqa: PTH105
    finally:
        partial.unlink(missing_ok=True)


def file_digest(file: UPath) -> str:
    with file.fs.open(file.path) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
