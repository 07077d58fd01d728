"""The command `serve`, and its clients."""

import logging
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import click

from tightknit.errors import InputError
from tightknit_jobs.cli.options import declared, given, json_option
from tightknit_jobs.cli.printing import print_json, print_line, print_table
from tightknit_jobs.cli.running import date_option, job_argument, loss_option, print_outcome
from tightknit_jobs.service.messages import JobStatus, ScheduleStatus
from tightknit_jobs.service.options import ServeOptions
from tightknit_jobs.service.state import State
from tightknit_jobs.spec import read_job

if TYPE_CHECKING:
    from tightknit_jobs.service.client import Client

_POLL_SECONDS = 0.5
_RESTART_SECONDS = 60.0

state_option = click.option(
    "--state",
    envvar="TIGHTKNIT_STATE",
    default="~/.config/tightknit",
    callback=lambda _context, _option, path: State(Path(path).expanduser().absolute()),
    help="The service's folder, for its token, queue and logs. Default: ~/.config/tightknit.",
)


def with_client(command: Callable[..., None]) -> Callable[..., None]:
    @state_option
    @click.option(
        "--url", envvar="TIGHTKNIT_URL", help="A service elsewhere. Put its token in TIGHTKNIT_TOKEN."
    )
    @wraps(command)
    def connected(state: State, url: str | None, **arguments: Any) -> None:
        from tightknit_jobs.service.client import Client

        command(Client(state, url), **arguments)

    return connected


@click.command()
@state_option
@declared(ServeOptions)
def serve(state: State, **options: Any) -> None:
    """Run jobs and schedules behind an HTTP API."""
    from tightknit_jobs.service import server

    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("tightknit").setLevel(logging.INFO)
    # SIGTERM arrives as SystemExit. To be told to stop is how a service ends well.
    with suppress(KeyboardInterrupt, SystemExit):
        server.serve(state, ServeOptions.parse(given(options)))


serve.params = [option for option in serve.params if option.name != "as_json"]


@click.command()
@job_argument
@date_option
@loss_option
@click.option("--base", help="The service's folder at which relative paths start. Default: the job file's.")
@click.option("--wait", is_flag=True, help="Wait until the job has ended, and fail if it does.")
@json_option
@with_client
def submit(client: "Client", file: Path, base: str | None, wait: bool, as_json: bool, **options: Any) -> None:
    """Send a job to the service. One with a schedule runs now, and then on that schedule."""
    job = read_job(file)
    body = {
        "job": job.model_dump(mode="json", exclude_unset=True),
        "base": base or str(file.absolute().parent),
    }
    queued = JobStatus(**client.request("POST", "/jobs", json=body | options).json())
    if wait:
        click.echo(f"Waiting for job {queued.id}.", err=True)
    while wait and not queued.ended:
        queued = _next_status(client, queued.id)
    _show(queued, as_json)
    if job.schedule and not options["date"]:
        click.echo(f"It is scheduled. End that with: tightknit cancel --schedule '{job.name}'", err=True)
    if queued.state in ("failed", "cancelled"):
        sys.exit(1)


@click.command()
@click.argument("job", type=int, required=False)
@json_option
@with_client
def status(client: "Client", job: int | None, as_json: bool) -> None:
    """Show one job, or the newest jobs and all schedules."""
    if job is not None:
        _show(JobStatus(**client.get(f"/jobs/{job}")), as_json)
        return
    jobs, schedules = client.get("/jobs"), client.get("/schedules")
    if as_json:
        print_json({"jobs": jobs, "schedules": schedules})
        return
    rows = [
        (str(each.id), each.name, each.date or "", each.state, _clock(each.submitted), each.activity)
        for each in map(JobStatus.model_validate, jobs)
    ]
    print_table(("job", "name", "date", "state", "submitted", "progress"), rows)
    if schedules:
        print_line("")
        entries = map(ScheduleStatus.model_validate, schedules)
        table = [(each.name, each.cron, each.timezone, _clock(each.due)) for each in entries]
        print_table(("schedule", "cron", "time zone", "next run"), table)


@click.command()
@click.argument("job", type=int)
@click.option("-f", "--follow", is_flag=True, help="Go on until the job has ended.")
@with_client
def logs(client: "Client", job: int, follow: bool) -> None:
    """Print a job's log."""
    offset, last_look = 0, not follow
    while True:
        part = client.request("GET", f"/jobs/{job}/logs", params={"offset": offset}).content
        offset += len(part)
        for line in part.decode(errors="replace").splitlines():
            print_line(line)
        if not part:
            if last_look:
                return
            last_look = _next_status(client, job).ended


@click.command()
@click.argument("job", type=int, required=False)
@click.option("--schedule", metavar="NAME", help="End the schedule of the job with this name.")
@json_option
@with_client
def cancel(client: "Client", job: int | None, schedule: str | None, as_json: bool) -> None:
    """Stop a job, or end a schedule."""
    if (job is None) == (schedule is None):
        raise InputError("Give either a job's number or --schedule NAME. `tightknit status` lists both.")
    if schedule is not None:
        client.request("DELETE", f"/schedules/{quote(schedule, safe='')}")
        if as_json:
            print_json({"schedule": schedule, "state": "cancelled"})
        else:
            print_line(f"{schedule}: cancelled")
        return
    cancelled = JobStatus(**client.request("POST", f"/jobs/{job}/cancel").json())
    while not cancelled.ended:
        cancelled = _next_status(client, cancelled.id)
    _show(cancelled, as_json)


def _next_status(client: "Client", job: int) -> JobStatus:
    """After a pause. The job outlives a restart of the service, and so does this."""
    from tightknit_jobs.service.client import Unreachable

    deadline = time.monotonic() + _RESTART_SECONDS
    while True:
        time.sleep(_POLL_SECONDS)
        try:
            return JobStatus(**client.get(f"/jobs/{job}"))
        except Unreachable:
            if time.monotonic() > deadline:
                raise


def _show(job: JobStatus, as_json: bool) -> None:
    if as_json:
        print_json(job.model_dump(mode="json"))
    elif job.outcome:
        print_outcome({**job.outcome.model_dump(), "job": f"Job {job.id} ({job.name})"})
    else:
        print_line(f"Job {job.id} ({job.name}): {job.state}. {job.activity}".strip())


def _clock(moment: Any) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M %Z}"
