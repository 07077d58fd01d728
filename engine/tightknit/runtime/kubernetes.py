"""A cluster on Kubernetes: a DaskCluster for the Dask operator, with its certificates in a Secret."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from pydantic import Field

from tightknit.declared import Options
from tightknit.errors import InputError, Unavailable
from tightknit.runtime.profile import Profile

_PORT = 8786
_KEYS = "/etc/dask-tls"


class KubernetesOptions(Options):
    image: str
    """An image with this release of tightknit."""
    namespace: str = "default"
    threads: int = Field(1, ge=1)
    """For each worker."""
    memory: str = "4Gi"
    """For each worker."""
    container: dict[str, Any] = Field(default_factory=dict)
    """More fields of each worker's container, such as volumeMounts and envFrom."""
    pod: dict[str, Any] = Field(default_factory=dict)
    """More fields of each pod, such as volumes and nodeSelector."""


@contextmanager
def operated_cluster(profile: Profile, workers: int, security: Any) -> Iterator[str]:
    """Create the cluster, give its scheduler's address, and delete it afterwards."""
    options = KubernetesOptions.parse(profile.options)
    name = f"tightknit-{uuid4().hex[:10]}"
    address = f"tls://{name}-scheduler.{options.namespace}.svc:{_PORT}"
    made = _kubectl(
        options, "create", "-o", "json", "-f", "-", given=_cluster(name, address, options, workers)
    )
    try:
        _kubectl(options, "create", "-f", "-", given=_secret(json.loads(made), security))
        yield profile.address or address
    finally:
        _kubectl(options, "delete", "--ignore-not-found", "--wait=false", f"daskcluster/{name}")


def _cluster(name: str, address: str, options: KubernetesOptions, workers: int) -> dict[str, Any]:
    tls = ["--tls-ca-file", f"{_KEYS}/ca_file", "--tls-cert", f"{_KEYS}/cert", "--tls-key", f"{_KEYS}/key"]

    def pod(role: str, arguments: list[str], more: dict[str, Any]) -> dict[str, Any]:
        container = {"name": role, "image": options.image, "command": ["dask", role], **more}
        container["args"] = [*arguments, *tls]
        container["volumeMounts"] = [{"name": "dask-tls", "mountPath": _KEYS}, *more.get("volumeMounts", ())]
        volumes = [{"name": "dask-tls", "secret": {"secretName": name}}, *options.pod.get("volumes", ())]
        return {**options.pod, "containers": [container], "volumes": volumes}

    share = {"cpu": str(options.threads), "memory": options.memory}
    port = {"name": "tcp-comm", "protocol": "TCP"}
    private = ["--dashboard-address", "127.0.0.1:8787"]
    worker = pod(
        "worker",
        [address, "--name", "$(DASK_WORKER_NAME)", "--nthreads", str(options.threads), *private],
        {"resources": {"requests": share, "limits": share}, **options.container},
    )
    scheduler = pod(
        "scheduler",
        ["--protocol", "tls", "--port", str(_PORT), *private],
        {"ports": [{**port, "containerPort": _PORT}]},
    )
    service = {
        "type": "ClusterIP",
        "selector": {"dask.org/cluster-name": name, "dask.org/component": "scheduler"},
        "ports": [{**port, "port": _PORT, "targetPort": "tcp-comm"}],
    }
    return {
        "apiVersion": "kubernetes.dask.org/v1",
        "kind": "DaskCluster",
        "metadata": {"name": name, "labels": {"app.kubernetes.io/managed-by": "tightknit"}},
        "spec": {
            "worker": {"replicas": workers, "spec": worker},
            "scheduler": {"spec": scheduler, "service": service},
        },
    }


def _secret(cluster: dict[str, Any], security: Any) -> dict[str, Any]:
    """Owned by the cluster, so that whoever deletes that deletes the keys."""
    name, uid = cluster["metadata"]["name"], cluster["metadata"]["uid"]
    owner = {"apiVersion": cluster["apiVersion"], "kind": cluster["kind"], "name": name, "uid": uid}
    config = security.get_tls_config_for_role("worker")
    # Dask holds either the PEM text or the name of its file.
    pems = {part: config[part] for part in ("ca_file", "cert", "key")}
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": name, "ownerReferences": [owner]},
        "stringData": {part: pem if "\n" in pem else Path(pem).read_text() for part, pem in pems.items()},
    }


def _kubectl(options: KubernetesOptions, *arguments: str, given: Any = None) -> str:
    line = ["kubectl", f"--namespace={options.namespace}", *arguments]
    try:
        done = subprocess.run(line, input=json.dumps(given), capture_output=True, text=True, check=False)
    except FileNotFoundError:
        raise InputError("A Kubernetes profile needs kubectl. Put it on the PATH.") from None
    if done.returncode:
        raise Unavailable(
            f"Kubernetes refused the cluster: {done.stderr.strip()} "
            "Check the profile, your rights, and that the Dask operator is installed."
        )
    return done.stdout
