"""One pass of single-vertex moves: workers propose, and the coordinator accepts."""

import numpy as np

from tightknit.arrays import Array, Floats, Ints
from tightknit.models.blocks.blocks import Blocks, Priors
from tightknit.models.blocks.counts import Counts, bundles
from tightknit.models.blocks.move_kernels import LANES, Terms, Totals, accept, propose
from tightknit.models.blocks.score_kernels import Law

WAVES = 4
"""An undirected graph of several partitions moves in so many rounds, so that few neighbours move at once."""


def move_vertices(blocks: Blocks, priors: Priors, rates: Floats, rng: np.random.Generator) -> list[Ints]:
    """Give each vertex one chance to move. Returns the total count of each vertex, by side."""
    costs = rates if priors.poisson else -np.log1p(-rates)
    links = np.log(rates) if priors.poisson else np.log(rates) + costs
    group_ends = [blocks.table.sum(axis=1 - side) for side in blocks.sides]
    ends = []
    for side in blocks.sides:
        sizes = blocks.sizes[side]
        terms = _terms(np.log(rng.standard_gamma(sizes)), *((links, costs) if side else (links.T, costs.T)))
        totals = Totals(sizes, group_ends[side], (blocks.facing(side)[:, None] * terms.costs).sum(axis=0))
        ends.append(_move_side(blocks, side, priors.law(side), terms, totals, new_key(rng)))
    return ends


def new_key(rng: np.random.Generator) -> np.uint64:
    """The key of a stream for kernels."""
    return np.uint64(rng.bit_generator.random_raw())


def _terms(log_shares: Floats, links: Floats, costs: Floats) -> Terms:
    count = len(log_shares)
    width = -(-count // LANES) * LANES
    terms = Terms(np.full(width, -1e30, np.float32), np.zeros((len(links), width), np.float32), costs.copy())
    terms.log_shares[:count], terms.links[:, :count] = log_shares, links
    return terms


def _move_side(blocks: Blocks, side: int, law: Law, terms: Terms, totals: Totals, key: np.uint64) -> Ints:
    counts, runtime, groups = blocks.counts, blocks.runtime, blocks.groups
    partitions = counts.data.edges.partitions(side)
    if law.undirected and len(partitions) == 1:
        return propose(law, counts.of(partitions[0])[0], groups, terms, totals, key, True)[1]
    waves = WAVES if law.undirected else 1
    ends = np.empty(len(blocks.labels(side)), np.int32)
    runtime.share((counts, terms))
    runs = bundles(counts.data.edges, side, runtime)
    for wave in range(waves):
        found = runtime.map(_propose, runs, counts, law, terms, key, groups, totals, (wave, waves))
        movers, proposed, their_ends, leads, wave_ends = _joined(found)
        accept(law, movers, proposed, their_ends, leads, groups, terms, totals, key)
        ends[wave::waves] = wave_ends
    return ends


def _propose(
    partitions: list[range],
    counts: Counts,
    law: Law,
    terms: Terms,
    key: np.uint64,
    groups: Ints,
    totals: Totals,
    turn: tuple[int, int],
) -> list[Array]:
    """The vertices that would move, with their proposals, ends and leads; and the ends of all."""
    (wave, waves), found = turn, []
    for partition in partitions:
        first = partition.start + (wave - partition.start) % waves
        vertices = np.arange(first, partition.stop, waves, dtype=np.int32) if waves > 1 else None
        lists = counts.of(partition, vertices)[0]
        proposed, ends, leads = propose(law, lists, groups, terms, totals, key, False)
        moving = np.flatnonzero(proposed != groups[first : partition.stop : waves])
        found.append([lists.vertices[moving], proposed[moving], ends[moving], leads[moving], ends])
    return _joined(found)


def _joined(parts: list[list[Array]]) -> list[Array]:
    return [np.concatenate(pieces) for pieces in zip(*parts, strict=True)]
