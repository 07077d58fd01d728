"""Find the files that an input names, and open them."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from upath import UPath

from tightknit.errors import Absent, InputError, Unavailable
from tightknit.readers.room import Room
from tightknit.storage.places import Address, files_under, is_address, is_local, place

STANDARD_INPUT = "-"

_PACKED = re.compile(r"\.(gz|gzip|bz2|xz|zst|zip)$", re.IGNORECASE)
# What Spark, Hadoop and people leave beside the parts.
_NOT_A_PART = re.compile(
    r"(^|/)([._]|~\$|(readme[^/]*|licen[sc]e(\.(txt|md))?|thumbs\.db|desktop\.ini)$"
    r"|meta\.(?!csv|tsv|parquet|xlsx)[^/]*$)",
    re.IGNORECASE,
)


def input_files(inputs: Address | Iterable[Address]) -> list[UPath]:
    """Every file that these paths, URLs, globs and folders name, each once."""
    addresses: Any = [inputs] if is_address(inputs) else inputs
    return list(dict.fromkeys(file for address in addresses for file in _expand(address)))


def _expand(address: Address) -> list[UPath]:
    # A pipe such as /dev/fd/63 has no path that its link could be resolved to.
    with _reaching(str(address)):
        if Path(str(address)).is_fifo():
            return [UPath(address)]
    path = place(address)
    with _reaching(str(address)):
        path.fs.invalidate_cache()
        if path.is_dir():
            if files := _parts(path):
                return files
            raise Absent(f"The folder {address} holds no input files.")
        if path.exists():
            return [path]
        if not re.search(r"[*?\[]", path.path):
            raise Absent(f"There is no file {address}. Check the path.")
        hidden_too = path.name.startswith((".", "_"))
        found = [path.with_segments(name) for name in sorted(path.fs.glob(path.path))]
        found = [match for match in found if hidden_too or not match.name.startswith((".", "_"))]
        files = [file for match in found for file in (_parts(match) if match.is_dir() else [match])]
    if not files:
        raise Absent(f"No file matches {address}. Check the pattern.")
    return files


def _parts(folder: UPath) -> list[UPath]:
    return [folder / name for name in files_under(folder) if not _NOT_A_PART.search(name)]


@contextmanager
def _reaching(name: str) -> Iterator[None]:
    """Say what went wrong with the file, whichever library found it."""
    try:
        yield
    except EOFError:
        raise InputError(f"{name} is truncated. Download or copy it again.") from None
    except (zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError, gzip.BadGzipFile) as error:
        raise InputError(f"{name} is damaged or truncated ({error}). Download or copy it again.") from None
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror or error}.") from None
    except Exception as error:
        if not type(error).__module__.startswith(("botocore", "aiohttp")):
            raise
        raise Unavailable(f"{name} cannot be reached: {error}. Check its address and your keys.") from None


@dataclass(frozen=True)
class Input:
    """One file, or standard input."""

    path: UPath | None

    @property
    def name(self) -> str:
        return "standard input" if self.path is None else self.path.name

    @property
    def extension(self) -> str:
        """The extension beneath that of the compression, in lower case."""
        return _PACKED.sub("", self.name).lower().rpartition(".")[2]

    @property
    def size(self) -> int:
        return 0 if self.path is None else int(self.path.stat().st_size)

    @contextmanager
    def open(self) -> Iterator["Stream"]:
        with ExitStack() as stack:
            with _reaching(self.name):
                if self.path is None:
                    raw: Any = sys.stdin.buffer
                elif is_local(self.path):
                    raw = stack.enter_context(open(self.path.path, "rb"))  # noqa: PTH123
                else:
                    raw = stack.enter_context(self.path.open("rb"))
                if hasattr(raw, "peek"):
                    magic = raw.peek(8)[:8]
                else:
                    magic = raw.read(8)
                    raw.seek(0)
                unpacked = self._unpack(raw, magic)
            yield Stream(self, unpacked, unpacked is raw)

    def _unpack(self, raw: BinaryIO, magic: bytes) -> Any:
        if magic.startswith(b"\x1f\x8b"):
            return gzip.GzipFile(fileobj=raw)
        if re.match(rb"BZh\d(1AY&|\x17rE8)", magic):
            return bz2.BZ2File(raw)
        if magic.startswith(b"\xfd7zXZ\x00"):
            return lzma.LZMAFile(raw)
        if magic.startswith(b"\x28\xb5\x2f\xfd"):
            import pyarrow as pa

            return pa.CompressedInputStream(pa.PythonFile(raw, "r"), "zstd")
        if self.name.lower().endswith(".zip"):
            archive = zipfile.ZipFile(raw)
            members = [
                name for name in archive.namelist() if name[-1:] != "/" and not _NOT_A_PART.search(name)
            ]
            if len(members) != 1:
                raise InputError(
                    f"{self.name} holds {len(members)} files. Unpack it, and give those you mean."
                )
            try:
                return archive.open(members[0])
            except RuntimeError as error:
                raise InputError(f"{self.name} cannot be unpacked: {error}. Unpack it yourself.") from None
        return raw


class Stream:
    """An input's bytes, unpacked."""

    def __init__(self, source: Input, raw: Any, plain: bool) -> None:
        self.source, self.raw, self.plain = source, raw, plain
        self.name = source.name
        self.room: Room | None = None
        """Set for a format that is loaded whole, so that each read checks the memory."""
        self._ahead = b""

    def peek(self, count: int) -> bytes:
        self._ahead = self.read(max(count, len(self._ahead)))
        return self._ahead[:count]

    def read(self, count: int) -> bytes:
        """Fewer than `count` bytes come only at the end."""
        if self.room:
            self.room.check_loaded(self.name)
        content, self._ahead = self._ahead[:count], self._ahead[count:]
        with _reaching(self.name):
            while len(content) < count and (more := self.raw.read(count - len(content))):
                content += more
        return content

    def seekable(self) -> BinaryIO:
        """The whole content, for formats that are not read from start to end."""
        if self.plain and self.raw.seekable():
            self.raw.seek(0)
            return self.raw  # type: ignore[no-any-return]
        return io.BytesIO(b"".join(iter(lambda: self.read(1 << 24), b"")))
