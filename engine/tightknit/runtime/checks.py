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
            cause = "it finds another file there" if isinstance(seen, bytes) else seen
            raise InputError(
                f"The worker at {worker} does not see {file.parent} ({cause}). Keep the store, --out and "
                "--scratch in a shared folder or an object store that every worker can read."
            )


def _ask(client: Client, question: Any, argument: str) -> Mapping[str, Any]:
    answers = client.run(question, argument, on_error="return")
    # A broken connection is a lost worker, which the scheduler may still list. That is no fault of the job.
    return {worker: answer for worker, answer in answers.items() if not isinstance(answer, OSError)}


async def _content(address: str) -> bytes | str:
    """The file, or the kind of error that reading it gives."""
    import asyncio

    try:
        # Off the worker's event loop, which a slow mount would otherwise stall.
        return await asyncio.to_thread(UPath(address).read_bytes)
    except OSError as error:
        return type(error).__name__
