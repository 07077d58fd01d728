"""The durable queue. Jobs with one output run one at a time, in the order in which they came."""

import json
import sqlite3
import time
from dataclasses import dataclass
from typing import Any, get_args

from tightknit_jobs.service.database import Database
from tightknit_jobs.service.messages import JobState, JobStatus, Submission

UNFINISHED = "state IN ('queued', 'running')"
ENDED_JOBS_KEPT = 10_000

_LATE = "Waiting for its input."
_LONGEST_LOOK_SECONDS = 600.0
_REST_PAUSES = 6

WAITING = f"coalesce(error, '') LIKE '{_LATE}%'"
"""Whether a job's last attempt found its input late. Such a job holds up no other."""

_NEXT = f"""
SELECT id FROM jobs AS job WHERE state = 'queued' AND not_before <= ?
AND NOT EXISTS (SELECT 1 FROM jobs WHERE state = 'running' AND output = job.output)
AND NOT EXISTS (
    SELECT 1 FROM jobs WHERE state = 'queued' AND output = job.output AND id < job.id AND NOT {WAITING}
) ORDER BY id LIMIT 1
"""


@dataclass(frozen=True)
class Ending:
    """How one attempt at a job ended."""

    outcome: dict[str, Any] | None = None
    error: str | None = None
    final: bool = False
    """Whether another attempt would end the same way."""
    absent: bool = False
    """Whether an input was not there."""


def enqueue(connection: sqlite3.Connection, submission: Submission, output: str, scheduled: bool) -> int:
    text = submission.model_dump_json(exclude_unset=True)
    added = connection.execute(
        "INSERT INTO jobs (name, output, date, scheduled, submission, submitted) VALUES (?, ?, ?, ?, ?, ?)",
        (submission.job.name, output, submission.date, scheduled, text, time.time()),
    )
    return int(added.lastrowid or 0)


@dataclass(frozen=True)
class Queue:
    database: Database
    retries: int
    first_pause: float

    def claim(self, now: float) -> tuple[int, str] | None:
        """Mark the next job as running, and return its id and its submission."""
        if not self.database.query(_NEXT, now):
            return None
        with self.database.transaction() as connection:
            claimed = connection.execute(
                f"UPDATE jobs SET state = 'running', started = ?, attempts = attempts + 1 "
                f"WHERE id = ({_NEXT}) RETURNING id, submission",
                (now, now),
            ).fetchall()
        return tuple(claimed[0]) if claimed else None

    def finish(self, job: int, ending: Ending, now: float) -> None:
        with self.database.transaction() as connection:
            row = connection.execute(
                "SELECT * FROM jobs WHERE id = ? AND state = 'running'", (job,)
            ).fetchone()
            if row is None:
                return
            if ending.outcome:
                state, error = ending.outcome["status"], None
            elif row["cancelling"]:
                state, error = "cancelled", None
            elif ending.absent and self._await_input(connection, row, ending, now):
                return
            else:
                state = "failed" if ending.final or row["attempts"] > self.retries else "queued"
                error = ending.error
            pause = min(3600, self.first_pause * 4 ** (row["attempts"] - 1))
            outcome = json.dumps(ending.outcome) if ending.outcome else None
            connection.execute(
                "UPDATE jobs SET state = ?, error = ?, outcome = ?, finished = ?, not_before = ? "
                "WHERE id = ?",
                (state, error, outcome, None if state == "queued" else now, now + pause, job),
            )

    def _await_input(
        self, connection: sqlite3.Connection, job: sqlite3.Row, ending: Ending, now: float
    ) -> bool:
        """Put a schedule's job back, at no cost in retries, unless the next tick has come."""
        schedule = connection.execute("SELECT due FROM schedules WHERE last_job = ?", (job["id"],)).fetchone()
        if not job["scheduled"] or schedule is None or schedule["due"] <= now:
            return False
        pause = max(self.first_pause, min((now - job["submitted"]) / 2, _LONGEST_LOOK_SECONDS))
        connection.execute(
            "UPDATE jobs SET state = 'queued', error = ?, attempts = attempts - 1, not_before = ? "
            "WHERE id = ?",
            (f"{_LATE} {ending.error}", min(now + pause, schedule["due"]), job["id"]),
        )
        return True

    def rest_needed(self, job: int) -> float:
        """For how many seconds the job's input must stay the same before it is read."""
        waited = self.database.query(f"SELECT 1 FROM jobs WHERE id = ? AND {WAITING}", job)
        return _REST_PAUSES * self.first_pause if waited else 0.0

    def recover(self) -> None:
        """Put back the jobs that ran when the service stopped. That costs them no attempt."""
        with self.database.transaction() as connection:
            connection.execute(
                "UPDATE jobs SET state = 'cancelled', finished = ? WHERE state = 'running' AND cancelling",
                (time.time(),),
            )
            connection.execute(
                "UPDATE jobs SET state = 'queued', attempts = attempts - 1 WHERE state = 'running'"
            )

    def cancel(self, job: int) -> None:
        with self.database.transaction() as connection:
            connection.execute("UPDATE jobs SET cancelling = 1 WHERE id = ? AND state = 'running'", (job,))
            connection.execute(
                "UPDATE jobs SET state = 'cancelled', finished = ? WHERE id = ? AND state = 'queued'",
                (time.time(), job),
            )

    def cancelling(self) -> list[int]:
        return [
            row[0]
            for row in self.database.query("SELECT id FROM jobs WHERE state = 'running' AND cancelling")
        ]

    def forget_old(self) -> list[int]:
        """Drop the oldest ended jobs, and return their ids. Their results stay."""
        with self.database.transaction() as connection:
            old = f"SELECT id FROM jobs WHERE NOT {UNFINISHED} ORDER BY id DESC LIMIT -1 OFFSET ?"
            dropped = connection.execute(
                f"DELETE FROM jobs WHERE id IN ({old}) RETURNING id", (ENDED_JOBS_KEPT,)
            )
            return [row[0] for row in dropped]

    def status(self, job: int) -> JobStatus | None:
        return next(map(_status, self.database.query("SELECT * FROM jobs WHERE id = ?", job)), None)

    def newest(self, limit: int, state: JobState | None = None, before: int | None = None) -> list[JobStatus]:
        statement = """
        SELECT * FROM jobs WHERE state = coalesce(?, state) AND id < coalesce(?, id + 1)
        ORDER BY id DESC LIMIT ?
        """
        return list(map(_status, self.database.query(statement, state, before, limit)))

    def counts(self) -> dict[str, int]:
        rows = self.database.query("SELECT state, count(*) FROM jobs GROUP BY state")
        return dict.fromkeys(get_args(JobState), 0) | {row[0]: row[1] for row in rows}

    def last_successes(self) -> dict[str, float]:
        rows = self.database.query(
            "SELECT name, max(finished) FROM jobs WHERE outcome NOT NULL GROUP BY name"
        )
        return {row[0]: row[1] for row in rows}


def _status(row: sqlite3.Row) -> JobStatus:
    return JobStatus.model_validate({**row, "outcome": json.loads(row["outcome"] or "null")})
