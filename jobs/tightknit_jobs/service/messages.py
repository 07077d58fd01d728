"""What the HTTP API takes and gives."""

import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from tightknit.declared import Options
from tightknit_jobs.dates import parse_date
from tightknit_jobs.plan import ANALYSES, Plan, make_plan
from tightknit_jobs.spec import Job

JobState = Literal["queued", "running", "done", "unchanged", "failed", "cancelled"]


class Submission(Options):
    model_config = ConfigDict(defer_build=False)

    job: Job
    """The job file's content."""
    base: str | None = None
    """The service's folder at which relative paths start. Default: its first data root on disk."""
    date: str | None = None
    """The date that fills {date}. Default: today. With a date, the job's schedule is left as it is."""
    accept_loss: bool = False
    """Go on although the graph has lost many edges."""

    def plan(self) -> Plan:
        return make_plan(self.job, Path("/", self.base or ""), parse_date(self.date) if self.date else None)


class Stage(BaseModel):
    label: str
    done: int
    total: int | None


class Outcome(BaseModel):
    """What `tightknit run --json` prints."""

    status: Literal["done", "unchanged"]
    job: str
    run: str
    date: str | None
    finished: str
    latest: bool
    results: dict[str, str]


class JobStatus(BaseModel):
    id: int
    name: str
    state: JobState
    date: str | None
    scheduled: bool
    attempts: int
    submitted: datetime.datetime
    started: datetime.datetime | None
    finished: datetime.datetime | None
    error: str | None
    outcome: Outcome | None
    progress: list[Stage] = []

    @property
    def ended(self) -> bool:
        return self.state not in ("queued", "running")

    @property
    def reported(self) -> list[str]:
        """The steps that have a report."""
        return [verb for verb in ANALYSES if self.outcome and verb in self.outcome.results]

    @property
    def activity(self) -> str:
        """The progress, or else the error, in words."""
        stages = (f"{s.label} {s.done:,} of {s.total:,}" if s.total else s.label for s in self.progress)
        return " · ".join(stages) or self.error or ""


class ScheduleStatus(BaseModel):
    name: str
    cron: str
    timezone: str
    due: datetime.datetime
    last_job: int | None
