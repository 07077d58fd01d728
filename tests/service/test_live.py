"""The service as its users start it, with a real process for each job."""

import json
import shutil
import socket
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from click.testing import CliRunner

from benchmarks.serving import Service, kill_at_random, submit_at_once, tables_in, wait_for
from tests.jobs.rigs import write_certificate
from tests.jobs.samples import job, names_in, plan, ring_ids, run, write_graph
from tightknit.errors import Absent
from tightknit.storage.folder import open_folder
from tightknit_jobs.cli import commands
from tightknit_jobs.inputs import check_at_rest
from tightknit_jobs.service.messages import Submission

ENDLESS = {"mine": None, "fit": {"sweeps": 10_000_000, "chains": 1}}


@pytest.fixture
def live(root, tmp_path):
    with Service(tmp_path / "state", root, "--retry-pause", 0, "--profile", root / "allowed.toml") as service:
        yield service


def client(service, *arguments):
    return CliRunner().invoke(commands, [*map(str, arguments), "--state", str(service.state.path)])


def test_the_commands_submit_watch_and_cancel(live, root):
    file = root / "job.toml"
    schedule = '[schedule]\ncron = "0 3 1 1 *"\ntimezone = "UTC"'
    file.write_text(f'name = "rings"\noutput = "out"\n[graph]\ninput = "edges.csv"\n[mine]\n{schedule}')
    done = json.loads(client(live, "submit", file, "--wait", "--json").stdout)
    assert set(ring_ids(done["outcome"])) == {"a", "b"}
    assert "0 3 1 1 *" in client(live, "status").stdout
    log = client(live, "logs", done["id"], "--follow").stdout
    assert "undirected" in log
    assert live.state.read_token() not in log
    assert client(live, "cancel", "--schedule", "rings").exit_code == 0
    assert json.loads(client(live, "status", "--json").stdout)["schedules"] == []

    endless = live.submit(job(output="endless", **ENDLESS))
    wait_for(lambda: any(stage["total"] for stage in live.status(endless)["progress"]))
    assert "cancelled" in client(live, "cancel", endless).stdout
    assert live.processes("job") == []

    missing = client(live, "status", 99)
    assert (missing.exit_code, "no job 99" in missing.stderr) == (2, True)
    with socket.create_server(("127.0.0.1", 0)) as other:
        elsewhere = client(live, "status", "--url", f"http://127.0.0.1:{other.getsockname()[1]}")
    assert (elsewhere.exit_code, "needs its token" in elsewhere.stderr) == (2, True)
    assert "already" in client(live, "serve", "--port", 0, "--root", root).stderr


def test_jobs_sent_at_once_all_end_rightly(live, root):
    (root / "empty.csv").touch()
    ended, _ = submit_at_once(
        live, [job(), job(), job("empty.csv", output="other"), job("absent.csv", output="other")]
    )
    assert sorted(each["state"] for each in ended[:2]) == ["done", "unchanged"]
    assert [(each["state"], each["attempts"]) for each in ended[2:]] == [("failed", 1)] * 2
    assert "absent.csv" in ended[3]["error"]


def test_kills_lose_no_job_and_change_no_result(live, root):
    given, days = job("{date}.csv", cluster="allowed.toml", workers=1), []

    def submit_next():
        days.append(len(days) + 1)
        write_graph(root / f"2024-05-{days[-1]:02}.csv", ("ab", "ac", "cd")[len(days) % 3])
        return live.submit(given, date=f"2024-05-{days[-1]:02}")

    def check_latest():
        if (root / "out/latest").is_symlink():
            open_folder(root / "out/latest/mine").verify()

    for day, accepted in enumerate(kill_at_random(live, submit_next, 3, 2.0, check_latest), 1):
        unbroken = run(root, job("{date}.csv", output="unbroken"), day)
        assert tables_in(live.ended(accepted)["outcome"]["run"]) == tables_in(unbroken["run"])
    assert len(names_in(root / "out/runs")) == len(days)


def test_a_job_ends_with_its_service_and_goes_on_after_it(live):
    schedule = {"cron": f"0 0 1 {(datetime.now(UTC).month + 5) % 12 + 1} *", "timezone": "UTC"}
    endless = live.submit(job(**ENDLESS, schedule=schedule))
    schedules = live.client.get("/schedules")
    (orphan,) = wait_for(lambda: live.processes("job"))
    live.kill_and_restart()
    wait_for(lambda: not orphan.is_running() or orphan.status() == "zombie")
    (successor,) = wait_for(lambda: live.processes("job"))
    assert (live.status(endless)["attempts"], live.client.get("/schedules")) == (1, schedules)
    live.__exit__()
    assert (live.process.returncode, successor.is_running()) == (0, False)
    assert "No service runs" in client(live, "status").stderr


def test_unsafe_or_taken_addresses_are_refused(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for options, cause in (
            (["--host", "0.0.0.0", "--port", "0"], "in the clear"),
            (["--port", str(taken.getsockname()[1])], "cannot listen"),
            (["--tls-cert", str(tmp_path / "absent.pem")], "PEM"),
            (["--root", str(tmp_path / "absent")], "not a folder"),
        ):
            refused = CliRunner().invoke(commands, ["serve", "--state", str(tmp_path / "state"), *options])
            assert (refused.exit_code, cause in refused.stderr) == (2, True)


def test_over_https_a_full_disk_refuses_new_jobs_and_loses_no_accepted_one(
    root, small_disk, tmp_path, monkeypatch
):
    certificate, key = write_certificate(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    options = ("--host", "localhost", "--tls-cert", certificate, "--tls-key", key, "--retry-pause", 0)
    with Service(small_disk / "state", root, *options) as service:
        assert service.state.address.read_text().startswith("https://")
        accepted = service.submit(job())
        wait_for(lambda: service.processes("job"))
        (small_disk / "filler").write_bytes(bytes(shutil.disk_usage(small_disk).free))
        with pytest.raises(OSError, match="disk is full"):
            service.submit(job(output="refused"))
        wait_for(lambda: "held up" in service.client.request("GET", "/").text)
        with pytest.raises(OSError, match="held up"):
            service.client.get("/health")
        (small_disk / "filler").unlink()
        assert service.ended(accepted)["state"] == "done"
        assert len(service.client.get("/jobs")) == 1


def test_a_late_input_is_read_when_it_comes(service, root):
    service.queue = replace(service.queue, first_pause=0.05)
    now = datetime.now(UTC)
    yearly = {"cron": "0 3 1 1 *", "timezone": "UTC"}
    submission = Submission.parse({"job": job("late.csv", schedule=yearly), "base": str(root)})
    service.queue.cancel(service.timetable.submit(submission, submission.plan(), now - timedelta(days=400)))
    service.timetable.tick(now)
    with service.supervising():
        wait_for(lambda: "Waiting for its input" in service.queue.status(2).activity)
        write_graph(root / "late.part").rename(root / "late.csv")
        wait_for(lambda: service.queue.status(2).ended)
    assert (service.queue.status(2).state, service.queue.status(2).attempts) == ("done", 1)


def test_an_input_that_is_still_arriving_is_not_read(root, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: write_graph(root / "second.csv"))
    with pytest.raises(Absent, match="still being written"):
        check_at_rest(plan(root, job("*.csv")), 30)
