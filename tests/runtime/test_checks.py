import socket

import dask.config
import networkx as nx
import pytest
from distributed.comm import CommClosedError
from upath import UPath

import tightknit as tk
from tightknit import InputError
from tightknit.runtime import capacity, checks, connect
from tightknit.runtime.opening import open_runtime


def test_dasks_configuration_names_the_default_cluster(client):
    named = dask.config.set({"scheduler-address": client.scheduler.address})
    with named, open_runtime() as configured, open_runtime("local") as overridden:
        assert (configured.remote, configured.slots, overridden.remote) == (True, 2, False)


def test_workers_of_another_release_are_refused(client, monkeypatch):
    monkeypatch.setattr(checks, "__version__", "99.0")
    with pytest.raises(InputError, match=r"Install tightknit 99\.0 on every worker"):
        tk.mine(nx.karate_club_graph(), cluster=client, quiet=True)


@pytest.mark.parametrize("option", ["out", "scratch"])
def test_workers_that_do_not_see_the_store_are_refused(client, option):
    # Each process has a memory file system of its own.
    with pytest.raises(InputError, match="does not see memory://"):
        tk.mine(
            nx.karate_club_graph(), cluster=client, quiet=True, **{option: UPath(f"memory://unseen/{option}")}
        )


def test_an_address_where_no_scheduler_answers_is_refused(monkeypatch):
    monkeypatch.setattr(connect, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            tk.mine(
                nx.karate_club_graph(), cluster=f"tcp://127.0.0.1:{unanswered.getsockname()[1]}", quiet=True
            )


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/slurm/job/step", {"slurm/job/memory.max": "3000000", "slurm/job/step/memory.max": "max"}),
        ("0::/", {"memory.max": "3000000"}),
        ("5:cpu:/a\n4:memory:/docker/a", {"memory/memory.limit_in_bytes": "3000000"}),
    ],
)
def test_a_job_past_its_control_groups_memory_is_refused_with_both_figures(
    tmp_path, monkeypatch, membership, files
):
    graph = tk.read(nx.karate_club_graph(), quiet=True)
    for name, content in {**files, "membership": membership}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    monkeypatch.setattr(capacity, "_CGROUPS", tmp_path)
    monkeypatch.setattr(capacity, "_MEMBERSHIP", tmp_path / "membership")
    with pytest.raises(InputError, match=r"needs about [\d.]+ [MG]B.* 3 MB"):
        tk.mine(graph, quiet=True, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_workers_with_too_little_memory_are_refused(tmp_path):
    (tmp_path / "small.toml").write_text('type = "local"\nworkers = 1\n[options]\nmemory_limit = "250MB"')
    with pytest.raises(InputError, match=r"needs about \d+ MB on each worker.* 250 MB"):
        tk.mine(nx.karate_club_graph(), cluster=tmp_path / "small.toml", quiet=True)


def test_a_worker_that_dies_while_it_is_asked_is_no_fault_of_the_job(client, monkeypatch):
    answers = {**dict.fromkeys(client.nthreads(), CommClosedError()), "tcp://127.0.0.1:1": "0.0.0"}
    monkeypatch.setattr(client, "run", lambda *_, **__: answers)
    with pytest.raises(InputError, match=r"127\.0\.0\.1:1 runs tightknit 0\.0\.0"):
        checks.check_version(client)
    del answers["tcp://127.0.0.1:1"]
    checks.check_version(client)
