"""A job as its file states it."""

import datetime
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from tightknit.declared import Options
from tightknit.errors import within
from tightknit.runtime.profile import read_toml
from tightknit_jobs.schedule import Schedule

VERBS = ("mine", "fit", "predict", "recommend", "evaluate", "export")

Table = dict[str, Any]


class Job(Options):
    """Data only: nothing in a job names code to run."""

    name: str = Field(pattern=r"^\w[\w .-]{0,99}$")
    output: str = Field(min_length=1)
    """The folder that holds all runs of this job."""
    graph: Table
    """`input`, and the options of `ingest`."""
    mine: Table | None = None
    fit: Table | None = None
    predict: Table | None = None
    recommend: Table | None = None
    evaluate: Table | None = None
    export: Table | None = None
    schedule: Schedule | None = None
    seed: int = Field(0, ge=0, lt=2**63)
    cluster: str | None = None
    workers: int | None = Field(None, ge=1, le=4096)
    scratch: str | None = None
    keep: int | None = Field(None, ge=1)
    """How many of the newest runs, or dates, to keep. Default: all."""
    max_loss: float = Field(0.2, ge=0, le=1)
    """The share of its edges that the graph may lose from one run to the next, unless that is accepted."""

    @model_validator(mode="before")
    @classmethod
    def _as_on_the_command_line(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        return {
            key: _underscored(value) if isinstance(value, Mapping) else value
            for key, value in _underscored(given).items()
        }

    @model_validator(mode="after")
    def _has_work(self) -> Self:
        if not self.steps:
            raise ValueError("The job has no step. Add a table such as [mine] or [fit]")
        return self

    @property
    def steps(self) -> dict[str, Table]:
        return {verb: table for verb in VERBS if (table := getattr(self, verb)) is not None}

    def date_at(self, moment: datetime.datetime) -> datetime.date:
        """The date in the schedule's time zone, or else in this machine's."""
        return moment.astimezone(self.schedule.zone if self.schedule else None).date()


def read_job(path: Path) -> Job:
    given = read_toml(path)
    with within(path):
        return Job.parse(given)


def _underscored(table: Mapping[str, Any]) -> Table:
    """`min-value` is `min_value`."""
    named = {key.replace("-", "_"): value for key, value in table.items()}
    if len(named) < len(table):
        raise ValueError("An option is given twice, with '-' and with '_'. Leave one out")
    return named
