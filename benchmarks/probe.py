"""Run one verb from Python and print, as JSON, where its time went: `probe VERB GRAPH OPTIONS`.

With the option "rounds", it runs on one thread and records every round of tasks, in CPU time.
The clock starts once the verb and Dask are imported.
"""

import json
import sys
import time
from unittest import mock

import tightknit as tk
from benchmarks.recorder import Recorder
from tightknit.runtime.progress import Advance, listening


def timed(work, graph, options):
    sweeps = []

    def on_sweep(event):
        if isinstance(event, Advance) and event.label == "Sampling" and event.done and not event.ended:
            sweeps.append((event.done, event.seconds))

    with listening(on_sweep):
        started = time.perf_counter()
        work(graph, quiet=True, **options)
        facts = {"seconds": time.perf_counter() - started}
    if len(sweeps) > 1:
        facts["sweep"] = (sweeps[-1][1] - sweeps[0][1]) / (sweeps[-1][0] - sweeps[0][0])
    return facts


def recorded(work, graph, options):
    recorders = []

    def recorder(_slots, scratch):
        recorders.append(Recorder(scratch))
        return recorders[0]

    with mock.patch("tightknit.runtime.opening.Threads", recorder):
        started = time.process_time()
        work(graph, quiet=True, **options)
        seconds = time.process_time() - started
    return {"seconds": seconds - recorders[0].overhead, "rounds": recorders[0].rounds}


if __name__ == "__main__":
    verb, store, given = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
    print(json.dumps((recorded if given.pop("rounds", False) else timed)(getattr(tk, verb), store, given)))
