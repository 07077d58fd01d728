"""Let one run of a job at a time into its output. The next one waits."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from uuid import uuid4

from filelock import FileLock, Timeout
from upath import UPath

from tightknit.runtime.progress import note
from tightknit.storage.places import creating, files_under, is_local

LEASE_SECONDS = 60.0
"""On an object store, how long a run may be silent before another takes over."""

_WAITING = "Waiting for another run of this job to end."
_RELEASED = b"released"


@contextmanager
def exclusively(work: UPath) -> Iterator[Callable[[], None]]:
    """Yields a check, which raises once another run has taken over."""
    if not is_local(work):
        with _leased(work / "leases") as check:
            yield check
        return
    with creating(work.parent):
        work.mkdir(parents=True, exist_ok=True)
    lock = FileLock((work / "lock").path)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        note(_WAITING)
        lock.acquire()
    try:
        yield lambda: None
    finally:
        lock.release()


@contextmanager
def _leased(leases: UPath) -> Iterator[Callable[[], None]]:
    """Object stores have no locks, but can create a file if it is absent. The highest number holds."""
    mine = _take(leases)
    ended = threading.Event()

    def renew() -> None:
        while not ended.wait(LEASE_SECONDS / 10):
            # A lapse is for `check` to find.
            with suppress(Exception):
                mine.write_text(uuid4().hex)

    def check() -> None:
        if files_under(leases)[-1] != mine.name:
            raise OSError("Another run of this job took over while this one was out of reach.")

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
        mine.write_bytes(_RELEASED)


def _take(leases: UPath) -> UPath:
    seen, since = None, 0.0
    while True:
        # Either error means that another run was quicker.
        with suppress(FileNotFoundError, FileExistsError):
            newest = max(files_under(leases), default=None)
            state = (newest, (leases / newest).read_bytes() if newest else _RELEASED)
            if state != seen:
                if seen is None and state[1] != _RELEASED:
                    note(_WAITING)
                # Timed by our own clock, since the holder's may differ.
                seen, since = state, time.monotonic()
            if state[1] == _RELEASED or time.monotonic() - since > LEASE_SECONDS:
                mine = leases / f"{int(newest or 0) + 1:012}"
                mine.fs.pipe_file(mine.path, uuid4().hex.encode(), mode="create")
                return mine
        time.sleep(LEASE_SECONDS / 30)
