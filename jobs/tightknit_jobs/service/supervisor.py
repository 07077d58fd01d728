"""Run the queue's jobs, each in a process of its own, and keep the schedules."""

import json
import logging
import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import IO, Any, cast

from tightknit_jobs.service.access import Access
from tightknit_jobs.service.attempt import GRACE_SECONDS
from tightknit_jobs.service.messages import JobStatus, Stage
from tightknit_jobs.service.queue import Ending, Queue
from tightknit_jobs.service.state import State
from tightknit_jobs.service.timetable import Timetable

_BEAT_SECONDS = 0.5
_log = logging.getLogger("tightknit.service")


class _Process:
    """One attempt at a job, as the service sees it."""

    def __init__(self, orders: str, log: IO[str], state: State, ended: threading.Event) -> None:
        self.progress: list[Stage] = []
        self.ending: Ending | None = None
        self._stopped: float | None = None
        environment = dict(os.environ)
        environment.pop("TIGHTKNIT_TOKEN", None)
        self._child = subprocess.Popen(
            # -P: nothing in the working folder can be imported.
            [sys.executable, "-P", "-m", "tightknit_jobs.service.attempt"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            cwd=state.path,
            env=environment,
            encoding="utf-8",
            start_new_session=True,
        )
        self.follower = threading.Thread(target=self._follow, args=(orders, ended), daemon=True)
        self.follower.start()

    def _follow(self, orders: str, ended: threading.Event) -> None:
        said: dict[str, Any] = {}
        # A killed process breaks the pipe, or leaves half a line.
        with suppress(BrokenPipeError, ValueError), self._child as child:
            print(orders, file=child.stdin, flush=True)
            for line in cast(IO[str], child.stdout):
                message = json.loads(line)
                if "progress" in message:
                    self.progress = [Stage(**stage) for stage in message["progress"]]
                else:
                    said = message
            child.wait()
        status = self._child.wait()
        self._kill()
        cause = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        self.ending = Ending(**said) if said else Ending(error=f"The job's process {cause}. See its log.")
        ended.set()

    def stop(self) -> None:
        """Ask it to end. Call this again and again: after a while it is killed."""
        if self._stopped is None:
            self._stopped = time.monotonic()
            self._child.terminate()
        elif self.ending is None and time.monotonic() - self._stopped > GRACE_SECONDS:
            self._kill()

    def _kill(self) -> None:
        """With all the workers that it started on this machine."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._child.pid, signal.SIGKILL)


class Supervisor:
    def __init__(self, state: State, queue: Queue, timetable: Timetable, access: Access, slots: int) -> None:
        self.state, self.queue, self.timetable = state, queue, timetable
        self.access, self.slots = access, slots
        self.wake = threading.Event()
        self.trouble: str | None = None
        """Why the last round failed, if it did."""
        self._running: dict[int, _Process] = {}
        self._unstarted: dict[int, Ending] = {}
        self._closing = False

    def with_progress(self, status: JobStatus) -> JobStatus:
        if status.state == "running" and (process := self._running.get(status.id)):
            status.progress = process.progress
        return status

    @contextmanager
    def supervising(self) -> Iterator[None]:
        """Work meanwhile. Jobs that still run at the end are stopped, and go on at the next start."""
        self.queue.recover()
        thread = threading.Thread(target=self._work, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._closing = True
            self.wake.set()
            thread.join()
            while busy := [process for process in self._running.values() if process.ending is None]:
                for process in busy:
                    process.stop()
                busy[0].follower.join(_BEAT_SECONDS)
            for job, process in self._running.items():
                if process.ending and process.ending.outcome:
                    self.queue.finish(job, process.ending, time.time())
            self.queue.recover()

    def _work(self) -> None:
        while not self._closing:
            self.wake.clear()
            try:
                self._round()
                self.trouble = None
            except Exception as error:
                # A full disk, most likely. Nothing is dropped, so the next round tries the same again.
                if self.trouble != str(error):
                    _log.error(
                        "The queue is held up: %s", error, exc_info=not isinstance(error, sqlite3.Error)
                    )
                self.trouble = str(error)
            self.wake.wait(_BEAT_SECONDS)

    def _round(self) -> None:
        endings = {job: process.ending for job, process in self._running.items() if process.ending}
        for job, ending in (endings | self._unstarted).items():
            self.queue.finish(job, ending, time.time())
            self._running.pop(job, None)
            self._unstarted.pop(job, None)
            _log.info("Job %d: %s", job, ending.outcome["status"] if ending.outcome else ending.error)
            for old in self.queue.forget_old():
                self.state.log(old).unlink(missing_ok=True)
        for job in self._running.keys() & self.queue.cancelling():
            self._running[job].stop()
        self.timetable.tick(datetime.now(UTC))
        while len(self._running) < self.slots and (claimed := self.queue.claim(time.time())):
            self._start(*claimed)

    def _start(self, job: int, submission: str) -> None:
        try:
            with self.state.log(job).open("a") as log:
                print(f"Started at {datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC.", file=log, flush=True)
                orders = f"{self.access.model_dump_json()}\n{submission}\n{self.queue.rest_needed(job)}"
                self._running[job] = _Process(orders, log, self.state, self.wake)
        except (OSError, sqlite3.Error) as error:
            self._unstarted[job] = Ending(error=f"The job's process did not start: {error}")
