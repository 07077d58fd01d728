"""Draw notes and progress bars on standard error."""

import re
import sys
import threading
from typing import TYPE_CHECKING

from tightknit.runtime.progress import Advance, Event, Note

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LOG_EVERY_SECONDS = 10.0


def printable(text: str) -> str:
    """Spell out the characters by which a name could drive a terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


class _Display:
    """Bars on a terminal; in a log, a line now and then for work that takes long."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._bars: Progress | None = None
        self._tasks: dict[str, TaskID] = {}
        self._logged: dict[str, float] = {}

    def __call__(self, event: Event) -> None:
        with self._lock:
            if isinstance(event, Note):
                print(printable(event.text), file=sys.stderr, flush=True)
            elif sys.stderr.isatty():
                self._draw(event)
            else:
                self._log(event)

    def _log(self, event: Advance) -> None:
        if event.ended:
            self._logged.pop(event.label, None)
        elif event.seconds - self._logged.get(event.label, 0.0) >= _LOG_EVERY_SECONDS:
            self._logged[event.label] = event.seconds
            total = f" of {event.total:,}" if event.total else ""
            print(
                f"{event.label}: {event.done:,}{total} ({event.seconds:.0f} s)", file=sys.stderr, flush=True
            )

    def _draw(self, event: Advance) -> None:
        if self._bars is None:
            from rich.console import Console
            from rich.progress import Progress

            self._bars = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._bars.start()
        if event.label not in self._tasks:
            self._tasks[event.label] = self._bars.add_task(event.label, total=event.total)
        self._bars.update(self._tasks[event.label], completed=event.done)
        if event.ended:
            self._bars.remove_task(self._tasks.pop(event.label))
        if not self._tasks:
            self._bars.stop()
            self._bars = None


display = _Display()
