"""The schedules, and the jobs that they put in the queue."""

import sqlite3
from dataclasses import dataclass
from datetime import UTC, datetime

from tightknit.errors import InputError
from tightknit_jobs.plan import Plan
from tightknit_jobs.schedule import Schedule
from tightknit_jobs.service.database import Database
from tightknit_jobs.service.messages import ScheduleStatus, Submission
from tightknit_jobs.service.queue import UNFINISHED, WAITING, enqueue

# A schedule whose last job has not ended stays due, so the ticks meanwhile collapse into one.
_DUE = f"""
SELECT * FROM schedules WHERE due <= ?
AND NOT EXISTS (SELECT 1 FROM jobs WHERE id = last_job AND {UNFINISHED})
"""


@dataclass(frozen=True)
class Timetable:
    database: Database

    def submit(self, submission: Submission, plan: Plan, now: datetime) -> int:
        """Queue a job, and enter its schedule if it has one. Returns its id."""
        schedule = None if submission.date else submission.job.schedule
        # Fixed now, so that a job which waits past midnight still reads the day that it was meant for.
        dated = submission.model_copy(update={"date": plan.date})
        with self.database.transaction() as connection:
            job = enqueue(connection, dated, str(plan.output), scheduled=False)
            if schedule:
                _enter(connection, submission, plan, schedule, now, job)
        return job

    def tick(self, now: datetime) -> None:
        """Queue one job for each schedule that is due."""
        if not self.database.query(_DUE, now.timestamp()):
            return
        with self.database.transaction() as connection:
            for row in connection.execute(_DUE, (now.timestamp(),)).fetchall():
                schedule = Schedule(cron=row["cron"], timezone=row["timezone"])
                submission = Submission.model_validate_json(row["submission"])
                if row["dated"]:
                    moment = schedule.last_tick(datetime.fromtimestamp(row["due"], UTC), now)
                    submission = submission.model_copy(update={"date": str(submission.job.date_at(moment))})
                job = enqueue(connection, submission, row["output"], scheduled=True)
                connection.execute(
                    "UPDATE schedules SET due = ?, last_job = ? WHERE name = ?",
                    (schedule.next_after(now).timestamp(), job, row["name"]),
                )

    def remove(self, name: str) -> bool:
        with self.database.transaction() as connection:
            return connection.execute("DELETE FROM schedules WHERE name = ?", (name,)).rowcount > 0

    def schedules(self) -> list[ScheduleStatus]:
        rows = self.database.query("SELECT * FROM schedules ORDER BY name")
        return [ScheduleStatus.model_validate(dict(row)) for row in rows]


def _enter(
    connection: sqlite3.Connection,
    submission: Submission,
    plan: Plan,
    schedule: Schedule,
    now: datetime,
    job: int,
) -> None:
    name, output = submission.job.name, str(plan.output)
    taken = connection.execute("SELECT output FROM schedules WHERE name = ?", (name,)).fetchone()
    if taken and taken["output"] != output:
        raise InputError(
            f"The schedule '{name}' belongs to the job that writes {taken['output']}. "
            "Choose another name, or cancel that schedule first."
        )
    # Were its input to come, a job that waits would run the old options after the new.
    connection.execute(
        f"UPDATE jobs SET state = 'cancelled', finished = ? WHERE state = 'queued' AND {WAITING} "
        "AND id = (SELECT last_job FROM schedules WHERE name = ?)",
        (now.timestamp(), name),
    )
    # A loss is accepted for one run, never for all to come.
    text = submission.model_copy(update={"accept_loss": False}).model_dump_json(exclude_unset=True)
    due = schedule.next_after(now).timestamp()
    connection.execute(
        "REPLACE INTO schedules VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (name, output, schedule.cron, schedule.timezone, plan.date is not None, text, due, job),
    )
