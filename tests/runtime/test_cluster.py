"""What only a cluster has: desks, the values on them, and lost workers."""

import gc
import os
import signal
import time
from pathlib import Path

import numpy as np
import pytest

from benchmarks.serving import wait_for
from tightknit.runtime import cluster, link
from tightknit.runtime.mapreduce import Lost
from tightknit.runtime.opening import open_runtime


class Counted:
    """Counts how often it is pickled."""

    sent = 0

    def __reduce__(self):
        self.sent += 1
        return Counted, ()


def first_of(*arguments):
    return arguments[0]


def value_at(place, values):
    return values[place]


def held_range(size):
    return np.arange(size), os.getpid()


def doubled(values):
    return 2 * values, os.getpid()


def die_once(item, mark):
    if item == 1 and not Path(mark).exists():
        Path(mark).touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return item


def values_by_desk(client):
    def count(dask_worker):
        handlers = dask_worker.handlers
        return [len(handlers[name].__self__._values) for name in handlers if name.startswith("tightknit-")]

    return sorted(size for sizes in client.run(count).values() for size in sizes)


@pytest.fixture
def runtime(client):
    client.wait_for_workers(2)
    with open_runtime(client) as opened:
        yield opened
    wait_for(lambda: len(client.nthreads()) == 2 and not values_by_desk(client))


def test_a_shared_value_goes_to_each_worker_once_and_is_dropped_with_it(runtime, client):
    value = runtime.share(Counted())
    for _ in range(5):
        runtime.map(first_of, range(16), {"nested": [value]}, uneven=True)
    assert value.sent == 2
    before = values_by_desk(client)
    del value
    runtime.map(abs, range(2))
    assert values_by_desk(client) == [size - 1 for size in before]


def test_a_vector_that_changes_a_little_is_patched_exactly(runtime):
    rng, state = np.random.default_rng(0), np.zeros(100_000)
    for changes in (0, 10, 0, 90_000, 50, 3):
        state[rng.integers(len(state), size=changes)] = rng.choice([-0.0, np.nan, 1.5], changes)
        # With one item, the other worker misses a round.
        copies = runtime.map(value_at, [slice(None)] * (1 if changes == 50 else 2), state)
        assert all(copy.tobytes() == state.tobytes() for copy in copies)
    assert len(runtime._stock.patches) == 1


def test_held_arrays_follow_their_items_from_worker_to_worker(runtime, client):
    (first, one), (second, other) = runtime.hold(held_range, [100_000, 5])
    assert one != other
    assert not isinstance(first, np.ndarray)
    (second, _), (first, at) = runtime.hold(doubled, [second, first])
    assert at == other
    assert runtime.map(np.sum, [first, first]) == [100_000 * 99_999] * 2
    assert np.asarray(second).tolist() == [0, 2, 4, 6, 8]
    del first, second
    gc.collect()
    runtime.map(abs, range(2))
    assert values_by_desk(client) == [1, 1]


def test_a_lost_workers_items_run_on_another(runtime, tmp_path):
    table = runtime.share(np.arange(9))
    assert runtime.map(die_once, range(4), str(tmp_path / "died")) == [0, 1, 2, 3]
    assert (tmp_path / "died").exists()
    assert runtime.map(value_at, range(9), table) == list(range(9))


def test_arrays_that_went_with_their_worker_are_reported_lost(runtime):
    (first, victim), (second, _) = runtime.hold(held_range, [3, 4])
    os.kill(victim, signal.SIGKILL)
    with pytest.raises(Lost):
        np.asarray(first)
    with pytest.raises(Lost):
        runtime.map(np.sum, [first, second])
    assert runtime.map(abs, [-1, -2]) == [1, 2]


def test_a_task_that_kills_every_worker_ends_the_job(runtime, monkeypatch):
    monkeypatch.setattr(cluster, "_MOST_LOSSES", 1)
    with pytest.raises(OSError, match="keep dying"):
        runtime.map(os._exit, [1])


def test_rounds_pass_through_the_scheduler_where_workers_cannot_be_reached(client, monkeypatch):
    monkeypatch.setattr(link, "_DIRECT_SECONDS", 0)
    with open_runtime(client) as runtime:
        held = [values for values, _ in runtime.hold(held_range, [100_000, 5])]
        assert runtime.map(len, held[::-1], label="Counting") == [5, 100_000]
        assert np.asarray(held[0])[-1] == 99_999
        assert not any(each._direct for each in runtime._crew.ready())


def test_the_scheduler_does_not_take_a_jobs_workers_for_idle(runtime, client):
    runtime.map(time.sleep, [0.1, 0.1])
    assert client.cluster.scheduler.workers_to_close(n=2) == []
