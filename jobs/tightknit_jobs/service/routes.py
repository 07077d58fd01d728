"""The API for jobs and schedules."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from datetime import UTC, datetime
from mimetypes import guess_type
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Path, Query, Request
from fastapi.responses import PlainTextResponse, Response, StreamingResponse
from upath import UPath

from tightknit.storage.places import files_under, place
from tightknit_jobs.service.messages import JobState, JobStatus, ScheduleStatus, Submission
from tightknit_jobs.service.supervisor import Supervisor

_BLOCK_BYTES = 1 << 20
# A report holds the user's text. It runs in an origin of its own, from which the API is out of reach.
_SANDBOX = {"Content-Security-Policy": "sandbox allow-scripts", "X-Content-Type-Options": "nosniff"}

router = APIRouter()


async def _supervisor(request: Request) -> Supervisor:
    supervisor: Supervisor = request.app.state.supervisor
    return supervisor


Service = Annotated[Supervisor, Depends(_supervisor)]


def _job(service: Service, job_id: Annotated[int, Path(ge=0, lt=2**63)]) -> JobStatus:
    status = service.queue.status(job_id)
    if status is None:
        raise HTTPException(404, f"There is no job {job_id}. `tightknit status` lists them.")
    return service.with_progress(status)


Job = Annotated[JobStatus, Depends(_job)]


async def _in_turn(request: Request) -> AsyncIterator[None]:
    """A burst of submissions waits here, and leaves the threads to those who ask for a status."""
    turns: asyncio.Semaphore = request.app.state.submitting
    async with turns:
        yield


@router.post("/jobs", status_code=201, dependencies=[Depends(_in_turn)])
def submit(submission: Submission, service: Service) -> JobStatus:
    """Queue a job, and enter its schedule if it has one."""
    submission = submission.model_copy(update={"base": submission.base or service.access.default_base})
    plan = submission.plan()
    service.access.check(plan, thoroughly=False)
    job = service.timetable.submit(submission, plan, datetime.now(UTC))
    service.wake.set()
    return _job(service, job)


@router.get("/jobs")
def jobs(
    service: Service,
    state: JobState | None = None,
    before: Annotated[int | None, Query(ge=0, lt=2**63, description="Only jobs with a lower id.")] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
) -> list[JobStatus]:
    """The newest jobs."""
    return list(map(service.with_progress, service.queue.newest(limit, state, before)))


@router.get("/jobs/{job_id}")
async def status(job: Job) -> JobStatus:
    """A job's state and progress, and its results once it has them."""
    return job


@router.get("/jobs/{job_id}/logs", response_class=PlainTextResponse)
def logs(job: Job, service: Service, offset: Annotated[int, Query(ge=0, lt=2**40)] = 0) -> bytes:
    """Up to a megabyte of the job's log, from the byte at `offset`."""
    file = service.state.log(job.id)
    if not file.exists():
        return b""
    with file.open("rb") as log:
        log.seek(offset)
        return log.read(_BLOCK_BYTES)


@router.post("/jobs/{job_id}/cancel")
def cancel(job: Job, service: Service) -> JobStatus:
    """Take a job out of the queue, or stop it. What it has done is kept for its next run."""
    if job.ended and job.state != "cancelled":
        raise HTTPException(409, f"Job {job.id} has ended already: {job.state}.")
    service.queue.cancel(job.id)
    service.wake.set()
    return _job(service, job.id)


@router.get("/jobs/{job_id}/results")
def results(job: Job, service: Service) -> list[str]:
    """The names of the files in the job's run."""
    return files_under(_run(job, service))


@router.get("/jobs/{job_id}/results/{name:path}", response_class=StreamingResponse)
def result_file(job: Job, service: Service, name: str) -> Response:
    """One file of the job's run, such as mine/groups.parquet."""
    run = _run(job, service)
    if name not in files_under(run):
        raise HTTPException(404, f"The run of job {job.id} has no file '{name}'.")
    service.access.check_address(str(run / name))
    return StreamingResponse(
        _blocks(run / name), 200, _SANDBOX, guess_type(name)[0] or "application/octet-stream"
    )


@router.get("/jobs/{job_id}/report", response_class=StreamingResponse)
def report(job: Job, service: Service, step: str | None = None) -> Response:
    """The report of a step. Default: the first that has one."""
    reported = job.reported or ["mine"]
    return result_file(job, service, f"{step or reported[0]}/report.html")


@router.get("/schedules")
def schedules(service: Service) -> list[ScheduleStatus]:
    """Each schedule, and when it is due next."""
    return service.timetable.schedules()


@router.delete("/schedules/{name}", status_code=204)
def unschedule(name: str, service: Service) -> None:
    """End a schedule. Its jobs in the queue still run."""
    if not service.timetable.remove(name):
        raise HTTPException(404, f"There is no schedule '{name}'. `tightknit status` lists them.")


def _run(job: JobStatus, service: Supervisor) -> UPath:
    if job.outcome is None:
        raise HTTPException(409, f"Job {job.id} has no results: its state is '{job.state}'.")
    service.access.check_address(job.outcome.run)
    run = place(job.outcome.run)
    run.fs.invalidate_cache()
    if not run.exists():
        raise HTTPException(410, f"The run of job {job.id} has been removed. See a later job.")
    return run


def _blocks(file: UPath) -> Iterator[bytes]:
    with file.open("rb") as stream:
        while block := stream.read(_BLOCK_BYTES):
            yield block
