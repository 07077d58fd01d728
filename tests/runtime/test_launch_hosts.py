"""A job across hosts: network namespaces on a bridge of their own, which reaches nothing else."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from benchmarks.serving import tables_in, wait_for
from tests.jobs.rigs import running, write_certificate, write_partitioned_job

pytestmark = pytest.mark.skipif(
    "TEST_HOSTS" not in os.environ, reason="run it as root with `make hosts-test`"
)

HOSTS = {name: f"10.0.0.{n}" for n, name in enumerate(["store", "scheduler", "client", "first", "second"], 1)}
SWEEPS = 60

CLIENT = """
import sys
from upath import UPath
from tightknit.runtime.progress import listening
from tightknit_jobs.cli import commands

def pause_midway(event, paused=[]):
    if getattr(event, "total", None) == int(sys.argv[1]) and event.done and not paused:
        assert event.done < event.total
        paused.append(input("midway\\n"))

s3 = UPath("s3://graphs").fs
s3.mkdir("graphs")
s3.put("edges.txt", "graphs/edges.txt")
with listening(pause_midway):
    commands(["run", "job.toml", "--workers", "2", "--json"], standalone_mode=False)
s3.get("graphs/out/runs/000001/", "fetched/", recursive=True)
"""


def namespace(host):
    return f"tightknit-{os.getpid()}-{host}"


def ip(host, *words):
    subprocess.run(["ip", "-netns", namespace(host), *words], check=True)


@pytest.fixture
def network():
    with ExitStack() as stack:
        for host in ("switch", *HOSTS):
            subprocess.run(["ip", "netns", "add", namespace(host)], check=True)
            stack.callback(subprocess.run, ["ip", "netns", "delete", namespace(host)])
        ip("switch", "link", "add", "name", "hub", "up", "type", "bridge")
        for host, address in HOSTS.items():
            cable = f"link add name {host} master hub up type veth peer eth0 netns {namespace(host)}"
            ip("switch", *cable.split())
            ip(host, "address", "add", f"{address}/24", "dev", "eth0")
            for link in ("lo", "eth0"):
                ip(host, "link", "set", link, "up")
        yield


@pytest.mark.parametrize("model", ["rib", "epm"])
def test_a_host_is_cut_off_and_the_result_is_the_local_one(tmp_path, command, network, model):
    assert command("run", write_partitioned_job(tmp_path, "local", SWEEPS, model)).returncode == 0
    job = write_partitioned_job(tmp_path, "s3://graphs/out", SWEEPS, model)
    job.write_text(job.read_text().replace("edges.txt", "s3://graphs/edges.txt"))
    certificate, key = map(str, write_certificate(tmp_path))
    # The same TLS settings as on Kubernetes.
    manifest = Path(__file__).parents[2] / "deploy/kubernetes/daskjob.yaml"
    tls = next(yaml.safe_load_all(manifest.read_text()))["data"]
    s3 = {"key": "dummy", "secret": "dummy", "endpoint_url": f"http://{HOSTS['store']}:9000"}
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(tmp_path),
        **{
            name: {"/tls/tls.crt": certificate, "/tls/tls.key": key}.get(value, value)
            for name, value in tls.items()
        },
        "DASK_SCHEDULER_ADDRESS": f"tls://{HOSTS['scheduler']}:8786",
        "FSSPEC_S3": json.dumps({**s3, "client_kwargs": {"region_name": "eu-west-1"}}),
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    with ExitStack() as stack:

        def start(host, *arguments, **options):
            log = stack.enter_context((tmp_path / f"{host}.log").open("w"))
            line = ["ip", "netns", "exec", namespace(host), sys.executable, *arguments]
            return stack.enter_context(running(*line, env=environment, cwd=tmp_path, stderr=log, **options))

        def log_of(host):
            return (tmp_path / f"{host}.log").read_text()

        private = ("--dashboard-address", "127.0.0.1:8787")
        start("store", "-m", "moto.server", "--host", HOSTS["store"], "--port", 9000)
        start(
            "scheduler",
            "-m",
            "dask",
            "scheduler",
            "--host",
            HOSTS["scheduler"],
            "--protocol",
            "tls",
            *private,
        )
        for host in ("first", "second"):
            start(
                host, "-m", "dask", "worker", "--host", HOSTS[host], "--nthreads", 1, "--no-nanny", *private
            )
        wait_for(
            lambda: "Running on" in log_of("store") and log_of("scheduler").count("Register worker") == 2, 120
        )
        client = start(
            "client", "-c", CLIENT, SWEEPS, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        assert client.stdout.readline() == "midway\n", log_of("client")
        ip("switch", "link", "set", "second", "nomaster")
        printed, _ = client.communicate("\n", timeout=900)
        assert client.returncode == 0, log_of("client")
        assert any(
            "Remove worker" in line and HOSTS["second"] in line for line in log_of("scheduler").splitlines()
        )
        assert f"{HOSTS['second']} - - " in log_of("store")
    assert json.loads(printed)["status"] == "done"
    assert tables_in(tmp_path / "fetched") == tables_in(tmp_path / "local/latest") != {}
