"""Mine a graph that was mined before: the earlier groups first, then what its new edges bring.

The cap counts neither a group that is mostly new edges, nor one that was let in that way before. So large
old groups cannot hide a small new one, today or on any later day.
"""

import heapq
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa

from tightknit.arrays import Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.maxent.cells import Absorbed
from tightknit.maxent.tally import member_edges
from tightknit.mining.climbing import Ground, Peak, Start
from tightknit.mining.miner import Found, Miner, examine
from tightknit.mining.rounds import Rounds
from tightknit.mining.score import SIGNIFICANT_BELOW, Score, score
from tightknit.mining.seeded import SeededSearch
from tightknit.runtime.progress import stage

_LEAST_JACCARD = 0.25
_MOSTLY = 0.5
_INTACT = 0.9


def follow(
    miner: Miner, earlier: Mapping[int, Ints], ranking: pa.Table, cap: int, added: Adjacency
) -> set[int]:
    """Fill `miner.found`, and return the earlier groups that still hold.

    `ranking` is the earlier table of groups, and `cap` the earlier run's.
    """
    edges = dict(zip(ranking["group"].to_pylist(), ranking["edges"].to_pylist(), strict=True))
    today = miner.rounds.each_group(_score, list(earlier.values()), miner.absorbed)
    # New beliefs can explain a group away, but one that has kept its edges has not dissolved.
    holding = {
        group
        for group, now in zip(earlier, today, strict=True)
        if now.significant or now.edges >= _INTACT * edges[group]
    }
    tracked = _report_tracked(miner, earlier)
    if added.edges:
        _report_news(miner, added)
    miner.mine()
    exempt = {tracked[group] for group in list(edges)[cap:] if group in tracked}
    _rank(miner, len(tracked), exempt, added)
    return holding | tracked.keys()


def _report_tracked(miner: Miner, earlier: Mapping[int, Ints]) -> dict[int, Found]:
    """Report what has become of each earlier group, in their order. Those that share no cell go together."""
    groups, starts = list(earlier), list(earlier.values())
    tracked: dict[int, Found] = {}
    with stage("Following earlier groups", len(groups)) as advance:
        while groups:
            ends = miner.rounds.each_group(_track, starts[: _count_apart(starts)], miner.absorbed)
            count = _count_apart(reached for reached, _ in ends)
            kept = {group: found for group, (_, found) in zip(groups[:count], ends, strict=False) if found}
            if kept:
                miner.report(list(kept.values()))
            tracked |= kept
            groups, starts = groups[count:], starts[count:]
            advance(count)
    return tracked


def _count_apart(groups: Iterable[Ints]) -> int:
    """How many of the first groups surely share no cell with one another."""
    taken: set[int] = set()
    count = 0
    for vertices in groups:
        if len(taken.intersection(members := vertices.tolist())) > 1:
            break
        taken.update(members)
        count += 1
    return count


def _score(vertices: Ints, ground: Ground, absorbed: Absorbed) -> Score:
    return score(ground.adjacency, ground.fitted, absorbed, ground.coding, vertices)


def _track(vertices: Ints, ground: Ground, absorbed: Absorbed) -> tuple[Ints, Found | None]:
    """An earlier group joined with its peak; and the peak, if it is significant and still that group."""
    for peak in ground.climb([Start(vertices)], absorbed).peaks:
        either = np.union1d(peak.vertices, vertices)
        jaccard = (len(peak.vertices) + len(vertices)) / len(either) - 1
        holds = peak.log_p < SIGNIFICANT_BELOW and jaccard >= _LEAST_JACCARD
        return either, examine(peak.vertices, ground, absorbed) if holds else None
    return vertices, None


def _report_news(miner: Miner, added: Adjacency) -> None:
    """Search from the new edges, for groups that are mostly new or that would rank within the cap."""
    scores = sorted((found.score.interestingness for found in miner.found), reverse=True)
    bar = scores[miner.cap - 1] if len(scores) >= miner.cap else 0.0

    def is_news(peak: Peak) -> bool:
        share = _new_share(added, peak.vertices, peak.edges) if peak.log_p < SIGNIFICANT_BELOW else 0.0
        return share >= _MOSTLY or (share > 0 and peak.score > bar)

    rounds = Rounds(replace(miner.rounds.ground, seeded_from=added), miner.rounds.runtime)
    miner.drain(SeededSearch(rounds, miner.absorbed, miner.seed, is_news, exploring=0), miner.cap)


def _rank(miner: Miner, tracked: int, exempt: set[Found], added: Adjacency) -> None:
    """Order `miner.found`, which starts with so many `tracked` groups, by score, and cut it at the cap."""

    def order(found: Found) -> float:
        return -found.score.interestingness

    # Tracked groups keep their order, so that the next run absorbs them alike and finds no change.
    newcomers = sorted(miner.found[tracked:], key=order)
    ranked = list(heapq.merge(miner.found[:tracked], newcomers, key=order))
    news = {found for found in newcomers if _new_share(added, found.vertices, found.score.edges) >= _MOSTLY}
    beyond = ranked[miner.cap :]
    # Today's news goes before that of earlier days.
    kept = set(islice((found for let_in in (news, exempt) for found in beyond if found in let_in), miner.cap))
    miner.found = ranked[: miner.cap] + [found for found in beyond if found in kept]
    miner.capped |= miner.top is None and len(miner.found) < len(ranked)


def _new_share(added: Adjacency, vertices: Ints, edges: int) -> float:
    return int(member_edges(added, vertices).sum()) / (2 * edges)
