"""The default runtime: Dask's threaded scheduler."""

from collections.abc import Callable
from functools import partial
from typing import Any

from tightknit.runtime.mapreduce import Batch, Runtime, Value, run_batch


class Threads(Runtime):
    def _run(
        self,
        task: Callable[..., Value],
        batches: list[Batch],
        shared: tuple[Any, ...],
        advance: Callable[[int], None],
        uneven: bool,
    ) -> list[list[Value]]:
        if self.slots == 1 or len(batches) == 1:
            done = []
            for batch in batches:
                done.append(run_batch(task, batch, *shared))
                advance(len(batch))
            return done

        from dask.threaded import get

        # Dask starts ready tasks in the order of their keys.
        graph = {("batch", n): (partial(run_batch, task, batch, *shared),) for n, batch in enumerate(batches)}
        after_task = (None, None, None, lambda _key, values, *_: advance(len(values)), None)
        return list(get(graph, list(graph), num_workers=self.slots, callbacks=[after_task], chunksize=1))


SERIAL = Threads(1)
"""For work inside a task, which must not start tasks of its own."""
