"""Run one verb from Python and print, as JSON, where its time went: `probe VERB GRAPH OPTIONS`.

With the option "rounds", it runs on one thread and records every round of tasks, in CPU time.
"""

import json
import pickle
import sys
import time
from unittest import mock

import tightknit as tk
from tightknit.runtime.mapreduce import Runtime
from tightknit.runtime.progress import Advance, listening


class Recorder(Runtime):
    """Acts as a cluster does, but runs each task here, and times it."""

    remote = True

    def __init__(self, _slots, scratch):
        super().__init__(1, scratch)
        self.rounds, self.sent_once, self.overhead, self._kept = [], 0, 0.0, {}

    def share(self, value):
        if id(value) not in self._kept:
            self._kept[id(value)] = value
            self.sent_once += self._size(value)
        return value

    def _size(self, value):
        started = time.process_time()
        size = len(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
        self.overhead += time.process_time() - started
        return size

    def _run(self, work, advance):
        done, seconds, shared, batches = [], [], work.shared, work.items
        for item in work.items:
            started = time.process_time()
            done.append(work.task(item, *shared))
            seconds.append(time.process_time() - started)
            advance(1)
        self.rounds.append(
            {
                "work": sum(seconds),
                "longest": max(seconds),
                "tasks": len(seconds),
                "to_each": self._size([value for value in shared if id(value) not in self._kept]),
                "in_all": self._size((batches, done)),
            }
        )
        return done


def probe(verb, graph, rounds=False, **options):
    sweeps, recorders = [], []

    def on_sweep(event):
        if isinstance(event, Advance) and event.label == "Sampling" and event.done and not event.ended:
            sweeps.append((event.done, event.seconds))

    def recorder(*arguments):
        recorders.append(Recorder(*arguments))
        return recorders[-1]

    work, clock = getattr(tk, verb), time.process_time if rounds else time.perf_counter
    with (
        listening(on_sweep),
        mock.patch("tightknit.runtime.opening.Threads", recorder) if rounds else mock.MagicMock(),
    ):
        started = clock()
        work(graph, quiet=True, **options)
        facts = {"seconds": clock() - started}
    if len(sweeps) > 1:
        facts["sweep"] = (sweeps[-1][1] - sweeps[0][1]) / (sweeps[-1][0] - sweeps[0][0])
    for recorded in recorders:
        facts["seconds"] -= recorded.overhead
        facts |= {"rounds": recorded.rounds, "sent_once": recorded.sent_once}
    return facts


if __name__ == "__main__":
    print(json.dumps(probe(*sys.argv[1:3], **json.loads(sys.argv[3]))))
