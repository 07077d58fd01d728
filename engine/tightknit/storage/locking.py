"""Let one writer at a time into an output: by a file lock on disk, and by a lease on an object store."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from uuid import uuid4

from filelock import FileLock, Timeout
from upath import UPath

from tightknit.errors import InputError
from tightknit.runtime.progress import note
from tightknit.storage.places import creating, files_under, is_local

LEASE_SECONDS = 60.0
"""On an object store, how long a writer may be silent before another takes over."""

Check = Callable[[], None]
"""Raises once another writer has taken over."""

_RELEASED = b"released"


def exclusively(work: UPath, wait: bool = True) -> AbstractContextManager[Check]:
    """`work` is a folder inside the output. Unless told to `wait`, refuse while another writer is at work."""
    return _locked(work, wait) if is_local(work) else _leased(work, wait)


@contextmanager
def _locked(work: UPath, wait: bool) -> Iterator[Check]:
    lock = FileLock((work / "lock").path)
    with creating(work.parent):
        work.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            if not wait:
                raise _busy(work) from None
            _note_waiting(work)
            lock.acquire()
    try:
        yield lambda: None
    finally:
        lock.release()


@contextmanager
def _leased(work: UPath, wait: bool) -> Iterator[Check]:
    """Object stores have no locks, but can create a file if it is absent. The highest number holds."""
    mine = _take(work, wait)
    leases, ended = mine.parent, threading.Event()

    def renew() -> None:
        while not ended.wait(LEASE_SECONDS / 10):
            # A lapse is for `check` to find.
            with suppress(Exception):
                mine.write_text(uuid4().hex)

    def check() -> None:
        if max(files_under(leases), default=None) != mine.name:
            raise OSError(f"Another command took over {work.parent} while this one was out of reach.")

    renewing = threading.Thread(target=renew, daemon=True)
    renewing.start()
    try:
        for older in files_under(leases):
            if older < mine.name:
                (leases / older).unlink(missing_ok=True)
        check()
        yield check
    finally:
        ended.set()
        renewing.join()
        # Those who wait count on from this number. Where nobody does, no trace is left.
        if wait:
            mine.write_bytes(_RELEASED)
        else:
            mine.unlink(missing_ok=True)


def _take(work: UPath, wait: bool) -> UPath:
    leases, seen, since = work / "leases", None, 0.0
    while True:
        # Either error means that another writer was quicker.
        with suppress(FileNotFoundError, FileExistsError):
            newest = max(files_under(leases), default=None)
            state = (newest, (leases / newest).read_bytes() if newest else _RELEASED)
            if state != seen:
                if state[1] != _RELEASED and seen is None:
                    _note_waiting(work)
                elif state[1] != _RELEASED and not wait:
                    # Only a renewal tells a writer at work from one that was killed.
                    raise _busy(work)
                # Timed by our own clock, since the holder's may differ.
                seen, since = state, time.monotonic()
            if state[1] == _RELEASED or time.monotonic() - since > LEASE_SECONDS:
                mine = leases / f"{int(newest or 0) + 1:012}"
                mine.fs.pipe_file(mine.path, uuid4().hex.encode(), mode="create")
                return mine
        time.sleep(LEASE_SECONDS / 30)


def _note_waiting(work: UPath) -> None:
    note(f"Waiting for another run that writes {work.parent}.")


def _busy(work: UPath) -> InputError:
    return InputError(f"Another command is writing {work.parent}. Wait for it, or choose another.")
