"""The HTTP application: its routes, its guards, and its answers to what goes wrong."""

import asyncio
import sqlite3
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from tightknit.errors import InputError
from tightknit.version import __version__
from tightknit_jobs.service import routes, watching
from tightknit_jobs.service.access import Forbidden
from tightknit_jobs.service.guard import Guard
from tightknit_jobs.service.messages import Submission
from tightknit_jobs.service.supervisor import Supervisor

MAX_REQUEST_BYTES = 1 << 20


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """With the token, which `Guard` checks out of FastAPI's sight."""
        schema = super().openapi()
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        return {**schema, "security": [{"token": []}]}


def make_app(supervisor: Supervisor, token: str) -> FastAPI:
    # FastAPI's pages of documentation would load scripts from the internet.
    app = _App(title="tightknit", version=__version__, docs_url=None, redoc_url=None)
    app.state.supervisor = supervisor
    app.state.submitting = asyncio.Semaphore(1)
    app.include_router(routes.router)
    app.include_router(watching.router)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_REQUEST_BYTES)
    app.add_middleware(Guard, token=token)
    for error in (InputError, RequestValidationError, sqlite3.OperationalError, OSError):
        app.add_exception_handler(error, _refuse)
    return app


async def _refuse(_request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        # Not FastAPI's answer, which repeats what was sent, secrets and all.
        problems = [{**problem, "loc": problem["loc"][1:]} for problem in error.errors()]
        status, cause = 400, " ".join(sorted({Submission.explain(problem) for problem in problems}))
    elif isinstance(error, InputError):
        status, cause = 403 if isinstance(error, Forbidden) else 400, str(error)
    else:
        status, cause = 503, f"The service could not do this: {error}. Try again later."
    return JSONResponse({"detail": cause}, status)
