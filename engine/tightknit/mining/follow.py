"""Mine a graph that was mined before: the earlier groups first, then what its new edges bring.

The cap counts neither a group that is mostly new edges, nor one that was let in that way before. So large
old groups cannot hide a small new one, today or on any later day.
"""

import heapq
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from tightknit.arrays import Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.maxent.tally import member_edges
from tightknit.mining.climbing import Peak, Start, climb_task
from tightknit.mining.miner import Found, Miner
from tightknit.mining.score import SIGNIFICANT_BELOW
from tightknit.mining.search import Search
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
    beyond_cap = list(edges)[cap:]
    today = {group: miner.examine(vertices).score for group, vertices in earlier.items()}
    # New beliefs can explain a group away, but one that has kept its edges has not dissolved.
    holding = {
        group for group, now in today.items() if now.significant or now.edges >= _INTACT * edges[group]
    }
    tracked = _absorb_tracked(miner, earlier)
    scores = sorted((found.score.interestingness for found in tracked.values()), reverse=True)
    bar = scores[miner.cap - 1] if len(scores) >= miner.cap else 0.0

    def new_share(vertices: Ints, edges: int) -> float:
        return int(member_edges(added, vertices).sum()) / (2 * edges)

    def is_news(peak: Peak) -> bool:
        share = new_share(peak.vertices, peak.edges) if peak.log_p < SIGNIFICANT_BELOW else 0.0
        return share >= _MOSTLY or (share > 0 and peak.score > bar)

    if added.edges:
        ground = replace(miner.ground, seeded_from=added)
        miner.drain(Search(ground, miner.absorbed, miner.runtime, miner.seed, is_news), miner.cap)
    miner.mine()

    def order(found: Found) -> float:
        return -found.score.interestingness

    # Tracked groups keep their order, so that the next run absorbs them alike and finds no change.
    newcomers = sorted(miner.found[len(tracked) :], key=order)
    ranked = list(heapq.merge(tracked.values(), newcomers, key=order))
    exempt = {tracked[group] for group in beyond_cap if group in tracked}
    exempt |= {found for found in newcomers if new_share(found.vertices, found.score.edges) >= _MOSTLY}
    extra = [found for found in ranked[miner.cap :] if found in exempt]
    # Today's news goes before that of earlier days.
    kept = set(sorted(extra, key=lambda found: found not in newcomers)[: miner.cap])
    miner.found = ranked[: miner.cap] + [found for found in extra if found in kept]
    miner.capped |= miner.top is None and len(miner.found) < len(ranked)
    return holding | tracked.keys()


def _absorb_tracked(miner: Miner, earlier: Mapping[int, Ints]) -> dict[int, Found]:
    """Climb from each earlier group, and report the peak where it is still that group, and significant."""
    tracked, ground = {}, miner.runtime.share(miner.ground)
    with stage("Following earlier groups", len(earlier)) as advance:
        for group, vertices in earlier.items():
            [(peaks, _)] = miner.runtime.map(climb_task, [[Start(vertices)]], ground, miner.absorbed)
            for peak in peaks:
                common = len(np.intersect1d(peak.vertices, vertices, assume_unique=True))
                jaccard = common / (len(peak.vertices) + len(vertices) - common)
                if peak.log_p < SIGNIFICANT_BELOW and jaccard >= _LEAST_JACCARD:
                    tracked[group] = miner.examine(peak.vertices)
                    miner.report(tracked[group])
            advance(1)
    return tracked
