"""How a chain gets near the posterior: the best of several starts, then cycles of splits and merges."""

from collections.abc import Iterator

import numpy as np

from tightknit.arrays import Ints
from tightknit.models.blocks.spreading import bisect, spread_labels
from tightknit.models.epm.counts import Counts, Filling, learned, tally
from tightknit.models.epm.joint import log_joint
from tightknit.models.epm.priors import Priors
from tightknit.models.epm.propagation import neighbour_labels
from tightknit.models.epm.reshaping import halved, merged, paired
from tightknit.models.epm.sweep import NO_PARTNERS, sweep
from tightknit.models.epm.tiles import Tile, Tiling

_FIRST_UPDATES = 8
_HOPELESS_NATS_AN_EDGE = 1.0

_CYCLE, _SPLIT_AT, _MERGES_AT = 24, 6, (1, 3, 5, 21, 23)
_PLAIN_CYCLES = 2
_LARGE = 10
"""A large group has more counts than this many times the square root of all counts."""


def first_counts(tiling: Tiling, given: Ints | None, rng: np.random.Generator) -> Counts:
    """`given` has an earlier result's group for each vertex, or -1."""
    if given is not None:
        fresh = given.max() + 1 + neighbour_labels(tiling.graph, rng, tiling.runtime)
        return _from_labels(tiling, np.where(given >= 0, given, fresh), rng)
    trials: list[tuple[float, Counts]] = []
    for labels in _clusterings(tiling, rng):
        counts = _from_labels(tiling, labels, rng)
        trials.append((log_joint(tiling, counts), counts))
        least = max(score for score, _ in trials) - _HOPELESS_NATS_AN_EDGE * tiling.graph.edges
        trials = [trial for trial in trials if trial[0] >= least]
    if len(trials) == 1:
        return trials[0][1]
    settled = (_settled(tiling, trials.pop()[1], rng) for _ in range(len(trials)))
    return max(settled, key=lambda trial: trial[0])[1]


def searching_sweep(
    tiling: Tiling, counts: Counts, number: int, stop: int, rng: np.random.Generator
) -> tuple[Counts, float]:
    """Sweep `number` of a search that ends before `stop`. Returns the counts and their log-likelihood.

    The first cycles try to split every group. Later ones split only large groups, and keep the halves
    of those unless a merge is clearly better: sweeps can wear a needless group down, but never found one.
    """
    phase, large = number % _CYCLE, _LARGE * np.sqrt(counts.sizes.sum())
    plain = number < _PLAIN_CYCLES * _CYCLE
    # A split needs the rest of its cycle, and the merges that begin the next one.
    if phase == _SPLIT_AT and number + _CYCLE <= stop:
        counts = halved(tiling, counts, 0 if plain else large, rng)
    partners = paired(tiling, counts, rng) if phase in _MERGES_AT else NO_PARTNERS
    counts, fit, certainty = sweep(tiling, counts, rng, partners)
    if len(partners):
        counts = merged(tiling, counts, partners, certainty, np.inf if plain else large)
    return counts, fit


def _clusterings(tiling: Tiling, rng: np.random.Generator) -> Iterator[Ints]:
    """From very many clusters to very few."""
    graph, runtime = tiling.graph, tiling.runtime
    yield neighbour_labels(graph, rng, runtime)
    yield spread_labels(graph, runtime, rng, graph.vertices) - 1
    yield bisect(graph, runtime, rng) - 1


def _from_labels(tiling: Tiling, labels: Ints, rng: np.random.Generator) -> Counts:
    """One count on each edge, in the cluster of one of its ends. Label -1 yields to any other."""
    dealing, shape = tiling.dealing, tiling.graph.shape
    by_seat = np.zeros(dealing.blocks * dealing.places, np.int32)
    by_seat[dealing.positions] = np.cumsum(np.bincount(labels + 1) > 0)[labels + 1] * (labels >= 0)
    items = list(zip(tiling.tiles, dealing.pairs, rng.integers(2**63, size=len(tiling.tiles)), strict=True))
    fillings = tiling.for_each(_fill_tile, items, by_seat.reshape(dealing.blocks, -1))
    counts = tally(tiling, fillings, Priors(10 / shape[0], 10 / shape[1], 1.0, 1.0))
    return learned(tiling, counts, rng, _FIRST_UPDATES)


def _fill_tile(item: tuple[Tile, tuple[int, int], int], labels: Ints) -> Filling:
    (owners, others, edges), pair, seed = item
    local = labels[list(pair)].ravel()
    one, other = local[owners[:edges]], local[others[:edges]]
    coins = np.random.default_rng(seed).integers(2, size=edges, dtype=np.bool_)
    held = (np.arange(len(owners)) < edges).astype(np.uint8)
    return Filling(held, np.where((coins & (one > 0)) | (other == 0), one, other))


def _settled(tiling: Tiling, counts: Counts, rng: np.random.Generator) -> tuple[float, Counts]:
    """After a few sweeps: the joint, plus the entropy of the labels so as to be fair to many groups."""
    for number in range(_SPLIT_AT):
        counts = learned(tiling, searching_sweep(tiling, counts, number, _SPLIT_AT, rng)[0], rng)
    swept = sweep(tiling, counts, rng, np.full(len(counts.sizes), -1, np.int32))
    return log_joint(tiling, swept.counts) - float(swept.certainty.sum()), swept.counts
