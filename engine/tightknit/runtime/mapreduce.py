"""The one way to go parallel: map pure tasks over items, and reduce in the items' order."""

import functools
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from itertools import pairwise
from typing import Any, TypeVar

from upath import UPath

from tightknit.runtime.progress import stage

Value = TypeVar("Value")
Batch = list[Any]

_BATCHES_A_SLOT = 8
_UNEVEN_BATCHES_A_WORKER = 2
"""On a cluster, each task costs some milliseconds."""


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
        """Send `value` to each worker once, for many rounds. Use the answer only as a shared argument."""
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
        each = (_UNEVEN_BATCHES_A_WORKER if uneven else 1) if self.remote else _BATCHES_A_SLOT
        count = min(len(work), self.slots * each)
        bounds = [len(work) * batch // count for batch in range(count + 1)]
        batches = [work[start:stop] for start, stop in pairwise(bounds)]
        with stage(label, len(work)) if label else nullcontext(lambda _: None) as advance:
            done = self._run(task, batches, shared, advance, uneven)
        return [value for batch in done for value in batch]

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
    def _run(
        self,
        task: Callable[..., Value],
        batches: list[Batch],
        shared: tuple[Any, ...],
        advance: Callable[[int], None],
        uneven: bool,
    ) -> list[list[Value]]: ...


def run_batch(task: Callable[..., Value], batch: Batch, *shared: Any) -> list[Value]:
    return [task(item, *shared) for item in batch]
