"""Ask a cluster's workers, before any long work, whether they can do it."""

import pkgutil
from collections.abc import Mapping
from typing import Any

from distributed import Client
from upath import UPath

from tightknit.errors import InputError
from tightknit.version import __version__


def check_version(client: Client) -> None:
    """Refuse workers that lack tightknit, or have another release of it."""
    # A function of the standard library, since a worker may be unable to import any of ours.
    found = _ask(client, pkgutil.resolve_name, "tightknit.version:__version__")
    for worker, version in sorted(found.items()):
        if version != __version__:
            has = f"runs tightknit {version}" if isinstance(version, str) else "cannot import tightknit"
            raise InputError(
                f"The worker at {worker} {has}. Install tightknit {__version__} on every worker."
            )


def check_visible(client: Client, file: UPath) -> None:
    """Refuse workers that do not find this file, with this content, under the same name."""
    content = file.read_bytes()
    for worker, seen in sorted(_ask(client, _content, str(file)).items()):
        if seen != content:
            cause = type(seen).__name__ if isinstance(seen, Exception) else "it finds another file there"
            raise InputError(
                f"The worker at {worker} does not see {file.parent} ({cause}). Keep the store, --out and "
                "--scratch in a shared folder or an object store that every worker can read."
            )


def _ask(client: Client, question: Any, argument: str) -> Mapping[str, Any]:
    answers = client.run(question, argument, on_error="return")
    # A worker that was lost meanwhile gets no tasks, so its silence is no fault.
    present = client.nthreads()
    return {worker: answer for worker, answer in answers.items() if worker in present}


async def _content(address: str) -> bytes:
    import asyncio

    # Off the worker's event loop, which a slow mount would otherwise stall.
    return await asyncio.to_thread(UPath(address).read_bytes)
