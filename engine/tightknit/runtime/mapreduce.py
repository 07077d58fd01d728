"""The one way to go parallel: map pure tasks over items, and reduce in the items' order."""

import functools
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, TypeVar

from upath import UPath

from tightknit.runtime.progress import stage

Value = TypeVar("Value")
Stays = TypeVar("Stays")

_BATCHES_A_THREAD = 20


class Lost(OSError):
    """Arrays from `Runtime.hold` went with their worker. The runtime goes on, but holds nothing any more."""

    def __init__(self, message: str = "A worker was lost with its part of the state.") -> None:
        super().__init__(message)


class Round(NamedTuple):
    task: Callable[..., Any]
    items: list[Any]
    shared: tuple[Any, ...]
    uneven: bool = False
    holding: bool = False


class Runtime(ABC):
    """Runs tasks on Dask. Algorithms cannot tell threads from a cluster, and get the same result."""

    remote = False
    """Whether tasks run in other processes, and so reach a graph only through its store."""

    def __init__(self, slots: int, scratch: Callable[[], UPath] | None = None) -> None:
        self.slots = slots
        self._scratch = scratch

    @property
    def scratch(self) -> UPath:
        """A temporary folder that every worker sees. It goes when the runtime closes."""
        if self._scratch is None:
            raise RuntimeError("This runtime has no scratch folder.")
        return self._scratch()

    def check_sees(self, file: UPath) -> None:
        """Refuse to go on unless every worker can read this file."""
        return

    def worker_memory(self) -> list[tuple[int, int]]:
        """The threads and the memory limit of each worker process; 0 is no limit."""
        return []

    def share(self, value: Value) -> Value:
        """Return `value`, which must not change any more. However many rounds use it, a worker gets it once.

        A tuple stands for its members.
        """
        return value

    def map(
        self,
        task: Callable[..., Value],
        items: Iterable[Any],
        *shared: Any,
        label: str | None = None,
        uneven: bool = False,
    ) -> list[Value]:
        """Return `task(item, *shared)` for each item, in order.

        A task is a module-level function that changes none of its arguments and may be run twice.
        `label` shows progress. `uneven` items are dealt out as workers come free; others stay with
        the same worker from round to round, so that its cache holds only its own partitions.
        """
        work = list(items)
        if not work:
            return []
        with stage(label, len(work)) if label else nullcontext(lambda _: None) as advance:
            return self._run(Round(task, work, shared, uneven), advance)

    def hold(
        self, task: Callable[..., tuple[Stays, Value]], items: Iterable[Any], *shared: Any
    ) -> list[tuple[Stays, Value]]:
        """`map`, for tasks that return a pair. The arrays anywhere in its first part stay on the worker.

        Such an array serves only in later items, and for `np.asarray`. Either may raise `Lost`.
        """
        return self._run(Round(task, list(items), shared, holding=True), lambda _: None)

    def reduce(
        self,
        task: Callable[..., Value],
        items: Iterable[Any],
        *shared: Any,
        combine: Callable[[Value, Value], Value] = operator.add,
        label: str | None = None,
    ) -> Value:
        """`map`, then fold in the items' order, so that sums round alike on any number of workers."""
        return functools.reduce(combine, self.map(task, items, *shared, label=label))

    @abstractmethod
    def _run(self, work: Round, advance: Callable[[int], None]) -> list[Any]: ...


def cut(items: list[Value], weights: Sequence[int]) -> list[list[Value]]:
    """A run of items for each weight, in proportion to it. Some runs may be empty."""
    total = sum(weights)
    bounds = [-(-len(items) * reached // total) for reached in accumulate(weights, initial=0)]
    return [items[start:stop] for start, stop in pairwise(bounds)]


def batches(items: list[Value], threads: int) -> list[list[Value]]:
    """Enough runs of items to keep the threads of one process evenly busy."""
    return cut(items, [1] * min(len(items), threads * _BATCHES_A_THREAD))


def run_batch(task: Callable[..., Value], batch: list[Any], *shared: Any) -> list[Value]:
    return [task(item, *shared) for item in batch]
