"""For those who watch the service: a page for people, health and metrics for machines."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo

import jinja2
from fastapi import APIRouter, HTTPException
from fastapi.responses import HTMLResponse, PlainTextResponse, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from tightknit_jobs.service.routes import Service
from tightknit_jobs.service.supervisor import Supervisor

_JOBS_SHOWN = 100
_NO_SCRIPTS = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:"}

router = APIRouter()


@router.get("/", response_class=HTMLResponse, include_in_schema=False)
def page(service: Service) -> Response:
    queue = service.queue
    # Running jobs come first, however many have been queued since.
    jobs = {job.id: job for job in (*queue.newest(_JOBS_SHOWN, "running"), *queue.newest(_JOBS_SHOWN))}
    schedules = service.timetable.schedules()
    html = _template().render(
        jobs=list(map(service.with_progress, jobs.values())),
        schedules=[(each, queue.status(each.last_job or 0)) for each in schedules],
        counts=queue.counts(),
        trouble=service.trouble,
    )
    return HTMLResponse(html, headers=_NO_SCRIPTS)


@router.get("/health", openapi_extra={"security": []})
async def health(service: Service) -> dict[str, str]:
    """200 while the queue moves, and otherwise 503. It needs no token."""
    if service.trouble:
        raise HTTPException(503, "The queue is held up. See the service's log.")
    return {"status": "ok"}


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(service: Service) -> Response:
    """For Prometheus."""
    return Response(generate_latest(_Gauges(service)), media_type=CONTENT_TYPE_LATEST)


@dataclass(frozen=True)
class _Gauges(Collector):
    service: Supervisor

    def collect(self) -> Iterator[Metric]:
        queue = self.service.queue
        due = {each.name: each.due.timestamp() for each in self.service.timetable.schedules()}
        for name, meaning, label, values in (
            ("jobs", "Jobs in each state.", "state", queue.counts()),
            ("last_success_timestamp_seconds", "When a job last ended well.", "name", queue.last_successes()),
            ("schedule_due_timestamp_seconds", "When a schedule is due next.", "name", due),
        ):
            gauge = GaugeMetricFamily(f"tightknit_{name}", meaning, labels=[label])
            for key, value in values.items():
                gauge.add_metric([key], value)
            yield gauge


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    environment.filters["clock"] = _clock
    return environment.get_template("page.html")


def _clock(moment: datetime, zone: str = "UTC") -> str:
    return f"{moment.astimezone(ZoneInfo(zone)):%Y-%m-%d %H:%M %Z}"
