import json
import threading
import time
from uuid import uuid4

import fsspec.config
import pytest
from upath import UPath

import tightknit as tk
from tests.jobs.samples import job, run, write_graph
from tightknit_jobs import locking


@pytest.fixture
def bucket(monkeypatch):
    """On an S3 server of our own, on loopback."""
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    settings = {"key": "dummy", "secret": "dummy", "endpoint_url": endpoint}
    monkeypatch.setitem(fsspec.config.conf, "s3", {**settings, "client_kwargs": {"region_name": "eu-west-1"}})
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    path = UPath(f"s3://{uuid4().hex}")
    path.fs.mkdir(path.path)
    yield path
    server.stop()


def test_a_job_lives_on_an_object_store(tmp_path, bucket):
    given, statuses = job(f"{bucket}edges.csv", output=f"{bucket}out", keep=1), []
    for rings in ("ab", "ab", "ac"):
        (bucket / "edges.csv").write_bytes(write_graph(tmp_path / "edges.csv", rings).read_bytes())
        statuses.append(run(tmp_path, given)["status"])
    assert statuses == ["done", "unchanged", "done"]
    latest = json.loads((bucket / "out/latest.json").read_text())
    assert sorted(tk.load(bucket / "out" / latest["results"]["mine"]).changes["change"]) == [
        "dissolved",
        "new",
        "same",
    ]
    assert [folder.name for folder in (bucket / "out/runs").iterdir()] == ["000002"]


def test_one_run_at_a_time_holds_the_lease(bucket, monkeypatch):
    monkeypatch.setattr(locking, "LEASE_SECONDS", 6.0)
    inside, most = [], []

    def hold():
        with locking.exclusively(bucket / "work") as check:
            inside.append(1)
            time.sleep(0.3)
            most.append(len(inside))
            inside.pop()
            check()

    holders = [threading.Thread(target=hold) for _ in range(3)]
    [holder.start() for holder in holders]
    [holder.join() for holder in holders]
    assert most == [1, 1, 1]


def test_a_silent_run_loses_its_lease_and_finds_out(bucket, monkeypatch):
    monkeypatch.setattr(locking, "LEASE_SECONDS", 600.0)
    with locking.exclusively(bucket / "work") as silent:
        time.sleep(0.2)
        monkeypatch.setattr(locking, "LEASE_SECONDS", 0.3)
        with locking.exclusively(bucket / "work") as successor:
            successor()
            with pytest.raises(OSError, match="took over"):
                silent()
