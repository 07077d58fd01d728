"""Open the runtime that the options ask for, and clean up after it."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from typing import Any
from uuid import uuid4

from threadpoolctl import threadpool_limits
from upath import UPath

from tightknit.runtime.mapreduce import Runtime
from tightknit.runtime.threads import Threads

THIS_MACHINE = "local"


@contextmanager
def open_runtime(
    cluster: Any = None, workers: int | None = None, scratch: str | os.PathLike[str] | None = None
) -> Iterator[Runtime]:
    with ExitStack() as stack:

        @cache
        def scratch_folder() -> UPath:
            folder = (UPath(scratch or tempfile.gettempdir()) / f"tightknit-{uuid4().hex}").absolute()
            folder.mkdir(mode=0o700, parents=True)
            stack.callback(_clear, folder)
            return folder

        # The tasks fill the cores already, and BLAS rounds differently on more threads.
        stack.enter_context(threadpool_limits(1, user_api="blas"))
        if (cluster := chosen_cluster(cluster)) is None:
            from dask.system import CPU_COUNT

            yield Threads(workers or CPU_COUNT, scratch_folder)
        else:
            from tightknit.runtime.cluster import Cluster
            from tightknit.runtime.connect import connected

            client = stack.enter_context(connected(cluster, workers))
            yield stack.enter_context(closing(Cluster(client, scratch_folder)))


def chosen_cluster(cluster: Any) -> Any:
    """The cluster that was named, or else the one in Dask's own configuration. None means threads."""
    if cluster is None:
        import dask.config

        return dask.config.get("scheduler-address", None) or None
    return None if cluster == THIS_MACHINE else cluster


def _clear(folder: UPath) -> None:
    if folder.exists():
        folder.fs.rm(folder.path, recursive=True)
