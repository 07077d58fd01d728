"""Reversible splits and merges of whole groups. They are also how groups are born and die."""

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.models.blocks.blocks import Blocks, Priors
from tightknit.models.blocks.score_kernels import NOTHING_HIDDEN, Law, merge_gains
from tightknit.models.blocks.split_kernels import allocate

_ATTEMPTS = 16
# A side's attempts deal about this share of its vertices, so that they cost less than its other moves.
_DEALT_SHARE = 0.002
_DEALT_ANYWAY = 150
_MOST_GATHERED = 1 << 24


def split_and_merge(blocks: Blocks, priors: Priors, rng: np.random.Generator) -> None:
    """Draw pairs of vertices. Try to split the group of a pair that has one, and to merge two that differ."""
    for side in blocks.sides:
        law, vertices = priors.law(side), len(blocks.labels(side))
        anchors = rng.integers(vertices, size=(min(_ATTEMPTS, vertices), 2))
        anchors = anchors[anchors[:, 0] != anchors[:, 1]]
        margins = rng.standard_exponential(len(anchors))
        # Larger unions are tried less often. A move and its reverse have one union, so the odds stand.
        limits = (_DEALT_ANYWAY + _DEALT_SHARE * vertices) / (1.0 - rng.random(len(anchors)))
        done = 0
        while done < len(anchors):
            hopeful = done + _hopeful(blocks, side, law, anchors[done:], margins[done:], limits[done:])
            done = len(anchors)
            for attempt in hopeful.tolist():
                if _attempt(blocks, side, law, anchors[attempt], margins[attempt], rng):
                    done = attempt + 1
                    break


def _hopeful(blocks: Blocks, side: int, law: Law, anchors: Ints, margins: Floats, limits: Floats) -> Ints:
    """The attempts worth dealing. A merge's odds are at most its gain, which the table alone gives."""
    pairs, sizes, table = blocks.labels(side)[anchors].astype(np.int32), blocks.sizes[side], blocks.rows(side)
    shares = np.where(pairs[:, :1] == pairs[:, 1:], 0.5, 1.0)
    small = (sizes[pairs] * shares).sum(axis=1) <= limits
    small &= (table.sum(axis=1)[pairs] * shares).sum(axis=1) <= _MOST_GATHERED
    gains = merge_gains(law, table, NOTHING_HIDDEN, sizes, sizes, blocks.facing(side), pairs)
    return np.flatnonzero(small & (gains > -margins))


def _attempt(
    blocks: Blocks, side: int, law: Law, anchors: Ints, margin: float, rng: np.random.Generator
) -> bool:
    labels, first_vertex = blocks.labels(side), blocks.counts.data.edges.sides[side].start
    first, second = labels[anchors]
    members = np.flatnonzero((labels == first) | (labels == second))
    lists = blocks.counts.gather(side, (members + first_vertex).astype(np.int32), blocks.runtime)
    turns = rng.random(len(members))
    turns[members.searchsorted(anchors)] = -2.0, -1.0
    chances = rng.random(len(members))
    parts, odds = allocate(law, lists, turns.argsort(), blocks.groups, blocks.facing(side), chances)
    if (odds if first == second else -odds) <= -margin:
        return False
    labels[members[parts[lists.vertices] == 2]] = len(blocks.sizes[side]) if first == second else first
    blocks.recount()
    return True
