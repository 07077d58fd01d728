"""Progress as events. Algorithms announce; listeners draw, log or time."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    """One sentence for the user."""

    text: str


@dataclass(frozen=True)
class Advance:
    """How far a stage has come. `total` is None where it is not known beforehand."""

    label: str
    done: int
    total: int | None
    seconds: float
    ended: bool = False


Event = Note | Advance
Listener = Callable[[Event], None]

# One list a process, not a context variable: events also come from Dask's threads.
_listeners: list[Listener] = []


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send every event to `listener` meanwhile. Adding one that already listens changes nothing."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def _announce(event: Event) -> None:
    for listener in dict.fromkeys(_listeners):
        listener(event)


def note(text: str) -> None:
    _announce(Note(text))


@contextmanager
def stage(label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Mark a named piece of work. Call what this yields with the number of items just finished."""
    started, done = time.perf_counter(), 0

    def advance(count: int, ended: bool = False) -> None:
        nonlocal done
        done += count
        _announce(Advance(label, done, total, time.perf_counter() - started, ended))

    advance(0)
    try:
        yield advance
    finally:
        advance(0, ended=True)
