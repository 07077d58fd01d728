"""The groups to report: a vote over the draws, after their labels are matched."""

from collections.abc import Sequence

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.models.blocks.blocks import Blocks
from tightknit.models.blocks.counts import Counts, Source
from tightknit.models.blocks.hubs import with_hubs_at_home
from tightknit.models.blocks.labels import entropy, overlaps, vote
from tightknit.models.blocks.merging import merge_greedily
from tightknit.models.blocks.score_kernels import Law
from tightknit.models.sampler import Draw, Grouping, Observed
from tightknit.runtime.mapreduce import Runtime

_COMPARISONS = 20_000_000
_MOST_COMPARED = 24


def consensus(draws: Sequence[Draw], data: Observed, runtime: Runtime, poisson: bool) -> Grouping:
    """For R-IB, groups that differ only in activity become one, and relevances are rescaled to match."""
    sides = [slice(side.start, side.stop) for side in data.edges.sides]
    labels = [np.stack([draw["groups"][side] for draw in draws]) for side in sides]
    voted = [vote(each, _most_typical(each)) for each in labels]
    if poisson:
        source = Source(draws[-1]["groups"], draws[-1]["weights"], _rates(draws[-1]), np.uint64(0))
        source = with_hubs_at_home(source, data, runtime)
        blocks = Blocks(Counts(data, source), runtime, np.concatenate([groups for groups, _ in voted]))
        # The fitted prior of the rates: a fixed one would join separate cliques, whose rates it finds absurd.
        a, b = np.median([draw["priors"][:2] for draw in draws], axis=0).tolist()
        law = Law(True, len(sides) == 1, a, b, 0.0, 1.0)
        merge_greedily(blocks, [law] * len(sides), by_activity=True)
        voted = [vote(each, blocks.labels(side)) for side, each in enumerate(labels)]
    row_groups = np.int64(voted[0][0].max()) + 1
    groups = np.concatenate([own + side * row_groups for side, (own, _) in enumerate(voted)])
    strength = confidence = np.concatenate([shares for _, shares in voted])
    if poisson:
        activity = sum((_activity(draw, sides) for draw in draws), np.zeros(len(groups)))
        strength = activity * np.bincount(groups)[groups] / np.bincount(groups, activity)[groups]
    elif "weights" in draws[0]:
        strength = np.mean([draw["weights"] for draw in draws], axis=0)
    return Grouping(groups, np.arange(len(groups)), strength, confidence, groups)


def _rates(draw: Draw) -> Floats:
    return draw["rates"].astype(np.float64).reshape(draw["shape"])


def _activity(draw: Draw, sides: list[slice]) -> Floats:
    """Each vertex's expected count. Within a group of the draw, it is in proportion to the relevance."""
    rates, groups, loads = _rates(draw), draw["groups"], []
    for own, facing in zip(sides, sides[::-1], strict=True):
        loads.append((rates * np.bincount(groups[facing])).sum(axis=1).take(groups[own]))
        rates = rates.T
    activity: Floats = draw["weights"] * np.concatenate(loads)
    return activity


def _most_typical(draws: Ints) -> Ints:
    """Of some draws, the one with the least variation of information from the others."""
    count = min(len(draws), _MOST_COMPARED, max(1, int((_COMPARISONS / draws.shape[1]) ** 0.5)))
    chosen = draws[np.linspace(len(draws) - 1, 0, count).astype(int)]

    def distance(table: Ints) -> float:
        return 2 * entropy(table) - entropy(table.sum(axis=0)) - entropy(table.sum(axis=1))

    typical: Ints = min(chosen, key=lambda own: sum(distance(overlaps(own, other)) for other in chosen))
    return typical
