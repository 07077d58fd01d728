"""A sealed folder: files, and a manifest written last that holds a checksum for each."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from upath import UPath

from tightknit.errors import Absent, Damaged, InputError
from tightknit.storage.places import Address, files_under, link_or_copy, place, write_whole
from tightknit.version import __version__

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
WORK = ".tightknit"
"""Inside an output, the folder of whatever is not committed yet."""
STAGED = f"{WORK}/staged"


@dataclass(frozen=True)
class Folder:
    path: UPath
    manifest: dict[str, Any]

    @property
    def holds(self) -> str:
        """What this is: "graph", or the verb whose result it is."""
        return str(self.manifest["holds"])

    @property
    def fingerprint(self) -> str:
        return str(self.manifest["fingerprint"])

    @property
    def files(self) -> dict[str, str]:
        return self.manifest["files"]  # type: ignore[no-any-return]

    def read(self, name: str) -> bytes:
        try:
            content = (self.path / name).read_bytes()
        except FileNotFoundError:
            raise _damaged(self.path, f"{name} is missing") from None
        if _checksum(content) != self.files[name]:
            raise _damaged(self.path, f"{name} does not match its checksum")
        return content

    def verify(self) -> None:
        for name in self.files:
            self.read(name)

    def copy_to(self, target: UPath) -> None:
        for name in self.files:
            link_or_copy(self.path / name, target / name)
        write_whole(target / MANIFEST, (self.path / MANIFEST).read_bytes())


def seal(path: UPath, holds: str, fingerprint: str, details: Mapping[str, Any]) -> Folder:
    """Write the manifest of the files that are in `path`."""
    manifest = {
        "format": "tightknit",
        "format_version": FORMAT_VERSION,
        "written_by": __version__,
        "holds": holds,
        "fingerprint": fingerprint,
        **details,
        "files": {name: _checksum((path / name).read_bytes()) for name in files_under(path)},
    }
    manifest["checksum"] = _manifest_checksum(manifest)
    write_whole(path / MANIFEST, json.dumps(manifest, indent=1, allow_nan=False).encode())
    return Folder(path, manifest)


def check_version(path: Address, version: object) -> None:
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this tightknit reads up to {FORMAT_VERSION}. "
            "Upgrade tightknit."
        )


def sealed_at(path: UPath) -> Folder | None:
    """The folder whose manifest lies right in `path`, if tightknit wrote one there."""
    try:
        content = (path / MANIFEST).read_bytes()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None
    try:
        manifest = json.loads(content)
    except ValueError:
        raise _damaged(path, f"{MANIFEST} is not valid JSON") from None
    if not isinstance(manifest, dict) or manifest.get("format") != "tightknit":
        return None
    check_version(path, manifest.get("format_version"))
    if manifest.get("checksum") != _manifest_checksum(manifest):
        raise _damaged(path, f"{MANIFEST} does not match its checksum")
    if any(name.startswith("/") or ".." in name.replace("\\", "/").split("/") for name in manifest["files"]):
        raise _damaged(path, f"{MANIFEST} names a file outside the folder")
    return Folder(path, manifest)


def find_folder(address: Address) -> Folder | None:
    """The store or result at `address`, or None where something else or nothing is there."""
    path = place(address)
    # A command that was killed while it moved its output into place left it whole in staging.
    folder = sealed_at(path) or sealed_at(path / STAGED)
    if folder is None and any((path / trace).exists() for trace in (WORK, "zarr.json", "graph.zarr")):
        if inside := [str(path / verb) for verb in ("mine", "fit", "evaluate") if sealed_at(path / verb)]:
            raise InputError(f"{address} holds results, and is not one itself. Give {' or '.join(inside)}.")
        raise Absent(f"{path} is incomplete: it has no {MANIFEST}. Run the command that writes it again.")
    return folder


def open_folder(address: Address) -> Folder:
    folder = find_folder(address)
    if folder is None:
        cause = "is not a tightknit store or result" if place(address).exists() else "does not exist"
        raise InputError(f"{address} {cause}. Check the path.")
    return folder


def _checksum(content: bytes) -> str:
    return f"{zlib.crc32(content):08x}-{len(content)}"


def _manifest_checksum(manifest: Mapping[str, Any]) -> str:
    rest = {key: value for key, value in manifest.items() if key != "checksum"}
    return _checksum(json.dumps(rest).encode())


def _damaged(path: UPath, cause: str) -> Damaged:
    return Damaged(f"{path} is damaged: {cause}. Restore it from a copy, or delete it and make it again.")
