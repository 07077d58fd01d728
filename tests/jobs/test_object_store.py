import json
import threading
import time
from uuid import uuid4

import fsspec.config
import pytest
from upath import UPath

import tightknit as tk
from tests.jobs.samples import job, run, write_graph
from tests.storage.test_output import NEW, OLD, commit, content
from tightknit.storage import locking
from tightknit.storage.output import writing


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


def test_a_second_writer_is_kept_out_and_a_killed_one_is_not_in_the_way(bucket, monkeypatch):
    monkeypatch.setattr(locking, "LEASE_SECONDS", 2.0)
    out = bucket / "out"
    with writing(out, "first"), pytest.raises(tk.InputError, match="Another command"):
        commit(out, NEW)
    (out / ".tightknit/leases/000000000001").write_text("of a writer that was killed")
    commit(out, OLD)
    assert content(out) == OLD
    assert not (out / ".tightknit").exists()


def test_a_finished_run_on_an_object_store_is_left_alone(tmp_path, bucket):
    first = run(tmp_path, job(str(write_graph(tmp_path / "edges.csv")), output=f"{bucket}out"))
    with pytest.raises(tk.InputError, match="only that job changes"):
        commit(UPath(first["results"]["mine"]), NEW, replace=True)
