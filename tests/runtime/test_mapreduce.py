import operator

import numpy as np
import pytest

from tightknit.errors import InputError
from tightknit.runtime.opening import open_runtime
from tightknit.runtime.progress import listening


def value_at(place, values):
    return values[place]


def held_range(size):
    return {"values": np.arange(size)}, size


def refuse(item):
    raise InputError("refused")


@pytest.fixture(params=["one thread", "three threads", "two processes"])
def runtime(request):
    cluster = request.getfixturevalue("client") if request.param == "two processes" else None
    with open_runtime(cluster, None if cluster else 1 if request.param == "one thread" else 3) as opened:
        yield opened


@pytest.mark.parametrize("uneven", [False, True])
def test_results_come_in_order_with_large_shared_arrays(runtime, uneven):
    table = np.arange(100_000)
    for shared in (table, runtime.share(table)):
        assert runtime.map(value_at, range(99), shared, uneven=uneven) == list(range(99))


def test_held_arrays_serve_later_items_and_can_be_fetched(runtime):
    done = runtime.hold(held_range, range(9))
    assert [size for _, size in done] == runtime.map(len, [held["values"] for held, _ in done]) == [*range(9)]
    assert np.asarray(done[3][0]["values"]).tolist() == [0, 1, 2]


def test_sums_round_alike_everywhere(runtime):
    values = (np.random.default_rng(0).random(200) * 10.0 ** np.arange(-100, 100)[::-1] % 1e9).tolist()
    assert runtime.reduce(operator.pos, values) == np.cumsum(values)[-1]


def test_an_error_in_a_task_reaches_the_caller(runtime):
    with pytest.raises(InputError, match="refused"):
        runtime.map(refuse, range(8))


def test_progress_counts_every_item(runtime):
    events = []
    with listening(events.append):
        runtime.map(abs, range(50), label="Counting")
    assert (events[-1].label, events[-1].done, events[-1].ended) == ("Counting", 50, True)
