"""A runtime that records the work and the traffic of every round."""

import time
import weakref
from collections import deque
from functools import partial
from unittest import mock

import numpy as np

from tightknit.runtime.mapreduce import Runtime, cut
from tightknit.runtime.parcels import pack
from tightknit.runtime.stock import Delivery, Stock

WORKERS = 16


def size_of(*parcels):
    return sum(len(getattr(frame, "data", frame)) for parcel in parcels for frame in parcel)


class Recorder(Runtime):
    """Packs each round as a cluster of `WORKERS` does, but runs its tasks here, and times them."""

    remote = True

    def __init__(self, scratch):
        super().__init__(WORKERS, scratch)
        self.rounds, self.overhead = [], 0.0
        self._stock, self._link = Stock(), mock.Mock(unwanted=deque())
        self._holder_of = {}

    def share(self, value):
        self._stock.add(value)
        return value

    def _run(self, work, advance):
        done, seconds = [], []
        for item in work.items:
            started = time.process_time()
            done.append(work.task(item, *work.shared))
            seconds.append(time.process_time() - started)
            advance(1)
        started = time.process_time()
        times = {"work": sum(seconds), "longest": max(seconds), "tasks": len(seconds)}
        self.rounds.append({**times, "holding": work.holding, **self._traffic(work, done)})
        self.overhead += time.process_time() - started
        return done

    def _traffic(self, work, done):
        """The bytes to each worker, those to and from the coordinator besides, and those between workers."""
        shipped = Delivery(self._stock, self._link, self._stock.arguments(work.shared)).message()["ship"]
        sent = {"to_each": size_of(*shipped.values()), "besides": 0, "between": 0}

        def used(value, worker):
            if id(value) in self._holder_of:
                sent["between"] += value.nbytes * (self._holder_of[id(value)] != worker)
                return kept(value, worker)
            return "shared" if id(value) in self._stock.entries else None

        def kept(value, worker):
            if isinstance(value, np.ndarray):
                if id(value) not in self._holder_of:
                    weakref.finalize(value, self._holder_of.pop, id(value))
                self._holder_of[id(value)] = worker
                return "held"
            return None

        for worker, hand in enumerate(cut(list(zip(work.items, done, strict=True)), [1] * WORKERS)):
            for item, found in hand:
                stays, back = found if work.holding else (None, found)
                there = pack(item, partial(used, worker=worker))
                sent["besides"] += size_of(there, pack(stays, partial(kept, worker=worker)), pack(back))
        return sent
