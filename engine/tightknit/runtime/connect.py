"""Reach the cluster that the user names."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from distributed import Client

from tightknit.errors import InputError

_CONNECT_SECONDS = 5
_WORKER_SECONDS = 60


@contextmanager
def connected(cluster: Any, workers: int | None) -> Iterator[Client]:
    """A client with at least one worker. One that the user brought stays open afterwards."""
    if isinstance(cluster, Client):
        yield cluster
        return
    try:
        client = Client(cluster, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {cluster}. Check the address, or leave out --cluster."
        ) from error
    with client:
        try:
            client.wait_for_workers(workers or 1, timeout=_WORKER_SECONDS)
        except TimeoutError as error:
            raise InputError(f"The scheduler at {cluster} has too few workers. Start some.") from error
        yield client
