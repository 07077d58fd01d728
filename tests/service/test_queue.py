import json
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from tests.jobs.samples import job
from tightknit import InputError
from tightknit_jobs.service import queue as queue_module
from tightknit_jobs.service.database import Database
from tightknit_jobs.service.messages import Submission
from tightknit_jobs.service.queue import Ending, Queue
from tightknit_jobs.service.timetable import Timetable

BRUSSELS = ZoneInfo("Europe/Brussels")
DONE = Ending(
    {"status": "done", "job": "a", "run": "/r", "date": None, "finished": "", "latest": True, "results": {}}
)
ABSENT = Ending(error="No file.", final=True, absent=True)
FROZEN = Path(__file__).with_name("format-1.db")


def submit(service, now=None, accept_loss=False, **more):
    submission = Submission.parse({"job": job(**more), "base": "/data", "accept_loss": accept_loss})
    return service.timetable.submit(submission, submission.plan(), now or datetime.now(UTC))


def schedule(service, cron, now, **more):
    submit(service, now, schedule={"cron": cron, "timezone": "Europe/Brussels"}, **more)
    drain(service.queue)


def drain(queue):
    submissions = []
    while claimed := queue.claim(0):
        queue.finish(claimed[0], DONE, 0)
        submissions.append(json.loads(claimed[1]))
    return submissions


def test_jobs_with_one_output_run_in_turn(service):
    first, second, other = submit(service), submit(service), submit(service, output="other")
    queue = service.queue
    assert [queue.claim(0)[0], queue.claim(0)[0], queue.claim(0)] == [first, other, None]
    queue.finish(first, DONE, 0)
    queue.finish(first, Ending(error="again"), 0)
    assert (queue.status(first).state, queue.claim(0)[0]) == ("done", second)


def test_retries_are_bounded_and_wait_longer_each_time(service):
    queue, only = service.queue, submit(service)
    starts = []
    for now in range(100):
        if queue.claim(now):
            starts.append(now)
            queue.finish(only, Ending(error="killed"), now)
    assert (starts, queue.status(only).state, queue.status(only).error) == ([0, 5, 25], "failed", "killed")


def test_wrong_input_is_not_retried(service):
    submit(service)
    service.queue.finish(service.queue.claim(0)[0], Ending(error="no file", final=True), 0)
    assert service.queue.status(1).state == "failed"


def test_a_restart_requeues_what_ran_and_remembers_a_cancellation(service):
    queue = service.queue
    jobs = [submit(service, output=name) for name in "abc"]
    queue.claim(0), queue.claim(0)
    queue.cancel(jobs[1]), queue.cancel(jobs[2])
    queue.recover()
    assert [queue.status(each).state for each in jobs] == ["queued", "cancelled", "cancelled"]
    assert queue.status(jobs[0]).attempts == 0


def test_only_old_ended_jobs_are_forgotten(service, monkeypatch):
    monkeypatch.setattr(queue_module, "ENDED_JOBS_KEPT", 1)
    for name in "abc":
        submit(service, output=name)
    service.queue.cancel(2), service.queue.cancel(3)
    assert service.queue.forget_old() == [2]


@pytest.mark.parametrize(
    ("cron", "day", "utc_times"),
    [
        ("30 2 * * *", (3, 30), ["30 01:30", "31 01:00", "01 00:30"]),
        ("30 2 * * *", (10, 26), ["26 00:30", "27 00:30", "28 01:30"]),
        ("0 3 * * *", (3, 30), ["30 02:00", "31 01:00", "01 01:00"]),
        ("0 3 * * *", (10, 26), ["26 01:00", "27 02:00", "28 02:00"]),
    ],
)
def test_a_nightly_job_runs_once_a_night_when_the_clocks_change(service, cron, day, utc_times):
    start = datetime(2024, *day, tzinfo=BRUSSELS).astimezone(UTC)
    schedule(service, cron, start, input="{date}.csv")
    ticks = []
    for now in (start + timedelta(minutes=30 * step) for step in range(140)):
        service.timetable.tick(now)
        for submission in drain(service.queue):
            assert submission["date"] == str(now.astimezone(BRUSSELS).date())
            ticks.append(f"{now:%d %H:%M}")
    assert ticks == utc_times


@pytest.mark.parametrize(("day", "hours"), [((3, 31), 23), ((10, 27), 25)])
def test_an_hourly_job_runs_in_every_real_hour(service, day, hours):
    midnight = datetime(2024, *day, tzinfo=BRUSSELS)
    now, count = midnight.astimezone(UTC), 0
    schedule(service, "15 * * * *", now)
    while now < midnight + timedelta(days=1):
        service.timetable.tick(now := now + timedelta(minutes=20))
        count += len(drain(service.queue))
    assert count == hours


def test_ticks_missed_over_a_restart_collapse_into_the_last(service):
    schedule(service, "0 3 * * *", datetime(2024, 5, 1, tzinfo=UTC), input="{date}.csv", accept_loss=True)
    with closing(Database(service.state.database)) as reopened:
        for _ in range(2):
            Timetable(reopened).tick(datetime(2024, 5, 9, 0, 30, tzinfo=UTC))
    (only,) = drain(service.queue)
    assert (only["date"], only["accept_loss"]) == ("2024-05-08", False)
    assert service.timetable.schedules()[0].due == datetime(2024, 5, 9, 1, tzinfo=UTC)


def test_a_schedule_never_overlaps_itself(service):
    start = datetime(2024, 5, 1, tzinfo=UTC)
    schedule(service, "* * * * *", start)
    for minute in range(10):
        service.timetable.tick(start + timedelta(minutes=minute))
    assert len(drain(service.queue)) == 1
    service.timetable.tick(start + timedelta(minutes=9, seconds=1))
    assert len(drain(service.queue)) == 1


def test_a_database_of_format_1_opens_whole(tmp_path):
    with closing(Database(shutil.copy(FROZEN, tmp_path))) as database:
        queue, timetable = Queue(database, 3, 5), Timetable(database)
        jobs = queue.newest(10)
        assert [each.state for each in jobs] == ["queued", "running", "cancelled", "failed", "done"]
        assert jobs[-1].outcome.results == {"mine": "/data/out/runs/000001-2024-05-01/mine"}
        assert jobs[-2].error == "No file."
        assert [(each.name, each.cron) for each in timetable.schedules()] == [("rings", "0 3 * * *")]
        queue.recover()
        timetable.tick(datetime(2024, 5, 2, 12, tzinfo=UTC))
        plans = [Submission.parse(submission).plan() for submission in drain(queue)]
    assert [plan.sources for plan in plans] == [["/data/edges.csv"]] * 2 + [["/data/2024-05-02.csv"]]


def test_a_newer_or_damaged_database_is_refused_untouched(tmp_path):
    file = Path(shutil.copy(FROZEN, tmp_path))
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("PRAGMA user_version = 2")
    for content, cause in ((file.read_bytes(), "format version 2.*Upgrade"), (b"notes" * 100, "Restore it")):
        file.write_bytes(content)
        with pytest.raises(InputError, match=cause):
            Database(file)
        assert file.read_bytes() == content


def late_job(service):
    """A nightly job whose input was not there at its tick, and the time of that tick."""
    schedule(service, "0 3 * * *", datetime.now(UTC))
    tick = service.timetable.schedules()[0].due
    service.timetable.tick(tick)
    late = service.queue.claim(tick.timestamp())[0]
    service.queue.finish(late, ABSENT, tick.timestamp())
    return late, tick.timestamp()


def test_a_scheduled_job_looks_for_its_input_until_the_next_tick(service):
    (late, now), queue = late_job(service), service.queue
    due, looks = service.timetable.schedules()[0].due.timestamp(), 0
    assert queue.rest_needed(late) == 30
    while queue.status(late).state == "queued":
        assert queue.status(late).error == "Waiting for its input. No file."
        queue.finish(queue.claim(now := now + 3600)[0], ABSENT, now)
        looks += 1
    assert (queue.status(late).state, queue.status(late).error, now) == ("failed", "No file.", due)
    assert looks > queue.retries


def test_a_job_that_waits_holds_up_no_other_and_ends_with_its_schedule(service):
    (late, now), queue = late_job(service), service.queue
    backfill = submit(service)
    assert [queue.claim(now)[0], queue.claim(now + 3600)] == [backfill, None]
    queue.finish(backfill, ABSENT, now)
    assert queue.status(backfill).state == "failed"
    schedule(service, "0 4 * * *", datetime.now(UTC))
    assert queue.status(late).state == "cancelled"
