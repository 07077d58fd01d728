"""The pool of seeds, the polisher and the difference of two graphs, each on its own."""

import numpy as np
import pandas as pd
import pytest

import tightknit as tk
from tests.maxent.dense import KINDS
from tightknit.mining.added import added_edges
from tightknit.mining.climbing import NO_ANCHOR, Peak
from tightknit.mining.polish import Polisher
from tightknit.mining.pool import Pool
from tightknit.runtime.threads import SERIAL


@pytest.mark.parametrize("levels", [3, 10**6])
def test_the_pool_gives_each_promising_seed_once_and_the_best_first(levels):
    promise = np.random.default_rng(0).integers(levels, size=100_000).astype(np.float32)
    pool, taken = Pool(promise.copy(), np.arange(len(promise))), []
    while len(centres := pool.take(700, 0.0)):
        taken += centres.tolist()
    assert taken == np.argsort(-promise, kind="stable")[: np.count_nonzero(promise)].tolist()


def test_a_larger_peak_that_is_level_with_the_best_is_kicked_too():
    best, level, low = (
        Peak(score, size, np.arange(size), NO_ANCHOR, -99.0, 8 * size, 10**6, 0)
        for score, size in ((1.0, 1000), (0.99, 2000), (0.9, 4000))
    )
    polisher = Polisher(4000, 0, 10**5)
    for peak in (best, level, low):
        polisher.offer(peak)
    assert {polish.peak.key for polish in polisher.due([best], lambda _: False) if polish.kicks} == {
        1000,
        2000,
    }


@pytest.mark.parametrize("old_type", [int, str])
@pytest.mark.parametrize("kind", KINDS)
def test_added_edges_are_those_that_the_earlier_graph_lacks(kind, old_type):
    """As text, the earlier ids sort in another order."""
    rng = np.random.default_rng(0)
    old, new = rng.integers(40, size=(400, 2)), rng.integers(5, 50, size=(500, 2))
    earlier, today = (
        tk.read(pd.DataFrame(pairs, columns=["source", "target"]), kind=kind, quiet=True).data
        for pairs in (old.astype(old_type), new)
    )

    def named(graph, adjacency):
        ends = zip(*map(graph.shown, adjacency.pairs()), strict=True)
        return set(map(frozenset if kind == "undirected" else tuple, ends))

    added = named(today, added_edges(today, earlier, SERIAL))
    assert added == named(today, today.adjacency) - named(earlier, earlier.adjacency)
    assert 0 < len(added) < today.adjacency.edges
