"""Start the cluster that a profile describes, and stop it afterwards."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import dask.config
from dask.system import CPU_COUNT
from distributed import LocalCluster, Security, Status

from tightknit.errors import InputError, Unavailable
from tightknit.runtime.profile import Profile

# Dask's dashboards know no passwords, and listen on every interface unless they are told otherwise.
_DASHBOARD = "127.0.0.1:0"
# Each process would otherwise wake a hundred times a second, on the cores that the tasks need.
_QUIET = {"distributed.worker.profile.enabled": False, "distributed.admin.tick.interval": "500ms"}
_QUEUES = {
    "htcondor": "HTCondorCluster",
    "lsf": "LSFCluster",
    "moab": "MoabCluster",
    "oar": "OARCluster",
    "pbs": "PBSCluster",
    "sge": "SGECluster",
    "slurm": "SLURMCluster",
}


def security_of(profile: Profile) -> Security | None:
    """The profile's own certificates, or fresh ones for a cluster that we start beyond loopback."""
    if profile.tls is not None:
        files = {
            f"tls_{role}_{part}": getattr(profile.tls, part)
            for role in ("client", "scheduler", "worker")
            for part in ("cert", "key")
        }
        return Security(require_encryption=True, tls_ca_file=profile.tls.ca, **files)
    if profile.type in ("scheduler", "local"):
        return None
    _installed("cryptography")
    return Security.temporary()


@contextmanager
def launched(profile: Profile, workers: int | None, security: Security | None) -> Iterator[Any]:
    """What a Client connects to: an address, or a cluster object."""
    if profile.type == "scheduler":
        yield profile.address
    elif profile.type == "kubernetes":
        from tightknit.runtime.kubernetes import operated_cluster

        with operated_cluster(profile, workers or 1, security) as address:
            yield address
    else:
        with ExitStack() as stack:
            try:
                if profile.type == "local":
                    cluster = stack.enter_context(_local(profile, workers, security))
                else:
                    cluster = _queued(profile, workers or 1, security, stack)
            except (TypeError, ValueError, RuntimeError, FileNotFoundError) as error:
                raise Unavailable(f"The {profile.type} cluster did not start: {_cause(error)}") from error
            yield cluster


def _cause(error: Exception) -> str:
    """A refused batch job comes with its command and all its output, of which the end matters."""
    return " ".join(str(error).rpartition("stderr:")[2].split())


def _local(profile: Profile, workers: int | None, security: Security | None) -> LocalCluster:
    defaults = {
        "n_workers": workers or CPU_COUNT,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": _DASHBOARD,
        "worker_dashboard_address": _DASHBOARD,
        "silence_logs": logging.ERROR,
        "security": security,
    }
    with dask.config.set(_QUIET):
        return LocalCluster(**{**defaults, **profile.options})


def _queued(profile: Profile, workers: int, security: Security | None, stack: ExitStack) -> Any:
    """Submit one batch job for each worker."""
    kind = getattr(_installed("dask_jobqueue"), _QUEUES[profile.type])
    # Kernels release the GIL, so one process with many threads keeps one copy of the graph.
    options = {"processes": 1, "security": security, **profile.options}
    options["scheduler_options"] = {"dashboard_address": _DASHBOARD, **options.get("scheduler_options", {})}
    options["worker_extra_args"] = ["--dashboard-address", _DASHBOARD, *options.get("worker_extra_args", ())]
    # Workers read their key from a file, so it goes in a private folder that the nodes share.
    shared = Path(options.get("shared_temp_directory", Path.home())).expanduser()
    keys = stack.enter_context(tempfile.TemporaryDirectory(prefix=".tightknit-", dir=shared))
    cluster = kind(**{**options, "shared_temp_directory": keys})
    stack.callback(_close_key_files, cluster)
    stack.enter_context(cluster)
    # Not `scale`, which submits in the background: what the queue has against the jobs must reach the user.
    for _ in range(workers):
        cluster.worker_spec.update(cluster.new_worker_spec())
    cluster.sync(_submitted, cluster)
    return cluster


async def _submitted(cluster: Any) -> None:
    try:
        await cluster
    finally:
        # Dask cannot close a cluster while it holds a job that neither started nor failed.
        for job in cluster.workers.values():
            if job.status == Status.created:
                job.status = Status.failed


def _close_key_files(cluster: Any) -> None:
    """dask-jobqueue leaves these to the garbage collector, which would come after their folder has gone."""
    for name in ("_job_ca_file", "_job_cert", "_job_key"):
        if hasattr(cluster, name):
            getattr(cluster, name).close()


def _installed(library: str) -> Any:
    try:
        return import_module(library)
    except ImportError:
        raise InputError(
            f"This cluster profile needs {library}. Install tightknit with its extra 'jobqueue'."
        ) from None
