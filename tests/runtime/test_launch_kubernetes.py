"""Against a real Kubernetes API server on loopback. It has no nodes, so no pod runs."""

import json
import socket
import subprocess
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

import pytest
import yaml
from distributed import Security

from benchmarks.serving import wait_for
from tests.jobs.rigs import needs, running, write_certificate
from tightknit import InputError
from tightknit.runtime.launch import launched
from tightknit.runtime.profile import read_profile

ROOT = Path(__file__).parents[2]
MANIFESTS = ROOT / "deploy/kubernetes"
ACCOUNT = "system:serviceaccount:default:tightknit"

pytestmark = [
    needs("etcd", "kube-apiserver", "kubectl"),
    pytest.mark.skipif(not find_spec("dask_kubernetes"), reason="needs the definitions in dask-kubernetes"),
]


def kubectl(*arguments, given=None):
    return subprocess.run(["kubectl", *map(str, arguments)], input=given, capture_output=True, text=True)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def kubernetes(tmp_path_factory):
    """Gives a function that logs kubectl in as "admin" or as the manifests' service "account"."""
    folder = tmp_path_factory.mktemp("kubernetes")
    (certificate, key), port = write_certificate(folder), free_port()
    store, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    (folder / "tokens").write_text(f"admin,admin,1,system:masters\naccount,{ACCOUNT},2\n")
    cluster = {
        "server": f"https://127.0.0.1:{port}",
        "certificate-authority": str(certificate),
        "tls-server-name": "localhost",
    }

    def log_in(token):
        parts = {"cluster": cluster, "user": {"token": token}, "context": {"cluster": "a", "user": "a"}}
        config = {f"{part}s": [{"name": "a", part: value}] for part, value in parts.items()}
        (folder / "config").write_text(json.dumps({**config, "current-context": "a"}))

    etcd = {
        "data-dir": folder / "etcd",
        **dict.fromkeys(("listen-client-urls", "advertise-client-urls"), store),
        **dict.fromkeys(("listen-peer-urls", "initial-advertise-peer-urls"), peer),
        "initial-cluster": f"default={peer}",
    }
    server = {
        "etcd-servers": store,
        **dict.fromkeys(("bind-address", "advertise-address"), "127.0.0.1"),
        "endpoint-reconciler-type": "none",
        "secure-port": port,
        "tls-cert-file": certificate,
        **dict.fromkeys(
            ("tls-private-key-file", "service-account-key-file", "service-account-signing-key-file"), key
        ),
        "service-account-issuer": "tightknit",
        "token-auth-file": folder / "tokens",
        "authorization-mode": "RBAC",
    }
    with ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setenv("KUBECONFIG", str(folder / "config"))
        patch.setenv("KUBECACHEDIR", str(folder / "cache"))
        log = stack.enter_context((folder / "log").open("w"))
        for program, flags in (("etcd", etcd), ("kube-apiserver", server)):
            stack.enter_context(
                running(program, *(f"--{flag}={value}" for flag, value in flags.items()), stderr=log)
            )
        log_in("admin")
        wait_for(lambda: kubectl("get", "namespace", "default").returncode == 0, 120)
        definitions = next(Path(find_spec("dask_kubernetes").origin).parent.rglob("crds"))
        assert kubectl("create", "-f", definitions, "-f", MANIFESTS / "rbac.yaml").returncode == 0
        assert kubectl("wait", "--for=condition=Established", "crd", "--all").returncode == 0
        yield log_in


def validate(manifest):
    return kubectl("apply", "--dry-run=server", "--validate=strict", "-f", "-", given=manifest)


def validate_pods(*specs):
    """The operator's definitions check a pod's form only. Kubernetes checks the rest, such as its mounts."""
    for spec in specs:
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}}
        checked = validate(json.dumps({**pod, "spec": {**spec, "serviceAccountName": "tightknit"}}))
        assert checked.returncode == 0, checked.stderr


@pytest.mark.parametrize("name", sorted(file.name for file in MANIFESTS.iterdir()))
def test_the_manifests_are_valid_and_a_misspelt_one_is_not(kubernetes, name):
    text = (MANIFESTS / name).read_text()
    checked = validate(text)
    assert checked.returncode == 0, checked.stderr
    assert "unknown field" in validate(text.replace("resources:", "resource:")).stderr


def test_the_pods_of_the_daskjob_are_valid(kubernetes):
    *_, job = yaml.safe_load_all((MANIFESTS / "daskjob.yaml").read_text())
    validate_pods(
        job["spec"]["job"]["spec"], *(part["spec"] for part in job["spec"]["cluster"]["spec"].values())
    )


def test_a_profile_makes_and_removes_its_cluster_with_the_rights_given(kubernetes):
    profile = read_profile(ROOT / "configs/clusters/kubernetes.toml")
    kubernetes("account")
    with launched(profile, 3, Security.temporary()) as address:
        kubernetes("admin")
        cluster, secret = json.loads(kubectl("get", "daskclusters,secrets", "-o", "json").stdout)["items"]
        validate_pods(*(cluster["spec"][part]["spec"] for part in ("scheduler", "worker")))
        kubernetes("account")
    kubernetes("admin")
    assert address.startswith(f"tls://{cluster['metadata']['name']}-scheduler.")
    assert cluster["spec"]["worker"]["replicas"] == 3
    assert secret["metadata"]["ownerReferences"][0]["uid"] == cluster["metadata"]["uid"]
    assert json.loads(kubectl("get", "daskclusters", "-o", "json").stdout)["items"] == []


def test_what_kubernetes_refuses_reaches_the_user(kubernetes):
    profile = read_profile(ROOT / "configs/clusters/kubernetes.toml")
    profile.options["pod"]["nodeSelecter"] = {}
    with pytest.raises(InputError, match="nodeSelecter"), launched(profile, 1, Security.temporary()):
        pass
