"""The process of one job. It reads its orders from standard input, and answers in lines of JSON."""

import json
import os
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from typing import Any, TextIO

from tightknit.api.display import printable
from tightknit.errors import Absent, InputError, Unavailable
from tightknit.runtime.progress import Advance, Event, listening
from tightknit_jobs.process import prepare_process

GRACE_SECONDS = 15.0
"""How long a job may take to stop its cluster and clean up, before it is killed."""

_REPORT_EVERY_SECONDS = 0.25


class _Reporter:
    def __init__(self, channel: TextIO) -> None:
        self._channel = channel
        self._lock = threading.RLock()
        self._stages: dict[str, dict[str, Any]] = {}
        self._sent = 0.0

    def send(self, **message: Any) -> None:
        with self._lock, suppress(BrokenPipeError):
            print(json.dumps(message), file=self._channel, flush=True)

    def __call__(self, event: Event) -> None:
        if not isinstance(event, Advance):
            return
        with self._lock:
            self._stages[event.label] = {"label": event.label, "done": event.done, "total": event.total}
            if event.ended:
                del self._stages[event.label]
            if event.ended or not event.done or time.monotonic() - self._sent > _REPORT_EVERY_SECONDS:
                self._sent = time.monotonic()
                self.send(progress=list(self._stages.values()))


def _end_with_the_service() -> None:
    """The service holds our standard input open for as long as it wants this job to run."""
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    # Whatever a library prints goes to the log, and no child process inherits the channel.
    reporter = _Reporter(os.fdopen(os.dup(1), "w"))
    os.dup2(2, 1)
    prepare_process()
    access, submission, rest = (sys.stdin.buffer.readline() for _ in range(3))
    threading.Thread(target=_end_with_the_service, daemon=True).start()

    from tightknit_jobs.inputs import check_at_rest
    from tightknit_jobs.run import run_plan
    from tightknit_jobs.service.access import Access
    from tightknit_jobs.service.messages import Submission

    try:
        given = Submission.parse(json.loads(submission))
        plan = given.plan()
        # Again, since links and roots may have changed while the job waited.
        Access.model_validate_json(access).check(plan, thoroughly=True)
        if seconds := float(rest):
            check_at_rest(plan, seconds)
        with listening(reporter):
            outcome = run_plan(plan, given.accept_loss)
        reporter.send(outcome=outcome)
        with suppress(OSError):
            print(printable(f"{outcome['status'].capitalize()}: {outcome['run']}"), file=sys.stderr)
    except Exception as error:
        expected = isinstance(error, InputError | OSError)
        message = printable(str(error) if expected else repr(error))
        final = isinstance(error, InputError) and not isinstance(error, Unavailable)
        reporter.send(error=message, final=final, absent=isinstance(error, Absent))
        print(f"Error: {message}" if expected else traceback.format_exc(), file=sys.stderr)
        sys.exit(1)


if __name__ == "__main__":
    main()
