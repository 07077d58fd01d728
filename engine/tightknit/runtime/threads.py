"""The default runtime: Dask's threaded scheduler."""

from collections.abc import Callable
from functools import partial
from typing import Any

from tightknit.runtime.mapreduce import Round, Runtime, batches, run_batch


class Threads(Runtime):
    def _run(self, work: Round, advance: Callable[[int], None]) -> list[Any]:
        if self.slots == 1 or len(work.items) == 1:
            done = []
            for item in work.items:
                done.append(work.task(item, *work.shared))
                advance(1)
            return done

        from dask.threaded import get

        # Dask starts ready tasks in the order of their keys.
        graph = {
            ("batch", number): (partial(run_batch, work.task, batch, *work.shared),)
            for number, batch in enumerate(batches(work.items, self.slots))
        }
        after_task = (None, None, None, lambda _key, values, *_: advance(len(values)), None)
        found = get(graph, list(graph), num_workers=self.slots, callbacks=[after_task], chunksize=1)
        return [value for batch in found for value in batch]


SERIAL = Threads(1)
"""For work inside a task, which must not start tasks of its own."""
