"""A job's desk on one Dask worker: it keeps the job's values, and runs its rounds on the worker's threads."""

import asyncio
import threading
import time
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

import numpy as np
from distributed import Status, Worker, get_worker, secede
from distributed.core import error_message

from tightknit.runtime.allocator import reusing_memory
from tightknit.runtime.mapreduce import batches, run_batch
from tightknit.runtime.parcels import Parcel, pack, unpack

Answer = dict[str, Any]
"""Has "parcels", or a task's "error", or the address that was "silent" when it was asked to lend."""

_WATCH_SECONDS = 0.5
_PATIENCE_SECONDS = 60


def keep_desk(name: str) -> None:
    """A task that lasts until the job dismisses the desk, or dies.

    So the scheduler knows that the worker is in use, and no desk outlives its job.
    """
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    secede()
    desk = Desk(worker, name)
    worker.handlers[name] = desk.answer
    try:
        with reusing_memory():
            while task.state in ("executing", "long-running") and worker.status != Status.closing:
                if desk.dismissed.wait(_WATCH_SECONDS):
                    break
    finally:
        del worker.handlers[name]


async def await_desk(name: str, dask_worker: Worker) -> bool:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while name not in dask_worker.handlers and time.monotonic() < deadline:
        await asyncio.sleep(0.002)
    return name in dask_worker.handlers


class Desk:
    """The coordinator asks for one piece of work at a time. Other desks may ask for a loan at any time."""

    def __init__(self, worker: Worker, name: str) -> None:
        self.dismissed = threading.Event()
        self._worker = worker
        self._values: dict[str, Any] = {}
        self._fresh_names = (f"{name}-{number}" for number in count())

    async def answer(self, lend: Sequence[str] | None = None, dismiss: bool = False, **work: Any) -> Answer:
        if dismiss:
            self.dismissed.set()
            return {}
        try:
            if lend is not None:
                return {"parcels": [pack([self._values[name] for name in lend])]}
            return await self._work(**work)
        except Exception as error:
            return {"error": error_message(error)}

    async def _work(
        self,
        drop: Sequence[str],
        borrow: Sequence[tuple[str, str, Sequence[str]]],
        ship: dict[str, Parcel],
        holding: bool,
    ) -> Answer:
        for name in drop:
            del self._values[name]
        lent = await asyncio.gather(*(self._borrow(*loan) for loan in borrow))
        if not all(lent):
            return {"silent": borrow[lent.index(False)][0]}
        threads = self._worker.state.nthreads
        # Unpickling a graph opens its store, which must not stall the worker's event loop.
        if threads == 1:
            done = await self._in_thread(lambda: run_batch(*self._unpack(ship)))
        else:
            task, items, *shared = await self._in_thread(self._unpack, ship)
            runs = (self._in_thread(run_batch, task, run, *shared) for run in batches(items, threads))
            done = [value for run in await asyncio.gather(*runs) for value in run]
        if holding:
            return {"parcels": [pack([stays for stays, _ in done], self._keep), pack([v for _, v in done])]}
        return {"parcels": [pack(done)]}

    async def _borrow(self, address: str, desk: str, names: Sequence[str]) -> bool:
        try:
            answer = await getattr(self._worker.rpc(address), desk)(lend=names)
        except OSError:
            return False
        if answer:
            self._values.update(zip(names, unpack(answer["parcels"][0], self._values.get), strict=True))
        return bool(answer)

    def _unpack(self, ship: dict[str, Parcel]) -> Any:
        """The last parcel is the order. Emptying `ship` frees the message before the work begins."""
        for name in list(ship):
            self._values[name] = unpack(ship.pop(name), self._values.__getitem__)
        task, items, shared = self._values.pop(name)
        return task, items, *shared

    def _keep(self, value: Any) -> str | None:
        if not isinstance(value, np.ndarray):
            return None
        name = next(self._fresh_names)
        self._values[name] = value
        return name

    def _in_thread(self, function: Callable[..., Any], *arguments: Any) -> asyncio.Future[Any]:
        return asyncio.get_running_loop().run_in_executor(self._worker.executor, function, *arguments)
