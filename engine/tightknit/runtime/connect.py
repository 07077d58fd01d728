"""Reach the cluster that the user names."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from distributed import Client

from tightknit.errors import Unavailable
from tightknit.runtime.checks import check_version
from tightknit.runtime.launch import launched, security_of
from tightknit.runtime.profile import ADDRESS_WAIT_SECONDS, names_profile, read_profile
from tightknit.runtime.progress import note, stage

_CONNECT_SECONDS = 5


@contextmanager
def connected(cluster: Any, workers: int | None) -> Iterator[Client]:
    """A client whose workers run our version. A client or cluster that the user brought stays open."""
    cluster = os.fspath(cluster) if isinstance(cluster, os.PathLike) else cluster
    wait, patience, security = ADDRESS_WAIT_SECONDS, float(_CONNECT_SECONDS), None
    with ExitStack() as stack:
        if isinstance(cluster, str) and names_profile(cluster):
            profile = read_profile(cluster)
            wait, workers, security = profile.wait, workers or profile.workers, security_of(profile)
            # Its scheduler is a pod, which has yet to start.
            patience = wait if profile.type == "kubernetes" else patience
            with stage("Starting the cluster"):
                cluster = stack.enter_context(launched(profile, workers, security))
        if not isinstance(cluster, Client):
            cluster = stack.enter_context(_client(cluster, patience, security))
        _wait_for_workers(cluster, workers or 1, wait)
        check_version(cluster)
        yield cluster


def _client(cluster: Any, patience: float, security: Any) -> Client:
    try:
        return Client(cluster, timeout=patience, security=security, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        cause = (
            "Check the address and the certificates, which a profile's [tls] or Dask's configuration gives."
            if str(cluster).startswith("tls://")
            else "Give a scheduler's address or a profile (.toml), or leave out --cluster."
        )
        raise Unavailable(f"No Dask scheduler answers at {cluster}. {cause}") from error


def _wait_for_workers(client: Client, wanted: int, seconds: float) -> None:
    try:
        with stage("Waiting for workers"):
            client.wait_for_workers(wanted, timeout=seconds)
    except TimeoutError as error:
        present = len(client.nthreads())
        if not present:
            raise Unavailable(
                f"No worker joined the scheduler at {client.scheduler.address} in {seconds:g} s. "
                "Start some, look at their logs, or raise `wait` in the profile."
            ) from error
        note(f"Going on with {present} of the {wanted} workers; the others may still join.")
