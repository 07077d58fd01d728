"""The groups to report: a vote over the draws, after their labels are matched."""

from collections.abc import Sequence

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.models.blocks.blocks import LABEL, Blocks
from tightknit.models.blocks.counts import Counts, Source
from tightknit.models.blocks.merging import merge_greedily
from tightknit.models.blocks.parameters import mean_b
from tightknit.models.blocks.predictor import BlockDraw
from tightknit.models.blocks.score_kernels import Law
from tightknit.models.sampler import Grouping, Observed
from tightknit.runtime.jit import kernel
from tightknit.runtime.mapreduce import Runtime

_COMPARISONS = 20_000_000
_MOST_COMPARED = 24


def consensus(draws: Sequence[BlockDraw], data: Observed, runtime: Runtime, poisson: bool) -> Grouping:
    """For R-IB, groups that differ only in activity become one."""
    sides = [slice(side.start, side.stop) for side in data.edges.sides]
    labels = [np.stack([draw.groups[side] for draw in draws]) for side in sides]
    voted = [_vote(each, _most_typical(each)) for each in labels]
    if poisson:
        last = draws[-1]
        source = Source(last.groups.astype(LABEL), last.weights, last.rates.astype(np.float64), np.uint64(0))
        blocks = Blocks(Counts(data, source), runtime, np.concatenate([groups for groups, _ in voted]))
        law = Law(True, len(sides) == 1, 1.0, mean_b(data), 0.0, 1.0)
        merge_greedily(blocks, [law] * len(sides), by_activity=True)
        voted = [_vote(each, blocks.labels(side)) for side, each in enumerate(labels)]
    groups = np.concatenate([own + side * len(voted[0][0]) for side, (own, _) in enumerate(voted)])
    groups = (np.cumsum(np.bincount(groups) > 0) - 1)[groups]
    confidence = np.concatenate([shares for _, shares in voted])
    if poisson:
        strength = np.mean([_activity(draw, sides) for draw in draws[:: -(-len(draws) // 100)]], axis=0)
        strength *= (np.bincount(groups) / np.bincount(groups, strength))[groups]
    else:
        strength = np.mean([draw.weights for draw in draws], axis=0) * confidence
    return Grouping(groups, np.arange(len(groups)), strength, confidence, groups)


def _activity(draw: BlockDraw, sides: list[slice]) -> Floats:
    """Each vertex's expected count. Within a group of the draw, it is in proportion to the relevance."""
    activity = np.empty(len(draw.groups))
    for side, own in enumerate(sides):
        rates = draw.rates.T if side else draw.rates
        loads = (rates * np.bincount(draw.groups[sides[-1 - side]])).sum(axis=1)
        activity[own] = draw.weights[own] * loads.take(draw.groups[own])
    return activity


def _most_typical(labels: Ints) -> Ints:
    """Of some draws, the one with the least variation of information from the others."""
    count = min(len(labels), _MOST_COMPARED, max(1, int((_COMPARISONS / labels.shape[1]) ** 0.5)))
    chosen = labels[np.linspace(len(labels) - 1, 0, count).astype(int)]
    distances = [
        sum(2 * entropy(overlaps(own, other)) - entropy(np.bincount(own)) for other in chosen)
        for own in chosen
    ]
    typical: Ints = chosen[np.argmin(distances)]
    return typical


def entropy(counts: Ints | Floats) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log(shares)).sum())


def overlaps(labels: Ints, reference: Ints) -> Ints:
    width = int(reference.max()) + 1
    cells = (int(labels.max()) + 1) * width
    return np.bincount(labels.astype(np.int64) * width + reference, minlength=cells).reshape(-1, width)


def _vote(labels: Ints, reference: Ints) -> tuple[Ints, Floats]:
    """Each vertex's most frequent group, and its share of the draws.

    A draw's group votes for the reference's group that it overlaps most.
    """
    matches = np.zeros((len(labels), labels.max() + 1), np.int32)
    for draw, own in enumerate(labels):
        best = overlaps(own, reference).argmax(axis=1)
        matches[draw, : len(best)] = best
    groups, votes = _count_votes(labels, matches, reference, int(reference.max()) + 1)
    return groups, votes / len(labels)


@kernel
def _count_votes(labels: Ints, matches: Ints, reference: Ints, count: int) -> tuple[Ints, Ints]:
    groups, most, votes = reference.copy(), np.empty(len(reference), np.int32), np.zeros(count, np.int32)
    for i in range(len(reference)):
        for draw in range(len(labels)):
            group = matches[draw, labels[draw, i]]
            votes[group] += 1
            if votes[group] > votes[groups[i]]:
                groups[i] = group
        most[i] = votes[groups[i]]
        for draw in range(len(labels)):
            votes[matches[draw, labels[draw, i]]] = 0
    return groups, most
