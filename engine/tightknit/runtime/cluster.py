"""The runtime on a `distributed` cluster."""

import pickle
from collections.abc import Callable
from functools import cached_property
from typing import Any, cast

import dask.config
from distributed import Client, Future
from distributed.protocol.pickle import dumps
from upath import UPath

from tightknit.runtime.checks import check_visible
from tightknit.runtime.mapreduce import Batch, Runtime, Value, run_batch

_LOOK_EVERY_SECONDS = 30.0
_LOOKS_WITHOUT_WORKERS = 20


class _Parcel:
    """A value that is unpickled only inside a task.

    Unpickling a graph opens its store. The scheduler need not see that store, and a failure in a
    worker's event loop would hang the job, where one in a task reaches the user.
    """

    def __init__(self, pickled: bytes) -> None:
        self.pickled = pickled

    @cached_property
    def value(self) -> Any:
        return pickle.loads(self.pickled)

    def __call__(self) -> "_Parcel":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _Parcel, (self.pickled,)

    def __sizeof__(self) -> int:
        return len(self.pickled)


class Cluster(Runtime):
    remote = True

    def __init__(self, client: Client, scratch: Callable[[], UPath]) -> None:
        self.client = client
        super().__init__(len(self._seats()), scratch)

    def _seats(self) -> list[str]:
        """One worker's address for each of its threads."""
        return [worker for worker, threads in sorted(self.client.nthreads().items()) for _ in range(threads)]

    def check_sees(self, file: UPath) -> None:
        check_visible(self.client, file)

    def worker_memory(self) -> list[tuple[int, int]]:
        workers = self.client.scheduler_info(n_workers=-1)["workers"].values()
        return [(worker["nthreads"], worker["memory_limit"] or 0) for worker in workers]

    def share(self, value: Value) -> Value:
        if isinstance(value, Future):
            return cast(Value, value)
        # A task, not scattered data: the scheduler can make it again after its worker is lost.
        return cast(Value, self._submit(_Parcel(dumps(value))))

    def _run(
        self,
        task: Callable[..., Value],
        batches: list[Batch],
        shared: tuple[Any, ...],
        advance: Callable[[int], None],
        uneven: bool,
    ) -> list[list[Value]]:
        seats = self._seats()
        self.slots = max(1, len(seats))
        if len(batches) > len(set(seats)):
            arguments = [self.share(value) for value in shared]
        else:
            # With one batch a worker, the round's state travels in it and saves a task.
            arguments = [value if isinstance(value, Future) else _Parcel(dumps(value)) for value in shared]
        futures = []
        for number, batch in enumerate(batches):
            # A strict pin would hang once its worker is lost.
            pin = {"workers": seats[number % len(seats)], "allow_other_workers": True} if seats else {}
            work = _Parcel(dumps((task, batch)))
            futures.append(self._submit(_run_parcels, work, *arguments, **({} if uneven else pin)))
        done = []
        for future in futures:
            done.append(self._result(future))
            advance(len(done[-1]))
        return done

    def _submit(self, *call: Any, **placing: Any) -> Future:
        # The state travels in tasks on purpose, so Dask's advice to scatter it would only puzzle users.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
            return self.client.submit(*call, pure=False, **placing)

    def _result(self, future: Future) -> Any:
        """Dask alone would wait for ever once the last worker is lost."""
        deserted = 0
        while deserted < _LOOKS_WITHOUT_WORKERS:
            try:
                return future.result(timeout=_LOOK_EVERY_SECONDS)
            except TimeoutError:
                if future.done():
                    return future.result()
            deserted = 0 if self.client.nthreads() else deserted + 1
        raise OSError(
            "The cluster has lost all its workers. Start some, and run the command again to resume."
        )


def _run_parcels(work: _Parcel, *shared: _Parcel) -> list[Any]:
    task, batch = work.value
    return run_batch(task, batch, *(parcel.value for parcel in shared))
